# SPDX-License-Identifier: GPL-2.0-or-later
"""Tables as Markdown, which reads well in a terminal and can go into the manual."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence

from bench.results import Cell, Failure, Figure, Table

LEAST_SPREAD_SHOWN = 0.01  # Of the value


def number(value: float) -> str:
    """Three digits or more, but no decimals that say nothing."""
    if value == 0 or abs(value) >= 100:
        return f"{value:,.0f}" if abs(value) >= 9999.5 else f"{value:.0f}"
    decimals = 2 - math.floor(math.log10(abs(value)))
    return f"{value:.{decimals}f}".rstrip("0").rstrip(".") if decimals else f"{value:.0f}"


def render(table: Table) -> str:
    """A caption, the table, and what its marks mean."""
    columns = table.columns
    header = [table.row_heading, *columns]
    rows = [[row, *(_cell(cells.get(column)) for column in columns)]
            for row, cells in table.rows.items()]
    caption = f"{table.title}{': ' if table.unit else ''}{table.unit}. {table.note}".strip()
    paragraphs = [_plain(caption), _grid([_plain(text) for text in header],
                                         [[_plain(row[0]), *row[1:]] for row in rows])]
    if any(isinstance(cell, Figure) and cell.earlier for _, _, cell in table.cells()):
        paragraphs.append("† From an earlier run.")
    paragraphs += [_plain(f"{row}, {column} failed: {cell.reason}")
                   for row, column, cell in table.cells() if isinstance(cell, Failure)]
    return "\n\n".join(paragraphs) + "\n"


def render_machine(facts: Mapping[str, str]) -> str:
    return "".join(f"- {_plain(name)}: {_plain(fact)}\n" for name, fact in facts.items())


def render_all(facts: Mapping[str, str], tables: Iterable[Table]) -> str:
    return "\n".join([*map(render, tables), render_machine(facts)])


def _cell(cell: Cell | None) -> str:
    if not isinstance(cell, Figure):
        return "FAILED" if cell else ""
    text = number(cell.value) + "†" * cell.earlier
    if cell.missed:
        text = f"**{text}**"
    low, high = cell.spread
    if high - low > abs(cell.value) * LEAST_SPREAD_SHOWN and number(low) != number(high):
        text += f" ({number(low)} to {number(high)})"
    if cell.goal:
        signs = ("≥", "<") if cell.goal.at_least else ("≤", ">")
        text += f" {signs[cell.missed]} {number(cell.goal.limit)}"
    return text


def printable(text: str) -> str:
    """Names and reasons can come from a user's files and a tracer's output."""
    return "".join(char if char.isprintable() else " " for char in text)


def _plain(text: str) -> str:
    return re.sub(r"[\\|<\[]", r"\\\g<0>", printable(text))


def _grid(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """The first column is aligned left, and the others right."""
    first, *others = (max(2, *map(len, column)) for column in zip(header, *rows))

    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join([cells[0].ljust(first), *map(str.rjust, cells[1:], others)])} |"

    rule = ["-" * first, *(":".rjust(width, "-") for width in others)]
    return "\n".join(map(line, [header, rule, *rows]))
