# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs a script of the toolbox over a scene of scenes.c."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from tests.guest.harness.suite import GuestCase
from tools.building.fixtures import build_program
from tools.guests.guest import Guest, Result

# The name of a scene's process and of its files, as a report must show it.
NASTY = r"a\nb\033[2J"
NAP_US = 30000
DISK = "loop6"


@dataclass
class Report:
    text: str
    facts: dict[str, int]  # What the scene says of itself

    def rows(self, pattern: str) -> list[list[str]]:
        """The words of each line that matches."""
        return [line.split() for line in self.text.splitlines() if re.search(pattern, line)]

    def events(self) -> list[str]:
        """The lines about the scene's processes, with single spaces and without their times."""
        return [" ".join(row[1:]) for row in self.rows(r"^ *\d+\.\d{3} .*" + re.escape(NASTY))]

    def weight(self, pattern: str) -> int:
        """Of the folded stacks that match."""
        return sum(int(row[-1]) for row in self.rows(pattern))

    def histogram(self, title: str) -> tuple[int, int, int]:
        """The count, mean and maximum of one, whose buckets must agree with them."""
        found = re.search(rf"(?m)^{title}: (\d+) \w+, mean (\d+) .s, max (\d+) .s\n((?:.+\n)+)",
                          self.text)
        assert found, f"no histogram of {title} in:\n{self.text}"
        count, mean, most = map(int, found.groups()[:3])
        buckets = {int(low): int(n) for low, n in re.findall(r"(\d+) \|@* +([1-9]\d*)", found[4])}
        assert sum(buckets.values()) == count, found[0]
        assert max(buckets) <= most <= 2 * max(buckets), found[0]
        return count, mean, most


class ToolboxCase(GuestCase):
    @classmethod
    def prepare(cls, guest: Guest) -> None:
        guest.put(build_program(guest.target, Path(__file__).parent / "scenes.c",
                                ("-O2", "-fasynchronous-unwind-tables")))
        guest.check("[ -p scene-start ] || mkfifo scene-start scene-done")

    def attach_disk(self) -> None:
        self.guest.check(f"{'modprobe loop && ' if self.guest.target.workstation else ''}"
                         "dd if=/dev/zero of=/tmp/toolbox-disk bs=1024 count=256 && "
                         f"losetup /dev/{DISK} /tmp/toolbox-disk")
        self.addCleanup(self.guest.check, f"losetup -d /dev/{DISK}; rm /tmp/toolbox-disk")

    def report(self, result: Result) -> Report:
        facts = {key: int(value) for key, value in map(str.split, self.output(result).splitlines())}
        text = self.guest.read("report").decode()
        self.assertRegex(text, r"\A[ -~\n]*\Z")
        return Report(text, facts)

    def over_command(self, command: str, name: str, *arguments: str) -> Result:
        return self.guest.run(
            shlex.join(["tapvm", "--example", name, *arguments, "-o", "report", "-c", command]))

    def tool(self, name: str, *arguments: str, scene: str) -> Report:
        """A child of the target plays the scene. So does another process, which must not show."""
        tapvm = shlex.join(["tapvm", "--example", name, *arguments, "-o", "report",
                            "-c", f"./scenes traced {scene}"])
        report = self.report(self.guest.run(
            f"./scenes bystander {scene} > /dev/null & other=$!; "
            f"if {tapvm}; then wait $other; else kill $other; false; fi"))
        # It may have had the CPU before a thread that waited.
        self.assertNotRegex(report.text, "(?<!last for )bystander")
        return report

    def between(self, low: int, value: int | str, high: int) -> None:
        self.assertTrue(low <= int(value) <= high, f"{value} is not from {low} to {high}")
