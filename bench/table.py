# SPDX-License-Identifier: GPL-2.0-or-later
"""Prints results as Markdown tables, which read well in a terminal and can go into the manual."""

from collections.abc import Sequence


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """The first column is aligned left, and the others right."""
    first, *others = (max(map(len, column)) for column in zip(header, *rows))

    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join([cells[0].ljust(first), *map(str.rjust, cells[1:], others)])} |"

    rule = ["-" * first, *(":".rjust(max(width, 2), "-") for width in others)]
    print("", line(header), line(rule), *map(line, rows), "", sep="\n", flush=True)


def verdict(figure: float, limit: float) -> str:
    return "met" if figure <= limit else "MISSED"
