# SPDX-License-Identifier: GPL-2.0-or-later
"""Timers and sampling. Where guest time counts instructions, the host's load changes nothing."""

from tests.guest.harness.suite import needing
from tools.building.fixtures import build_program

from .base import HERE, EventCase, KnownCase


def table(text):
    return {key: int(value) for key, value in (line.rsplit(" ", 1) for line in text.splitlines())}


class Timers(EventCase):
    icount = True

    def test_every_form_keeps_its_period(self):
        hits = {"timer.s(1)": 2, "timer.sec(2)": 1, "timer.ms(100)": 20, "timer.msec(250)": 8,
                "timer.us(20000)": 100, "timer.usec(500000)": 4, "timer.ns(40000000)": 50,
                "timer.nsec(200000000)": 10, "timer.hz(25)": 50}
        script = f"""global n
            probe {", ".join(hits)} {{ n[pp()]++ }}
            probe timer.jiffies(10) {{ n["ticks"] += 10 }}
            probe timer.ms(2005) {{ exit() }}
            probe end {{ n["hz"] = HZ(); foreach (key in n) println(key, " ", n[key]) }}"""
        counted = table(self.output(self.tapvm(script)))
        self.assertEqual(counted.pop("ticks"), 2 * counted.pop("hz"))
        self.assertEqual(counted, hits)

    def test_randomized_periods_cover_their_range_evenly(self):
        script = """global last, gaps
            function note(unit) {
              now = __tvm_monotonic_ns()
              if (last[pp()]) gaps[pp()] <<< (now - last[pp()]) * 10 / unit
              last[pp()] = now
              if (@count(gaps[pp()]) == 1000) exit()
            }
            probe timer.ms(20).randomize(10) { note(1000000) }
            probe timer.jiffies(20).randomize(10) { note(1000000000 / HZ()) }
            probe end {
              foreach (p+ in gaps) printdln(" ", @min(gaps[p]), @avg(gaps[p]), @max(gaps[p]))
            }"""
        lines = self.output(self.tapvm(script)).splitlines()
        self.assertEqual(len(lines), 2)
        for least, mean, most in (map(int, line.split()) for line in lines):
            self.assertTrue(90 <= least < 130 and 165 < mean < 235 and 270 < most <= 310, lines)

    def test_a_randomized_timer_does_not_favour_its_middle_period(self):
        script = """global last, gaps, n
            probe timer.jiffies(2).randomize(1) {
              now = __tvm_monotonic_ns()
              if (last) gaps[((now - last) * HZ() + 500000000) / 1000000000]++
              last = now
              if (n++ == 900) exit()
            }
            probe end { foreach (ticks in gaps) println(ticks, " ", gaps[ticks]) }"""
        gaps = table(self.output(self.tapvm(script)))
        for ticks in "123":
            # Five standard deviations.
            self.assertAlmostEqual(gaps[ticks], 300, delta=70, msg=gaps)

    def test_queue_statistics(self):
        script = """global tick
            probe timer.ms(1000) {
              if (++tick == 1) { qsq_start("q"); for (i = 0; i < 3; i++) qs_wait("q") }
              if (tick == 2 || tick == 4) qs_run("q")
              if (tick == 3 || tick == 6) qs_done("q")
              if (tick < 7) next
              qsq_print("q")
              qsq_start("q")
              qsq_print("unused")
              exit()
            }"""
        used, unused = self.output(self.tapvm(script)).splitlines()
        words = used.replace("%", "").split()
        self.assertEqual(words[::2], ["q:", "ops/s,", "qlen,", "await,", "svctm,", "wait,", "util"])
        for figure, right in zip(words[1::2], (2 / 6, 10 / 6, 6_500_000, 1_500_000, 100, 50)):
            self.assertAlmostEqual(float(figure), right, delta=right / 40, msg=used)
        self.assertEqual(unused,
                         "unused: 0.000 ops/s, 0.000 qlen, 0 await, 0 svctm, 0% wait, 0% util")


class Profiles(KnownCase):
    icount = True

    @property
    def samplers(self):
        perf = ("perf.sw.cpu_clock", "perf.sw.cpu_clock.hz(500)")
        return ("timer.profile", "timer.profile.freq.hz(997)",
                *(perf if self.kernel.has("CONFIG_PERF_EVENTS") else ()))

    def profile(self, key, letter):
        return table(self.output(self.during(f"""global samples
            probe {", ".join(self.samplers)} {{
              if (pid() == target() && !user_mode()) samples[pn(), {key}] <<< 1
            }}
            probe end {{
              foreach ([p, key] in samples) println(p, " ", key, " ", @count(samples[p, key]))
            }}""", f"echo {letter} > /proc/known")))

    def assert_split(self, samples, heavy, light):
        for sampler in self.samplers:
            with self.subTest(sampler=sampler, samples=samples):
                most, rest = samples[f"{sampler} {heavy}"], samples[f"{sampler} {light}"]
                self.assertGreaterEqual(most + rest, 20)
                # Each stretch can gain or lose a sample at its ends.
                self.assertAlmostEqual(most, 0.8 * (most + rest), delta=1 + (most + rest) / 100)

    def test_a_flat_profile_shows_an_80_20_split(self):
        samples = self.profile("symname(addr())", "f")
        self.assert_split(samples, "known_heavy", "known_light")
        if self.kernel.has("CONFIG_PERF_EVENTS"):
            # A sample to a million nanoseconds, against 500 a second.
            self.assertAlmostEqual(samples["perf.sw.cpu_clock known_heavy"],
                                   2 * samples["perf.sw.cpu_clock.hz(500) known_heavy"], delta=3)

    def test_call_graphs_split_one_function_between_its_callers(self):
        chain = """(symname(addr()) != "known_leaf" ? "elsewhere"
                    : symname(stack(1)) . "<" . symname(stack(2)))"""
        self.assert_split(self.profile(chain, "g"),
                          "known_often<known_write", "known_seldom<known_write")


class Counters(EventCase):
    @classmethod
    def prepare(cls, guest):
        guest.put(build_program(guest.target, HERE / "faults.c"))

    @needing("CONFIG_PERF_EVENTS")
    def test_page_faults_are_sampled_where_they_happen(self):
        script = """global n
            probe perf.sw.page_faults.sample(1), perf.type(1).config(5).sample(1) {
              if (pid() == target() && user_mode()) n[pn(), probe_type(), addr()]++
            }
            probe end {
              foreach (hits = [name, type, at] in n- limit 2) printdln(" ", name, type, hits)
            }"""
        self.assertEqual(table(self.output(self.tapvm(script, "-c", "./faults"))),
                         {"perf.sw.page_faults.sample(1) perf_event": 200,
                          "perf.type(1).config(5).sample(1) perf_event": 200})

    @needing("CONFIG_PERF_EVENTS")
    def test_an_event_that_the_machine_lacks_is_reported(self):
        result = self.tapvm("probe perf.type(1).config(999) { println(1) }")
        self.assertEqual(result.status, 1)
        self.assertIn("config(999) is not attached: this machine cannot sample", result.err)

    def test_probing_lock_functions_while_sampling_never_hangs(self):
        # On ARMv7 the kernel cannot probe the first instruction of the spin locks or the mutex.
        script = """global a, b, locks, ticks
            probe kprobe.function("*spin_lock*")?, kprobe.function("down_read"),
                  kprobe.function("mutex_lock")!, kprobe.function("mutex_lock_nested") {
              a[cpu()]++; b[cpu()]++; locks++
            }
            probe timer.profile { b[cpu()]++; a[cpu()]++; ticks++ }
            probe procfs("busy").read { $value = locks < 1000 || ticks < 50 ? "yes" : "no" }
            probe end {
              foreach (c in a) { total += a[c]; if (a[c] != b[c]) torn++ }
              printdln(" ", locks >= 1000 && ticks >= 50, total - locks - ticks, torn)
            }"""
        load = 'until [ "$(cat $P/busy || echo no)" = no ]; do ls /sys/class > /dev/null; done'
        result = self.during(script, load, "-DSTP_NO_OVERLOAD")
        self.assertEqual((result.status, result.out), (0, "1 0 0\n"), result.err)


class Hotplug(EventCase):
    needs = ("CONFIG_HOTPLUG_CPU", "CONFIG_PERF_EVENTS")
    ONLINE = "/sys/devices/system/cpu/cpu1/online"

    def test_a_cpu_is_sampled_each_time_that_it_comes_online(self):
        self.addCleanup(self.guest.check, f"echo 1 > {self.ONLINE}")
        self.guest.check(f"echo 0 > {self.ONLINE}")
        script = """global seen
            probe timer.profile, perf.sw.cpu_clock.hz(100) { if (cpu() == 1) seen[pn()] = 1 }
            probe procfs("seen").read { foreach (name in seen) n++; $value = sprint(n) }
            probe procfs("seen").write { delete seen }"""
        result = self.during(script, f"""
            for round in 1 2; do
                echo "before $(cat $P/seen)"
                echo 1 > {self.ONLINE}
                timeout 60 taskset -c 1 sh -c "until grep -q 2 $P/seen; do :; done"
                echo 0 > {self.ONLINE}
                echo > $P/seen
            done""")
        self.assertEqual(self.output(result), "before 0\nbefore 0\n")
