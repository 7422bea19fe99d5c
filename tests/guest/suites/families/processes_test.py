# SPDX-License-Identifier: GPL-2.0-or-later
"""The kprocess, scheduler and signal aliases."""

from tests.guest.harness.suite import needing

from .base import FamilyCase


class Processes(FamilyCase):
    def test_kprocess(self):
        self.expect("""
            probe kprocess.create {
              if (@known) printdln(" ", "create", new_pid == pid(), new_tid == new_pid,
                                   task_tid(task) == new_tid)
            }
            probe process.start { if (@known) printdln(" ", "start", pid() == target()) }
            probe kprocess.exec { if (@known) printdln(" ", name, filename, args) }
            probe process.exec_complete {
              if (@known) printdln(" ", "done", success, errno, retstr)
            }
            probe kprocess.exit { if (@known && code) printdln(" ", "exit", code, cmdline_str()) }
            probe kprocess.release {
              if (task_execname(task) == "known-thread")
                printdln(" ", "release", released_pid == target(), released_tid == target())
            }""", "exec ./known processes",
                    "create 1 0 1", "create 0 1 1", "start 1", "start 0",
                    'execve "/no/such" ["such"]', 'execve "./known" ["known", "fail"]',
                    "done 0 -2 -2 (ENOENT)", "done 1 0 0", "exit 768 known fail", "release 1 0")

    def test_scheduler_lifetimes(self):
        self.expect("""
            global child, stopping
            probe scheduler.process_fork {
              if (!@known) next
              child = child_pid
              printdln(" ", name, parent_pid == target(), child_pid == target())
            }
            probe scheduler.wakeup_new {
              if (@known) printdln(" ", name, task_pid == child, task_priority, task_state)
            }
            probe scheduler.process_wait { if (@known) printdln(" ", name, pid == child) }
            probe scheduler.process_exit {
              if (execname() == "known-thread") printdln(" ", name, pid == target(), priority)
            }
            probe scheduler.signal_send {
              if (@known && pid == target()) printdln(" ", name, signal_number)
            }
            probe scheduler.kthread_stop {
              if (pid2execname(thread_pid) == "known") stopping = tid()
            }
            probe scheduler.kthread_stop.return {
              if (tid() == stopping) printdln(" ", name, return_value)
            }""", "insmod known_events.ko; rmmod known_events; exec ./known processes",
                    "process_fork 1 1", "process_fork 1 0", "wakeup_new 1 120 0", "process_wait 1",
                    "process_exit 1 120", "signal_send 17", "kthread_stop 42")

    def test_scheduler_switches(self):
        self.expect("""
            @define napper %( (execname() == "napper") %)
            // On a real-time kernel, any lock can lend its holder a waiter's priority.
            @define boosted(task) %(
              %( CONFIG_PREEMPT_RT == "y" %? @cast(@task, "task_struct")->pi_top_task %: 0 %)
            %)
            global left_on
            probe scheduler.ctxswitch {
              if (prev_task_name == "napper" && prevtsk_state == 1)
                printdln(" ", name, "from", prev_pid == target(), prev_tid == target(),
                         prev_priority, prev_task == task_current())
              if (next_task_name == "napper" && !@boosted(next_task))
                printdln(" ", name, "to", next_pid == target(), next_tid == target(),
                         next_priority, task_cpu(next_task) == cpu())
            }
            probe scheduler.cpu_off {
              left_on[cpu()] = task_prev
              if (@napper) printdln(" ", name, idle, task_prev == task_current(),
                                    task_next != task_prev)
            }
            probe scheduler.cpu_on {
              if (@napper) printdln(" ", name, idle, task_prev == left_on[cpu()])
            }
            probe scheduler.wakeup {
              if (task_execname(task) == "napper" && !@boosted(task))
                printdln(" ", name, task_pid == target(), task_tid == target(), task_priority,
                         task_state, task_cpu < num_online_cpus())
            }
            probe scheduler.migrate {
              if (task_execname(task) == "napper" && cpu_to == 1)
                printdln(" ", name, pid == target(), priority, cpu_from)
            }
            probe scheduler.tick { if (idle == (tid() == 0)) println(name) }
            probe scheduler.balance ? { println(name) }""", "exec ./known naps",
                    "ctxswitch from 1 1 125 1", "ctxswitch to 1 1 125 1", "cpu_off 0 1 1",
                    "cpu_on 0 1", "wakeup 1 1 125 0 1", "tick",
                    *(("migrate 1 125 0", "balance") if self.kernel.has("CONFIG_SMP") else ()))

    def test_signals(self):
        self.expect("""
            probe signal.send {
              if (sig_pid == target())
                printdln(" ", name, sig, sig_name, pid_name, shared, send2queue,
                         si_code, task == pid2task(target()))
            }
            probe signal.check_ignored.return, signal.handle.return {
              if (@known && tid() == target()) printdln(" ", name, retstr)
            }
            probe signal.handle {
              if (@known) printdln(" ", name, sig_name, sig_code, sig_mode,
                                   get_sa_flags(ka_addr) & 0x10000000)
            }
            probe signal.do_action {
              if (@known) printdln(" ", name, sig, sigset_mask_str(sa_mask), oldsigact_addr,
                                   sa_flags_str(get_sa_flags(sigact_addr) & ~0x4000000),
                                   sa_handler == get_sa_handler(sigact_addr))
            }
            probe signal.send_sig_queue {
              if (sig_pid == target()) printdln(" ", name, sig_name, is_sig_blocked(task, 10))
            }
            probe signal.wakeup { if (pid_name == "known") printdln(" ", name, resume, state_mask) }
            probe signal.syskill, signal.systkill, signal.systgkill {
              if (@known) printdln(" ", name, sig_name, sig_pid == target(), pid_name)
            }
            probe signal.pending {
              if (@known) printdln(" ", name, sigset_size, is_sig_blocked(task_current(), 30))
            }""", "exec ./known signals",
                    *(f"signal_generate {signal} SI_USER or SI_TIMER or SI_ASYNCIO 1"
                      for signal in ("10 SIGUSR1 known 1 0", "28 SIGWINCH known 0 0",
                                     "23 SIGURG known 0 0", "30 SIGPWR known 1 1")),
                    "check_ignored 0", "check_ignored 1",
                    "handle SIGUSR1 0 User Mode Signal 268435456", "handle 0",
                    "do_action 10 1,40 0 RESTART 1", "send_sig_queue SIGPWR 0",
                    "wakeup 0 TASK_INTERRUPTIBLE", "syskill SIGUSR1 1 known",
                    "systkill SIGURG 1 known", "systgkill SIGWINCH 1 known", "pending 8 1")

    @needing("!CONFIG_LTO_CLANG")
    def test_signal_permissions_and_masks(self):
        self.expect("""
            probe signal.checkperm {
              if (@known && sig == 10) printdln(" ", name, sig_name, pid_name)
            }
            probe signal.checkperm.return {
              if (@known && tid() == target()) printdln(" ", name, retstr)
            }
            probe signal.procmask { if (@known) printdln(" ", name, how, sigset_mask_str(sigset)) }
            """, "exec ./known signals", "checkperm SIGUSR1 known", "checkperm 0", "procmask 0 30")

    def test_four_tapsets_compiled_in_the_guest(self):
        words = ("vm", "process", "signal", "syscall")
        script = " ".join(f'probe {word}.* {{ log ("{word}") }}' for word in words)
        result = self.tapvm(script, *self.quick_facts, "-c", "./known processes")
        self.assertEqual(result.status, 0, result.err)
        self.assertEqual(set(result.out.split()), set(words))

    def test_process_wildcard_means_six_aliases(self):
        self.assertEqual(self.output(self.on_host("-l", "process.*")).split(),
                         [f"process.{name}" for name in (
                             "create", "exec", "exec_complete", "exit", "release", "start")])
