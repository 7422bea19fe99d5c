# SPDX-License-Identifier: GPL-2.0-or-later
"""tapvm-exporter with real sessions, and with a real Prometheus server."""

import json
import shlex
import urllib.parse

from tests.guest.suites.exporter.command import add_exporter
from tests.guest.suites.system.base import HIT, SystemCase
from tools.common import debian
from tools.guests.image import BUSYBOX

COUNTER = f"""global calls
    probe {HIT} {{ if (execname() == "calls") calls++ }}
    probe prometheus {{ prometheus_add("calls_total", calls) }}"""
UNRULY = r"""probe prometheus {
      prometheus_add("calls_total", "text", "a\"} 9\n\\\xff", 1)
      prometheus_add("no good", "a", "1", "b", "2", -3)
      $value .= "rubbish!\nraw{text=\"\xff\"} 2\n"
    }"""


class ExporterCase(SystemCase):
    needs = ("CONFIG_INET",)

    @classmethod
    def prepare(cls, guest):
        super().prepare(guest)
        add_exporter(guest)

    def session(self, name, script, *options):
        self.addCleanup(self.guest.run, f"tapvm-run -d {name}; rm {name}.tvm")
        self.assertEqual(self.tapvm(script, "-F", "-m", name, *options).status, 0)

    def daemon(self, name, command, ready):
        """Starts a server, and waits for its log to say `ready`."""
        self.addCleanup(self.guest.run, f"""
            kill $(cat {name}.pid)
            while grep -q '^State:.[RSD]' /proc/$(cat {name}.pid)/status; do sleep 0.1; done
            rm {name}.pid {name}.log""")
        self.guest.check(f"""
            : > {name}.log
            setsid {command} > {name}.log 2>&1 < /dev/null &
            echo $! > {name}.pid
            until grep -q '{ready}' {name}.log; do
                kill -0 $! || {{ cat {name}.log >&2; exit 1; }}
                sleep 0.2
            done""")

    def export(self, wrapper=""):
        self.daemon("exporter", f"{wrapper} $(which tapvm-exporter)", "^Serving")

    def get(self, path, port=9900):
        """The status, and the lines that are not comments."""
        reply = self.guest.check(f"{BUSYBOX} nc 127.0.0.1 {port}",
                                 stdin=f"GET {path} HTTP/1.0\r\n\r\n".encode()).stdout.decode()
        head, _, body = reply.partition("\r\n\r\n")
        return int(head.split()[1]), [line for line in body.splitlines() if line[0] != "#"]


class Exporter(ExporterCase):
    def test_sessions_are_served_while_they_run(self):
        self.export()
        self.session("one", COUNTER)
        self.session("two", UNRULY)
        self.guest.check("./calls alone 321")
        self.assertEqual(self.get("/metrics"), (200, [
            'calls_total{session="one"} 321',
            r'calls_total{session="two",text="a\"} 9\n\\\\xff"} 1',
            'no_good{session="two",a="1",b="2"} -3', r'raw{session="two",text="\\xff"} 2',
            'tapvm_exporter_rejected_lines{session="one"} 0',
            'tapvm_exporter_rejected_lines{session="two"} 1',
            'tapvm_exporter_session_up{session="one"} 1',
            'tapvm_exporter_session_up{session="two"} 1', "tapvm_exporter_sessions 2"]))
        self.guest.check("./calls alone 4")
        self.assertEqual(self.get("/metrics/one")[1][0], 'calls_total{session="one"} 325')
        self.guest.check("tapvm-run -d one")
        self.assertEqual(self.get("/metrics/one")[0], 404)

    def test_failed_reads(self):
        self.export()
        self.session("cut", 'probe procfs("__prometheus").read.maxsize(4).whole '
                            '{ $value = "m 12345\\n" }')
        self.session("fails", 'probe prometheus { prometheus_add("m", 1); error("no") }')
        self.assertEqual(self.get("/metrics"), (500, [
            "ERROR: cannot read /proc/systemtap/cut/__prometheus: File too large",
            "  hint: give the script more room with -DSTP_PROCFS_BUFSIZE=BYTES",
            "ERROR: cannot read /proc/systemtap/fails/__prometheus: Input/output error",
            "  hint: the script is starting or ending, or its handler failed"]))

    def test_a_session_that_ends_as_it_is_read_is_whole_or_failed(self):
        self.export()
        self.session("last", """global a[3000]
            probe begin { for (i = 0; i < 3000; i++) a[i] = i }
            probe prometheus { @prometheus_dump_array1(a, "m", "k"); exit() }""")
        status, lines = self.get("/metrics")
        self.assertIn((status, sum(line.startswith("m{") for line in lines)),
                      ((200, 3000), (500, 0)))
        self.assertIn(self.get("/metrics/last")[0], (404, 500))


class UnprivilegedExporter(ExporterCase):
    targets = ("workstation",)
    NOBODY = "/usr/bin/setpriv --reuid=65534 --regid=65534 --clear-groups"

    def setUp(self):
        self.session("one", 'probe prometheus { prometheus_add("m", 1) }')

    def test_it_says_that_it_may_not_read(self):
        self.export(self.NOBODY)
        self.assertEqual(self.get("/metrics"), (500, [
            "ERROR: cannot read /proc/systemtap/one/__prometheus: Permission denied",
            "  hint: run tapvm-exporter as root"]))

    def test_one_capability_is_enough(self):
        self.export(f"{self.NOBODY} --inh-caps=+dac_read_search --ambient-caps=+dac_read_search")
        self.assertEqual(self.get("/metrics")[1][0], 'm{session="one"} 1')


class Prometheus(ExporterCase):
    targets = ("workstation",)
    full_only = True

    @classmethod
    def prepare(cls, guest):
        super().prepare(guest)
        # Installing the package would start a server on the host.
        guest.put(debian.unpacked("amd64", ["prometheus"]) / "usr/bin/prometheus")
        guest.write("scrape.yml", """
            global: {scrape_interval: 2s}
            scrape_configs: [{job_name: tapvm, static_configs: [{targets: ["127.0.0.1:9900"]}]}]""")

    def query(self, expression):
        """The labels and the value of each series, once there are any."""
        url = f"http://127.0.0.1:9090/api/v1/query?query={urllib.parse.quote(expression)}"
        answer = self.guest.check(
            f"until {BUSYBOX} wget -qO- {shlex.quote(url)} | grep '\"value\"'; do sleep 1; done")
        return sorted((series["metric"].get("session"), series["metric"].get("text"),
                       series["value"][1]) for series in json.loads(answer.out)["data"]["result"])

    def test_the_server_has_the_exact_count(self):
        self.session("one", COUNTER)
        self.session("two", UNRULY)
        self.guest.check("./calls alone 12345")
        self.export()
        self.addCleanup(self.guest.check, "rm -r prometheus scrape.yml stored")
        self.daemon("prometheus", "./prometheus --config.file=scrape.yml --storage.tsdb.path=stored"
                    " --web.listen-address=127.0.0.1:9090", "Server is ready")
        self.assertEqual(self.query("calls_total"),
                         [("one", None, "12345"), ("two", 'a"} 9\n\\\\xff', "1")])
        self.assertEqual(self.query("raw"), [("two", "\\xff", "2")])
