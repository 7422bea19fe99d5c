# SPDX-License-Identifier: GPL-2.0-or-later
"""Writes doc/tapset.md from the comments in the tapset, or checks that it is current.

A file's first comment, after the licence, is its title and introduction. The comment right above a
function, alias or macro is its entry. Private names, and names that start with _, are left out.
"""

import argparse
import re
import sys
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

TAPSET = Path(__file__).resolve().parent
PAGE = TAPSET.parent / "doc/tapset.md"
HEAD = """# Tapset reference

<!-- Written by tapset/reference.py from the comments in tapset/. -->

The standard library, which every script can use. `long` is a 64-bit integer. The print functions
and the `@` operators are part of [the language](language.md).
"""
HEADER = re.compile(r"// SPDX.*\n// (.+)\n(?://\n((?://.*\n)+))?")
DEFINITION = re.compile(r"^((?://.*\n)*)"
                        r"(?:function ([^_][^{]*?)\s*\{|probe ([^_][^={]*?)\s*\+?=|"
                        r"@define ([^_][^%]*?)\s*%\()", re.MULTILINE)


def prose(comment: str) -> str:
    return " ".join(line.removeprefix("//").strip() for line in comment.splitlines())


def entries(path: Path, text: str) -> Iterator[str]:
    for comment, function, alias, macro in DEFINITION.findall(text):
        if macro and path.suffix != ".stpm":  # Only its own file sees it.
            continue
        name = " ".join((function or (f"probe {alias}" if alias else f"@{macro}")).split())
        if not comment:
            sys.exit(f"{path}: {name} needs a comment right above it")
        description = prose(comment).replace("|", r"\|")
        yield f"| `{name}` | {description} |"


def section(path: Path) -> Iterator[str]:
    text = path.read_text()
    header = HEADER.match(text)
    if rows := list(entries(path, text[header.end():] if header else text)):
        if not header:
            sys.exit(f"{path}: the line after the licence must be a title: // Title")
        yield f"\n### {header[1]}\n"
        if header[2]:
            yield f"{prose(header[2])}\n"
        yield from ("| Name | Meaning |", "|---|---|", *rows)


def library() -> list[Path]:
    return sorted(path for path in TAPSET.glob("*/**/*")
                  if path.suffix in (".stp", ".stpm") and path.parent != TAPSET / "toolbox")


def page() -> str:
    lines = [HEAD.rstrip()]
    for subject, paths in groupby(library(), lambda path: path.relative_to(TAPSET).parts[0]):
        lines.append(f"\n## {subject.capitalize()}")
        for path in paths:
            lines += section(path)
    return "\n".join(lines) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if the page is out of date")
    if not parser.parse_args().check:
        PAGE.write_text(page())
    elif PAGE.read_text() != page():
        sys.exit("doc/tapset.md is out of date: run python3 tapset/reference.py")


if __name__ == "__main__":
    main()
