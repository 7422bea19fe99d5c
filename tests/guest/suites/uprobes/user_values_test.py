# SPDX-License-Identifier: GPL-2.0-or-later
"""Variables of programs, at -O0 and -O2, and for 32-bit programs on a 64-bit kernel."""

from .base import UserCase, line_of


class UserValues(UserCase):
    def test_parameters_results_and_globals(self):
        script = r"""
        probe T.function("take") {
          printf("%d %s %d\n", $p->c, user_string($p->name), $p->next->big)
          printf("%d %d\n", @cast(pointer_arg(1), "s")->next->c, @cast($p, "s", "DIR/t")->big)
          printf("%d %d %s %d\n", $counter, @var("corner@t.c")->second, $corner$, $hidden[1])
        }
        probe T.function("minus11").return {
          printf("%d %d %d\n", $return, $return > 0, returnval() << 32 >> 32)
        }
        probe T.function("unsigned11").return { printf("%d %d\n", $return, $return > 0) }
        probe T.function("wide").return {
          printf("%d %d %d\n", @entry($value) >> 33, @entry(longlong_arg(1)) >> 33, $return >> 33)
        }
        probe T.function("eight") {
          printf("%d %d %d %d %d %d %d %d\n", $a, $b, $c, $d, $e, $f, $g, $h)
          printf("%d %d %d %d\n", int_arg(3), long_arg(4), ulong_arg(7), long_arg(8))
        }
        probe T.function("by_value") { printf("%d %d %d\n", $pair->first, $pair->second, $after) }
        probe T.function("mixed") {
          println($count, " ", fp_to_string($half, 2), " ", fp_to_string($quarter, 2))
        }"""
        for _ in self.flavours():
            self.expect(script, "DIR/t values", [
                "1 x 1099511627776", "1 1099511627776", "7 -4 {.first=3, .second=-4} -6",
                "-11 0 -11", "4294967285 1", "5 5 -5", "-1 -2 -3 -4 5 6 7 -8", "-3 -4 7 -8",
                "8 -9 10", "12 0.50 -0.25"])

    def test_statements_labels_and_inlined_calls(self):
        script = f"""
        probe T.function("lines").call {{ println("first ", ppfunc(), " ", $start) }}
        probe T.function("lines").call {{ println("second") }}
        probe T.function("tick").return {{ ticks++ }}
        probe T.function("only_inlined").inline {{ println("inlined ", ticks) }}
        probe T.statement("lines@t.c:{line_of('after the calls')}") {{ println($doubled) }}
        probe T.function("lines").label("out") {{ println(pnlabel(), " ", $start) }}
        global ticks"""
        for _ in self.flavours():
            self.expect(script, "DIR/t lines",
                        ["first lines 21", "second", "inlined 0", "inlined 1", "42", "out 21"])

    def test_entry_values_follow_recursion_longjmp_tail_calls_and_fork(self):
        script = """
        probe T.function("descend").return, T.function("leap").return {
          println(ppfunc(), " ", @entry($depth), " ", $return)
        }
        probe T.function("tail_*").return { println(ppfunc(), " ", @entry($value), " ", $return) }
        probe T.function("split").return { tags[$return] = @entry(sprint($tag)) }
        probe end { println(tags[0], " ", tags[1]) }
        global tags"""
        for _ in self.flavours():
            self.expect(script, "DIR/t recurse leap tail split", [
                "descend 0 0", "descend 1 1", "descend 2 3", "descend 3 6", "leap 2 20",
                "leap 3 21", "tail_end 40 41", "tail_start 4 41", "77 77"])

    def test_a_plain_return_probe_survives_longjmp(self):
        self.expect("""probe T.function("leap").return { println($return) }
                       probe T.function("leap").return { println("again") }""",
                    "DIR/t leap leap", ["20", "again", "21", "again"] * 2)

    def test_returns_at_any_depth(self):
        self.expect("""global n; probe end { println(n) }
                       probe T.function("descend").return { n += @entry(1) }""",
                    "DIR/t deep", ["20001"])

    def test_markers(self):
        script = r"""
        probe T.mark("sizes") {
          printf("%d %d %d %s %d %d\n", $arg1, $arg2, $arg3 >> 40, user_string($arg4), $arg5, $arg6)
        }
        probe T.provider("known").mark("if-enabled") { println($$provider, " ", $$name) }"""
        for _ in self.flavours():
            self.expect(script, "sh -c 'DIR/t mark > said'",
                        ["-5 -70000 -1 text 42 7", "known if__enabled"])
            self.assertEqual(self.output(self.guest.run(self.expand("cat said; DIR/t mark"))),
                             "enabled\n")

    def test_cxx(self):
        script = r"""
        probe process("DIR/shapes").function("shapes::Box::grow") {
          printf("%s %d %d %d\n", ppfunc(), $this->width_, $this->id, $by)
        }
        probe process("DIR/shapes").function("_ZN6shapes3Box4growEii").return { println($return) }
        probe process("DIR/shapes").function("grow").call { grown++ }
        probe process("DIR/shapes").function("shapes::Box::shrink") { println("shrink") }
        probe process("DIR/shapes").function("shapes::pass") {
          printf("%d %d %d %d\n", $handle->number, $box->id, $extra, @cast($box, "shapes::Box")->id)
          printf("%d %d\n", @var("shapes::made"), @var("Box::largest"))
        }
        probe process("DIR/shapes").function("shapes::twice<*>") { println(ppfunc(), " ", $value) }
        probe end { println(grown) }
        global grown"""
        for _ in self.flavours():
            self.expect(script, "DIR/shapes", [
                "shapes::Box::grow 10 5 1", "shapes::Box::grow 11 5 2", "17", "shrink", "7 5 8 5",
                "2 99", "shapes::twice<int> 9", "3"])

    def test_a_long_string_is_whole_or_counted_as_cut(self):
        script = 'probe T.function("path") { println(strlen(user_string($s))) }'
        self.expect(script, "DIR/t long", ["900"], "-DMAXSTRINGLEN=1024")
        result = self.trace(script, "DIR/t long", "-DMAXSTRINGLEN=256")
        self.assertEqual(result.out, "255\n")
        self.assertIn("cut 1 string", result.err)

    def test_a_page_that_the_process_has_not_touched(self):
        self.expect('probe T.function("path") { println(user_string($s, "fault")) }',
                    "DIR/t untouched", ["unread"])

    def test_guru_mode_changes_a_variable(self):
        self.expect("""probe T.function("tail_end") { $value = 6; $counter = 8 }
                       probe T.function("tail_start").return {
                         println($return, @var("counter"))
                       }""",
                    "DIR/t tail", ["78"], "-g")
