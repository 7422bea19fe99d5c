# SPDX-License-Identifier: GPL-2.0-or-later
"""A script's memory is bounded and charged. The harness fails a run that wakes the OOM killer."""

from tests.guest.suites.system.base import HIT

from .base import CGROUP, SafetyCase


def arrays(count, megabytes):
    """A script with arrays of a little over that size each."""
    names = [f"a{number}" for number in range(count)]
    return (f"global {', '.join(f'{name}[{megabytes * 1024}]' for name in names)} probe begin {{"
            + "".join(f'{name}[pid()] = "x"; print({name}[0]);' for name in names) + "}",
            "-DMAXSTRINGLEN=1024")


class RefusalCase(SafetyCase):
    def assert_refused(self, result):
        self.assertEqual((result.status, result.out), (1, ""))
        self.assertIn("not enough memory", result.err)
        self.assert_still_counts()


class Oversized(RefusalCase):
    def test_one_array_larger_than_the_machine(self):
        self.assert_refused(self.tapvm(*arrays(1, self.guest.target.memory_mb), "-c", "true"))


class OversizedOnADevice(RefusalCase):
    targets = ("n800",)

    def test_many_arrays_that_each_fit(self):
        megabytes = self.guest.target.memory_mb // 32
        self.assert_refused(self.tapvm(*arrays(32, megabytes), "-c", "true"))

    def test_the_largest_file(self):
        self.assertRegex(self.output(self.guest.run(f"./session large {64 << 20}")),
                         r"\Aload: (ENOMEM|ENOEXEC)\n\Z")

    def test_too_many_entry_values_are_refused_with_the_cure(self):
        values = " ".join(f'print(@entry(execname() . "{n}"))' for n in range(9))
        script = f"probe {HIT}.return {{ {values} }}"
        result = self.tapvm(script, "-DMAXSTRINGLEN=512", "-c", "true")
        self.assertRegex(result.err, "is not attached: .* of @entry values .* lower MAXSTRINGLEN")
        self.assert_still_counts()

    def test_calls_in_flight_count_towards_the_limit(self):
        instances = self.guest.target.memory_mb * 1024 // 4
        script = f"probe {HIT}.return.maxactive({instances}) {{ print(@entry(execname())) }}\n"
        result = self.tapvm(script * 32, "-DMAXSTRINGLEN=64", "-c", "true")
        self.assertRegex(result.err, "is not attached: Cannot allocate memory")
        self.assert_still_counts()


class Charged(SafetyCase):
    targets = ("x86",)

    def test_memory_is_charged_to_the_loaders_cgroup_and_refused_at_its_limit(self):
        self.make_cgroup()
        self.compile(*arrays(1, 64))
        charged = self.show_charge
        result = self.in_cgroup(128, f"tapvm-run program.tvm -c '{charged}'")
        self.assertGreater(int(self.output(result).split()[-1]), 64 << 20)
        result = self.in_cgroup(48, "tapvm-run program.tvm -c true")
        self.assertEqual(result.status, 1)
        self.assertIn("not enough memory", result.err)
        self.assertIn("oom_kill 0\n", self.guest.read(f"{CGROUP}/memory.events").decode())
