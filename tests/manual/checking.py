# SPDX-License-Identifier: GPL-2.0-or-later
"""Checks an example on the host, without running it."""

import itertools
import json
import re
import subprocess
from pathlib import Path

from tools.common.host import ROOT, Argument, DevError, run

from .examples import Kind, kind_of, scripts_of, steps_of
from .pages import Block

TOOLBOX = ROOT / "tapset/toolbox"


class Checker:
    def __init__(self, commands: Path, kernel: Path) -> None:
        self._commands = commands
        self._kernel = kernel

    def check(self, block: Block) -> None:
        """Raises DevError or ValueError."""
        kind = kind_of(block)
        for script in scripts_of(block):
            self._tapvm("-p3", *script)
        if kind == Kind.JSON:
            whole = block.text.startswith(("{\n", "["))
            for text in [block.text] if whole else block.text.splitlines():
                json.loads(text)
        elif kind == Kind.COMMANDS:
            steps = steps_of(block)
            shell = subprocess.run(["bash", "-n"], input="".join(step.command for step in steps),
                                   capture_output=True, text=True)
            if shell.returncode != 0:
                raise DevError(shell.stderr)
            for step in steps:
                for call in step.calls if not step.should_fail else ():
                    self._check_call(*call)

    def _tapvm(self, *arguments: Argument) -> None:
        run(self._commands / "tapvm", "-r", self._kernel, *arguments)

    def _check_call(self, command: str, *arguments: str) -> None:
        run(self._commands / command, "--help", *arguments)  # This reads every option.
        if command != "tapvm":
            return
        values = dict(itertools.pairwise(arguments))
        if "-e" in values and "--sysroot" in values:  # Its programs are not here.
            self._tapvm("-p1", "-e", values["-e"])
        for listing in {"-l", "-L"} & values.keys():
            self._tapvm(listing, values[listing])
        name = values.get("--example", "")
        if re.fullmatch("[a-z][a-z-]*", name) and not (TOOLBOX / f"{name}.stp").exists():
            raise DevError(f"the toolbox has no {name}")
