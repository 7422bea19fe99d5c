# SPDX-License-Identifier: GPL-2.0-or-later
"""Debian's own glibc and python3."""

import re
import shlex
import tempfile
from pathlib import Path

from tests.guest.harness import debian
from tests.guest.harness.host import install

from .base import UserCase

PYTHON = """
import gc
def inner(n): return n
def outer(): return [inner(n) for n in range(3)]
outer(); gc.collect(1)
"""


class Glibc(UserCase):
    def test_malloc_from_the_dynamic_symbols(self):
        self.expect("""global n
                       probe T.library("libc.so.6").function("malloc").return {
                         if (@entry(ulong_arg(1)) == 4321 && returnval()) n++
                       }
                       probe end { println(n) }""", "DIR/t allocate", ["100"])


class RealPrograms(UserCase):
    targets = ("workstation",)

    def setUp(self):
        super().setUp()
        install(["python3", "libc6-dev"])

    def test_malloc_under_sort_agrees_with_memusage(self):
        """glibc's own memusage library counts the calls that it passes on to malloc."""
        script = """global calls, bytes
            probe process("/usr/bin/sort").library("libc.so.6").function("malloc").call {
              calls++; bytes += ulong_arg(1)
            }
            probe end { println(calls, " ", bytes) }"""
        command = ("env LD_PRELOAD=libmemusage.so sort -S 1M -o /dev/null "
                   "/usr/share/common-licenses/GPL-3")
        result = self.tapvm(script, "-c", command)
        self.assertEqual(result.status, 0, result.err)
        counted = re.search(r" malloc\|\s*(\d+)\s+(\d+)", re.sub("\x1b.*?m", "", result.err))
        self.assertEqual(result.out.split(), list(counted.groups()), result.err)
        self.assertGreater(int(counted[2]), 100_000)

    def test_python_markers(self):
        script = """
            probe process("/usr/bin/python3").mark("function__entry") {
              if (user_string($arg1) == "<string>") println(user_string($arg2), ":", $arg3)
            }
            probe process("/usr/bin/python3").provider("python").mark("gc__start") {
              if ($arg1 == 1) println("gc")
            }"""
        printed = self.output(self.tapvm(script, "-c", f"/usr/bin/python3 -IS -c {shlex.quote(PYTHON)}"))
        self.assertEqual(printed.split()[-7:], ["<module>:0", "outer:4", "<listcomp>:4", "inner:3",
                                                "inner:3", "inner:3", "gc"])


class GlibcDebugFile(UserCase):
    """The newest libc6 and its libc6-dbg, neither of them installed."""

    targets = ("workstation",)

    @property
    def root(self):
        return self.directory

    def test_malloc_has_its_variables(self):
        packages = debian.unpacked("amd64", ["libc6", "libc6-dbg"])
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory()))
        glibc = self.directory / "work/glibc"
        glibc.mkdir(parents=True)
        for name in ("libc.so.6", "ld-linux-x86-64.so.2"):
            (glibc / name).write_bytes(next(packages.glob(f"**/x86_64-linux-gnu/{name}")).read_bytes())
            (glibc / name).chmod(0o755)
        # Links within a sysroot cannot lead out of it.
        for file in packages.glob("usr/lib/debug/.build-id/*/*"):
            copy = self.directory / file.relative_to(packages)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(file.read_bytes())
        self.guest.put(glibc)
        self.expect("""global n, size, arena
                       probe process("/work/glibc/libc.so.6").function("malloc").return {
                         if (@entry($bytes) != 4321) next
                         n++
                         size = @cast($return - 16, "malloc_chunk")->mchunk_size & ~7
                         arena = @var("main_arena@malloc.c")->system_mem
                       }
                       probe end { println(n, " ", size, " ", arena > n * size) }""",
                    "/work/glibc/ld-linux-x86-64.so.2 --library-path /work/glibc DIR/t allocate",
                    ["100 4336 1"])
