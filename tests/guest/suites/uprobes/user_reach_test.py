# SPDX-License-Identifier: GPL-2.0-or-later
"""Callees, enumerations, counters, watchpoints and the other ways to name a program's code."""

import re

from tests.guest.harness.suite import needing
from tools.common.host import run

from .base import HOME, UserCase

P = 'process("DIR/reach")'


class Callees(UserCase):
    def test_only_calls_from_the_function_are_hits(self):
        for _ in self.flavours("O2"):
            self.expect(f'probe {P}.function("middle").callee("leaf") {{ println($x) }}',
                        "DIR/reach", ["10", "20"])

    def test_a_return_has_the_result_and_the_entrys_values(self):
        self.expect(f'probe {P}.function("top").callee("middle").return '
                    '{ printdln(" ", @entry($x), $return) }', "DIR/reach", ["20 25"])

    def test_each_depth_is_matched_with_the_whole_way_there(self):
        show = '{ printdln(" ", ppfunc(), $x) }'
        self.expect(f'probe {P}.function("top").callees {show}', "DIR/reach", ["middle 20"])
        result = self.trace(f'probe {P}.function("top").callees(3) {{ println(ppfunc()) }}',
                            "DIR/reach")
        self.assertEqual(self.output(result).split(),
                         ["middle", "leaf", "inlined", "leaf", "jumps", "leaf"])

    def test_a_static_is_not_taken_for_a_global_of_its_name(self):
        self.expect(f'probe {P}.function("calls_own").callee("namesake").call {{ println($x) }}',
                    "DIR/reach", ["31", "32"])

    def test_what_cannot_be_seen_is_refused(self):
        self.refused(f'probe {P}.function("jumps").callee("leaf") {{ exit() }}', "only jumps to")
        self.refused(f'probe {P}.function("top").callee("leaf") {{ exit() }}', "no such callee")
        self.refused(f'probe {P}.function("top").callees(0) {{ exit() }}', "out of range")


class Enumerations(UserCase):
    def test_names_of_values(self):
        script = f"""probe {P}.function("show") {{
            kept = $paint->colour
            printdln(" ", @enumname($colour), @enumname(kept), @enumname($paint->wide))
        }}"""
        for _ in self.flavours():
            self.expect(script, "DIR/reach", [
                "GREEN BLUE HUGE_ONE",
                "9 RED A_NAME_THAT_IS_LONGER_THAN_ANY_THAT_FITS_IN_ONE_OF_THE_TABLES_OF_NAMES"])

    def test_a_given_type_and_values_of_names(self):
        script = f"""function blue() {{ return @enum("BLUE") }}
            probe {P}.function("top") {{
                printdln(" ", blue(), @enum("HUGE_ONE"), @enumname(-2, "enum colour"),
                         @enumname(0xfffffffe, "colour", "DIR/reach"), @enumname(5, "enum wide"))
            }}"""
        self.expect(script, "DIR/reach", ["-2 4294967301 BLUE 4294967294 5"])

    def test_what_is_no_enumeration_is_refused(self):
        probe = f'probe {P}.function("top") '
        self.refused(probe + "{ println(@enumname($x)) }", "not known to be of an enumeration")
        self.refused(probe + '{ println(@enumname(1, "paint")) }', "not an enumeration")
        self.refused(probe + '{ println(@enum("PINK")) }', 'no enumerator "PINK"')


class PerfInProcesses(UserCase):
    needs = ("CONFIG_UPROBES", "CONFIG_PERF_EVENTS")

    def test_each_thread_has_its_own_count(self):
        script = f"""probe perf.sw.page_faults.{P}.counter("faults") {{}}
            probe {P}.function("touch").return {{
                if (@entry($pages) > 1) println(@perf("faults") - @entry(@perf("faults")))
            }}"""
        counts = sorted(map(int, self.output(self.trace(script, "DIR/reach fault")).split()))
        self.assertEqual(counts, [40, 90])

    def test_a_count_goes_on_after_a_set_id_program_is_executed(self):
        self.guest.check(self.expand("chown 1 DIR/reach; chmod u+s DIR/reach"))
        self.addCleanup(self.guest.check, self.expand("chown 0 DIR/reach; chmod u-s DIR/reach"))
        script = f"""probe perf.sw.page_faults.counter("faults") {{}}
            probe process("DIR/plain").function("top") {{ exec_count = @perf("faults") }}
            probe {P}.function("touch").return {{
                if (@entry($pages) == 40) println(@perf("faults") - @entry(@perf("faults")))
            }} global exec_count"""
        self.expect(script, "DIR/plain execute DIR/reach fault", ["40"], "--no-global-var-display")

    def test_samples_are_only_of_the_program(self):
        script = f"""global n
            probe perf.sw.page_faults.sample(1).{P} {{ n[execname()]++ }}
            probe end {{ foreach (name in n) printdln(" ", name, n[name] > 130) }}"""
        self.expect(script, "sh -c 'DIR/reach fault; ls > /dev/null'", ["reach 1"])

    def test_a_counter_must_be_declared_once_and_read_in_a_program(self):
        counter = 'probe perf.sw.page_faults.counter("c") {} '
        self.refused(f'probe {P}.function("top") {{ println(@perf("c")) }}', 'no counter "c"')
        self.refused(counter + 'probe begin { println(@perf("c")) }', "only in a probe on a prog")
        self.refused(counter * 2, 'two counters are called "c"')


class OnX86(UserCase):
    targets = ("x86",)

    def test_a_watchpoint_sees_only_its_targets(self):
        self.guest.check(self.expand("(while :; do DIR/reach store x y; done) > /dev/null 2>&1 & "
                                     "echo $! > other"))
        self.addCleanup(self.guest.check, "kill $(cat other)")
        show = "{ println(user_int(0x30000000)) }"
        self.expect(f"probe process.data(0x30000000).write {show}", "DIR/reach store", ["2", "12"])
        self.expect(f"probe process.data(0x30000000).length(4).rw {show}", "DIR/reach store",
                    ["2", "2", "12"])

    @needing("CONFIG_IA32_EMULATION")
    def test_regparm_holds_for_one_hit(self):
        script = f"""probe {P}.function("three"), {P}.function("stacked") {{
            if (ppfunc() == "stacked") {{ println(int_arg(1)); next }}
            regparm(2)
            printdln(" ", int_arg(1), int_arg(2), int_arg(3))
        }}"""
        self.flavour = "i386-O2"
        self.expect(script, "DIR/reach", ["1 2 3", "4"])
        self.flavour = "O2"
        self.assertIn("only for functions of i386", self.trace(script, "DIR/reach").err)


class OtherNames(UserCase):
    def elf(self, tool, *options):
        prefix = self.guest.target.architecture.cross_compile
        return run(prefix + tool, *options, self.root / HOME[1:] / self.flavour / "reach")

    def build_id(self):
        return re.search(r"Build ID: (\w+)", self.elf("readelf", "-n"))[1]

    def test_an_address_has_its_files_offset_and_build_id(self):
        script = f"""probe {P}.function("top") {{
            printf("%x %s\\n", umodaddr(uaddr()), umodbuildid(uaddr()))
            try {{ println(umodaddr(16)) }} catch (why) {{ println(why) }}
        }}"""
        for _ in self.flavours():
            linked = int(re.search(r"(\w+) T top\b", self.elf("nm"))[1], 16)
            start = int(re.search(r"LOAD +\w+ (\w+)", self.elf("readelf", "-lW"))[1], 16)
            self.expect(script, "DIR/reach", [
                f"{linked - start:x} {self.build_id()}",
                "no program or library is mapped at the user address 0x10"])

    def serve(self):
        lines = self.guest.check(self.expand("DIR/reach serve > where 2>&1 & echo $!; "
                                             "until [ -s where ]; do sleep 0.1; done; cat where"))
        pid, address = lines.out.split()
        self.addCleanup(self.guest.check, f"kill {pid}; rm where")
        return pid, address

    def test_an_absolute_address_in_a_running_process(self):
        pid, address = self.serve()
        point = f"process({pid}).statement({address}).absolute"
        script = f"""global seen probe {point} {{ seen = int_arg(1) }}
            probe {point}.return {{ if (seen) {{ println(seen, low_byte()); exit() }} }}
            function low_byte() {{ return returnval() & 255 }}"""
        self.assertEqual(self.output(self.tapvm(script, "-g")), "78\n")
        self.assertIn("needs -g", self.tapvm(script).err)
        self.assertIn("no file's code at 0x10", self.tapvm(script.replace(address, "16"), "-g").err)

    def test_a_build_id_means_its_file_and_a_script_its_interpreter(self):
        self.serve()
        self.guest.write("script", self.expand("#!/usr/bin/env -S -u X A=b DIR/reach\n").encode())
        for name in (self.build_id(), "./script"):
            listed = self.guest.run(f"tapvm -l 'process(\"{name}\").function(\"top\")'")
            self.assertRegex(listed.out, self.expand('^process."DIR/reach"..function."top'))
            self.assertEqual("is a script, so it stands for" in listed.err, name == "./script")
        wrapper = self.guest.run("PATH=$PWD:$PATH tapvm -l 'process(\"script\").begin'")
        self.assertEqual((wrapper.status, wrapper.out), (1, ""))
