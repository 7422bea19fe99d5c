# SPDX-License-Identifier: GPL-2.0-or-later
"""Debian's own glibc and python3."""

import re
import shlex
import shutil
import tempfile
from pathlib import Path

from tests.guest.harness.suite import needing
from tools.common import debian
from tools.common.host import run

from .base import HOME, UserCase

PYTHON = """
import gc, sys
gc.disable()
sys.audit("known.event")
gc.collect(1)
try: import known_absent
except ImportError: pass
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

    @needing("CONFIG_UPROBE_EVENTS")
    def test_malloc_under_perl_agrees_with_the_kernels_own_count(self):
        libc = f"{HOME}/lib/libc.so.6"
        symbols = run("nm", "-D", self.root / libc[1:])
        offset = re.search(r"^(\w+) T malloc@", symbols, re.MULTILINE)[1]
        self.guest.check(f"mkdir events && mount -t tracefs none events && cd events && "
                         f"echo 'p:malloc {libc}:0x{offset}' > uprobe_events && "
                         "echo 1 > events/uprobes/enable")
        self.addCleanup(self.guest.check, "echo 0 > events/events/uprobes/enable && "
                        "echo > events/uprobe_events && umount events && rmdir events")
        script = f"""global calls, served
            probe process("{libc}").function("malloc").call {{ calls++ }}
            probe process("{libc}").function("malloc").return {{
              if (@entry(ulong_arg(1)) && returnval()) served++
            }}
            probe end {{ println(calls, " ", served) }}"""
        work = 'my %h = map { $_ => "x" x $_ } 1..500'
        calls, served = self.output(self.trace(
            script, f"{HOME}/lib/ld-linux-x86-64.so.2 --library-path {HOME}/lib "
                    f"/usr/bin/perl -e {shlex.quote(work)}")).split()
        self.assertEqual(calls, self.guest.check("cat events/uprobe_profile").out.split()[-1])
        self.assertGreater(int(calls), 1000)
        self.assertEqual(served, calls)

    def test_python_markers(self):
        script = """
            probe process("/usr/bin/python3").mark("audit") {
              if (user_string($arg1, "") =~ "^known") println(user_string($arg1))
            }
            probe process("/usr/bin/python3").mark("import__find__load__done") {
              if (user_string($arg1, "") =~ "^known") println(user_string($arg1), " ", $arg2)
            }
            probe process("/usr/bin/python3").provider("python").mark("gc__start") {
              if ($arg1 == 1) println("gc")
            }"""
        command = f"/usr/bin/python3 -ISc {shlex.quote(PYTHON)}"
        printed = self.output(self.tapvm(script, "-c", command))
        self.assertEqual(printed.splitlines()[-3:], ["known.event", "gc", "known_absent 0"])


class GlibcDebugFile(UserCase):
    """The newest libc6 and its libc6-dbg, neither of them installed."""

    targets = ("workstation",)
    full_only = True

    @property
    def root(self):
        return self.directory

    def test_malloc_has_its_variables(self):
        packages = debian.unpacked("amd64", ["libc6", "libc6-dbg"])
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory()))
        glibc = self.directory / "work/glibc"
        glibc.mkdir(parents=True)
        for name in ("libc.so.6", "ld-linux-x86-64.so.2"):
            shutil.copy(next(packages.glob(f"**/x86_64-linux-gnu/{name}")), glibc)
        shutil.copytree(packages / "usr/lib/debug", self.directory / "usr/lib/debug")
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
