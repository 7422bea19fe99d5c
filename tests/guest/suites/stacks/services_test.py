# SPDX-License-Identifier: GPL-2.0-or-later
"""Debian's own programs in a profile of the whole machine, beside perf's view of them."""

import re
import shlex
from collections import Counter

from bench import services
from tools.common.host import install

from .base import weight_of
from .machine_test import MachineCase

FIBONACCI = """function fibonacci(n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
    for (let i = 0; i < 40; i++) fibonacci(30);"""


def user_part(stack):
    return [frame for frame in stack[1:] if not frame.endswith("_[k]")]


def perf_stacks(text):
    """For each sample, its process and its frames from the innermost, as (name, file)."""
    for sample in text.strip().split("\n\n"):
        process, *lines = sample.splitlines()
        yield process.strip(), [re.match(r"\s*\w+ (.*) \((.*)\)", line).groups() for line in lines]


class Services(MachineCase):
    targets = ("x86",)
    needs = ("CONFIG_PERF_EVENTS", "!CONFIG_KASAN")
    bare = True
    full_only = True

    @classmethod
    def prepare(cls, guest):
        guest.put(services.bundle())
        guest.check("echo 2 > /proc/sys/kernel/randomize_va_space")

    def compare(self, name, rounds, processes):
        self.guest.check(f"sh services/load.sh {name} 1")  # So that both find its files in memory
        load = f"sh services/load.sh {name} {rounds}"
        weights = {stack: weight for stack, weight in self.stacks(load, "499").items()
                   if stack[0] in processes and user_part(stack)}
        total = sum(weights.values())
        cut = {stack: weight for stack, weight in weights.items() if stack[1] == "[cut]"}
        print(f"{name}: {total - sum(cut.values())} of {total} user stacks are whole", *cut)
        self.assertGreater(total, 300)
        self.assertLessEqual(sum(cut.values()), total / 100, cut)

        ours, theirs = Counter(), Counter()
        for stack, weight in weights.items():
            ours[user_part(stack)[-1]] += weight / total
        text = self.guest.check(
            f"perf record -q -a -N -e cpu-clock -F 499 --call-graph dwarf -o perf.data "
            f"-- sh -c {shlex.quote(load)}"
            " && perf script -i perf.data --no-inline -F comm,ip,sym,dso; rm perf.data",
            timeout=1800).out
        for process, frames in perf_stacks(text):
            user = [frame for frame in frames if frame[1].startswith(("/", "[vdso"))]
            if process in processes and user:
                function, file = user[0]
                unnamed = function == "[unknown]" or function.endswith("@plt")
                theirs[f"[{file.rsplit('/')[-1].strip('[]')}]" if unnamed else function] += 1
        for function, count in theirs.most_common(3):
            print(f"  {function}: {ours[function]:.1%}, and to perf {count / theirs.total():.1%}")
            self.assertAlmostEqual(ours[function], count / theirs.total(), delta=0.06,
                                   msg=(ours.most_common(8), theirs.most_common(8)))

    def test_redis(self):
        self.compare("redis", 25, ("redis-server",))

    def test_nginx(self):
        self.compare("nginx", 30, ("nginx",))

    def test_python(self):
        self.compare("python", 50, ("python3",))

    def test_a_make_of_short_processes(self):
        self.compare("make", 15, ("make", "sh", "gcc", "cc1", "as", "rm"))

    def test_the_functions_that_node_compiles_are_named(self):
        install(["nodejs"])
        weights = self.stacks(f"node --perf-basic-prof -e {shlex.quote(FIBONACCI)}")
        self.guest.check("rm -f /tmp/perf-*.map isolate-*.log")
        named = {stack: weight for stack, weight in weights.items() if "fibonacci" in stack[-1]}
        self.assertGreater(sum(named.values()), weight_of(weights, "node") / 3, weights)
        self.assertGreater(weight_of(named, "node", "_start"), sum(named.values()) * 0.95, named)
