# SPDX-License-Identifier: GPL-2.0-or-later
"""What the tests of packages and installed files share."""

import tempfile
import unittest
from pathlib import Path

from tools.common.host import ROOT, Argument, entry_point, run
from tools.guests.guest import Guest

VERSION = (ROOT / "debian/changelog").read_text().split()[1].strip("()")
SLOW_SECONDS = 3600


def package(*options: Argument) -> list[Path]:
    return [Path(line) for line in run(ROOT / "dev", "package", *options).splitlines()]


class PackagingCase(unittest.TestCase):
    maxDiff = None

    def setUp(self) -> None:
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def shell(self, guest: Guest, command: str) -> str:
        """The stdout of a command that must succeed."""
        result = guest.run(f"set -e\n{command}", timeout=SLOW_SECONDS)
        self.assertEqual(result.status, 0, f"{command}\n{result.out}{result.err}")
        return result.out

    def assert_traces_on_demand(self, guest: Guest, tracer: str = "tapvm --example opens") -> None:
        """The tracer, a form of the toolbox's `opens`, must load the module and see an open."""
        text = self.shell(guest, f"""test ! -e /sys/module/tapvm
                                     {tracer} -c 'cat /proc/version'
                                     cat /sys/module/tapvm/version""")
        self.assertRegex(text, r' cat +3 +"/proc/version"\n')
        self.assertEqual(text.splitlines()[-1], VERSION)


def main(*arguments: str) -> None:
    """Runs the tests of the main module, and ends with the line that ./dev test counts by."""
    def run_tests() -> int:
        result = unittest.main(argv=["tests", *arguments], exit=False, verbosity=2).result
        failed = len({getattr(test, "test_case", test)
                      for test, _ in (*result.failures, *result.errors, *result.skipped)})
        print(f"{max(result.testsRun - failed, 0)} passed, {failed} failed")
        return int(failed > 0)

    entry_point(run_tests)
