# SPDX-License-Identifier: GPL-2.0-or-later
"""What each fenced block of the manual is, and so how it is checked. See README.md here."""

import enum
import itertools
import os
import re
import shlex
from dataclasses import dataclass

from .pages import Block

# On these pages, every command is run unless its block says why not.
RUN_PAGES = ("doc/tutorial.md", "doc/editors.md", "doc/slow-service.md",
             "doc/from-systemtap.md", "doc/from-bpftrace.md", "doc/prometheus.md")
COMMANDS = ("tapvm", "tapvm-run", "tapvm-merge", "tapvm-exporter")
SCRIPT_START = re.compile(r"(\s*(#|//).*\n)*\s*(probe|global|function|private|@define|%\{)\s")
STATEMENT_START = re.compile(r"(if|for|foreach|while) \(|\w+\(")
COMMAND_START = re.compile(r"(#.*\n)*(\$ |sudo |\./dev |tapvm(-\w+)? (?!profile))")
OTHER_LANGUAGES = ("text", "c", "cpp", "cmake", "diff", "ini", "lua", "make", "python", "yaml")
# Blocks that look like examples or name no language, but show syntax, output or a format.
ILLUSTRATIONS = {
    "doc/architecture.md": ("script ─►",),
    "doc/commands.md": ("ERROR: ", "tapvm-merge [-v]"),
    "doc/engines.md": ("…, engine:", "tapvm profile 1"),
    "doc/language.md": ("foreach (VALUE", "value |", "probe POINT", "%( CONDITION", "ERROR: "),
    "doc/profiles.md": ("sort;_start;",),
}


class Kind(enum.Enum):
    TRANSCRIPT = enum.auto()  # Commands that are run, and their output
    COMMANDS = enum.auto()  # Commands that are not
    SCRIPT = enum.auto()
    STATEMENTS = enum.auto()
    JSON = enum.auto()
    OTHER = enum.auto()


def kind_of(block: Block) -> Kind:
    """Raises ValueError for a block that would go unchecked without saying so."""
    excused = block.mark.startswith("not run: ")
    if block.mark not in ("", "varies") and not excused:
        raise ValueError("the marks are `varies` and `not run: REASON`")
    if block.language in OTHER_LANGUAGES or block.text.startswith(
            ILLUSTRATIONS.get(block.page, ())):
        return Kind.OTHER
    if block.language in ("json", "jsonl"):
        return Kind.JSON
    if block.language in ("sh", "console") or COMMAND_START.match(block.text):
        if excused or block.page not in RUN_PAGES:
            return Kind.COMMANDS
        if block.text.startswith("$ "):
            return Kind.TRANSCRIPT
        raise ValueError("put `$ ` before each command, or mark it `not run: WHY`")
    if SCRIPT_START.match(block.text):
        return Kind.SCRIPT
    if STATEMENT_START.match(block.text):
        return Kind.STATEMENTS
    raise ValueError("neither script nor commands; if it is no example, "
                     "open it with ```text")


def file_name(block: Block) -> str | None:
    """A block whose first line is a comment with a file's name is that file, to later commands."""
    named = re.match(r"(?:#|//) ([\w-]+\.\w+)\n", block.text)
    return named[1] if named else None


@dataclass
class Step:
    command: str
    shown: str = ""

    @property
    def words(self) -> list[str]:
        reader = shlex.shlex(self.command.replace("\\\n", ""), posix=True, punctuation_chars=True)
        reader.whitespace_split = True
        return list(reader)

    @property
    def calls(self) -> list[list[str]]:
        """The words of each use of tapvm's commands."""
        calls = []
        for _, group in itertools.groupby(self.words, lambda word: not word.strip("();<>|&")):
            words = list(itertools.dropwhile(re.compile(r"(sudo|time)$|\w+=").match, group))
            if words[:2] == ["./dev", "run"]:
                calls.append(["tapvm", *words[4 if words[2] == "--target" else 2:]])
            elif len(words) > 1 and os.path.basename(words[0]) in COMMANDS:
                calls.append([os.path.basename(words[0]), *words[1:]])
        return calls

    @property
    def is_complete(self) -> bool:
        if here := re.search(r"(?<!<)<<-?['\"]?(\w+)['\"]?.*\n", self.command):
            return self.command.endswith(f"\n{here[1]}\n")
        try:
            return not self.command.endswith("\\\n") and self.words[-1:] not in (["|"], ["&&"])
        except ValueError:  # A quote is open.
            return False

    @property
    def should_fail(self) -> bool:
        return bool(re.search(r"(?m)^ERROR: |: error: ", self.shown))

    def pattern(self, varies: bool = False) -> str:
        """For all of the output. `…` is any text in a line, or by itself any lines."""
        def of_line(line: str) -> str:
            if line.strip() == "…":
                return r"(?:.*\n)*?"
            parts = re.split(r"(…|\d+|[ @]+)" if varies else "(…)", line.rstrip())
            return " *" * varies + "".join(
                re.escape(part) if index % 2 == 0 else
                ".*" if part == "…" else r"\d+" if part.isdigit() else "[ @]*"
                for index, part in enumerate(parts)) + r" *\n"

        return "".join(map(of_line, self.shown.rstrip("\n").splitlines())) + r"\n*"


def steps_of(block: Block) -> list[Step]:
    """With no `$ ` in the block, every line is a command."""
    prompted = bool(re.search(r"(?m)^\$ ", block.text))
    steps: list[Step] = []
    for line in block.text.splitlines(keepends=True):
        if steps and not steps[-1].is_complete:
            steps[-1].command += line
        elif line.startswith("$ ") or not prompted or not steps:
            steps.append(Step(line.removeprefix("$ ")))
        else:
            steps[-1].shown += line
    return steps


def scripts_of(block: Block) -> list[list[str]]:
    """The block's scripts, each as arguments with which tapvm runs it for a moment."""
    kind = kind_of(block)
    scripts = []
    if kind == Kind.SCRIPT:
        scripts = [[*["-g"] * ("%{" in block.text), "-e", block.text]]
    elif kind == Kind.STATEMENTS:
        scripts = [["-e", f"probe begin {{ {block.text} }}"]]
    elif kind == Kind.COMMANDS:
        scripts = [[*["-g"] * ("-g" in call), "-e", call[call.index("-e") + 1]]
                   for step in steps_of(block) if not step.should_fail
                   for call in step.calls if "-e" in call and "--sysroot" not in call]
    return [[*script, "-E", "probe end {}", "-c", "cat /proc/version"] for script in scripts]
