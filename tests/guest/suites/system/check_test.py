# SPDX-License-Identifier: GPL-2.0-or-later
"""tapvm --check, against what each guest is known to have and to lack."""

import json
import re

from tests.guest.harness.suite import GuestCase, needing
from tools.guests import image
from tools.guests.guest import Guest

KINDS = {"kernel returns": "CONFIG_KRETPROBES", "tracepoints": "CONFIG_TRACEPOINTS",
         "system calls": "CONFIG_TRACEPOINTS", "user functions": "CONFIG_UPROBES",
         "perf events": "CONFIG_PERF_EVENTS", "netfilter hooks": "CONFIG_NETFILTER",
         "btf": "CONFIG_DEBUG_INFO_BTF", "jit": "JIT"}


class CheckCase(GuestCase):
    def findings(self, command="tapvm --check", status=0):
        result = self.guest.run(f"{command} --format=json")
        self.assertEqual((result.status, result.err), (status, ""), result.out)
        rows = {row["name"]: row for row in map(json.loads, result.out.splitlines())}
        for row in rows.values():
            self.assertEqual(row["cure"] == "", row["ok"], row)
        return rows


class Check(CheckCase):
    def test_it_agrees_with_the_kernels_configuration(self):
        rows = self.findings()
        options = {name: name for name in rows if name.startswith("CONFIG_")}
        self.assertGreaterEqual(len(options), 5)
        for name, option in (KINDS | options).items():
            self.assertEqual(rows[name]["ok"], self.kernel.has(option), rows[name])
            self.assertTrue(rows[name]["ok"] or option in rows[name]["cure"], rows[name])
        self.assertIn(self.kernel.release, rows["kernel"]["detail"])
        self.assertEqual(rows["toolchain"]["ok"], "headers" in self.guest.target.traits)
        self.assertEqual(rows["dwarf"]["ok"], self.guest.target.workstation)
        watches = self.tapvm('probe kernel.data("jiffies").write { exit() }', "-T", "1")
        self.assertEqual(rows["watchpoints"]["ok"], watches.status == 0, watches.err)

    def test_no_cure_asks_for_what_would_not_help(self):
        cures = "\n".join(row["cure"] for row in self.findings().values())
        self.assertNotIn("CONFIG_HAVE_HW_BREAKPOINT", cures)  # No menu offers it.
        self.assertNotIn("debug package", cures)  # A workstation has it; a device cannot read it.

    def test_tapvm_run_says_the_same_of_running(self):
        whole = self.output(self.guest.run("tapvm --check"))
        part = self.output(self.guest.run("tapvm-run --check"))
        self.assertRegex(part, r"(?m)^Tracing\n(.*\n)*  yes  interpreter ")
        self.assertTrue(whole.endswith(part), whole)

    def test_a_missing_module_is_a_failure(self):
        self.guest.check("rmmod tapvm")
        self.addCleanup(self.guest.check, f"insmod {image.MODULE}")
        rows = self.findings(status=1)
        self.assertEqual([name for name in rows if rows[name]["fatal"]], ["module"])
        self.assertIn("insmod tapvm.ko", rows["module"]["cure"])
        self.assertNotIn("jit", rows)

    def test_another_user_is_told_to_be_root(self):
        result = self.guest.run("/opt/busybox/su nobody -c '/opt/tapvm/bin/tapvm-run --check'")
        self.assertEqual(result.status, 1)
        self.assertRegex(result.out, r"FAIL module .*needs root.*\n +cure: run this as root")

    @needing("JIT", "!CONFIG_BPF_JIT_ALWAYS_ON")
    def test_what_is_switched_off(self):
        for switch, name in (("/proc/sys/net/core/bpf_jit_enable", "jit"),
                             ("/sys/kernel/debug/kprobes/enabled", "kernel functions")):
            self.guest.check(f"echo 0 > {switch}")
            try:
                row = self.findings("tapvm-run --check")[name]
            finally:
                self.guest.check(f"echo 1 > {switch}")
            self.assertRegex(row["cure"], re.escape(switch.rpartition("/")[2]))


class CheckLockdown(CheckCase):
    targets = ("x86",)
    needs = ("CONFIG_SECURITY_LOCKDOWN_LSM",)

    def test_each_level(self):
        # The level never falls again, so this takes a guest of its own.
        with Guest(self.guest.target.name) as self.guest:
            self.guest.check("mount -t securityfs none /sys/kernel/security")
            for level, status in (("integrity", 0), ("confidentiality", 1)):
                self.guest.check(f"echo {level} > /sys/kernel/security/lockdown")
                rows = self.findings("tapvm-run --check", status)
                self.assertIn(level, rows["free of lockdown"]["detail"])
                self.assertEqual((rows["unsigned modules"]["ok"], rows["interpreter"]["ok"]),
                                 (False, status == 0))
            self.guest.check("umount /sys/kernel/security")
            self.assertIn("locked down", self.findings(status=1)["interpreter"]["detail"])


class CheckBare(CheckCase):
    bare = True

    def test_missing_debug_sources_have_cures(self):
        rows = self.findings()
        self.assertEqual([rows[name]["ok"] for name in ("index", "dwarf", "symbols")],
                         [False, False, True])
        self.assertIn(f"/lib/modules/{self.kernel.release}/tapvm.index", rows["index"]["cure"])
