# SPDX-License-Identifier: GPL-2.0-or-later
"""The list of example scripts, and what is expected of each."""

import csv
import functools
import shlex
from dataclasses import dataclass
from pathlib import Path

from tools.common.host import DevError
from tools.peers import systemtap

LIST = Path(__file__).with_name("examples.tsv")
NEEDS = ("kernel", "guru", "user")
EVERYTHING = "all"
_installed = functools.cache(systemtap.newest_examples)


@dataclass(frozen=True)
class Example:
    name: str  # FOLDER/SCRIPT, without .stp
    needs: str
    systemtap: bool  # Whether SystemTap elaborates it for the same kernel
    arguments: tuple[str, ...]
    excused: tuple[str, ...]  # Probes that the load cannot reach, or EVERYTHING
    reason: str

    @property
    def path(self) -> Path:
        return _installed() / f"{self.name}.stp"

    @property
    def must_work(self) -> bool:
        return EVERYTHING not in self.excused

    @property
    def follows_target(self) -> bool:
        return "-x" in self.arguments or "-c" in self.arguments


def _example(row: dict[str, str]) -> Example:
    folder = (_installed() / row["script"]).parent
    example = Example(
        row["script"], row["needs"], row["systemtap"] == "yes",
        tuple(word.replace("{folder}", str(folder)) for word in shlex.split(row["arguments"])),
        tuple(row["excused"].split()), row["reason"])
    if example.needs not in NEEDS or row["systemtap"] not in ("yes", "no"):
        raise ValueError(f"needs is one of {', '.join(NEEDS)}, and systemtap is yes or no")
    if bool(example.excused) != bool(example.reason):
        raise ValueError("give both of excused and reason, or neither")
    if example.needs == "kernel" and example.systemtap and not example.must_work:
        raise ValueError("a kernel script that SystemTap elaborates must work")
    return example


def read_examples() -> list[Example]:
    lines = LIST.read_text().splitlines()
    rows = csv.DictReader((line for line in lines if not line.startswith("#")), delimiter="\t",
                          quoting=csv.QUOTE_NONE, restval="")
    examples = []
    for row in rows:
        try:
            examples.append(_example(row))
        except ValueError as error:
            raise DevError(f"{LIST}: {row['script']}: {error}") from error
    return examples


def unlisted_scripts() -> list[str]:
    """The folders called tapset hold libraries."""
    names = {str(path.relative_to(_installed()).with_suffix(""))
             for path in _installed().rglob("*.stp") if path.parent.name != "tapset"}
    return sorted(names - {example.name for example in read_examples()})
