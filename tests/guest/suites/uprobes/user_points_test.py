# SPDX-License-Identifier: GPL-2.0-or-later
"""Which code and which processes a `process` probe point reaches."""

import re
import shlex
from pathlib import Path

from tests.guest.harness.compiling import on_host
from tests.guest.harness.suite import GuestCase, needing
from tools.building.fixtures import build_program
from tools.common.host import run

from .base import HOME, UserCase, line_of


class UserPoints(UserCase):
    def test_libraries_plt_and_dlopen(self):
        script = """
        probe T.plt("library_add") { println($$name, " ", int_arg(1)) }
        probe T.library("libknown.so").function("library_add") {
          println($right, " ", $total, " ", @var("counter", "DIR/t"))
        }
        probe T.plt("library_*").return { println(@var("total", "DIR/libknown.so")) }
        probe process("DIR/libplug*.so").function("plugin_run").return {
          println(@entry($runs), " ", @var("runs"))
        }"""
        for _ in self.flavours("O2"):
            self.expect(script, "DIR/t library plugin plugin",
                        ["library_add 30", "12 1000 7", "1030", "40 42", "40 42"])

    def test_a_library_probe_is_for_its_program_alone(self):
        self.flavour = "O0"
        self.expect('probe T.library("libknown").function("library_add") { println(execname()) }',
                    "sh -c 'DIR/symbols library; DIR/t library'", ["t"])

    def test_a_variable_of_a_program_from_a_kernel_probe(self):
        self.expect("""probe syscall.close { if (fd == 12345) {
                         println(@var("counter", "DIR/t"))
                         try { println(@var("runs", "DIR/libplugin.so")) }
                         catch (why) { println(why) }
                       } }""", "DIR/t close",
                    ["7", "this process has not loaded the variable's file"])

    def test_a_library_that_is_mapped_as_data_too(self):
        self.expect('probe T.function("tick") { println(@var("total", "DIR/libknown.so")) }',
                    "DIR/t library map DIR/libknown.so tick", ["1030"])

    def test_threads_forks_and_execs(self):
        script = """
        probe process(1).end { println("init ends") }
        function say(what) { println(pid() == target() ? "parent " : "child ", what) }
        probe T.begin { say("begins") }
        probe T.end { say("ends") }
        probe T.thread.begin { say(tid() != pid() ? "thread begins" : "?") }
        probe T.thread.end { ended++ }
        probe T.function("tick") { say(sprint($who)) }
        probe end { println(ended) }
        global ended"""
        self.expect(script, "DIR/t family", [
            "parent begins", "parent thread begins", "parent 1", "child begins", "child 2",
            "child ends", "child begins", "child 3", "child ends", "parent ends", "1"])

    def test_an_orphan_stays_in_the_targets_family(self):
        self.expect('probe T.function("tick") { println($who) }', "DIR/t orphan", ["5"])

    def test_system_calls(self):
        script = """
        probe T.syscall { if ($arg1 == 12345) { number = $syscall; println(execname()) } }
        probe T.syscall.return { if (@entry($arg1) == 12345) println($return, $syscall == number) }
        global number"""
        for _ in self.flavours("O0"):
            self.expect(script, f"sh -c '{HOME}/O2/t close; DIR/t close'", ["t", "-91"])

    def test_separate_debug_files_and_stripped_programs(self):
        self.flavour = "O0"
        self.expect("""probe process("DIR/linked").function("lines").label("out") {
                         println($doubled, " ", $counter)
                       }
                       probe process("DIR/stripped").mark("sizes") { println($arg2) }""",
                    "sh -c 'DIR/linked lines; DIR/stripped mark'", ["42 7", "-70000"])

    def test_two_thousand_functions(self):
        self.flavour = "O0"
        self.expect("""global n; probe process("DIR/many").function("f_*") { n++ }
                       probe end { println(n) }""", "DIR/many", ["2000"])

    def test_listings(self):
        self.assertEqual(
            self.output(self.on_host("-L", 'T.function("ta?e")')),
            self.expand(f'T.function("take@{self.source()}:{line_of("void take")}") '
                        "$p:struct s*\n"))
        self.assertEqual(
            self.output(self.on_host("-L", 'T.mark("s*")')),
            self.expand('T.mark("sizes") ') + " ".join(f"$arg{n}:long" for n in range(1, 7)) + "\n")
        self.assertIn(self.expand('T.plt("dlopen")\n'), self.output(self.on_host("-l", "T.plt")))

    def source(self):
        listed = self.output(self.on_host("-l", 'T.function("main")'))
        self.assertIn("programs/t.c:", listed)
        return listed.partition("@")[2].partition(":")[0]

    def test_refusals(self):
        self.refused('probe process("DIR/absent").begin {}', "no program", "DIR/absent")
        self.refused('probe T.function("tikc") {}', "DIR/t has no function", "'tick'")
        self.refused('probe T.function("only_inlined").return {}', "always inlined")
        self.refused('probe T.function("_start").return {}', "'_start' cannot be probed")
        self.refused('probe T.mark("size") {}', "has no marker", "'sizes'")
        self.refused('probe T.provider("none").mark("*") {}', "has no provider")
        self.refused('probe T.mark("sizes") { println($arg7) }', "no $arg7", "$arg6")
        self.refused('probe T.library("libnone.so").function("*") {}', "it loads libknown.so")
        self.refused('probe process.function("main") {}', "-c")
        self.refused("probe process(0).begin {}", "not a process id")
        self.flavour = "O0"
        self.refused('probe process("DIR/symbols").function("tick") { println($who) }',
                     "needs debug information for DIR/symbols", "-g")
        if self.guest.target.architecture.kernel == "arm":
            self.refused('probe T.function("in_thumb") {}', "'in_thumb' cannot be probed", "Thumb")
        else:
            for name in ("memcpy", *["strlen"] * (not self.kernel.has("CONFIG_RISCV"))):
                self.refused(f'probe T.library("libc").function("{name}") {{}}',
                             "indirect function")

    def test_a_changed_or_missing_program_is_refused(self):
        self.install('probe T.function("tick") { println($who) }')
        self.guest.check(self.expand("mv DIR/t DIR/kept"))
        self.addCleanup(self.guest.check, self.expand("mv DIR/kept DIR/t"))
        for change, phrase in (("true", "DIR/t, which is not on this machine"),
                               (f"cp {HOME}/O0/t DIR/t", "DIR/t has changed since")):
            result = self.guest.run(self.expand(f"{change}; tapvm-run -c true trace.tvm"))
            self.assertEqual(result.status, 1)
            self.assertIn(self.expand(phrase), result.err)


class ThumbCallers(UserCase):
    targets = ("arm",)

    def test_a_probed_function_returns_to_thumb_code(self):
        self.expect('probe T.function("tail_end").return { println($return) }',
                    "sh -c 'DIR/t thumb > said'", ["8"])
        self.assertEqual(self.guest.read("said"), b"9\n")

    def test_it_does_so_after_the_script_has_ended(self):
        self.install('probe T.function("serve").return { println("too late") }')
        result = self.guest.run(self.expand(
            "rm -f serving stop status; tapvm-run trace.tvm -c "
            "\"sh -c '(DIR/t serve_thumb; echo done) > status 2>&1 & "
            "until [ -e serving ]; do sleep 0.1; done'\" && touch stop && "
            "until grep -q done status; do sleep 0.1; done; cat status"))
        self.assertEqual(self.output(result), "8\ndone\n")


class UserPointsInTheGuest(UserCase):
    """Compiled where they run, from the symbol table alone."""

    flavour = "O0"

    def test_the_command_is_the_program(self):
        script = """probe process.function("eight") { println(int_arg(3), long_arg(8)) }
                    probe process.function("minus11").return { println(returnval() << 32 >> 32) }
                    probe process.begin { println(execname()) }"""
        self.assertEqual(self.output(self.tapvm(script, "-c", self.expand("DIR/symbols values"))),
                         "symbols\n-11\n-3-8\n")

    def test_cxx_names(self):
        script = 'probe process.function("shapes::Box::*").call { println(ppfunc(), int_arg(2)) }'
        self.assertEqual(self.output(self.tapvm(script, "-c", self.expand("DIR/shapes"))),
                         "shapes::Box::grow1\nshapes::Box::grow2\n")

    def serve(self):
        started = self.guest.check(self.expand(
            "rm -f serving stop pid ended; "
            "(DIR/symbols serve & echo $! > pid; wait $!; echo status $? > ended) "
            "> /dev/null 2>&1 & "
            "until [ -e serving ] && [ -s pid ]; do sleep 0.1; done; cat pid"))
        self.addCleanup(self.guest.check, "touch stop; while pidof symbols; do sleep 0.1; done")
        return started.out.strip()

    def test_running_processes(self):
        first, second = self.serve(), self.serve()
        handler = "{ seen[int_arg(1)]++; if (++n == 20) exit() } global n, seen"
        report = "probe end { foreach (id+ in seen) println(id) }"
        for point, options, pids in ((f"process({first})", [], [first]),
                                     ("process", ["-x", second], [second])):
            script = f'probe {point}.function("tick") {handler} {report}'
            self.assertEqual(self.output(self.tapvm(script, *options)).split(), pids)
        both = self.expand("""global begun; probe process("DIR/symbols").begin { begun[pid()] = 1 }
            probe process("DIR/symbols").function("tick") { seen[pid()] = begun[pid()]
                                                            if (seen[$1] && seen[$2]) exit() }
            global seen""")
        self.output(self.guest.run(f"tapvm -e {shlex.quote(both)} {first} {second}"))

    def ticks_code(self, pid):
        """A command that shows the first bytes of tick() in a process. O0 is not relocated."""
        symbols = run("readelf", "-sW", self.root / self.expand("DIR/symbols")[1:])
        address = int(re.search(r": (\w+) .* tick$", symbols, re.MULTILINE)[1], 16)
        return f"dd if=/proc/{pid}/mem bs=1 skip={address} count=4 2> /dev/null | od -An -tx1"

    def end_tracer(self, script, signal, before=":"):
        """Signals it once it has run system("touch hit"). Gives what `before` printed."""
        return self.guest.check(
            f"rm -f hit; tapvm -e {shlex.quote(self.expand(script))} & "
            "until [ -e hit ]; do kill -0 $! || exit 1; sleep 0.01; done; "
            f"{before}; kill -{signal} $!; wait").out

    @needing("CONFIG_X86")
    def test_no_breakpoint_is_left_by_a_kill_or_an_interrupted_start(self):
        pid = self.serve()
        show = self.ticks_code(pid)
        original = self.guest.check(show).out
        tick = f'probe process({pid}).function("tick") {{ if (!n++) system("touch hit") }} global n'
        self.assertNotEqual(self.end_tracer(tick, "KILL", show), original)
        self.assertEqual(self.guest.check(show).out, original)
        self.end_tracer(f"""probe process("DIR/many").function("f_*") {{ println(1) }} {tick}
                            probe begin {{ system("touch hit") }}""", "TERM")
        self.assertEqual(self.guest.check(show).out, original)

    def test_a_process_survives_a_killed_tracer(self):
        pid = self.serve()
        self.end_tracer(f'probe process({pid}).function("tick") {{ system("touch hit") }}', "KILL")
        self.guest.check(f"kill -0 {pid} || {{ cat ended >&2; exit 1; }}")
        self.assertEqual(self.output(self.tapvm(
            f'probe process({pid}).function("tick") {{ exit() }}')), "")


class NoOps(GuestCase):
    targets = ("x86",)
    needs = ("CONFIG_UPROBES",)

    def test_one_is_refused_only_where_the_kernel_would_make_it_a_call(self):
        program = build_program(self.guest.target, Path(__file__).with_name("no_op.c"), ("-g",))
        script = f'probe process("{program}").statement("main@no_op.c:6") {{ println($kept) }}'
        for release, is_refused in ("6.17.9", False), ("6.18.0-1-amd64", True), ("7.3.8", False):
            result = on_host("-r", release, "-a", "x86_64", "-p2", "-e", script)
            self.assertEqual((result.status, "could overwrite" in result.err),
                             (int(is_refused), is_refused), result.err)
