# SPDX-License-Identifier: GPL-2.0-or-later
"""./dev run and ./dev guest, as a user calls them. Each call has a guest of its own."""

import signal
import subprocess
import tempfile
from pathlib import Path

from tests.guest.suites.system.base import HERE, SystemCase
from tools.building.fixtures import build_module
from tools.common.host import ROOT


class Dev(SystemCase):
    def setUp(self):
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="with space ")))
        self.target = self.guest.target.name

    def dev(self, *arguments, stdin=b""):
        return subprocess.run([ROOT / "dev", *arguments], input=stdin, capture_output=True,
                              cwd=self.scratch, timeout=600)

    def test_guest_keeps_bytes_streams_and_status_apart(self):
        data = bytes(range(256)) * 400
        (self.scratch / "folder").mkdir()
        (self.scratch / "folder/a file").write_bytes(data[::-1])
        done = self.dev("guest", self.target, "--put", "folder/", "--",
                        "cat - 'folder/a file'; echo aside >&2; exit 42", stdin=data)
        said = [line for line in done.stderr.splitlines() if not line.startswith(b"dev: ")]
        self.assertEqual((done.returncode, said), (42, [b"aside"]))
        self.assertTrue(done.stdout == data + data[::-1], "stdout differs")

    def test_a_kernel_warning_fails_the_run(self):
        module = build_module(self.guest.target, HERE / "warn")
        done = self.dev("guest", self.target, "--put", module, "--", "insmod warn.ko; true")
        self.assertEqual(done.returncode, 125)
        self.assertIn(b"as the test asked", done.stderr)

    def test_run_takes_files_in_and_brings_output_back(self):
        (self.scratch / "library").mkdir()
        (self.scratch / "library/answer.stp").write_text("function answer() { return 42 }\n")
        (self.scratch / "ask.stp").write_text("probe oneshot { println(answer(), @1) }\n")
        done = self.dev("run", "--target", self.target, "-I", "library", "-o", "out.txt",
                        "ask.stp", " it's")
        self.assertEqual((done.returncode, done.stdout), (0, b""), done.stderr)
        self.assertEqual((self.scratch / "out.txt").read_text(), "42 it's\n")

    def test_ctrl_c_on_run_reaches_tapvm(self):
        script = 'probe begin { println("begun") } probe end { println("ended") }'
        with subprocess.Popen([ROOT / "dev", "run", "--target", self.target, "-e", script],
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as dev:
            try:
                self.assertEqual(dev.stdout.readline(), b"begun\n")
                dev.send_signal(signal.SIGINT)
                self.assertEqual((dev.communicate(timeout=120)[0], dev.returncode), (b"ended\n", 0))
            finally:
                dev.kill()
