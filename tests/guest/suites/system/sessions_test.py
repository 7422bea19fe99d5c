# SPDX-License-Identifier: GPL-2.0-or-later
"""How sessions start and end, and who may have one."""

from tests.guest.suites.system.base import EITHER_CALLED, HIT, SystemCase, in_background
from tools.guests import image

COUNT_CALLS = f"""global n; probe {HIT} {{ if (execname() == "calls") n++ }}
                  probe end {{ println("end ", n) }}"""
HELLO = "tapvm -e 'probe oneshot { println(1) }'"


class Sessions(SystemCase):
    def test_a_signal_runs_the_end_probes(self):
        for name in ("INT", "TERM", "HUP"):
            with self.subTest(signal=name):
                # In the foreground, since a shell has its background jobs ignore SIGINT.
                self.guest.write("send", f"./calls alone 5; kill -{name} $PPID; exec sleep 60")
                result = self.tapvm(COUNT_CALLS, "-c", "sh send", timeout=50)
                self.assertEqual(result.out, "end 5\n", result.err)
                self.assert_nothing_left()

    def test_sigkill_leaves_nothing_behind(self):
        script = f"{COUNT_CALLS} probe {HIT}.return, timer.ms(1) {{ println(n) }}"
        result = self.guest.run(in_background("victim", script) + f"""
            grep -cE '{EITHER_CALLED}' /sys/kernel/debug/kprobes/list
            ./calls alone 2000 &
            kill -KILL $victim; wait""")
        self.assertEqual(result.out, "2\n", result.err)
        self.assert_nothing_left()
        self.assert_still_counts()

    def test_sessions_run_side_by_side(self):
        result = self.guest.run(
            in_background("a", COUNT_CALLS) + "./calls alone 100"
            + in_background("b", COUNT_CALLS) + in_background("c", COUNT_CALLS) + """
            ./calls alone 20
            kill $b; wait $b
            ./calls alone 3
            kill $a $c; wait
            cat a.out b.out c.out""")
        self.assertEqual(self.output(result), "end 123\nend 20\nend 23\n")
        self.assert_nothing_left()

    def test_the_module_stays_while_a_session_runs(self):
        result = self.guest.run(in_background("a", COUNT_CALLS) + """
            rmmod tapvm 2>/dev/null || echo refused
            ./calls alone 4; kill $a; wait; cat a.out""")
        self.assertEqual(self.output(result), "refused\nend 4\n")


class Access(SystemCase):
    def as_nobody(self, command):
        return self.guest.run(
            f'{image.BUSYBOX} su nobody -c "PATH=$PATH; {command}"')

    def test_an_unprivileged_user_is_told_the_cure(self):
        self.addCleanup(self.guest.check, "chmod 600 /dev/tapvm")
        for mode in ("600", "666"):  # The file's mode is not the only guard.
            with self.subTest(mode=mode):
                self.guest.check(f"chmod {mode} /dev/tapvm")
                result = self.as_nobody(HELLO)
                self.assertEqual((result.status, result.out), (1, ""))
                self.assertRegex(result.err, r"(?s)needs root.*sudo")

    def test_an_unprivileged_user_has_the_user_runtime(self):
        self.assertEqual(self.output(self.as_nobody(f"{HELLO} --runtime=user")), "1\n")

    def test_a_missing_module_is_named_with_the_cure(self):
        self.guest.check("rmmod tapvm")
        self.addCleanup(self.guest.check, f"insmod {image.MODULE}")
        result = self.guest.run(HELLO)
        self.assertEqual((result.status, result.out), (1, ""))
        self.assertRegex(result.err, r"(?s)module is not loaded.*insmod tapvm\.ko")
