# SPDX-License-Identifier: GPL-2.0-or-later
"""Guru mode: embedded C, writes to the traced program, and the guru functions."""

from tests.guest.harness.suite import needing
from tests.guest.suites.native.base import HIT, NativeCase, engines_in
from tests.guest.suites.probes.fixture import FixtureCase, play

EMBEDDED = r"""
%{
#include <linux/utsname.h>
static int calls;
%}
function add:long(a, b) %{ /* pure */ STAP_RETVALUE = STAP_ARG_a + STAP_ARG_b + FROM_OPTION; %}
function shout:string(current:string, n) %{
    char *at;
    if (STAP_ARG_n < 0)
        STAP_ERROR("%d is negative", (int)STAP_ARG_n);
    if (STAP_ARG_n == 0)
        STAP_RETURN("nothing");
    strlcpy(STAP_RETVALUE, STAP_ARG_current, MAXSTRINGLEN);
    for (at = STAP_RETVALUE; *at; at++)
        *at = toupper(*at);
%}
function say(text) %{ STAP_PRINTF("<%s %*d>\n", STAP_ARG_text, 600, ++calls); STAP_RETURN(); %}
function old:long(x:long) %{ /* unmangled */ THIS->__retvalue = THIS->x * 2; %}
function peek:long(address:long) %{
    STAP_RETVALUE = kread((int *)(long)STAP_ARG_address);
    CATCH_DEREF_FAULT();
%}
function is_link(mode) { return %{ S_ISLNK(STAP_ARG_mode) %} }
global hits
probe begin {
    println(add(1 << 40, 2), " ", shout("abc", 1), " ", shout("", 0), " ", old(21))
    try { shout("", -1) } catch (message) { println(message) }
    say("first"); printf("between\n"); say("second")
    println(is_link(0120777), is_link(0100644), " ", %{ -EIO %}, " ", %{ /* string */ "a" "b" %})
    println(peek(%{ (long)&calls %}))
    try { peek(8) } catch (message) { println(message) }
}
probe HIT { if (pid() == target()) hits += %{ current->tgid %} == pid() }
probe end { println(hits) }
""".replace("HIT", HIT)


class EmbeddedC(NativeCase):
    def test_blocks_functions_and_expressions(self):
        self.install("c", EMBEDDED, "-g", "-DFROM_OPTION=1000")
        printed = self.output(self.guest.run("tapvm-run -t -c './calls together 50' c.tvm"))
        self.assertEqual(printed.split("-----")[0].splitlines(), [
            f"{(1 << 40) + 1002} ABC nothing 42", "-1 is negative", f"<first {1:600}>", "between",
            f"<second {2:600}>", "10 -5 ab", "2", "kernel read fault at 0x8", "100"])
        self.assertEqual(engines_in(printed), ["native"] * 3)

        self.guest.write("plain.tvm", self.altered("c", b"option:guru", b"option:none"))
        self.guest.write("stale.tvm", self.made_stale("c"))
        for arguments, reason in (("plain.tvm", "needs guru mode"), ("stale.tvm", "is stale"),
                                  ("--engine=interpreter c.tvm", "only the native engine")):
            refused = self.guest.run(f"tapvm-run {arguments}")
            self.assertEqual((refused.status, refused.out), (1, ""))
            self.assertRegex(refused.err, f"ERROR: .*{reason}")


class Functions(NativeCase):
    def test_the_module_refuses_them_without_guru_mode(self):
        self.install("log", 'probe oneshot { printk(6, "never logged") }', "-g")
        self.guest.write("plain.tvm", self.altered("log", b"option:guru", b"option:none"))
        refused = self.guest.run("tapvm-run plain.tvm")
        self.assertEqual(refused.status, 1)
        self.assertRegex(refused.err, "is refused.*needs guru mode")
        self.assertNotIn("never logged", self.guest.check("dmesg").out)

    def test_log_and_delay(self):
        result = self.tapvm("""probe oneshot {
            printk(6, "guru %s says hello")
            start = gettimeofday_us(); mdelay(20); udelay(1500)
            println(gettimeofday_us() - start > 2000)
            try { printk(8, "") } catch (message) { println(message) }
            try { raise(65) } catch (message) { println(message) }
            try { set_kernel_int(8, 1) } catch (message) { println(message) }
        }""", "-g")
        self.assertEqual(self.output(result).splitlines(), [
            "1", "there is no log level 8: they go from 0 to 7", "there is no signal 65",
            "kernel write fault at 0x8"])
        self.assertRegex(self.guest.check("dmesg -r").out, r"<6>.*guru %s says hello\n")

    @needing("CONFIG_TRACEPOINTS")
    def test_raise(self):
        # The second is hit with the task's signal lock held.
        for point, command in ((HIT, "./calls alone 2000000000"),
                               ('kernel.trace("signal_generate")',
                                "sh -c 'kill -CONT $$; while :; do :; done'")):
            result = self.tapvm(f"global n probe {point} {{ if (pid() == target() && !n++) "
                                "raise(10) }", "-g", "-c", command)
            self.assertIn("Child process exited with signal 10", result.err)

    def test_user_memory(self):
        result = self.tapvm("""probe kprobe.function("vfs_write") {
            if (pid() != target()) next
            text = pointer_arg(2)
            set_user_string_n(text, 3, "ABCDEF"); set_user_char(text + 3, 45)
            set_user_short(text + 4, 0x3131); set_user_int(text + 6, 0x32323232)
            try { set_user_long(8, 0) } catch (message) { warn(message) }
        }""", "-g", "-c", "/bin/echo 0123456789abc")
        self.assertEqual((result.out, result.err),
                         ("ABC-112222abc\n", "WARNING: user write fault at 0x8\n"))


class Writes(FixtureCase):
    """A second probe reads what the first has changed, or the function's result shows it."""

    def check(self, scenes, script, *lines):
        printed = self.output(self.trace("dwarf", script, play(scenes), "-g"))
        self.assertEqual(printed.splitlines(), list(lines))

    @needing("CONFIG_KALLSYMS_ALL")
    def test_parameters_and_results(self):
        self.check("parameters recursion", """
            probe FIX.function("scalars") { $a = -100; $e += 1000; $i--; set_uint_arg(2, 7) }
            probe FIX.function("scalars").return { println(@var("fix_sink") & 0xffff) }
            probe FIX.function("pairs") { $b = 1 << 33; $d = 5; println($c++, " ", $c) }
            probe FIX.function("pairs").return { println(@var("fix_sink")) }
            probe FIX.function("factorial").return {
                print($return, " "); if ($n == 1) $return = -7
            }
            """, str((-100 + 7 - 2 + 65535 + 997 + 4294967295 - 4 + 4000000000 - 10) & 0xffff),
                   "3 4", str(-1 + (1 << 33) + 4 + 5), "1 -14 -42 ")

    @needing("CONFIG_KALLSYMS_ALL")
    def test_members_bit_fields_and_globals(self):
        self.check("structures", """
            probe FIX.function("structures") {
                println($n->b = 257, " ", $n->a, " ", $n->c)
                $s->middle = 511; $s->wide -= 1; $s->grid[1][$n->b] *= 10; $p->odd = 1
                $p->nine_bytes = -2; @var("fix_counter") <<= 1
                println($s->low, " ", $s->middle, " ", $s->wide, " ", $s->grid[1][1])
                println($p->lead, " ", $p->odd, " ", $p->before, " ", $p->nine_bytes, " ",
                        $p->three_bytes, " ", @var("fix_counter"))
                set_kernel_string($s->label, "new"); set_kernel_long(&$n->g, -9)
                set_kernel_short(&$s->corner->y, 12); set_kernel_char($s->label + 1, 111)
                println(kernel_string($s->label), " ", $n->g, " ", $s->corner->y)
                try { $l->opaque = 0; @cast($l->opaque, "fix_point")->y = 1 }
                catch (message) { println(message) }
            }""", "1 -1 -2", f"-2 511 {-(1 << 35) - 1} 50", f"1 1 17 -2 {0xabcde} -14",
                   "now -9 12", "kernel write fault at 0x2")

    def test_refusals(self):
        self.refused(["dwarf"], 'probe FIX.function("scalars") { $a = 1 }', "needs guru mode")
        for script, reason in (('probe FIX.function("scalars").return { $a = 1 }', "has returned"),
                               ('probe FIX.function("structures") { $s->corner = 1 }', "fix_point"),
                               ('probe FIX.function("scalars") { $$parms = "" }', "cannot be")):
            result = self.on_host("dwarf", "-g", "-p2", "-e", script)
            self.assertEqual(result.status, 1)
            self.assertIn(reason, result.err)
