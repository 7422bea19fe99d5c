# SPDX-License-Identifier: GPL-2.0-or-later
"""The manual's examples, taken from its Markdown. See tests/manual/README.md."""

import re
import shlex
import time

from tests.guest.harness.suite import LATE_TIMER, GuestCase
from tests.guest.suites.exporter.command import add_exporter
from tests.manual.checking import Checker
from tests.manual.examples import RUN_PAGES, Kind, file_name, kind_of, scripts_of, steps_of
from tests.manual.pages import Page, all_pages
from tools.building import product
from tools.common.host import ROOT, DevError, install

PATIENCE = 300


class Manual(GuestCase):
    targets = ("headers",)
    full_only = True

    @classmethod
    def prepare(cls, guest):
        install(["curl", "jq"])
        add_exporter(guest)

    def test_every_example_compiles(self):
        checker = Checker(product.commands(self.guest.target), self.kernel.tree)
        blocks = [block for page in all_pages() for block in page.blocks]
        self.assertGreater(len(blocks), 60)
        faults = []
        for block in blocks:
            try:
                checker.check(block)
            except (DevError, ValueError) as error:
                faults.append(f"{block.place}: {error}")
        self.assertEqual(len(faults), 0, "\n".join(["", *faults]))

    def test_transcripts(self):
        for name in RUN_PAGES:
            with self.subTest(name):
                self.follow(Page.read(ROOT / name))
            self.doCleanups()

    def follow(self, page):
        self.guest.check("mkdir manual")
        self.addCleanup(self.guest.check, "rm -r manual")
        self.assertIn(Kind.TRANSCRIPT, map(kind_of, page.blocks))
        for block in page.blocks:
            if name := file_name(block):
                self.guest.write(f"manual/{name}", block.text)
            for step in steps_of(block) if kind_of(block) == Kind.TRANSCRIPT else ():
                with self.subTest(block.place):
                    self.take(step, step.pattern(block.mark == "varies"))

    def take(self, step, pattern):
        if step.words[-1] == "&":
            output = self.start(step.command.rstrip("&\n"), pattern)
        else:
            self.guest.write("manual/.step", step.command)
            result = self.guest.run("cd manual; bash -o pipefail .step 2>&1")
            output = LATE_TIMER.sub(b"", result.stdout).decode()
            self.assertEqual(result.status != 0, step.should_fail, f"\n$ {step.command}{output}")
        self.assertTrue(re.fullmatch(pattern, output), f"\n$ {step.command}{output}")

    def start(self, command, pattern):
        """Leaves a command running to the page's end. Waits until it has said what is shown."""
        group = int(self.guest.check(
            f"cd manual; : > .log; setsid {command} > .log 2>&1 < /dev/null & echo $!").out)
        alive = f"grep -qs '^[0-9]* (.*) [RSD] [0-9]* {group} ' /proc/[0-9]*/stat"
        self.addCleanup(self.guest.run, f"kill -TERM -{group}; while {alive}; do sleep 0.1; done")
        deadline = time.monotonic() + PATIENCE
        while True:
            log = self.guest.run(f"sleep 0.2; cat manual/.log; kill -0 {group}")
            if re.fullmatch(pattern, log.out) or log.status != 0 or time.monotonic() > deadline:
                return log.out


class ManualScripts(GuestCase):
    targets = ("headers",)
    full_only = True

    def test_every_script_runs(self):
        scripts = [(block.place, script) for page in all_pages() for block in page.blocks
                   for script in scripts_of(block)]
        self.assertGreater(len(scripts), 20)
        for place, script in scripts:
            with self.subTest(place):
                result = self.guest.run(f"tapvm {shlex.join(script)}", timeout=900)
                self.assertEqual(result.status, 0, result.err)
