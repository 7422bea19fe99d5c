# SPDX-License-Identifier: GPL-2.0-or-later
"""Traces the module in tools/guests/fixture with facts from each source."""

import functools
import shlex
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from tests.guest.harness.compiling import compiler, on_host
from tests.guest.harness.suite import GuestCase
from tools.building.fixtures import build_module
from tools.common import cache
from tools.common.host import ROOT, run
from tools.common.targets import TARGETS
from tools.guests.guest import Guest, Result
from tools.kernels.kernel import kernel_of

SOURCES = ROOT / "tools/guests/fixture"
WITH_LINES = ("dwarf", "index")
WITH_TYPES = (*WITH_LINES, "btf")
EVERY_SOURCE = (*WITH_TYPES, "symbols")


@functools.cache
def tree(target_name: str) -> Path:
    """A build tree of the target's kernel whose only module is the fixture. Both have BTF."""
    target = TARGETS[target_name]
    kernel, module = kernel_of(target), build_module(target, SOURCES)
    clang = getattr(target.kernel, "clang", None)
    objcopy = f"llvm-objcopy-{clang}" if clang else f"{target.architecture.cross_compile}objcopy"

    def add_btf(file: Path, directory: Path, *options: str) -> None:
        btf = directory / f"{file.name}.btf"
        run("pahole", f"--btf_encode_detached={btf}", *options, file)
        run(objcopy, "--wildcard", "--remove-section=.BTF*", file, directory / file.name)
        run(objcopy, "--add-section", f".BTF={btf}", directory / file.name)

    def fill(directory: Path) -> None:
        image = kernel.tree
        # With .BTF.base, a module's BTF is of use only once the kernel has loaded it.
        if kernel.has("CONFIG_DEBUG_INFO_BTF_MODULES") and b".BTF.base" not in module.read_bytes():
            shutil.copy(module, directory)
        elif kernel.has("CONFIG_DEBUG_INFO_BTF"):
            add_btf(module, directory, f"--btf_base={image / 'vmlinux'}")
        else:
            image = cache.entry(f"fixture-trees/btf-{cache.digest(kernel.identity)}",
                                lambda place: add_btf(kernel.tree / "vmlinux", place))
            add_btf(module, directory, f"--btf_base={image / 'vmlinux.btf'}")
        (directory / "vmlinux").symlink_to(image / "vmlinux")
        for name in ("System.map", ".config", "include"):
            (directory / name).symlink_to(kernel.tree / name)
        run(objcopy, "--strip-debug", module, directory / "fix.stripped")

    return cache.entry(f"fixture-trees/{cache.digest(kernel.identity, module)}", fill)


@functools.cache
def index(target_name: str) -> Path:
    def fill(directory: Path) -> None:
        run(compiler(), "-r", tree(target_name), "--make-index", directory / "fix.index")

    key = cache.digest(str(tree(target_name)), ROOT / "compiler/target")
    return cache.entry(f"indexes/fixture-{target_name}-{key}", fill) / "fix.index"


def line_of(file: str, text: str) -> int:
    """The number of the one line of a fixture source that holds `text`."""
    lines = (SOURCES / file).read_text().splitlines()
    (number,) = (number for number, line in enumerate(lines, 1) if text in line)
    return number


def play(*scenes: str) -> str:
    """A shell command that has the loaded module play those scenes."""
    return f"for scene in {' '.join(scenes)}; do echo $scene > /proc/fix; done"


class FixtureCase(GuestCase):
    """Scripts are compiled on the host and run in the guest. FIX stands for module("fix")."""

    # The index of a distribution's kernel takes minutes to make, so only some classes ask for it.
    indexed: Sequence[str] = ("n800",)

    @classmethod
    def prepare(cls, guest: Guest) -> None:
        if guest.run("test -e fix.ko").status != 0:
            guest.write("fix.ko", (tree(guest.target.name) / "fix.stripped").read_bytes())

    def setUp(self) -> None:
        self.guest.check("insmod fix.ko")
        self.addCleanup(self.guest.check, "[ ! -d /sys/module/fix ] || rmmod fix")

    @property
    def is_32_bit(self) -> bool:
        return self.guest.target.architecture.bits == 32

    def sources(self, wanted: Sequence[str]) -> Iterator[str]:
        return (source for source in wanted
                if source != "index" or self.guest.target.name in self.indexed)

    def on_host(self, source: str, *arguments: str, directory: str | None = None) -> Result:
        name = self.guest.target.name
        place = ["--index", index(name)] if source == "index" else ["-r", tree(name)]
        expanded = [argument.replace("FIX.", 'module("fix").') for argument in arguments]
        return on_host(*map(str, place), f"--facts={source}", *expanded, directory=directory)

    def install(self, source: str, script: str, *options: str) -> str:
        """Compiles a script into the guest's trace.tvm, and returns the warnings."""
        with tempfile.TemporaryDirectory() as directory:
            result = self.on_host(source, "-p4", "-m", "trace", *options, "-e", script,
                                  directory=directory)
            self.assertEqual(result.status, 0, result.err)
            self.guest.write("trace.tvm", (Path(directory) / "trace.tvm").read_bytes())
        return result.err

    def run_installed(self, command: str) -> Result:
        return self.guest.run(f"tapvm-run -c {shlex.quote('sh -c ' + shlex.quote(command))} "
                              "trace.tvm", timeout=1200)

    def trace(self, source: str, script: str, command: str, *options: str) -> Result:
        self.assertEqual(self.install(source, script, *options), "")
        return self.run_installed(command)

    def expect(self, sources: Sequence[str], scenes: str, script: str, *lines: str) -> None:
        """The script prints exactly those lines, whichever source it is compiled from."""
        for source in self.sources(sources):
            with self.subTest(source=source):
                printed = self.output(self.trace(source, script, play(scenes)))
                self.assertEqual(printed.splitlines(), list(lines))

    def refused(self, sources: Sequence[str], script: str, *phrases: str) -> None:
        for source in self.sources(sources):
            with self.subTest(source=source, script=script):
                result = self.on_host(source, "-p2", "-e", script)
                self.assertEqual(result.status, 1, result.err)
                self.assertRegex(result.err, r"<input>:\d+:\d+: error: ")
                for phrase in phrases:
                    self.assertIn(phrase, result.err)
