# SPDX-License-Identifier: GPL-2.0-or-later
"""Files that no compiler wrote, and hits in places where little of the kernel works."""

from tests.guest.suites.system.base import in_background
from tools.building.fixtures import build_program

from . import forge
from .base import HERE, SafetyCase


class ForgedCase(SafetyCase):
    def run_forged(self, script, change, *arguments):
        self.compile(script)
        self.guest.write("forged.tvm", change(self.guest.read("program.tvm")))
        result = self.guest.run(f"tapvm-run forged.tvm {' '.join(arguments)}")
        self.assert_nothing_left()
        return result


class Forged(ForgedCase):
    def test_a_format_that_does_not_suit_its_argument_is_refused(self):
        result = self.run_forged('probe oneshot { printf("%d!", pid()) }',
                                 lambda file: forge.sealed(file.replace(b"%d!", b"%s!")))
        self.assertEqual((result.status, result.out), (1, ""))
        self.assertIn("wrong number or type", result.err)

    def test_the_module_refuses_unsafe_sites_itself(self):
        for suffix, symbol, reason in (
                ("", "tvm_machine_skip", "the tracer's own"),
                ("", "notify_die", "on the kernel's blacklist"),
                (".return", "notify_die", "on the kernel's blacklist"),
                (".return", "ret_from_fork", "does not return")):
            with self.subTest(symbol=symbol, reason=reason):
                result = self.run_forged(
                    f'probe kprobe.function("write_null"){suffix} {{ println(1) }}',
                    lambda file: forge.with_first_site(file, symbol=symbol), "-c true")
                self.assertEqual((result.status, result.out), (1, ""))
                self.assertIn("does not allow a probe there", result.err)


class ForgedOnX86(ForgedCase):
    targets = ("x86",)

    def test_a_tracepoint_is_not_read_past_the_end_of_an_interrupts_stack(self):
        script = """global n
                    probe kernel.trace("local_timer_entry") { if (++n == 20) exit() }
                    probe timer.ms(1) { print("") }
                    probe end { println(n >= 20) }"""
        result = self.run_forged(script, lambda file: forge.with_first_site(file, amount=24))
        self.assertEqual(self.output(result), "1\n")


class LateHits(SafetyCase):
    def test_a_reaped_thread_has_no_parent(self):
        # On ARMv7, do_task_dead() starts with an instruction that the kernel cannot probe.
        script = """probe %( CONFIG_CPU_V7 == "y" %? kprobe.function("dequeue_task_fair")
                          %: kprobe.function("do_task_dead") %) {
                      %( CONFIG_CPU_V7 == "y" %? if (task_state(task_current()) != 0x80) next %)
                      if (execname() != "calls" || tid() == pid()) next
                      printf("%d [%s]\\n", ppid(), pexecname()); exit()
                    }"""
        result = self.guest.run(in_background("a", script) + "./calls together 1; wait; cat a.out")
        self.assertEqual(self.output(result), "0 []\n")


class OfflineCpu(SafetyCase):
    targets = ("x86",)
    ONLINE = "/sys/devices/system/cpu/cpu1/online"

    def test_a_hit_on_a_cpu_that_has_gone_reaches_the_reader(self):
        self.addCleanup(self.guest.check, f"echo 1 > {self.ONLINE}")
        script = 'probe kprobe.function("cpuhp_report_idle_dead") { println(cpu()); exit() }'
        result = self.guest.run(in_background("a", script)
                                + f"echo 0 > {self.ONLINE}; wait; cat a.out")
        self.assertEqual(self.output(result), "1\n")
        self.assert_nothing_left()


class SecretMemory(SafetyCase):
    targets = ("x86-6.12",)  # Linux 6.1 has it only by a boot option.

    def test_a_page_that_the_kernel_has_unmapped_is_a_fault(self):
        self.guest.put(build_program(self.guest.target, HERE / "secret.c"))
        script = """probe process("./secret").function("show") {
                      try { println(user_int_error(pointer_arg(1))) } catch { println("fault") }
                    }"""
        self.assertEqual(self.output(self.tapvm(script, "-c", "./secret")), "fault\n")


class HighPageTables(SafetyCase):
    needs = ("CONFIG_HIGHPTE",)

    def test_user_memory_is_read_under_the_lock_on_high_memory(self):
        # kmap_high_get() calls this function with its lock held.
        script = """global seen
            probe kernel.function("page_address").call {
              if (execname() != "calls" || symname(caller_addr()) != "kmap_high_get") next
              try { seen[user_int_error(task_current()->mm->start_stack)]++ } catch { }
            }
            probe end { println(3 in seen) }"""
        result = self.tapvm(script, "-DSTP_NO_OVERLOAD", "-c", "./calls alone 1")
        self.assertEqual(self.output(result), "1\n")


class ArmUnwinder(ForgedCase):
    targets = ("arm",)

    def test_its_lock_is_kept_from_backtraces(self):
        result = self.tapvm('probe kernel.function("unwind_frame") { print_backtrace() }')
        self.assertEqual(result.status, 1)
        self.assertIn("the lock that a backtrace needs", result.err)
        result = self.run_forged('probe kprobe.function("write_null") { print_backtrace() }',
                                 lambda file: forge.with_first_site(file, symbol="unwind_frame"),
                                 "-c true")
        self.assertIn("does not allow a probe there", result.err)
