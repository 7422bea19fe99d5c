# SPDX-License-Identifier: GPL-2.0-or-later
"""Probe points find the right code, and each call hits once."""

import re
import shlex

from tests.guest.harness.suite import needing

from .fixture import EVERY_SOURCE, WITH_LINES, FixtureCase, line_of, play, tree


def counting(*points):
    """A script that prints, on one line, how often each point was hit."""
    probes = "".join(f"probe {point} {{ hits[{n}]++ }}\n" for n, point in enumerate(points))
    counts = ", ".join(f"hits[{n}]" for n in range(len(points)))
    formats = " ".join(["%d"] * len(points))
    return f'global hits\n{probes}probe end {{ printf("{formats}\\n", {counts}) }}'


class Points(FixtureCase):
    def listing(self, source, option, point):
        """What -l or -L prints, without the fixture's directory."""
        printed = self.output(self.on_host(source, option, point))
        return re.sub(r"@[^:]*/", "@", printed).replace('module("fix").', "").splitlines()

    @needing("CONFIG_CC_IS_GCC")
    def test_the_compiler_made_the_instances_that_these_tests_are_about(self):
        symbols = self.guest.check("grep -F '[fix]' /proc/kallsyms").out
        for name in ("work", "work.constprop", "sliced.isra", "split.part",
                     *(["chilly.cold"] if "x86" in self.guest.target.traits else [])):
            self.assertRegex(symbols, rf" {re.escape(name)}\b")
        self.assertNotIn("only_inlined", symbols)

    def test_clones_aliases_and_twins_are_hit_once_a_call(self):
        names = ("work", "sliced", "chilly", "original*", "original_alias", "twin")
        script = counting(*(f'FIX.function("{name}"){suffix}'
                            for suffix in (".call", ".return") for name in names),
                          'FIX.function("chill*")', 'FIX.function("[ot][rw]i*").exported',
                          'kprobe.module("fix").function("twin")',
                          'kprobe.module("fix").function("chilly*").return')
        self.expect(EVERY_SOURCE, "instances", script, "5 2 2 2 2 2 5 2 2 2 2 2 2 2 2 2")

    def test_inlined_and_split_functions_and_files(self):
        inside_work = line_of("instances.c", "while (mode--)")
        # Clang's line table suggests more copies than it names.
        if_known = "?" * self.kernel.has("CONFIG_CC_IS_CLANG")
        script = counting(f'FIX.function("only_inlined"){if_known}',
                          f'FIX.function("only_inlined").inline{if_known}',
                          'FIX.function("split")', 'FIX.function("twin@main.c")',
                          'FIX.function("tw*@inst*.c")',
                          f'FIX.function("*@instances.c:{inside_work}")',
                          'module("f?x").function("sliced")')
        for source in self.sources(WITH_LINES):
            self.assertEqual(bool(self.install(source, script)), bool(if_known))
            self.assertEqual(self.output(self.run_installed(play("instances"))), "3 3 3 1 1 5 2\n")

    def test_a_return_probe_says_that_it_misses_inlined_calls(self):
        for source in self.sources(WITH_LINES):
            script = 'probe FIX.function("both_w*").return { println(1) }'
            self.assertRegex(self.install(source, script),
                             "warning: inlined calls have no return to probe.* of both_ways\n")
            self.assertEqual(self.install(source, script.replace(".return", ".call")), "")

    @needing("CONFIG_CC_IS_GCC")
    def test_without_debug_information_a_probe_says_that_its_function_is_split(self):
        for source in ("btf", "symbols"):
            script = 'probe FIX.function("spl*") { println(1) }'
            self.assertRegex(self.install(source, script), "warning: some calls of split may be")
            self.assertEqual(self.install(source, script.replace(") {", ").call {")), "")

    def test_what_a_probe_knows_of_itself(self):
        line = line_of("values.c", "void take(")
        script = """probe FIX.function("tak?").call, FIX.function("take").return.maxactive(5)?,
                          kprobe.module("fix").function("by_value") {
                      printdln(" ", pp(), ppfunc(), probefunc(), probemod())
                    }"""
        for source in self.sources(EVERY_SOURCE):
            place = f"@values.c:{line}" if source in WITH_LINES else ""
            printed = self.output(self.trace(source, script, play("structures", "parameters")))
            self.assertEqual(re.sub(r"@[^:]*/", "@", printed).splitlines(), [
                f'module("fix").function("take{place}").call take take fix',
                f'module("fix").function("take{place}").return.maxactive(5)? take run_structures '
                'fix',
                'kprobe.module("fix").function("by_value") by_value by_value fix'])

    def test_listings(self):
        take, factorial = line_of("values.c", "void take("), line_of("values.c", "int factorial(")
        inlined = line_of("instances.c", "void only_inlined(")
        for source in self.sources(WITH_LINES):
            self.assertEqual(self.listing(source, "-L", 'FIX.function("take")'),
                             [f'function("take@values.c:{take}") $p:struct fix_record*'])
            self.assertEqual(self.listing(source, "-L", 'FIX.function("factorial").return'),
                             [f'function("factorial@values.c:{factorial}").return $return:int '
                              '$n:int $depth:struct fix_point*'])
            self.assertEqual(self.listing(source, "-l", 'FIX.function("only_*")'),
                             [f'function("only_inlined@instances.c:{inlined}")'])
        self.assertEqual(self.listing("btf", "-L", 'FIX.function("take")'),
                         ['function("take") $p:struct fix_record*'])
        self.assertEqual(self.listing("symbols", "-L", 'FIX.function("o*")'),
                         ['function("observe")', 'function("opaque")', 'function("original")'])

    def test_lines(self):
        start, loop, after = (line_of("values.c", text) for text in
                              ("int locals(", "in the loop", "after the loop"))
        blank = line_of("values.c", "observe(&on_stack, 0)") - 1
        for source in self.sources(WITH_LINES):
            for lines, suffix, expected in ((f"+{loop - start}", "", [loop]),
                                            (f":{loop}-{after}", "", [loop, after]),
                                            (f":{after},{loop}", "", [loop, after]),
                                            (f":{blank}", ".nearest", [blank + 1])):
                self.assertEqual(
                    self.listing(source, "-l", f'FIX.statement("locals@values.c{lines}"){suffix}'),
                    [f'statement("locals@values.c:{line}")' for line in expected])
        self.refused(WITH_LINES, f'probe FIX.statement("locals@values.c:{blank}") {{ exit() }}',
                     f"the nearest line with code is {blank + 1}")

    def test_points_that_cannot_be_met_say_why(self):
        for sources, point, *phrases in (
                (EVERY_SOURCE, 'FIX.function("factorail")', "no function", "'factorial'"),
                (["symbols"], 'kernel.function("vfs_raed")', "'vfs_read'"),
                (["symbols"] * self.kernel.has("CONFIG_CC_IS_GCC"),
                 'kprobe.module("fix").function("sliced")', "renamed or inlined"),
                (["symbols"], 'module("fux").function("take")', 'no module "fux"', "'fix'"),
                (["btf", "symbols"], 'FIX.function("only_inlined")', "inlined",
                 "debug information"),
                (["btf", "symbols"], 'FIX.statement("locals@values.c:1")', "debug information"),
                (WITH_LINES, 'FIX.function("only_inlined").return', "always inlined"),
                (WITH_LINES, 'FIX.function("take").inline', "never inlined"),
                (WITH_LINES, 'FIX.function("take@main.c")', "there is one in", "values.c"),
                (WITH_LINES, 'FIX.function("locals").label("dome")', "no label", "'done'"),
                (EVERY_SOURCE, 'FIX.function("take").exported', "is static"),
                (EVERY_SOURCE, 'FIX.function("forbidden")', "'forbidden' cannot be probed"),
                (["symbols"], 'kernel.function("start_kernel")', "cannot be probed"),
                (["symbols"], 'kernel.function("__switch_to").return', "cannot be probed"),
                (["symbols"], 'FIX.function("take").return.maxactive(-1)', "maxactive must")):
            self.refused(sources, f"probe {point} {{ exit() }}", *phrases)

    def test_a_wildcard_names_what_it_leaves_out(self):
        warnings = self.install("symbols", counting('FIX.function("f[ao]*")'))
        self.assertIn("unsafe to probe, in forbidden", warnings)
        self.assertEqual(self.output(self.run_installed(play("forbidden", "recursion"))), "3\n")

    def test_probes_follow_their_module_in_and_out(self):
        self.guest.check("rmmod fix")
        # The pause lets the kernel turn breakpoints into jumps.
        visit = f"insmod fix.ko; {play('structures')}; sleep 0.5; rmmod fix"
        script = """probe FIX.function("loaded") { println($answer, " ", @var("fix_counter")) }
                    probe FIX.function("take").return { println($p->big) }"""
        for source in self.sources(WITH_LINES):
            result = self.trace(source, script, f"{visit}; {visit}; {visit}")
            self.assertEqual(self.output(result), "42 -7\n1099511627776\n" * 3)

    @needing("CONFIG_OPTPROBES")
    def test_a_module_that_goes_as_its_script_ends_can_be_probed_again(self):
        self.install("dwarf", 'probe FIX.function("take") { n = $p->c } probe end { println(n) } '
                              'global n')
        # The pause lets the kernel turn the breakpoint into a jump.
        visit = shlex.quote(f"{play('structures')}; sleep 0.3")
        result = self.guest.run(f"for i in 1 2 3; do tapvm-run -c {visit} trace.tvm && "
                                "rmmod fix && insmod fix.ko; done")
        self.assertEqual(self.output(result), "1\n" * 3)

    def test_another_build_of_the_module_is_not_probed(self):
        module = (tree(self.guest.target.name) / "fix.stripped").read_bytes()
        note = b"\x14\0\0\0\x03\0\0\0GNU\0"
        at = module.index(note) + len(note)
        self.guest.write("other.ko", module[:at] + b"another build id...." + module[at + 20:])
        self.guest.check("rmmod fix")
        visits = "; ".join(f"insmod {file}; {play('structures')}; rmmod fix"
                           for file in ("other.ko", "fix.ko"))

        result = self.trace("dwarf", 'probe FIX.function("take") { println($p->c) }', visits)
        self.assertEqual(result.out, "1\n")
        self.assertRegex(result.err, 'function."take.* is not attached: .*another build')

        script = """probe kernel.function("proc_reg_write") {
                      try { println(@var("fix_counter", "fix")) } catch { println("none") }
                    }"""
        self.assertEqual(self.output(self.trace("dwarf", script, visits)), "none\n-7\n")

        script = 'probe FIX.function("take") { println(ppfunc()) }'
        self.assertEqual(self.output(self.trace("dwarf", script, visits)), "take\ntake\n")

        self.install("dwarf", 'probe FIX.function("take") { println($p->c) }')
        self.guest.check("insmod other.ko")
        result = self.run_installed(":")
        self.assertEqual(result.status, 1)
        self.assertIn("module fix with build id", result.err)

    def test_a_variable_of_an_unloaded_module_is_an_error(self):
        result = self.trace("dwarf", 'probe end { println(@var("fix_counter", "fix")) }',
                            "rmmod fix")
        self.assertEqual((result.status, result.out), (1, ""))
        self.assertRegex(result.err, "module is not loaded.* at <input>:1:21")


class PointsFromEveryIndex(Points):
    targets = indexed = ("x86",)
    full_only = True
