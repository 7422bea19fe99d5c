# SPDX-License-Identifier: GPL-2.0-or-later
"""Builds the programs in programs/ in several ways, and traces them."""

import functools
import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from tests.guest.harness.compiling import on_host
from tests.guest.harness.suite import GuestCase
from tools.common import cache, toolchains
from tools.common.host import install, run
from tools.common.targets import Architecture
from tools.guests.guest import Guest, Result

SOURCES = Path(__file__).with_name("programs")
HOME = "/work/uprobes"
FLAVOURS = {"O0": ("-O0", "-no-pie"), "O2": ("-O2", "-fPIE", "-pie"),
            "i386-O0": ("-m32", "-O0", "-fPIE", "-pie"),
            "i386-O2": ("-m32", "-O2", "-fno-pie", "-no-pie")}
LINKERS = {"x86": "ld-linux-x86-64.so.2", "arm": "ld-linux.so.3", "arm64": "ld-linux-aarch64.so.1",
           "riscv": "ld-linux-riscv64-lp64d.so.1"}
RANDOMIZE = "/proc/sys/kernel/randomize_va_space"


def flavours_of(architecture: Architecture) -> list[str]:
    return [name for name in FLAVOURS if architecture.kernel == "x86" or "i386" not in name]


def _build(architecture: Architecture, flavour: str, home: Path, headers: Path) -> None:
    """Every guest runs them with the C library that they were linked to, from lib/ or lib32/."""
    is_i386 = "i386" in flavour
    libraries, linker = ("lib32", "ld-linux.so.2") if is_i386 else (
        "lib", LINKERS[architecture.kernel])
    gcc = (f"{architecture.cross_compile}gcc", "-g", "-Wall", "-Wextra", "-Werror", f"-I{headers}")
    flags = FLAVOURS[flavour]
    link = (f"-Wl,--dynamic-linker={HOME}/{libraries}/{linker}",
            f"-Wl,-rpath,$ORIGIN:{HOME}/{libraries}")
    out = home / flavour
    out.mkdir(parents=True)
    (home / libraries).mkdir(exist_ok=True)
    for name in (linker, "libc.so.6"):
        found = subprocess.check_output([*gcc, *flags, f"-print-file-name={name}"], text=True)
        shutil.copy(found.strip(), home / libraries / name)
    for source, name in (("library.c", "libknown.so"), ("plugin.c", "libplugin.so")):
        run(*gcc, *(flag for flag in flags if "pie" not in flag.lower()), "-shared", "-fPIC",
            SOURCES / source, "-o", out / name)
    run(*gcc, *flags, *link, SOURCES / "t.c", f"-L{out}", "-lknown", "-o", out / "t")
    run(*gcc, *flags, *link, "-fno-exceptions", SOURCES / "shapes.cc", "-o", out / "shapes")
    run(*gcc, *flags, *link, "-Wl,--enable-new-dtags", SOURCES / "exits.c", f"-L{out}", "-lknown",
        "-o", out / "exits")
    run(*gcc, *flags, *link, "-Wl,--build-id", SOURCES / "reach.c", SOURCES / "namesake.c",
        "-o", out / "reach")
    shutil.copy(out / "reach", out / "plain")
    if flavour == "O2":
        run(f"{architecture.cross_compile}g++", *gcc[1:], *flags, *link, "-Wno-psabi",
            "-Wl,--disable-new-dtags",
            SOURCES / "throws.cc", "-o", out / "throws")
        for name in ("libstdc++.so.6", "libgcc_s.so.1", "libm.so.6"):
            shutil.copy(run(*gcc, f"-print-file-name={name}").strip(), home / libraries / name)
    if flavour != "O0":
        return
    objcopy = f"{architecture.cross_compile}objcopy"
    run(*gcc, *flags, *link, SOURCES / "many.c", "-o", out / "many")
    run(objcopy, "--strip-debug", out / "t", out / "symbols")
    run(objcopy, "--only-keep-debug", "--compress-debug-sections", out / "t", out / "t.dbg")
    run(objcopy, "--strip-all", f"--add-gnu-debuglink={out / 't.dbg'}", out / "t", out / "linked")
    run(objcopy, "--strip-all", out / "t", out / "stripped")


@functools.cache
def sysroot(architecture: Architecture) -> Path:
    def fill(directory: Path) -> None:
        toolchains.provide(architecture)
        install(["systemtap-sdt-dev"])
        if architecture.kernel == "x86":
            toolchains.provide_i386()
        # The header suits every architecture, but Debian installs it for one.
        (directory / "include/sys").mkdir(parents=True)
        for header in Path("/usr/include").glob("*/sys/sdt*.h"):
            shutil.copy(header, directory / "include/sys")
        for flavour in flavours_of(architecture):
            _build(architecture, flavour, directory / HOME[1:], directory / "include")

    key = cache.digest(architecture.debian, SOURCES, Path(__file__))
    return cache.entry(f"programs/uprobes-{key}", fill)


def line_of(text: str) -> int:
    """The number of the one line of t.c that holds `text`."""
    lines = (SOURCES / "t.c").read_text().splitlines()
    (number,) = (number for number, line in enumerate(lines, 1) if text in line)
    return number


class UserCase(GuestCase):
    """Scripts are compiled on the host and run in the guest, with addresses randomized.

    In scripts and commands, DIR is the folder of one flavour, and T. is process("DIR/t").
    """

    needs: Sequence[str] = ("CONFIG_UPROBES",)
    flavour = "O2"

    @classmethod
    def prepare(cls, guest: Guest) -> None:
        if guest.run(f"test -d {HOME}").status != 0:
            guest.put(sysroot(guest.target.architecture) / HOME[1:])

    def setUp(self) -> None:
        before = self.guest.check(f"cat {RANDOMIZE}; echo 2 > {RANDOMIZE}").out.strip()
        self.addCleanup(self.guest.check, f"echo {before} > {RANDOMIZE}")

    @property
    def root(self) -> Path:
        return sysroot(self.guest.target.architecture)

    def flavours(self, level: str = "") -> Iterator[str]:
        for self.flavour in flavours_of(self.guest.target.architecture):
            if self.flavour.endswith(level):
                yield self.flavour

    def expand(self, text: str) -> str:
        text = re.sub(r"\bT\.", 'process("DIR/t").', text)
        return text.replace("DIR", f"{HOME}/{self.flavour}")

    def on_host(self, *arguments: str, directory: str | None = None) -> Result:
        return on_host("-r", self.kernel.tree, "--sysroot", self.root, *map(self.expand, arguments),
                       directory=directory)

    def install(self, script: str, *options: str) -> None:
        with tempfile.TemporaryDirectory() as directory:
            self.output(self.on_host("-p4", "-m", "trace", *options, "-e", script,
                                     directory=directory))
            self.guest.write("trace.tvm", (Path(directory) / "trace.tvm").read_bytes())

    def trace(self, script: str, command: str, *options: str) -> Result:
        self.install(script, *options)
        return self.guest.run(f"tapvm-run -c {shlex.quote(self.expand(command))} trace.tvm")

    def expect(self, script: str, command: str, lines: Sequence[str], *options: str) -> None:
        with self.subTest(flavour=self.flavour):
            self.assertEqual(self.output(self.trace(script, command, *options)).splitlines(),
                             [self.expand(line) for line in lines])

    def refused(self, script: str, *phrases: str) -> None:
        with self.subTest(script=script):
            result = self.on_host("-p2", "-e", script)
            self.assertEqual(result.status, 1, result.err)
            self.assertRegex(result.err, r"<input>:\d+:\d+: error: ")
            for phrase in phrases:
                self.assertIn(self.expand(phrase), result.err)
