# SPDX-License-Identifier: GPL-2.0-or-later
"""Arrays that have no size, and aggregates, under a burst of hits from every CPU."""

from pathlib import Path

from tests.guest.harness.suite import GuestCase, needing
from tests.guest.suites.safety.base import CGROUP, SafetyCase
from tools.building.fixtures import build_program

BURST = Path(__file__).parent / "burst.c"
KEYS = 100000
TOTAL = KEYS * (KEYS + 1) // 2
EACH = 'probe syscall.getpgid { if (execname() != "burst") next; n = int_arg(1); %s }'


class Growth(GuestCase):
    needs = ("CONFIG_TRACEPOINTS",)

    @classmethod
    def prepare(cls, guest):
        guest.put(build_program(guest.target, BURST))

    def flood(self, script, *options):
        # What other tests leave in a device's memory may not leave room for so many long strings.
        strings = () if self.guest.target.workstation else ("-DMAXSTRINGLEN=64",)
        return self.tapvm(script, "-DSTP_NO_OVERLOAD", *strings, *options)

    def burst(self, names, hit, end, keys=KEYS):
        script = f"global {names} {EACH % hit} probe end {{ {end} }}"
        return self.output(self.flood(script, "-c", f"./burst {keys}"))

    def test_numbers_that_each_cpu_adds_without_a_lock(self):
        end = 'foreach (k in a) if (k) { keys++; sum += a[k] }; print(keys, " ", sum, " ", a[0])'
        self.assertEqual(self.burst("a", "a[n] += n; a[0]++", end), f"{KEYS} {TOTAL} {KEYS}")

    def test_strings_under_a_lock(self):
        end = 'foreach (k in a) if (a[k] == strtol(k, 10)) sum += a[k]; print(sum)'
        self.assertEqual(self.burst("a", "a[sprint(n)] = n", end), str(TOTAL))

    @needing("CONFIG_64BIT")
    def test_large_entries_that_come_faster_than_their_memory_is_cleared(self):
        end = "foreach (k in a) keys += @hist_log(a[k])[65]; print(keys)"
        self.assertEqual(self.burst("a", "a[n] <<< 1", end), str(KEYS))

    def test_a_timer_that_would_leave_no_time_to_grow(self):
        result = self.flood(f"""global a, n
            probe timer.ms(1) {{
              for (i = 0; i < 1000 && n < {KEYS}; i++) a[sprint(n)] = ++n
              if (n == {KEYS}) exit()
            }}
            probe end {{ foreach (k in a) sum += a[k]; print(sum) }}""")
        self.assertEqual(self.output(result), str(TOTAL))

    def test_many_arrays(self):
        names = [f"a{number}" for number in range(40)]
        hit = "".join(f"{name}[execname()] += n;" for name in names)
        end = "print(" + " + ".join(f'{name}["burst"]' for name in names) + ")"
        self.assertEqual(self.burst(", ".join(names), hit, end, 100), str(40 * 5050))

    def test_the_variance_of_samples_from_every_cpu(self):
        self.assertEqual(self.burst("s", "s <<< (1 << 60) + n * 1000", "print(@variance(s))"),
                         str(1000000 * KEYS * (KEYS + 1) // 12))

    def test_growth_ends_in_an_error_before_memory_does(self):
        result = self.tapvm('global a probe begin { while (1) a[sprint(n++), "", ""] = "" }')
        self.assertEqual(result.status, 1)
        self.assertIn("Array overflow", result.err)
        self.assertIn("could not grow", result.err)

    def test_a_threads_variable_outlasts_thousands_of_other_threads(self):
        script = """probe syscall.getpgid { if (execname() == "burst") @this1 = 1 }
            probe begin { @this1 = 7; for (i = 1; i < 5000; i++) __this1[-i] = 0; print(@this1) }
            probe end { foreach (thread in __this1) if (thread > 0) kept++; print(" ", kept) }"""
        self.assertEqual(self.output(self.tapvm(script, "-c", "./burst 10; sleep 0.5")), "7 1")


class GrowthInACgroup(SafetyCase):
    targets = ("x86",)

    def test_growth_is_charged_and_leaves_room_for_the_cgroups_tasks(self):
        self.guest.put(build_program(self.guest.target, BURST))
        self.make_cgroup()
        self.compile("global a " + EACH % "try { a[sprint(n)] = n } catch {}"
                     + "probe end { print([*] in a) }", "-DSTP_NO_OVERLOAD")
        charged = f"./burst {KEYS}; {self.show_charge}"
        result = self.in_cgroup(96, f"tapvm-run program.tvm -c '{charged}'")
        self.assertIn(int(self.output(result).split()[1]) >> 20, range(20, 60))
        self.assertIn("oom_kill 0\n", self.guest.read(f"{CGROUP}/memory.events").decode())
