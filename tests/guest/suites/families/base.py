# SPDX-License-Identifier: GPL-2.0-or-later
"""Compiles scripts on the host, where debug information is quick to read, and runs them."""

import shlex
import tempfile
from collections.abc import Sequence
from pathlib import Path

from tests.guest.harness.compiling import on_host
from tests.guest.harness.suite import GuestCase
from tools.building.fixtures import build_module, build_program
from tools.guests.guest import Guest, Result

HERE = Path(__file__).parent
MACROS = """
    @define known %( (execname() == "known") %)
    @define in_hex(value) %( sprintf("%x", @value) %)
"""


class FamilyCase(GuestCase):
    """The guest has `./known` and `known_events.ko`; in a script, KNOWN stands for that module."""

    needs: Sequence[str] = ("CONFIG_TRACEPOINTS",)

    @classmethod
    def prepare(cls, guest: Guest) -> None:
        if guest.run("test -e known_events.ko").status != 0:
            guest.put(build_module(guest.target, HERE / "events"))
            guest.put(build_program(guest.target, HERE / "known.c"))

    @property
    def is_device(self) -> bool:
        return not self.guest.target.workstation

    @property
    def quick_facts(self) -> list[str]:
        """Options for compiling in the guest, where reading DWARF is slow."""
        return ["--facts=btf"] if self.kernel.has("CONFIG_DEBUG_INFO_BTF") else []

    def on_host(self, *arguments: str, directory: str | None = None) -> Result:
        module = f'module("{build_module(self.guest.target, HERE / "events")}").'
        expanded = [argument.replace("KNOWN.", module) for argument in arguments]
        return on_host("-r", self.kernel.tree, *expanded, directory=directory)

    def trace(self, script: str, command: str, *options: str, running: str = "") -> list[str]:
        """The lines that a script and a shell command print. The command's shell is the target."""
        with tempfile.TemporaryDirectory() as directory:
            self.output(self.on_host("-p4", "-m", "family", *options, "-e", script,
                                     directory=directory))
            self.guest.write("family.tvm", (Path(directory) / "family.tvm").read_bytes())
        shell = shlex.quote("sh -c " + shlex.quote(command))
        result = self.guest.run(f"tapvm-run {running} -c {shell} family.tvm")
        return self.output(result).splitlines()

    def expect(self, script: str, command: str, *lines: str) -> None:
        """Each of `lines` is printed, and nothing else. Their order and repeats do not count."""
        self.assertEqual(sorted(set(self.trace(MACROS + script, command))), sorted(lines))
