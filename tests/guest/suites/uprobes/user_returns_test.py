# SPDX-License-Identifier: GPL-2.0-or-later
"""Return probes see each call's own return, however it is made, and change nothing."""

import re
import shlex
from pathlib import Path

from tests.guest.harness.suite import GuestCase
from tools.common import cache
from tools.common.host import install, run

from .base import UserCase

LANGUAGES = Path(__file__).with_name("languages")
COUNT_ALL = """global calls, returns
    probe {0}.function("{1}").call {{ calls++ }}
    probe {0}.function("{1}").return {{ returns++ }}
    probe end {{ println("counted ", calls, " ", returns) }}"""


def returns_of(*functions, program="exits"):
    points = (f'process("DIR/{program}").function("{name}").return' for name in functions)
    return f"""probe {", ".join(points)} {{
                 println(ppfunc(), " ", @entry(int_arg(1)), " ", $return)
               }}"""


class UserReturns(UserCase):
    def test_tail_calls_by_pointer_and_into_a_library(self):
        for _ in self.flavours():
            self.expect(returns_of("by_pointer", "into_library", "two_steps", "sometimes"),
                        "DIR/exits tails",
                        ["by_pointer 0 2", "into_library 0 1", "two_steps 0 1", "sometimes 0 -1",
                         "by_pointer 1 4", "into_library 10 11", "two_steps 1 11", "sometimes 1 2"])

    def test_cold_parts_switches_and_mutual_tail_calls(self):
        for _ in self.flavours("O2"):
            self.expect(returns_of("has_cold_part", "choose", "even"),
                        "DIR/exits cold switch mutual",
                        ["has_cold_part -1 -7", "has_cold_part 4 9",
                         *(f"choose {n} {result}"
                           for n, result in enumerate((10, 100, 12, 13, 14, 16, -1))),
                         "even 1 0", "even 3 0"])

    def test_tail_calls_that_come_round_again(self):
        for _ in self.flavours("O2"):
            self.expect(returns_of("hand_on"), "DIR/exits chain",
                        ["hand_on 0 6", "hand_on 1 6", "hand_on 2 6"])
        self.flavour = "O2"
        self.expect(COUNT_ALL.format('process("DIR/exits")', "even"), "DIR/exits long",
                    ["counted 20001 20001"])

    def test_a_probe_of_one_process_leaves_out_its_child(self):
        script = """probe begin { system("touch go") }
                    probe process($1).function("split").return { println(pid() == $1) }
                    probe process($1).end { exit() }"""
        self.assertEqual(self.output(self.guest.run(self.expand(
            "rm -f go; DIR/exits fork & until grep -q exits /proc/$!/comm; do sleep 0.1; done; "
            f"tapvm -e {shlex.quote(script)} $!; wait; rm go"))), "1\n")

    def test_a_loop_at_the_entry(self):
        self.expect("""probe process("DIR/exits").function("count_down") { println("in") }
                       probe process("DIR/exits").function("count_down").return {
                         println(@entry(user_int($left)))
                       }
                    """, "DIR/exits loop", ["in", "50", "in", "2"])

    def test_a_signals_handler_that_ends_in_a_tail_call(self):
        script = 'probe process("DIR/exits").function("on_signal").return { println("out") }'
        if self.guest.target.architecture.kernel in ("arm64", "riscv"):  # It returns to the vDSO.
            self.assertIn("1 return missed", self.trace(script, "DIR/exits signal").err)
        else:
            self.expect(script, "DIR/exits signal", ["out"])

    def test_an_abandoned_tail_call_is_not_ended_by_the_next(self):
        self.expect(returns_of("first_way", "second_way"), "DIR/exits dispatch",
                    ["second_way 0 5", "first_way 0 5"])
        self.expect(returns_of("first_way"), "DIR/exits dispatch", ["first_way 0 5"])

    def test_an_abandoned_tail_call_with_no_known_end_does_not_take_anothers_return(self):
        for _ in self.flavours():
            result = self.trace(returns_of("leaps_by_pointer"), "DIR/exits afar")
            self.assertEqual((result.status, result.out), (0, "leaps_by_pointer 0 5\n"))
            result = self.trace('probe process("DIR/exits").function("abandoned_handler").return '
                                '{ println("returned") }', "DIR/exits handlers")
            self.assertEqual((result.status, result.out), (0, ""))

    def test_calls_whose_start_the_code_does_not_show(self):
        for _ in self.flavours("O2"):
            self.expect(returns_of("into_library"), "DIR/exits ways ways",
                        [f"into_library {n} {n + 1}" for n in range(1, 8)] * 2)

    def test_longjmp_to_the_return_address_is_no_return(self):
        for _ in self.flavours():
            result = self.trace(returns_of("leaps_by_pointer"), "DIR/exits rejoin")
            self.assertEqual((result.status, result.out), (0, "leaps_by_pointer 0 5\n"))

    def test_fibers_that_end_out_of_order_and_in_other_threads(self):
        for _ in self.flavours("O2"):
            self.expect(returns_of("pause_fiber"), "DIR/exits fibers",
                        ["pause_fiber 0 100", "pause_fiber 1 101"])

    def test_coroutines_that_share_a_stack(self):
        self.expect('probe process("DIR/exits").function("pause_*").return { println($return) }',
                    "DIR/exits shared", ["101", "100"])
        result = self.trace(returns_of("pause_fiber"), "DIR/exits shared")
        self.assertEqual(result.out, "pause_fiber 1 101\n")
        self.assertIn("1 return missed", result.err)

    def test_dlopen_still_knows_its_caller(self):
        self.expect("""probe process("DIR/exits").library("libc").function("dlopen").return,
                             process("DIR/exits").plt("*").return { seen[ppfunc()]++ }
                       probe end { println(seen["dlopen"] > 1, seen["exit"]) }
                       global seen""", "DIR/exits load", ["loaded", "10"])

    def test_a_return_to_generated_code_is_seen_or_counted(self):
        result = self.trace(returns_of("sometimes", "into_library"), "DIR/exits generated")
        self.assertEqual((result.status, result.out), (0, "sometimes 3 6\n"))
        self.assertRegex(result.err, r"into_library.*: 1 return missed, as the call could not be")

    def test_exceptions(self):
        script = returns_of("risky", "relay", "guarded", program="throws") + """
            probe process("DIR/throws").function("allocate").return { println(@entry($size)) }"""
        self.expect(script, "sh -c 'DIR/throws > said'", [
            "risky 0 0", "relay 0 0", "guarded 0 0", "guarded 1 -1",
            "risky 2 2", "relay 2 2", "guarded 2 4", "guarded 3 -1", "8", "16"])
        self.assertEqual(self.guest.read("said"), b"102\n")


def built(source, packages, *command):
    """Debian's compiler for the language, whatever else is on the PATH."""
    def fill(directory):
        install(packages)
        run(*command, "-o", directory / source.stem, source,
            env={"GOCACHE": str(directory / "cache"), "CGO_ENABLED": "0"})

    return cache.entry(f"programs/{cache.digest(source, *command)}", fill) / source.stem


class LanguageCase(GuestCase):
    targets = ("workstation",)
    needs = ("CONFIG_UPROBES",)

    @classmethod
    def prepare(cls, guest):
        guest.put(built(LANGUAGES / "workers.go", ["golang-go"], "/usr/bin/go", "build"))
        guest.put(built(LANGUAGES / "panics.rs", ["rustc"], "/usr/bin/rustc", "-g", "-O"))

    def count(self, program, pattern, command=None):
        """Gives the calls and the returns, once the program is seen to behave as it does alone."""
        command = f"{command or program} > said 2>&1; echo status $? >> said"
        alone = self.guest.check(f"{command}; cat said").out
        result = self.tapvm(COUNT_ALL.format(f'process("{program}")', pattern), "-c",
                            shlex.join(["sh", "-c", command]), timeout=1200)
        self.assertEqual((result.status, self.guest.read("said").decode()), (0, alone), result.err)
        return tuple(map(int, re.fullmatch(r"counted (\d+) (\d+)\n", result.out).groups()))


class OtherLanguages(LanguageCase):
    def test_go_calls_count_once_though_their_stacks_move(self):
        self.assertEqual(self.count("./workers", "main.climb"), (55, 55))
        self.assertEqual(self.count("./workers", "main.fail"), (1, 0))
        self.assertEqual(self.count("./workers", "main.survive"), (1, 1))

    def test_go_entry_values_belong_to_their_goroutine(self):
        script = """global right
            probe process.function("main.climb").return {
              right += register("rax") == @entry(register("rax")) + 1
            }
            probe end { println(right) }"""
        self.assertEqual(self.tapvm(script, "-c", "./workers").out, "55\n")

    def test_a_rust_panic_passes(self):
        self.assertEqual(self.count("./panics", "*risky*"), (4, 2))


class WholePrograms(LanguageCase):
    """Every function at once, the language's own runtime included."""

    full_only = True

    def assert_most_return(self, counts):
        calls, returns = counts
        self.assertGreater(calls, 100)
        self.assertTrue(calls * 0.8 < returns < calls, counts)

    def test_go(self):
        self.assert_most_return(self.count("./workers", "*"))

    def test_rust(self):
        self.assert_most_return(self.count("./panics", "*"))

    def test_gdb_which_reports_each_error_by_an_exception(self):
        install(["gdb"])
        command = "/usr/bin/gdb -nx -batch -ex 'print absent' -ex 'print 6 * 7' -ex 'quit 3'"
        library = "/usr/lib/x86_64-linux-gnu/libstdc++.so.6"
        self.assert_most_return(self.count(library, "_[Z_]*", command))
