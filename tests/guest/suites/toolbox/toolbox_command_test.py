# SPDX-License-Identifier: GPL-2.0-or-later
"""tapvm --example itself."""

import re

from tests.guest.harness.suite import GuestCase
from tools.common.host import ROOT

SCRIPTS = {path.stem: path.read_text() for path in ROOT.glob("tapset/toolbox/*.stp")}


class ToolboxCommand(GuestCase):
    targets = ("workstation",)
    bare = True

    def refusal(self, arguments):
        result = self.guest.run(f"tapvm --example {arguments}")
        self.assertEqual((result.status, result.out), (1, ""))
        return result.err

    def test_the_list_has_each_name_and_summary(self):
        lines = self.output(self.guest.run("tapvm --example")).splitlines()
        self.assertEqual([re.split("  +", line) for line in lines],
                         [[name, SCRIPTS[name].splitlines()[1].removeprefix("// ")]
                          for name in sorted(SCRIPTS)])

    def test_help_describes_the_script(self):
        for name, text in SCRIPTS.items():
            summary = text.splitlines()[1].removeprefix("// ")
            self.assertIn(f"{summary}\n\nUsage: tapvm --example {name} ",
                          self.output(self.guest.run(f"tapvm --example {name} --help")))
        self.assertIn("no script 'opns'", self.refusal("opns --help"))

    def test_each_report_takes_an_interval(self):
        for name, text in SCRIPTS.items():
            if re.search(r"@hist_|limit rows|print_folded", text):
                self.assertIn("@report_every(interval, ", text, name)

    def test_a_function_that_cannot_be_probed_gets_the_real_cause(self):
        for name in ("function-latency", "call-graph"):
            for arguments, cause in (
                    ("mallco /usr/bin/bash", "/usr/bin/bash has no function \"mallco\""),
                    ("malloc /no/such", "there is no program or library '/no/such'"),
                    ("vfs_raed", "has no function \"vfs_raed\""),
                    ("vfs_raed -c /usr/bin/bash", "/usr/bin/bash has no function \"vfs_raed\"")):
                said = self.refusal(f"{name} {arguments}")
                self.assertIn(cause, said)
                self.assertNotRegex(said, r"\.ko file|which program")

    def test_an_unknown_name_gets_near_ones(self):
        self.assertIn("no script 'opns'\n  hint: did you mean 'opens'?", self.refusal("opns"))
        self.assertIn("did you mean 'file-top' or 'syscall-top'?", self.refusal("top"))
        self.assertIn("hint: `tapvm --example` lists them all", self.refusal("''"))

    def test_wrong_arguments_get_the_usage(self):
        for arguments, problem in (("call-graph", "needs FUNCTIONS"),
                                   ("call-graph ''", "needs FUNCTIONS"),
                                   ("call-graph a b c", "has no use for the argument 'c'"),
                                   ("opens.stp cat", "has no use for the argument 'cat'")):
            self.assertRegex(self.refusal(arguments), f"{problem}\n  hint: Usage: tapvm --example")

    def test_a_script_about_the_whole_machine_takes_no_targets_in_silence(self):
        for name in (*["io-latency"] * self.kernel.has("CONFIG_BLOCK"), "irq-time",
                     "tcp-retransmits"):
            for option, value in (("--cgroup", "/"), ("--name", "sh")):
                self.assertIn(f"{name} covers the whole machine, so {option} cannot narrow it",
                              self.refusal(f"{name} {option} {value}"))
            result = self.guest.run(f"tapvm --example {name} -x 1 -T 0.1")
            self.assertEqual(result.status, 0)
            self.assertIn("covers the whole machine, not only the chosen processes", result.err)
            self.assertIn("on the whole machine",
                          self.output(self.guest.run(f"tapvm --example {name} -c true")))

    def test_another_script_cannot_take_its_place(self):
        self.assertIn("cannot go with -e", self.refusal("opens -e 'probe begin { }'"))

    def test_its_globals_are_not_in_the_library(self):
        self.assertIn("global slow_us = 10000", SCRIPTS["slow-syscalls"])
        result = self.tapvm("probe oneshot { println(slow_us + 0) }", "-w")
        self.assertEqual(self.output(result), "0\n")

    def test_a_copy_runs_and_so_does_a_compiled_one(self):
        self.guest.check("tapvm --example opens -p1 > copy.stp && "
                         "tapvm --example opens.stp -G failed=1 -p4 -m compiled")
        command = "-c 'true < /proc/version; true < /no/such; true'"
        opened = [re.findall(r'(\S+) +"(/proc/version|/no/such)"',
                             self.guest.check(f"{runner} {command}").out)
                  for runner in ("tapvm copy.stp", "tapvm-run compiled.tvm")]
        self.assertEqual(opened, [[("3", "/proc/version"), ("(ENOENT)", "/no/such")],
                                  [("(ENOENT)", "/no/such")]])
