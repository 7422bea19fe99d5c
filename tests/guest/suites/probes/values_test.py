# SPDX-License-Identifier: GPL-2.0-or-later
"""Context variables have the same right values from every source that can give them."""

from tests.guest.harness.suite import needing

from .fixture import EVERY_SOURCE, WITH_LINES, WITH_TYPES, FixtureCase, line_of, play


class Values(FixtureCase):
    def test_results_keep_their_sign_and_size(self):
        self.expect(WITH_TYPES, "returns", """
            probe FIX.function("*minus11").return { printf("%d %d\\n", $return, $return > 0) }
            probe FIX.function("gives_s*").return, FIX.function("gives_long").return {
              println($return)
            }
            probe FIX.function("gives_record").return { println($return->next->big) }
            probe FIX.function("gives_point").return { println($return->y, " ", $return$) }
            probe FIX.function("gives_nothing").return { println(@defined($return), $$return) }
            probe FIX.function("gives_s8").return { println($$return, " ", $$return$) }
            """, "-11 0", "4294967285 1", "-5", r"return=0xfffffffffffffffb return='\373'",
                    "-6", "-1099511627783", "1099511627776", "-4 {.x=3, .y=-4}", "0")

    def test_parameters_in_registers_pairs_and_stack_slots(self):
        self.expect(WITH_TYPES, "parameters", """
            probe FIX.function("scalars") { printdln(" ", $a, $b, $c, $d, $e, $f, $g, $h, $i) }
            probe FIX.function("pairs") { printdln(" ", $a, $b, $c, $d); println($$parms) }
            probe FIX.function("by_value") {
              printdln(" ", $point->x, $point->y, $colour, $$parms, $$parms$, $$name)
            }
            """, "-1 255 -2 65535 -3 4294967295 -4 4000000000 -9",
                    "-1 -1099511627776 3 1125899906842628",
                    "a=0xffffffffffffffff b=0xffffff0000000000 c=0x3 d=0x4000000000004",
                    "3 -4 5 point={...} colour=0x5 point={.x=3, .y=-4} colour=5 by_value")

    @needing("CONFIG_KALLSYMS_ALL")
    def test_a_return_probe_leaves_stack_slots_where_they_are(self):
        total = -1 + 255 - 2 + 65535 - 3 + 4294967295 - 4 + 4000000000 - 9
        self.expect(WITH_LINES, "parameters", """
            probe FIX.function("scalars").return {
              println(@var("fix_sink@main.c", "fix") & 0xffffffff)
            }
            """, str(total % 2**32))

    def test_arguments_and_results_need_only_symbols(self):
        wide = "longlong_arg(2), int_arg(5), u64_arg(6)" if self.is_32_bit else \
            "longlong_arg(2), int_arg(3), u64_arg(4)"
        self.expect(EVERY_SOURCE, "parameters returns", f"""
            probe FIX.function("scalars") {{
              printdln(" ", int_arg(5), uint_arg(6), long_arg(7), ulong_arg(8), s32_arg(9))
            }}
            probe kprobe.module("fix").function("pairs") {{ printdln(" ", int_arg(1), {wide}) }}
            probe kprobe.module("fix").function("pairs").return {{ println(@entry(int_arg(1))) }}
            probe FIX.function("gives_long").return {{ println(returnval(), " ", returnstr(1)) }}
            """, "-3 4294967295 -4 4000000000 -9", "-1 -1099511627776 3 1125899906842628", "-1",
                    "-6 -6 (ENXIO)")

    def test_returnval_has_the_sign_of_a_known_type_and_needs_a_return(self):
        self.expect(WITH_TYPES, "returns", """
            function result() { return returnval() }
            probe FIX.function("*minus11").return { println(result()) }
            probe FIX.function("gives_s8").return { println(returnval()) }
            probe FIX.function("gives_long") { try { print(returnval()) } catch { log("no") } }
            """, "-11", "-11" if self.is_32_bit else "4294967285", "-5", "no")

    @needing("CONFIG_CC_IS_GCC")
    def test_arguments_by_number_are_an_error_where_they_have_no_fixed_place(self):
        def amounts(point):
            return f'probe {point} {{ try {{ println(int_arg(2)) }} catch {{ println("no") }} }}'

        # The last three calls of `work` go to a clone, whose second argument is something else.
        for point in ('FIX.function("work")', 'kprobe.module("fix").function("work*")'):
            self.expect(EVERY_SOURCE, "instances", amounts(point), "10", "20", "no", "no", "no")
        self.expect(WITH_LINES, "instances", amounts('FIX.function("only_inlined")'), *["no"] * 3)
        self.expect(EVERY_SOURCE, "instances", """
            probe FIX.function("original"), FIX.function("original").return {
              try { println(int_arg(1)) } catch (why) { println(is_return(), why =~ "@entry") }
            }""", "1", "11", "2", "11")

    def test_members_of_every_shape(self):
        self.expect(WITH_TYPES, "structures", """
            probe FIX.function("take") {
              printf("%d %s %d\\n", $p->c, kernel_string($p->name), $p->next->big)
            }
            probe FIX.function("structures") {
              printdln(" ", $n->a, $n->b, $n->c, $n->d, $n->e, $n->f, $n->g, $n->h,
                       $n->i, $n->j, $n->k)
              printdln(" ", $s->low, $s->middle, $s->wide, $s->word, $s->halves[1], $s->inner)
              printdln(" ", $s->corner->y, $s->colour, $s->points[1]->y, kernel_string($s->label))
              printdln(" ", $l->integers[1], $l->corners[1]->x, $l->corners->y)
              printf("%x %d %d %x\\n", $p->odd, $p->before, $p->nine_bytes, $p->three_bytes)
              printdln(" ", &$s->points[1]->y - &$s->points[0], kernel_int(&$l->integers[2]))
              i = 0; println($l->integers[i++], " ", i)
            }
            """, "1 x 1099511627776",
                    "-1 255 -2 65535 -3 4294967295 -4 "
                    f"{4294967295 if self.is_32_bit else -1} -1099511627776 {-2 ** 63} 1",
                    "-2 300 -34359738368 131073 2 9", "-4 -3 -8 shapes", "-20 7 -4",
                    f"deadbeef 17 {-2 ** 60 - 5} abcde", "6 30", "10 1")

    def test_arrays_of_arrays(self):
        script = """probe FIX.function("structures") {
                      for (i = 0; i < 6; i++) print($s->grid[i / 3][i % 3])
                      println(" ", kernel_int($s->grid[1]))
                    }"""
        self.expect(WITH_LINES, "structures", script, "123456 4")
        self.refused(["btf"], script, "BTF")

    def test_casts_typed_variables_and_macros(self):
        word = 4 if self.is_32_bit else 8
        self.expect(WITH_TYPES, "structures", """
            function big(address) { return @cast(address, "fix_record", "absent:fix")->big }
            function corner(address) { return &@cast(address, "struct fix_shapes", "fix")->corner }
            probe FIX.function("structures") {
              printdln(" ", big($l->opaque), @cast($l->opaque, "struct fix_record")->c,
                       @cast($l->integers, "int")[2], @cast($l, "fix_links_t")->id)
              shapes = $s; point = &shapes->points[1]; integers = $l->integers
              printdln(" ", shapes->corner->x, point->y, (integers)[1], corner($s)->y,
                       ($n->k ? point : &$s->corner)->x)
              printdln(" ", @offsetof("fix_record", next), @cast_sizeof("struct fix_point"),
                       @cast_module_sizeof("fix", "fix_packed"),
                       @container_of($l->link->next, "fix_links", link)->id,
                       @module_container_of(&$s->corner, "fix", "fix_shapes", corner)->inner,
                       & @container_of($l->link->next, "fix_links", link) == $l)
              printdln(" ", @defined($s->low), @defined($s->absent), @defined($absent),
                       @defined(@cast(0, "absent")->x), @choose_defined($s->absent, $s->middle))
              printdln(" ", @const("FIX_NEGATIVE"), @const("ENOENT"), @const("BITS_PER_LONG"))
            }
            """, "1099511627776 1 30 77", "3 -8 -20 -4 7", f"{2 * word} 4 16 77 9 1",
                    "1 0 0 0 300", f"-3 2 {8 * word}")

    def test_headers_are_met_from_debug_information(self):
        script = 'probe begin { println(&@cast(0, "fix_point", "kernel<misc/fix_types.h>")->y) }'
        self.expect(WITH_TYPES, "chain", script, "2")
        script = 'probe begin { println(&@cast(0, "timeval", "<sys/time.h>")->tv_usec) }'
        if self.is_32_bit:
            self.refused(["btf"], script, "not supported")
        else:
            self.expect(["btf"], "chain", script, "8")

    def test_pretty_printing(self):
        self.expect(WITH_TYPES, "structures", """
            probe FIX.function("take") { println(str_replace($p$, sprintf("%p", $p), "SELF")) }
            probe FIX.function("structures") {
              println($s$); println($s$$); println($p$)
              printdln(" ", $s->grid$, $s->points$, $s->points$$, $s->label$, $l->corners$,
                       $l->integers$, $s->low$, @cast(0, "fix_point")$)
            }
            """, "{.c='\\001', .name=\"x\", .next=SELF, .big=1099511627776}",
                    "{.low=-2, .middle=300, .wide=-34359738368, <union>={...}, <class>={...}, "
                    ".corner={...}, .colour=-3, .grid=[...], .points=[...], .label=[...]}",
                    "{.low=-2, .middle=300, .wide=-34359738368, <union>={.word=131073, "
                    ".halves=[1, ...]}, <class>={.inner=9}, .corner={.x=3, .y=-4}, .colour=-3, "
                    ".grid=[1, ...], .points=[{.x=5, .y=6}, ...], .label=\"shapes\"}",
                    f"{{.lead='\\001', .odd=3735928559, .before=17, .nine_bytes={-2 ** 60 - 5}, "
                    ".three_bytes=703710}",
                    "[1, ...] [{...}, ...] [{.x=5, .y=6}, ...] \"shapes\" "
                    "{.x=3, .y=-4} 10 -2 ERROR")

    def test_values_saved_at_entry_belong_to_their_own_call(self):
        self.expect(WITH_TYPES, "recursion", """
            probe FIX.function("factorial").return {
              printdln(" ", $n, $return, $depth->x, @entry($depth)->x, @entry($n * 10),
                       @entry(sprint("n", $n)), $depth$)
            }
            """, "1 1 2 3 10 n1 {.x=2, .y=0}", "2 2 1 3 20 n2 {.x=1, .y=0}",
                    "3 6 0 3 30 n3 {.x=0, .y=0}")

    @needing("CONFIG_KALLSYMS_ALL")
    def test_globals_and_statics_of_one_name(self):
        self.expect(WITH_LINES, "instances", """
            probe begin {
              printdln(" ", @var("fix_counter", "fix"), @var("fix_integers", "fix")[1],
                       @var("fix_record", "fix")->next->big, @var("hidden@main.c", "fix"),
                       @var("hidden@instances.c", "fix"), @var("init_task")->pid)
            }
            probe FIX.function("twin") { println($hidden, " ", @var("hidden")) }
            """, "-7 -20 1099511627776 11 22 0", "11 11", "22 22")

    @needing("CONFIG_KALLSYMS_ALL")
    def test_a_static_of_another_file_is_out_of_scope(self):
        self.expect(WITH_LINES, "structures", """
            probe FIX.function("take") {
              printdln(" ", @defined($hidden), @defined($work_pointer), $numbers->b, $fix_counter)
            }
            """, "0 0 255 -7")

    @needing("CONFIG_KALLSYMS_ALL")
    def test_the_address_of_a_global_needs_only_symbols(self):
        self.expect(EVERY_SOURCE, "structures", """
            probe FIX.function("take") {
              printdln(" ", kernel_int(&@var("fix_counter")),
                       kernel_string_n(&@var("linux_banner"), 5))
            }
            """, "-7 Linux")

    @needing("!CONFIG_KASAN")  # GCC does not describe a variable that lies between red zones.
    def test_locals_at_statements_and_labels(self):
        # Clang says that it still has the zero with which the kernel's variables start.
        is_lost = self.kernel.has("CONFIG_CC_IS_CLANG")
        self.expect(WITH_LINES, "locals", f"""
            probe FIX.statement("locals@values.c:{line_of("values.c", "in the loop")}") {{
              print($i)
            }}
            probe FIX.statement("*@values.c:{line_of("values.c", "after the loop")}") {{
              printdln(" ", "", @choose_defined($tripled, -1), $wide, $on_stack->y,
                       kernel_short(&$on_stack->x))
            }}
            probe FIX.function("locals").label("d*") {{
              printdln(" ", $on_stack$, $wide, pnlabel())
            }}
            """, f"0123 {-1 if is_lost else 12} 274877906944 -4 4",
                    "{.x=4, .y=-4} 274877906944 done")

    def test_values_that_were_spilled_to_the_stack(self):
        values = {f"${letter}{n}": first + n for letter, first in (("a", 10), ("b", 16))
                  for n in range(6)}
        least = 12 if "x86" in self.guest.target.traits else 8  # ARM's GCC loses some.
        kept = " + ".join(f"@defined({name})" for name in values)
        wrong = " + ".join(f"(@choose_defined({name}, {n}) != {n})" for name, n in values.items())
        self.expect(WITH_LINES, "crowd", f"""
            probe FIX.function("look_at") {{ println($point$) }}
            probe FIX.statement("*@values.c:{line_of("values.c", "looking again")}") {{
              println($point$)
            }}
            probe FIX.statement("*@values.c:{line_of("values.c", "in the crowd")}") {{
              printdln(" ", {kept} >= {least}, {wrong})
            }}
            """, "1 0", "{.x=8, .y=9}", "{.x=8, .y=9}")

    @needing("CONFIG_CC_IS_GCC")
    def test_a_clone_gives_true_values_or_none(self):
        self.expect(WITH_LINES, "instances", """
            probe FIX.function("work") { printdln(" ", $mode, $amount) }
            probe FIX.function("sliced") { printdln(" ", @defined($pair), $amount) }
            """, "1 10", "2 20", "7 30", "7 40", "7 50", "0 1", "0 2")
        # GCC for RISC-V does not describe a value that lasts for no instruction.
        if not self.kernel.has("CONFIG_RISCV"):
            self.expect(WITH_LINES, "instances",
                        'probe FIX.function("only_inlined") { println($amount) }', "1", "2", "3")
        self.refused(WITH_LINES, 'probe FIX.function("sliced") { println($pair->used) }',
                     "$pair is not available here")
        self.refused(["btf"], 'probe FIX.function("work") { println($amount) }', "$amount")

    @needing("CONFIG_CC_IS_CLANG")
    def test_clang_changes_functions_without_renaming_them(self):
        self.expect(WITH_LINES, "instances", """
            probe FIX.function("work") { printdln(" ", $mode, $amount) }
            probe FIX.function("sliced") { printdln(" ", $pair->used, $amount) }
            """, "1 10", "2 20", "7 30", "7 40", "7 50", "50 1", "60 2")

    def test_a_bad_pointer_is_a_located_error(self):
        result = self.trace("dwarf", 'probe FIX.function("observe") {\n'
                            'println(@cast($address, "fix_record")->big) }', play("chain"))
        self.assertEqual((result.status, result.out), (1, ""))
        self.assertRegex(result.err, r"fault.*<input>:2:")

    def test_mistakes_are_named(self):
        for body, *phrases in (
                ("println($s->midle)", "'struct fix_shapes' has no member 'midle'", "'middle'"),
                ("println($nn)", "there is no $nn in 'structures'", "$n"),
                ("println($s->corner)", "&$s->corner for its address"),
                ("println($l->opaque->c)", "'void*', which has no members", "@cast("),
                ("println($l->opaque[0])", "elements have no size"),
                ("println($l->id[0])", "not an array or a pointer"),
                ("println(&$s->low)", "bit-field"),
                ("println(&$n)", "no address"),
                ("println($return)", "only once the function has returned"),
                ("println($$other)", "there is no $$other"),
                ('println(@cast($s, "termios", "<termios.h>")->c_iflag)', "not supported"),
                ('println(@cast($s, "fix_point", "fux")->x)', 'no module "fux"', "'fix'"),
                ("$s->inner = 1", "needs guru mode")):
            self.refused(["dwarf", "btf"], f'probe FIX.function("structures") {{ {body} }}',
                         *phrases)
        self.refused(["dwarf"], 'probe FIX.function("structures").return '
                     '{ println($l->integers[cpu()]) }', "before this index is known")
        self.refused(["dwarf"], 'probe begin { println($x) }', "no context variables")
        self.refused(["symbols"], 'probe FIX.function("take") { println($p->c) }',
                     "debug information")
        self.refused(["symbols"], 'probe kprobe.module("fix").function("take") { println($p) }',
                     "int_arg")


class ValuesFromEveryIndex(Values):
    targets = indexed = ("x86",)
    full_only = True

    def sources(self, wanted):
        return (source for source in wanted if source == "index")
