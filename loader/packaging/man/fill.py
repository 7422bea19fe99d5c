# SPDX-License-Identifier: GPL-2.0-or-later
"""Writes a manual page, with the options and the toolbox that the built commands list.

fill.py COMMANDS TEMPLATE PAGE VERSION DOCDIR DATADIR
"""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

# A long name pushes its description to the next line.
OPTION = re.compile(r"^  (-\S+)(?: (\S+))?\s+(.+(?:\n {4,}\S.*)*)", re.MULTILINE)


def roff(text: str) -> str:
    text = " ".join(text.split()).replace("\\", r"\e").replace("'", r"\(aq")
    return re.sub(r"^\.", r"\\&.", text.replace("-", r"\-"))


def output_of(command: Path, option: str) -> str:
    return subprocess.run([command, option], check=True, stdout=subprocess.PIPE, text=True).stdout


def item(term: str, meaning: str) -> str:
    return f".TP\n{term}\n{roff(meaning).removesuffix('.')}."


def options(command: Path) -> str:
    items = []
    for names, value, meaning in OPTION.findall(output_of(command, "--help")):
        term = ", ".join(rf"\fB{roff(name)}\fR" for name in names.split(","))
        items.append(item(rf"{term} \fI{roff(value)}\fR" if value else term, meaning))
    return "\n".join(items)


def toolbox(tapvm: Path) -> str:
    rows = (line.split(maxsplit=1) for line in output_of(tapvm, "--example").splitlines())
    return "\n".join(item(f".B {roff(name)}", summary) for name, summary in rows)


def main(commands: str, template: str, page: str, version: str, docdir: str, datadir: str) -> None:
    built = time.gmtime(int(os.environ.get("SOURCE_DATE_EPOCH") or time.time()))
    values = {"OPTIONS": options(Path(commands, Path(page).stem)),
              "TOOLBOX": toolbox(Path(commands, "tapvm")), "VERSION": version,
              "DATE": time.strftime("%Y-%m-%d", built), "DOCDIR": roff(docdir),
              "DATADIR": roff(datadir)}
    Path(page).write_text(re.sub(r"@([A-Z]+)@", lambda name: values[name[1]],
                                 Path(template).read_text()))


if __name__ == "__main__":
    main(*sys.argv[1:])
