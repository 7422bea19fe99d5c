# SPDX-License-Identifier: GPL-2.0-or-later
"""User symbols and backtraces, against the call chains of chain.c."""

import re

from tests.guest.harness.suite import GuestCase, needing
from tools.common import toolchains
from tools.common.host import run

from .base import HERE, NO_TABLES, TABLES, build, names

CHAIN = ["leaf", "middle", "outer", "main"]
AT_LEAF = 'probe syscall.getppid {{ if (substr(execname(), 0, 2) == "c-") {{ {} }} }}'
LINES = {name: number for number, line in enumerate((HERE / "chain.c").read_text().splitlines(), 1)
         for name in re.findall(r"LINE (\w+)", line)}


class StackCase(GuestCase):
    needs = ("CONFIG_TRACEPOINTS",)

    def at_leaf(self, statements, command, *options, rest=""):
        return self.output(self.tapvm(AT_LEAF.format(statements) + rest, "-c", command, *options))

    def chain(self, command, *options):
        """The names from `leaf` outward."""
        found = names(self.at_leaf("print_ubacktrace_brief()", command, *options))
        self.assertIn("leaf", found[:3], found)
        return found[found.index("leaf"):]

    def assert_whole(self, found, start):
        self.assertEqual((found[:len(start)], found[-1]), (start, "_start"), found)

    def profile(self, command, samples, *options):
        """How often each stack came, once the program has called `outer`; named after its end."""
        script = f"""global stacks, total
            probe timer.profile {{
              if (pid() != target() || (!total && !isinstr(sprint_ubacktrace(), "outer"))) next
              stacks[ubacktrace()]++
              if (++total == {samples}) exit()
            }}
            probe end {{
              foreach (s in stacks) printf("%s%d\\n\\n", sprint_usyms(s), stacks[s])
            }}"""
        result = self.tapvm(script, "-DMAXSTRINGLEN=1024", "-DSTP_NO_OVERLOAD",
                            "-DMAXBACKTRACE=40", "-c", command, *options)
        # The command outlives the script, and never ends by itself.
        self.guest.check(f"kill -KILL $(pidof {command.split()[0].removeprefix('./')})")
        text = self.output(result)
        stacks = [block.rsplit("\n", 1) for block in text.strip().split("\n\n")]
        self.assertGreaterEqual(sum(int(count) for _, count in stacks), samples)
        return [stack for stack, _ in stacks]


class Chains(StackCase):
    @classmethod
    def prepare(cls, guest):
        build(guest, "c-O0", "-O0", "-static", *TABLES)
        build(guest, "c-O2", "-O2", "-static", *TABLES)
        build(guest, "c-debug", "-O2", "-g", "-static", *NO_TABLES)
        build(guest, "c-bare", "-O2", "-static", "-fomit-frame-pointer", *NO_TABLES)
        build(guest, "c-framed", "-O0", "-static", "-fno-omit-frame-pointer", *NO_TABLES)
        build(guest, "c-pie", "-O2", "-fPIE", "-pie", *TABLES)
        build(guest, "plugin.so", "-O2", "-fPIC", "-shared", *TABLES, source="plugin.c")

    def test_each_kind_of_table_at_each_level(self):
        for program in ("./c-O0", "./c-O2", "./c-debug"):
            with self.subTest(program):
                self.assert_whole(self.chain(program), CHAIN)

    def test_through_a_signal_handler(self):
        found = self.chain("./c-O2 signal")
        self.assertEqual(found[:2], ["leaf", "handler"])
        self.assert_whole(found[3:], ["syscall", "interrupted", *CHAIN[1:]])

    def test_in_a_thread(self):
        found = self.chain("./c-O2 thread")
        self.assertEqual(found[:5], [*CHAIN[:3], "thread", "start_thread"])
        # Debian's armel C library has no table for start_thread.
        self.assertEqual(found[-1] == "...", self.guest.target.architecture.kernel == "arm", found)

    def test_a_call_that_ends_its_function(self):
        self.assert_whole(self.chain("./c-O2 dying"), ["leaf", "last_words", "dying", *CHAIN[1:]])

    def test_random_addresses_with_dlopen_fork_and_exec(self):
        setting = "/proc/sys/kernel/randomize_va_space"
        self.addCleanup(self.guest.check, f"echo {self.guest.check(f'cat {setting}').out.strip()}"
                                          f" >{setting}")
        self.guest.check(f"echo 2 >{setting}")
        command = "sh -c './c-pie fork; ./c-pie plugin ./plugin.so'"
        text = self.at_leaf("seen[++n] = ubacktrace()", command, "-d", "c-pie", "-d", "./plugin.so",
                            "--ldd", rest="""global seen, n
                            probe end { foreach (i+ in seen) println(sprint_usyms(seen[i])) }""")
        forked, loaded = text.strip().split("\n\n")
        self.assert_whole(names(forked), ["syscall", *CHAIN])
        self.assert_whole(names(loaded), ["syscall", "leaf", "plugin", "main"])
        self.assertEqual(re.findall(r"\[(.*)\]", loaded)[:4],
                         ["libc.so.6", "c-pie", "plugin.so", "c-pie"])

    def test_cuts_are_marked_with_their_cause(self):
        show = "print_ubacktrace(); println(ubacktrace()); print(sprint_ubacktrace())"
        cuts = [("./c-O2 deep", "deep+", "deeper than MAXBACKTRACE")]
        if self.guest.target.architecture.kernel == "arm64":
            # Its C library keeps frame pointers, and code without them leaves the register alone.
            self.assertRegex(self.at_leaf(show, "./c-bare"), r"leaf\+.* \(inexact\)\n")
        else:
            cuts.append(("./c-bare", "leaf+", "no unwind rule covers this code"))
        for command, last, cause in cuts:
            with self.subTest(command):
                text = self.at_leaf(show, command, "-DMAXSTRINGLEN=512")
                printed, rest = text.split(f" ... ({cause})\n")
                addresses, *lines = rest.splitlines()
                self.assertIn(last, printed.splitlines()[-1])
                self.assertEqual(addresses.split(),
                                 [line.split()[0] for line in printed.splitlines()] + ["..."])
                self.assertEqual(lines[-1], "...")

    def test_short_strings_hold_whole_frames_and_the_mark(self):
        result = self.tapvm(AT_LEAF.format("println(ubacktrace()); print(sprint_ubacktrace())"),
                            "-DMAXSTRINGLEN=48", "-c", "./c-O2 deep")
        self.assertRegex(result.out,
                         r"^(0x[0-9a-f]{5,6} )+\.\.\. \n(\w+\+\w+ \[c-O2\]\n)+\.\.\.\n$")

    def test_every_form(self):
        text = self.at_leaf("""
            println(uaddr() == ustack(0), ucallers(-1) . " " == ubacktrace(),
                    ucallers(1) == sprintf("%p %p", ustack(0), ustack(1)),
                    sprint_ustack(ubacktrace()) == sprint_ubacktrace())
            printdln(" ", usymname(ustack(1)), umodname(uaddr()), usymname(16), usymdata(16))
            for (i = 1; i <= 3; i++) println(usymdata(ulong_arg(i)))
            try { print(umodname(16)) } catch (why) { println(why) }
            try { print(ustack(50)) } catch (why) { println(why) }
            print_ubacktrace(); print("\\n"); print_ustack(ubacktrace())""", "./c-O2")
        lines = text.splitlines()
        word = 4 if self.guest.target.architecture.kernel == "arm" else 8
        self.assertEqual(lines[:4], ["1111", "leaf /work/c-O2 0x10 0x10",
                                     f"counter+0x0/{word:#x} [/work/c-O2]",
                                     "zeroed+0xea60/0x10000 [/work/c-O2]"])
        self.assertRegex(lines[4], r"^leaf\+0x0/0x\w+ \[/work/c-O2\]$")
        self.assertEqual(lines[5:7], ["no file is mapped at the user address 0x10",
                                      "reached end of user stack before unwinding to level 50"])
        live, stored = "\n".join(lines[7:]).split("\n\n")
        self.assertEqual(live, stored)
        self.assertRegex(lines[8], r"^ 0x\w+ : leaf\+0x\w+/0x\w+ \[/work/c-O2\]$")

    def test_an_address_of_two_programs_gets_no_name_later(self):
        self.guest.check("cp c-O2 c-twin")
        text = self.at_leaf("seen = ustack(1); println(usymname(seen))", "sh -c './c-O2; ./c-twin'",
                            "-d", "c-O2", "-d", "c-twin",
                            rest="global seen probe end { println(usymname(seen)) }")
        self.assertRegex(text, r"^leaf\nleaf\n0x\w+\n$")

    def test_a_program_that_nothing_names(self):
        self.guest.write("hidden.sh", "./c-O2; ./c-pie plugin ./plugin.so")
        static, loaded = self.at_leaf("print_ubacktrace_brief(); println()",
                                      "sh hidden.sh").strip().split("\n\n")
        self.assert_whole(names(static), ["syscall", *CHAIN])
        self.assert_whole(names(loaded), ["syscall", "leaf", "plugin", "main"])

    def test_a_stack_that_is_used_before_its_table_comes_is_counted_as_cut(self):
        self.guest.write("hidden.sh", "./c-O2; sleep 3; ./c-O2")
        result = self.tapvm(AT_LEAF.format("println(sprint_ubacktrace())"), "-c", "sh hidden.sh")
        first, later = result.out.strip().split("\n\n")
        self.assertRegex(first, r"^0x\w+.*\n\.\.\.$")
        self.assert_whole(names(later), ["syscall", *CHAIN])
        self.assertIn("cut 1 user stack, as a file's unwind table had not come yet", result.err)

    def test_the_libraries_of_a_command_are_ready_from_the_start(self):
        self.assert_whole(names(self.at_leaf("print(sprint_ubacktrace())", "./c-pie")),
                          ["syscall", *CHAIN])

    def test_code_without_tables_is_left_by_its_frame_pointers_and_marked(self):
        text = self.at_leaf("""print_ubacktrace_brief(); println(); println(sprint_ubacktrace())
            print_ubacktrace_fileline()""", "./c-framed", "-w")
        for stack in text.split("\n\n"):
            self.assertEqual(re.findall(r"(\w+)\+0x.* \(inexact\)", stack)[:4], CHAIN, stack)

    def test_stored_stacks_of_two_programs_at_the_same_addresses(self):
        self.guest.check("cp c-O2 c-twin")
        for options in ((), ("-u",)):
            text = self.at_leaf("seen[ubacktrace()]++", "./c-O2; ./c-twin", *options, rest="""
                global seen
                probe end { foreach (s in seen) { print(sprint_usyms(s)); print_usyms(s) } }""")
            self.assertEqual(re.findall(r"leaf\S+ \[(.*)\]", text),
                             ["c-O2", "/work/c-O2", "c-twin", "/work/c-twin"])

    def test_stacks_that_come_before_their_tables_are_not_told_apart_for_that(self):
        self.guest.write("hidden.sh", "./c-O2; ./c-O2; sleep 3; ./c-O2")
        for options in ((), ("-u",)):
            text = self.at_leaf("seen[7, ubacktrace()] += 2", "sh hidden.sh", *options, rest="""
                global seen
                probe end {
                  foreach ([n, s] in seen- limit 5) { println(seen[n, s]); print_usyms(s) }
                }""")
            self.assertEqual(re.findall(r"(?m)^\d+$", text), ["6"], text)
            self.assertRegex(text, r" : leaf\+(.*\n)+.* : _start\+")
        for use in ("if (!(s in seen)) { seen[s]++; print_usyms(s) }", "print(sprint_usyms(s))"):
            result = self.tapvm(AT_LEAF.format(f"s = ubacktrace(); {use}") + " global seen", "-w",
                                "-c", "sh hidden.sh")
            self.assertRegex(result.out, r"\A ?0x\w+.*\n ?\.\.\.\n")
            self.assertRegex(result.err, "cut [12] user stack")

    def test_the_command_is_not_warned_of_while_it_is_still_a_copy_of_tapvm(self):
        script = "probe syscall.execve { if (pid() == target()) print(sprint_ubacktrace()) }"
        self.assertRegex(self.output(self.tapvm(script, "-c", "./c-O2")), r"\A\w+")

    def test_an_unread_array_of_stacks_has_names(self):
        text = self.at_leaf("seen[ubacktrace(), 7]++; where[1] = ubacktrace()", "./c-pie; ./c-pie",
                            rest="global seen, where")
        stack = '"' + "".join(rf"{name}\+0x\w+ " for name in ("syscall", *CHAIN, ".*_start")) + '"'
        self.assertRegex(text, rf"^seen\[{stack},7\]=2\nwhere\[1\]={stack}\n$")

    def test_a_changed_or_missing_file_is_refused(self):
        self.guest.check("cp c-O2 c-changed")
        self.output(self.tapvm(AT_LEAF.format("print_ubacktrace()"), "-d", "c-changed", "-p4",
                               "-m", "changed"))
        for change, message in (("cp c-O0 c-changed", "/work/c-changed has changed since"),
                                ("rm c-changed", "/work/c-changed cannot be opened")):
            result = self.guest.run(f"{change} && tapvm-run changed.tvm -c true")
            self.assertEqual(result.status, 1)
            self.assertIn(message, result.err)

    def test_from_a_kernel_function_that_holds_the_address_space_locked(self):
        text = self.output(self.tapvm("""probe kprobe.function("copy_page_range") {
            if (execname() == "c-O2") { print_ubacktrace_brief(); exit() } }""",
                                      "-c", "./c-O2 fork"))
        self.assertIn("fork", names(text)[0].lower())

    @needing("CONFIG_UPROBES")
    def test_uprobes_and_their_trampolines(self):
        script = """probe process.function("middle").return, process.function("outer").return,
                          process.function("leaf").return, process.function("leaf")
                    { print_ubacktrace_brief(); print("\\n") }"""
        for program in ("./c-O0", "./c-O2"):
            text = self.output(self.tapvm(script, "-c", program))
            stacks = text.strip().split("\n\n")
            self.assertEqual(len(stacks), 4)
            for level, stack in enumerate(stacks):
                self.assert_whole(names(stack), CHAIN[level:])

    @needing("CONFIG_UPROBES")
    def test_probefunc_and_a_walk_from_given_registers(self):
        names_of = {"x86": ("rsp", "rbp"), "arm": ("sp", "fp"), "arm64": ("sp", "x29"),
                    "riscv": ("sp", "s0")}
        stack, frame = names_of[self.guest.target.architecture.kernel]
        text = self.output(self.tapvm(f"""probe process.function("leaf").return {{
            println(probefunc(), " ", probemod())
            print_ubacktrace(uaddr(), u_register("{stack}"), u_register("{frame}"))
            print("\\n")
            print_ubacktrace() }}""", "-c", "./c-O0"))
        place, stacks = text.split("\n", 1)
        given, own = stacks.strip("\n").split("\n\n")
        self.assertEqual((place, given), ("middle /work/c-O0", own))

    def test_samples_in_prologues_and_epilogues(self):
        inner = ["tiny", "small", "spin", *CHAIN[1:]]
        for program in ("./c-O0", "./c-O2", "./c-debug"):
            for found in map(names, self.profile(f"{program} spin", 100)):
                self.assertIn(found[0], inner[:5])
                self.assert_whole(found, inner[inner.index(found[0]):])

    def test_samples_in_functions_that_have_no_symbols(self):
        inner = ["tiny", "small", "spin", *CHAIN[1:]]
        named = build(self.guest, "c-O2", "-O2", "-static", *TABLES)
        build(self.guest, "c-stripped", "-O2", "-static", *TABLES, "-s")
        text = self.output(self.tapvm("""global stacks, total
            probe timer.profile {
              if (pid() != target()) next
              stacks[ubacktrace()]++
              if (++total == 300) { system(sprintf("kill -KILL %d", pid())); exit() }
            }
            probe end { foreach (s in stacks) println(s) }""", "-DSTP_NO_OVERLOAD", "-c",
                                      "./c-stripped spin"))
        addr2line = f"{self.guest.target.architecture.cross_compile}addr2line"
        whole = set()
        for line in filter(None, text.splitlines()):
            found = run(addr2line, "-f", "-e", named, *line.replace("...", "").split()).split()[::2]
            if found[0] in inner[:3] and "..." not in line:
                self.assert_whole(found, inner[inner.index(found[0]):])
                whole.add(found[0])
        self.assertIn("small", whole)


class Workstation(StackCase):
    targets = ("workstation",)

    @classmethod
    def prepare(cls, guest):
        build(guest, "c-lines", "-O2", "-g", "-static")
        build(guest, "c-shared", "-O2")
        build(guest, "known.so", "-O2", "-g", "-fPIC", "-shared", source="plugin.c")

    def test_a_variable_of_a_library_that_is_also_mapped_as_data(self):
        self.assertEqual(self.at_leaf('println(@var("calls", "/work/known.so"))',
                                      "./c-shared plugin ./known.so"), "42\n")

    def test_source_lines(self):
        text = self.at_leaf("""print_ubacktrace_fileline()
            printdln(" ", usymfileline(ustack(1) - 1), usymfile(ustack(1) - 1),
                     usymline(ustack(1) - 1), usymfileline(16))""", "./c-lines")
        found = re.findall(r" : (\w+)\+.* at .*/chain\.c:(\d+)\n", text)
        self.assertEqual(found, [(name, str(LINES[name])) for name in CHAIN])
        self.assertRegex(text, rf"\n(.*/chain\.c):{LINES['leaf']} \1 {LINES['leaf']} 0x10\n$")

    def test_profile_through_the_c_library(self):
        stacks = self.profile("./c-shared work", 500)
        for found in map(names, stacks):
            self.assert_whole(found[found.index("outer"):], ["outer", "main"])
        self.assertTrue(any("qsort_r+" in stack for stack in stacks))

    def test_profile_through_the_stubs_of_a_static_program(self):
        for found in map(names, self.profile("./c-lines work", 200)):
            self.assert_whole(found[found.index("outer"):], ["outer", "main"])

    def test_the_dynamic_linker_starts_a_whole_stack(self):
        text = self.output(self.tapvm("""probe syscall.openat {
            if (pid() == target()) print(sprint_ubacktrace(), "\\n") }""",
                                      "-DMAXSTRINGLEN=2048", "-c", "./c-shared"))
        self.assertRegex(text, r"^((.* \[ld-linux.*\]\n){4,}\n)+$")


class Narrow(StackCase):
    """32-bit programs on a 64-bit kernel."""

    targets = ("x86",)
    needs = ("CONFIG_IA32_EMULATION",)

    @classmethod
    def prepare(cls, guest):
        toolchains.provide_i386()
        build(guest, "c-32", "-m32", "-O2", "-static",
              "-idirafter", "/usr/include/x86_64-linux-gnu")

    def test_from_a_system_call(self):
        self.assert_whole(self.chain("./c-32"), CHAIN)

    def test_through_a_signal_handler(self):
        self.assert_whole(self.chain("./c-32 signal")[4:], ["syscall", "interrupted", *CHAIN[1:]])
