# SPDX-License-Identifier: GPL-2.0-or-later
"""tapvm-exporter as its clients see it, on loopback, with plain files in place of /proc."""

import http.client
import os
import random
import signal
import socket
import subprocess
import tempfile
import unittest
from pathlib import Path

from tools.building import product
from tools.common import debian
from tools.common.targets import BOOKWORM

EXPORTER = product.BUILD / "bin/tapvm-exporter"
PATIENCE = 300


def samples(text):
    return [line for line in text.splitlines() if not line.startswith("#")]


def has_ipv6():
    table = Path("/proc/net/if_inet6")
    return table.exists() and "0" * 31 + "1" in table.read_text()


class Exporter(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.proc = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def session(self, name, data=None):
        file = self.proc / "systemtap" / name / "__prometheus"
        file.parent.mkdir(parents=True)
        if data is not None:
            file.write_bytes(data)
        return file

    def start(self, *options, listen="127.0.0.1"):
        self.server = self.enterContext(subprocess.Popen(
            [EXPORTER, "--procfs", self.proc, "-p0", "--timeout", "3600", *options,
             *(["--listen", listen] if listen else [])], stderr=subprocess.PIPE, text=True))
        self.addCleanup(self.server.kill)
        line = self.server.stderr.readline()
        self.assertRegex(line, r"^Serving http://127\.0\.0\.1:\d+/metrics\n")
        self.port = int(line.split(":")[2].split("/")[0])

    def stop(self, number=signal.SIGTERM):
        """Returns the rest of what the server said."""
        self.server.send_signal(number)
        self.assertEqual(self.server.wait(PATIENCE), 0)
        return self.server.stderr.read()

    def get(self, path, method="GET", host="127.0.0.1"):
        client = http.client.HTTPConnection(host, self.port, timeout=PATIENCE)
        self.addCleanup(client.close)
        client.request(method, path)
        self.reply = client.getresponse()
        return self.reply.status, self.reply.read().decode()

    def connect(self, request=b""):
        client = self.enterContext(socket.create_connection(("127.0.0.1", self.port), PATIENCE))
        client.sendall(request)
        return client

    def raw(self, request):
        with self.connect(request).makefile("rb") as reply:
            return reply.read()

    def refusal(self, *options):
        done = subprocess.run([EXPORTER, *options], capture_output=True, text=True,
                              timeout=PATIENCE)
        self.assertEqual((done.returncode, done.stdout), (1, ""))
        return done.stderr

    def test_sessions_come_and_go(self):
        self.start()
        self.assertEqual(samples(self.get("/metrics")[1]), ["tapvm_exporter_sessions 0"])
        self.session("a", b"m 1\n")
        self.session("no_metrics")
        second = self.session("b", b"m 2\nrubbish!\n")
        self.assertEqual(samples(self.get("/metrics?x=1")[1]), [
            'm{session="a"} 1', 'm{session="b"} 2',
            'tapvm_exporter_rejected_lines{session="a"} 0',
            'tapvm_exporter_rejected_lines{session="b"} 1',
            'tapvm_exporter_session_up{session="a"} 1', 'tapvm_exporter_session_up{session="b"} 1',
            "tapvm_exporter_sessions 2"])
        self.assertEqual(self.reply.headers["Content-Type"],
                         "text/plain; version=0.0.4; charset=utf-8")
        alone = self.get("/metrics/b")[1]
        self.assertEqual((samples(alone)[0], alone.count('"a"')), ('m{session="b"} 2', 0))
        second.unlink()
        self.assertEqual([self.get(f"/metrics/{name}")[0] for name in ("b", "no_metrics", "a")],
                         [404, 404, 200])
        self.assertEqual(self.stop().count("WARNING: session b: left out line 2: expected"), 1)

    def test_a_failed_read_is_never_an_empty_success(self):
        os.mkfifo(self.session("broken"))
        self.start()
        for path in ("/metrics", "/metrics/broken"):
            self.assertEqual(self.get(path), (500, f"ERROR: {self.proc}/systemtap/broken/"
                                                   "__prometheus is not a regular file\n"))
        self.session("sound", b"m 1\n")
        status, text = self.get("/metrics")
        self.assertEqual(status, 200)
        self.assertIn('m{session="sound"} 1\n', text)
        self.assertIn('tapvm_exporter_session_up{session="broken"} 0\n', text)

    def test_no_other_file_is_served(self):
        self.session("a", b"m 1\n").with_name("other").write_text("secret 1\n")
        (self.proc / "__prometheus").write_text("secret 1\n")
        self.session("link").symlink_to(self.proc / "__prometheus")
        (self.proc / "systemtap/folder").symlink_to(self.proc)
        self.start()
        for name in ("..", "%2e%2e", "a/other", "a/../..", "a/other%00", "folder", "x" * 5000):
            self.assertEqual(self.get(f"/metrics/{name}")[0], 404, name)
        self.assertEqual([self.get(path)[0] for path in ("/a", "/metricsa", "/metrics/link", "/")],
                         [404, 404, 500, 200])
        self.assertNotIn("secret", self.get("/metrics")[1])

    def test_methods(self):
        self.start()
        size = len(self.get("/metrics")[1])
        head = self.raw(b"HEAD /metrics HTTP/1.1\r\n\r\n")
        self.assertRegex(head, rb"(?s)^HTTP/1.1 200 .*Content-Length: %d\r\n.*\r\n\r\n\Z" % size)
        for method in ("POST", "PUT", "DELETE", "OPTIONS", "TRACE"):
            self.assertEqual((self.get("/metrics", method)[0], self.reply.headers["Allow"]),
                             (405, "GET, HEAD"))
        self.assertRegex(self.raw(b"GET /metrics HTTP/1.0\r\n\r\n"), rb"(?s)^HTTP/1.0 200 .* 0\n\Z")

    def test_a_client_that_has_finished_sending_gets_the_whole_reply(self):
        self.session("a", b"".join(b'm{k="%d"} 1\n' % key for key in range(20000)))
        self.start()
        client = self.connect(b"GET /metrics HTTP/1.0\r\n\r\n")
        client.shutdown(socket.SHUT_WR)
        with client.makefile("rb") as reply:
            self.assertEqual(reply.read().count(b"\nm{"), 20000)

    def test_unfit_requests(self):
        self.start()
        for request, status in (
                (b"\x16\x03\x01 nonsense\r\n\r\n", b"400"),
                (b"BREW /metrics HTTP/1.1\r\n\r\n", b"405|501"),
                (b"GET /" + b"x" * 9000 + b" HTTP/1.1\r\n\r\n", b"400|413"),
                (b"GET /metrics HTTP/1.1\r\nX: " + b"x" * 9000, b"400|413"),
                (b"POST /metrics HTTP/1.1\r\nContent-Length: 999999999\r\n\r\n", b"413")):
            self.assertRegex(self.raw(request), rb"^HTTP/1.. (%b) " % status, request[:30])
        self.assertEqual(self.get("/metrics")[0], 200)

    def test_idle_clients_cannot_keep_a_scraper_out(self):
        self.session("a", b"m 1\n")
        self.session("big", b'm{k="%b"} 1\n' % (b"x" * (8 << 20)))
        self.start()
        stalled, gone = (self.connect(b"GET /metrics HTTP/1.1\r\n\r\n") for _ in range(2))
        self.assertEqual(stalled.recv(4), b"HTTP")
        gone.close()
        idle = [self.connect() for _ in range(100)]
        self.connect(b"GET /met")
        self.assertEqual(self.get("/metrics/a")[0], 200)
        self.assertEqual(idle[0].recv(1), b"")
        self.assertEqual(self.get("/metrics/a")[0], 200)
        self.assertLess(len(os.listdir(f"/proc/{self.server.pid}/fd")), 50)
        self.assertEqual(self.stop(), "")

    def test_silent_and_trickling_clients_are_dropped(self):
        self.start("--timeout", "1")
        silent, trickling = self.connect(), self.connect()
        trickling.settimeout(0.1)
        for _ in range(8000):  # Fewer bytes than make a request too large
            try:
                trickling.send(b"G")
                self.assertEqual(trickling.recv(1), b"")
                break
            except TimeoutError:
                continue
            except ConnectionError:
                break
        else:
            self.fail("the connection outlasted --timeout")
        self.assertEqual(silent.recv(1), b"")

    def test_it_listens_on_loopback_alone(self):
        self.start(listen=None)
        hosts = ["127.0.0.1", *["::1"] * has_ipv6()]
        self.assertEqual({self.get("/metrics", host=host)[0] for host in hosts}, {200})
        with self.assertRaises(ConnectionRefusedError):  # A wildcard address would take this.
            self.get("/metrics", host="127.0.0.2")
        self.assertEqual(self.stop(signal.SIGINT),
                         f"Serving http://[::1]:{self.port}/metrics\n" * has_ipv6())

    def test_bad_options(self):
        self.start()
        self.assertIn(f"cannot listen at 127.0.0.1:{self.port}: Address already in use\n  hint: ",
                      self.refusal("--port", str(self.port)))
        self.assertIn("takes an IP address", self.refusal("--listen", "127.0.0.1:9900"))
        self.assertIn("from 0 to 65535", self.refusal("--port", "65536"))
        self.assertIn("starts no scripts", self.refusal("reads.stp"))
        self.assertIn("cannot enter", self.refusal("--procfs", self.proc / "absent"))

    def test_promtool_reads_whatever_scripts_print(self):
        dice = random.Random(1)
        names = [b"h", b"h_bucket", b"h_sum", b"h_count", b"m"]
        types = [b"counter", b"gauge", b"histogram", b"summary"]
        labels = [b"", b'{le="1"}', b'{le="x"}', b'{quantile="0.5"}', b'{k="a",session="b"}']

        def line(family):
            name = b"f%d" % family + dice.choice(names)
            text = bytearray(dice.choice([
                b"# TYPE %b %b" % (name, dice.choice(types)), b"# HELP %b a\\\\b" % name,
                *[b"%b%b 1.5" % (name, dice.choice(labels))] * 2]))
            if dice.random() < 0.3:
                text.insert(dice.randrange(len(text)), dice.choice(b'\0\xff\xc3\r\\"{}, =#\te'))
            return bytes(text) + b"\n"

        for name in "abc":
            self.session(name, b"".join(line(family) for family in range(1000) for _ in range(3)))
        self.start()
        text = self.get("/metrics")[1]
        series = [sample.rpartition("} ")[0] for sample in samples(text)]
        self.assertGreater(len(series), 2500)
        self.assertEqual(len(series), len(set(series)))
        package = debian.unpacked("amd64", ["prometheus"], BOOKWORM.names if BOOKWORM else ())
        promtool = package / "usr/bin/promtool"
        done = subprocess.run([promtool, "check", "metrics"], input=text, capture_output=True,
                              text=True)
        # 3 is advice on style; text that does not parse gives 1.
        self.assertEqual(done.returncode, 3, done.stderr[:1000])
