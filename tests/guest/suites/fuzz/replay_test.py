# SPDX-License-Identifier: GPL-2.0-or-later
"""The fuzzer's programs, and random calls of the device, in a real kernel."""

import functools
import tempfile
from collections import Counter
from pathlib import Path

from tests.fuzz import engine
from tests.guest.harness.suite import GuestCase
from tools.building.fixtures import build_program
from tools.common import cache
from tools.common.host import ROOT, DevError, say

HERE = Path(__file__).parent
READER = ("format/crc32.c", "format/layout.c", "format/reader.c", "format/refusal.c", "isa/isa.c")
MOST_FROM_LONG_RUNS = 500
BATCH = 50
SESSIONS = 300
SLOWDOWN_OF_KASAN = 6

# Any call but the first four gives EINVAL until a program is loaded.
RESULTS = {
    "version good": "OK",
    "version bad": "EFAULT",
    "load good": "OK EBUSY ENOEXEC EFAULT EFBIG ESRCH",
    "load bad": "EFAULT",
    "target good": "OK EBUSY EINVAL ESRCH EBADF EOPNOTSUPP",
    "target bad": "EFAULT",
    "file good": "OK EBUSY EINVAL EBADF EFAULT ENAMETOOLONG",
    "file bad": "EFAULT",
    "start good": "OK EALREADY EINVAL",
    "start bad": "OK EALREADY EINVAL",
    "stop good": "OK EINVAL",
    "stop bad": "OK EINVAL",
    "status good": "OK EINVAL",
    "status bad": "EFAULT EINVAL",
    "error good": "OK ENOENT EINVAL",
    "error bad": "EFAULT ENOENT EINVAL",
    "sites good": "OK EFAULT EINVAL",
    "sites bad": "EFAULT EINVAL",
    "input good": "OK EFAULT EINVAL",
    "input bad": "EFAULT EINVAL",
    "read good": "OK EMSGSIZE",
    "read bad": "OK EFAULT EMSGSIZE",
    "poll good": "OK",
    "poll bad": "OK",
    "take good": "OK ENOENT EINVAL",
    "take bad": "EFAULT ENOENT EINVAL",
    "offer good": "OK EEXIST EBADF EINVAL",
    "offer bad": "EFAULT EINVAL",
    "supply good": "OK ENOEXEC ENOSPC EFAULT EINVAL",
    "supply bad": "EFAULT EINVAL",
    "completed good": "OK EAGAIN EMSGSIZE EFAULT EINVAL",
    "completed bad": "EFAULT EINVAL",
    "name good": "OK EINVAL",
    "name bad": "EFAULT EINVAL",
    "unknown good": "ENOTTY EINVAL",
    "unknown bad": "ENOTTY EINVAL",
}


@functools.cache
def programs():
    """What the seeded short run finds, and a sample of what longer runs have left in the cache."""
    with tempfile.TemporaryDirectory() as corpus:
        if faults := engine.short_run(engine.FUZZ_TARGETS["run"], Path(corpus)).faults():
            raise DevError("\n".join(faults))
        # Files are named by their hash, so the first few are a fair sample.
        kept = sorted(engine.CORPORA.glob("run/*"))[:MOST_FROM_LONG_RUNS]
        return {file.name: file.read_bytes() for file in (*sorted(Path(corpus).iterdir()), *kept)}


class Replay(GuestCase):
    targets = ("x86",)
    needs = ("JIT",)
    full_only = True

    @classmethod
    def prepare(cls, guest):
        sources = cache.digest(ROOT / "bytecode", ROOT / "kvm-module/tapvm.h")
        flags = ["-O1", f"-I{ROOT}", f"-I{ROOT}/bytecode/platform/hosted", f"-DSOURCES_{sources}"]
        reader = ["-fno-strict-aliasing", *(str(ROOT / "bytecode" / name) for name in READER)]
        guest.put(build_program(guest.target, HERE / "replay.c", flags + reader),
                  build_program(guest.target, HERE / "random_calls.c", flags))
        with tempfile.TemporaryDirectory() as scratch:
            directory = Path(scratch, "mutants")
            directory.mkdir()
            for name, program in programs().items():
                (directory / name).write_bytes(program)
            guest.put(directory)

    @property
    def slowdown(self):
        return SLOWDOWN_OF_KASAN if self.kernel.has("CONFIG_KASAN") else 1

    def tearDown(self):
        self.assertEqual(self.output(self.guest.run("cat /sys/module/tapvm/refcnt")), "0\n")

    def test_programs_run_on_the_interpreter_and_the_jit(self):
        names, lines = list(programs())[::self.slowdown], []
        for start in range(0, len(names), BATCH):
            batch = " ".join(names[start:start + BATCH])
            result = self.guest.run(f"cd mutants && ../replay {batch}", timeout=1800)
            self.assertEqual((result.status, result.err), (0, ""), result.out[-100:])
            lines += [line.split() for line in result.out.splitlines()]
        self.assertEqual([line[0] for line in lines], names)
        outcomes = Counter(line[1] for line in lines)
        fired = Counter(kind for line in lines if line[1] == "ran" for kind in line[2:])
        say(f"replayed {dict(outcomes)}; sites fired: {dict(fired)}")
        self.assertEqual([line for line in lines
                          if line[1] == "differs" or line[1:3] == ["refused", "jit"]], [])
        self.assertGreater(outcomes["same"], len(names) // 20)
        self.assertLess(outcomes["refused"], len(names) // 2)
        self.assertLessEqual({"kprobe", "kretprobe", "tracepoint", "syscall", "input"}, set(fired))

    def random_calls(self, files, environment=""):
        sessions = SESSIONS // self.slowdown
        result = self.guest.run(f"{environment} ./random_calls 1 {sessions} {files}", timeout=1800)
        seen = set(self.output(result).splitlines())
        allowed = {f"{call} {one}" for call, results in RESULTS.items() for one in results.split()}
        self.assertEqual(seen - allowed, set())
        return seen

    def test_random_calls_while_stacks_wait_for_tables(self):
        self.guest.check("tapvm -p4 -m stacks -e "
                         "'probe syscall.gettimeofday { print_ubacktrace() }'")
        self.assertLessEqual({"take good OK", "offer good OK", "supply good OK"},
                             self.random_calls("stacks.tvm", "SUPPLY_TABLES=1"))

    def test_random_calls_of_the_device(self):
        seen = self.random_calls("mutants/*")
        self.assertLessEqual({"load good OK", "load good ENOEXEC", "load good EBUSY",
                              "start good OK", "start good EALREADY", "stop good OK",
                              "sites good OK", "status bad EFAULT"}, seen)
