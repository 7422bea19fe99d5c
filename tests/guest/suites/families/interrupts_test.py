# SPDX-License-Identifier: GPL-2.0-or-later
"""The irq_handler, softirq and workqueue aliases."""

from .base import FamilyCase


class Interrupts(FamilyCase):
    def test_handlers_agree_with_proc(self):
        # A real-time kernel's handlers only wake a thread.
        done = "2" if self.kernel.has("CONFIG_PREEMPT_RT") else "1"
        lines = self.trace("""
            global entered
            probe irq_handler.entry { entered[cpu()] = action }
            probe irq_handler.exit {
              if (entered[cpu()] == action && ret == DONE)
                printdln(";", irq, kernel_string(dev_name), symname(handler), flags, flags_str)
            }""".replace("DONE", done), "sleep 0.1; echo > /dev/console; sleep 0.1")
        self.assertTrue(lines)
        listed = self.guest.check("cat /proc/interrupts").out
        for line in set(lines):
            number, device, handler, flags, names = line.split(";")
            # On ARM, those between CPUs are listed by numbers of their own.
            row = r"IPI\d+:" if device == "IPI" else f"{number}:.*{device}"
            self.assertRegex(listed, rf"(?m)^ *{row}")
            self.assertRegex(handler, r"^[a-z]\w+$")
            self.assertEqual(bool(int(flags) & 0x80), "IRQF_SHARED" in names.split("|"))

    def test_soft_interrupts_and_work(self):
        self.expect("""
            global queued
            probe softirq.entry { if (vec_nr == 1) printdln(" ", "entry", symname(action)) }
            probe softirq.exit { if (vec_nr == 1) printdln(" ", "exit", h > vec) }
            probe workqueue.insert {
              if (symname(work_func) == "known_work") queued = work
            }
            probe workqueue.execute {
              if (work == queued)
                printdln(" ", symname(work_func), substr(task_execname(wq_thread), 0, 8))
            }""", "insmod known_events.ko; rmmod known_events",
                    "entry run_timer_softirq", "exit 1", "known_work kworker/")
