# SPDX-License-Identifier: GPL-2.0-or-later
"""Stacks that are kept packed, and kernel stacks that are walked by remembered rules."""

from tests.guest.harness.suite import needing
from tests.guest.suites.native.base import NativeCase

FRAMES = r"(0x[0-9a-f]+ )*(\.\.\. )?"

# `texts` gets the same stacks by way of sprintf, which keeps them text.
BOTH_WAYS = """
    global packed, texts, last, expected, differences
    probe kprobe.function("vfs_read"), kprobe.function("vfs_write"), kprobe.function("fput") {
      if (pid() != target()) next
      packed[backtrace(), ubacktrace()]++
      texts[sprintf("%s", backtrace()), sprintf("%s", ubacktrace())]++
      differences += last[tid()] != expected[tid()]
      last[tid()] = backtrace()
      expected[tid()] = sprintf("%s", backtrace())
    }
    probe end {
      println(differences, "=")
      foreach (n = [kernel+, user] in packed) printf("%s|%s|%d\\n", kernel, user, n)
      println("=")
      foreach (n = [first+, second] in texts) printf("%s|%s|%d\\n", first, second, n)
    }"""

# The kernel's trace starts inside the handler, so ours must be its end, less our trampoline.
BESIDE_THE_KERNEL = r"""
    %{
    #include <linux/stacktrace.h>
    static DEFINE_PER_CPU(unsigned long[128], trace);
    static bool is_return_trampoline(unsigned long address)
    {
      char name[23] = "";

      if (address >= MODULES_VADDR)
        snprintf(name, sizeof(name), "%pS", (void *)address);
      return !strcmp(name, "tapvm_wrap_return+0x0/");
    }
    %}
    function kernel_trace:string() %{
      unsigned long *frames = *this_cpu_ptr(&trace);
      unsigned int count = stack_trace_save(frames, 128, 0), at = 0, i;

      for (i = 0; i < count; i++)
        if (!is_return_trampoline(frames[i]))
          at += scnprintf(STAP_RETVALUE + at, MAXSTRINGLEN - at, "0x%lx ", frames[i]);
    %}
    global same, wrong, returns
    function check(kind, ours) {
      theirs = kernel_trace()
      # Where the kernel's unwinder fails, as in code that it has patched, only ours says so.
      ours = str_replace(ours, "... ", "")
      if (substr(theirs, strlen(theirs) - strlen(ours), strlen(ours)) == ours && ours != "")
        same[kind]++
      else if (wrong++ < 3)
        printf("%s\n%s\n%s\n", kind, ours, theirs)
    }
    function is_left_out:long(at:long) %{ STAP_RETURN(is_return_trampoline(STAP_ARG_at)); %}
    probe timer.profile { if (!user_mode() && !is_left_out(addr())) check("profile", backtrace()) }
    probe timer.ms(5) { check("timer", backtrace()) }
    probe kernel.trace("sched_switch"), kernel.trace("kmem_cache_free") {
      check("tracepoint", backtrace())
    }
    probe kprobe.function("fput"), kprobe.function("try_to_wake_up") {
      # The two differ in where the probed function itself is.
      check("kprobe", substr(backtrace(), 19, 4096))
    }
    # Before 5.16, the kernel's own backtrace would stop at a call that has a return probe.
    probe %( kernel_v >= "5.16" %? kprobe.function("vfs_read").return,
             kprobe.function("do_exit").return %: kprobe.function("vfs_read") %) { returns++ }
    probe end {
      foreach (kind+ in same) printf("%s %d\n", kind, same[kind] > 20)
      println(wrong, " ", returns > 0)
    }"""


class StackValues(NativeCase):
    def expect_the_same_both_ways(self, result, least_stacks=3):
        self.assertEqual(result.status, 0, result.err)
        differences, packed, texts = result.out.split("=\n")
        self.assertEqual(differences.splitlines()[-1], "0")
        self.assertEqual(packed, texts)
        self.assertRegex(packed, rf"\A({FRAMES}\|{FRAMES}\|\d+\n)+\Z")
        self.assertGreaterEqual(packed.count("\n"), least_stacks)

    def test_packed_stacks_read_and_sort_as_their_texts(self):
        for limit, least_stacks in (("MAXBACKTRACE=20", 3), ("MAXBACKTRACE=2", 3),
                                    ("MAXSTRINGLEN=58", 3), ("MAXSTRINGLEN=16", 1)):
            with self.subTest(limit):
                result = self.tapvm(BOTH_WAYS, f"-D{limit}", "-c", "cat /proc/version")
                self.expect_the_same_both_ways(result, least_stacks)

    def test_native_code_keeps_them_packed_too(self):
        self.install("both", BOTH_WAYS.replace("ubacktrace", "backtrace"), "--engine=native")
        self.expect_the_same_both_ways(self.guest.run("tapvm-run -c 'cat /proc/version' both.tvm"))

    @needing("CONFIG_UNWINDER_ORC")
    def test_remembered_rules_give_the_kernels_own_frames(self):
        self.install("beside", BESIDE_THE_KERNEL, "-g", "-DMAXBACKTRACE=128", "-DMAXSTRINGLEN=4096",
                     "-DSTP_NO_OVERLOAD", "-DMAXSKIPPED=1000000")
        load = "for i in 1 2 3 4 5; do ls -lR /usr/include/linux /proc/1 2>&1 | wc >/dev/null; done"
        result = self.guest.run(f"tapvm-run -c \"sh -c '{load}'\" beside.tvm", timeout=600)
        self.assertEqual(result.out, "kprobe 1\nprofile 1\ntimer 1\ntracepoint 1\n0 1\n",
                         result.err)
