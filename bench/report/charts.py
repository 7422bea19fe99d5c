# SPDX-License-Identifier: GPL-2.0-or-later
"""Tables as SVG charts. The same table always gives the same file."""

import importlib
import itertools
import math
import textwrap
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from bench.measurement import LABELS
from bench.report.text import number, printable
from bench.results import RATIO, Chart, Figure, Table
from tools.common.host import DevError, install

# tapvm's engines are shades of blue. Okabe and Ito's colours stay apart for the colour-blind.
TRACER_COLOURS = dict(zip((*LABELS.values(), "tapvm"),
                          ("#0072B2", "#8CCBF0", "#2B8FCC", "#0B3F6B", "#D55E00", "#8A3D00",
                           "#E69F00", "#CC79A7", "#2B8FCC")))
OTHER_COLOURS = ("#009E73", "#CC79A7", "#777777", "#C9BC1F", "#5D3A9B", "#8C510A", "#222222")
STYLE = {
    "font.size": 9, "font.family": "sans-serif", "axes.axisbelow": True, "grid.color": "#E4E4E4",
    "axes.spines.top": False, "axes.spines.right": False, "legend.frameon": False,
    "svg.fonttype": "none", "svg.hashsalt": "tapvm", "text.parse_math": False}
WIDTH = 7.5  # Inches, like the next
BAR = 0.15
LEGEND_CHARACTERS = 85  # That fit across a chart

Axes = Any  # Debian's Matplotlib has no type annotations.


def file_name(table: Table) -> str | None:
    """None for a table that has no chart."""
    has_figures = any(isinstance(cell, Figure) for _, _, cell in table.cells())
    return f"{table.name}.svg" if table.chart != Chart.NONE and has_figures else None


def draw(table: Table, file: Path) -> None:
    table = _without_ratios(table)
    install(["python3-matplotlib"])
    importlib.invalidate_caches()
    with importlib.import_module("matplotlib").rc_context(STYLE):
        bars = table.chart in (Chart.BARS, Chart.LOG_BARS)
        height = 1.4 + BAR * len(table.rows) * (len(table.columns) + 1) if bars else 4
        page = importlib.import_module("matplotlib.figure").Figure((WIDTH, height),
                                                                   layout="constrained")
        axes = page.subplots()
        keys = (_bars if bars else _lines)(axes, table)
        page.suptitle(textwrap.fill(_label(table.title), 80), fontweight="bold")
        if len(keys) > 1:
            across = max(1, LEGEND_CHARACTERS // (max(map(len, table.columns)) + 6))
            axes.legend(keys, list(map(_label, table.columns)), ncols=min(len(keys), across),
                        loc="lower center", bbox_to_anchor=(0.5, 1), columnspacing=1.2)
        page.savefig(file, metadata={"Date": None} if file.suffix == ".svg" else {})


def _without_ratios(table: Table) -> Table:
    return replace(table, rows={row: {column: cell for column, cell in cells.items()
                                      if column != RATIO} for row, cells in table.rows.items()})


def _label(text: str) -> str:
    return printable(text).replace("`", "")


def _series(table: Table) -> Iterator[tuple[str, dict[str, Figure]]]:
    """Each column's colour, and its figures by row."""
    spare = itertools.cycle(OTHER_COLOURS)
    for column in table.columns:
        yield TRACER_COLOURS.get(column) or next(spare), {
            row: cell for row, at, cell in table.cells()
            if at == column and isinstance(cell, Figure)}


def _whiskers(figures: list[Figure]) -> list[list[float]]:
    return [[max(figure.value - figure.spread[0], 0) for figure in figures],
            [max(figure.spread[1] - figure.value, 0) for figure in figures]]


def _least(table: Table) -> float:
    return min(cell.spread[0] for _, _, cell in table.cells() if isinstance(cell, Figure))


def _scale(axes: Axes, name: str, logarithmic: bool, label: str) -> None:
    axis = getattr(axes, f"{name}axis")
    if logarithmic:
        axes.set(**{f"{name}scale": "log"})
        axis.set_minor_formatter("")
    axis.set_major_formatter(lambda value, _: number(value))
    axis.set_label_text(_label(label) + " (logarithmic scale)" * logarithmic)
    axis.grid(True)


def _bars(axes: Axes, table: Table) -> list[Any]:
    rows, pitch, keys = list(table.rows), len(table.columns) + 1, []
    for place, (colour, figures) in enumerate(_series(table)):
        heights = [rows.index(row) * pitch + place for row in figures]
        keys.append(axes.barh(
            heights, [figure.value for figure in figures.values()], 0.9, color=colour,
            xerr=_whiskers(list(figures.values())) if figures else None,
            error_kw={"linewidth": 0.8}))
        for height, figure in zip(heights, figures.values()):
            axes.annotate(number(figure.value), (max(figure.spread[1], 0), height), (3, 0),
                          textcoords="offset points", va="center", fontsize=7.5)
    for row, column, cell in table.cells():
        if not isinstance(cell, Figure):
            axes.text(0.005, rows.index(row) * pitch + table.columns.index(column), "failed",
                      transform=axes.get_yaxis_transform(), va="center", fontsize=7.5)
    # A logarithmic axis has no place for a cost that noise has made zero or less.
    logarithmic = table.chart == Chart.LOG_BARS and _least(table) > 0
    _scale(axes, "x", logarithmic, table.unit)
    axes.margins(x=0.1)
    if logarithmic:
        axes.set_xlim(left=10 ** math.floor(math.log10(_least(table) / 1.2)))
    axes.set_yticks([place * pitch + pitch / 2 - 1 for place in range(len(rows))],
                    [textwrap.fill(_label(row), 40, max_lines=2, placeholder="…") for row in rows])
    axes.set_ylim(len(rows) * pitch - 1, -1)
    return keys


def _lines(axes: Axes, table: Table) -> list[Any]:
    try:
        places = {row: float(row.replace(",", "")) for row in table.rows}
    except ValueError as error:
        raise DevError(f"table {table.name}: a line chart's rows are numbers; {error}") from error
    keys = [axes.errorbar([places[row] for row in figures],
                          [figure.value for figure in figures.values()],
                          _whiskers(list(figures.values())) if figures else None,
                          color=colour, marker="o", markersize=4)
            for colour, figures in _series(table)]
    logarithmic = table.chart == Chart.LOG_LINES
    first, last = min(places.values()), max(places.values())
    _scale(axes, "x", first > 0 and (logarithmic or last > 20 * first), table.row_heading)
    _scale(axes, "y", logarithmic and _least(table) > 0, table.unit)
    axes.set_xticks(list(places.values()))
    if not logarithmic:
        axes.set_ylim(bottom=min(0, _least(table)))
    elif _least(table) > 0:  # Whole decades, so that a flat line looks flat and has two labels.
        low, high = map(math.log10, axes.get_ylim())
        axes.set_ylim(10 ** math.floor(low), 10 ** math.ceil(high))
    return keys
