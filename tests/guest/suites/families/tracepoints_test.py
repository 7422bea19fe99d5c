# SPDX-License-Identifier: GPL-2.0-or-later
"""kernel.trace and module.trace."""

from .base import FamilyCase

CYCLE = "insmod known_events.ko; rmmod known_events"


class Tracepoints(FamilyCase):
    def test_arguments_of_every_shape_across_loads(self):
        script = """
            probe KNOWN.trace("known_narrow") {
              printdln(" ", $small, $medium, $negative, $large, $truth, kernel_string($text))
            }
            probe KNOWN.trace("known_wide") { println($$name, " ", $$parms) }
            probe KNOWN.trace("known_padded") { println($only, " ", $$vars$) }
            probe KNOWN.trace("known_structures") {
              printdln(" ", $b, $pair->left, $pair->right, $big->head, $big->middle, $big->tail[1],
                       $last->right, $pair$)
            }"""
        once = ["-1 65535 -3 4000000000 1 text",
                "known_wide first=0x1 second=0xfffffffe00000000 third=0x3 fourth=0x123456789abcdef",
                "-2 only=-2",
                "2 -5 6 7 -1099511627776 -9 6 {.left=-5, .right=6}"]
        self.assertEqual(self.trace(script, f"{CYCLE}; {CYCLE}"), once * 4)

    def test_module_that_is_already_loaded_and_wildcards_without_types(self):
        self.guest.check("insmod known_events.ko")
        self.addCleanup(self.guest.run, "rmmod known_events")
        script = """probe KNOWN.trace("known:known_wide"), KNOWN.trace("*_[np]a*") {
                      println($$name)
                    }"""
        self.assertEqual(self.trace(script, "rmmod known_events", "--facts=symbols"),
                         ["known_narrow", "known_wide", "known_padded"])

    def test_kernel_tracepoint_from_the_guests_own_facts(self):
        script = """probe kernel.trace("signal:signal_generate") {
                      if (pid() == target() && $sig != 17)
                        printdln(" ", $sig, $task->pid == pid(), $group)
                    }"""
        result = self.tapvm(script, *self.quick_facts, "-c", "sh -c 'kill -WINCH $$'")
        self.assertEqual(self.output(result), "28 1 1\n")

    def test_listing(self):
        self.assertEqual(
            self.output(self.on_host("-L", 'kernel.trace("irq:softirq_e*")')).splitlines(),
            [f'kernel.trace("irq:softirq_{name}") $vec_nr:unsigned int'
             for name in ("entry", "exit")])

    def test_refusals_say_why(self):
        for options, script, phrase in (
                ((), 'probe KNOWN.trace("known_wode") { }', "did you mean 'known_wide'"),
                ((), 'probe kernel.trace("a:b:c") { }', "SYSTEM:NAME"),
                ((), 'probe KNOWN.trace("known_wide") { println($x) }', "it has $first $second"),
                ((), 'probe KNOWN.trace("known_wide") { println(&$first) }', "has no address"),
                (("--facts=symbols",), 'probe kernel.trace("sched_switch") { println($prev) }',
                 "needs debug information"),
                (("--facts=symbols",), 'probe kernel.trace("sched:*") { }', "by name alone")):
            with self.subTest(script=script):
                result = self.on_host("-p2", *options, "-e", script)
                self.assertEqual(result.status, 1)
                self.assertRegex(result.err, r"<input>:1:\d+: error: ")
                self.assertIn(phrase, result.err)


class EveryTracepoint(FamilyCase):
    full_only = True

    def test_all_at_once_with_their_arguments(self):
        script = """global seen
                    probe kernel.trace("*") { if ($$parms != "?") seen[$$name] = 1 }
                    probe end { println(["sched_switch"] in seen, ["kmalloc"] in seen) }"""
        self.assertEqual(self.trace(script, "sleep 1", "-DSTP_NO_OVERLOAD",
                                    "--suppress-handler-errors")[-1:], ["11"])
