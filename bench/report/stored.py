# SPDX-License-Identifier: GPL-2.0-or-later
"""A run's results as JSON. doc/benchmarks.md describes the format."""

import json
import math
import os
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from bench.results import Cell, Chart, Failure, Figure, Goal, Table
from tools.common.host import DevError

FORMAT = "tapvm-bench"
VERSION = 1
FILE_NAME = "results.json"
ADVICE = "give what ./dev bench --output or tapvm-bench -j wrote"
TABLE_NAME = re.compile(r"\w[\w.-]*")  # It becomes the name of a file.


@dataclass
class Report:
    machine: dict[str, str]
    tables: dict[str, Table] = field(default_factory=dict)

    def take(self, later: "Report") -> None:
        """Its figures replace those in the same places. Facts that differ are both kept."""
        for name, fact in later.machine.items():
            known = self.machine.get(name, fact).split("; ")
            self.machine[name] = "; ".join(dict.fromkeys([*known, *fact.split("; ")]))
        for name, table in later.tables.items():
            merged = replace(table, rows=self.tables[name].rows if name in self.tables else {})
            for row, column, cell in table.cells():
                merged.add(row, column, cell)
            self.tables[name] = merged


def save(report: Report, file: Path) -> None:
    """An interrupted run leaves the file as it was after the last whole table."""
    text = json.dumps({"format": FORMAT, "version": VERSION, "machine": report.machine,
                       "tables": [_from_table(table) for table in report.tables.values()]},
                      indent=1, allow_nan=False)
    # A line for each figure. JSON has no line break within a string.
    text = re.sub(r'\n {5,}|\n {4}(?=\})', " ", text)
    partial = file.with_name(f"{file.name}.new")
    partial.write_text(text + "\n")
    os.replace(partial, file)


def load(path: Path) -> Report:
    """From a file, or from the folder that holds it."""
    file = path / FILE_NAME if path.is_dir() else path
    try:
        return parse(file.read_bytes(), str(file))
    except OSError as error:
        raise DevError(f"{file}: {error.strerror}; {ADVICE}") from error


def parse(content: bytes, file: str) -> Report:
    try:
        data = json.loads(content.decode(errors="replace"))
    except (RecursionError, ValueError) as error:
        raise DevError(f"{file}: not JSON: {error}; {ADVICE}") from error
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise DevError(f"{file}: not benchmark results; {ADVICE}")
    if data.get("version") != VERSION:
        raise DevError(f"{file}: version {data.get('version')!r} of the format, but this tapvm "
                       f"reads version {VERSION}; use the tapvm that wrote it")
    place = "the top"
    try:
        report = Report({key: _text(value) for key, value in data["machine"].items()})
        for index, stored in enumerate(data["tables"]):
            place = f"table {index + 1}"
            table = _to_table(stored)
            report.tables[table.name] = table
    except (AttributeError, KeyError, OverflowError, TypeError, ValueError) as error:
        problem = f"{error} is missing" if isinstance(error, KeyError) else error
        raise DevError(f"{file}: damaged at {place}: {problem}; {ADVICE}") from error
    return report


def _from_table(table: Table) -> dict[str, Any]:
    return {"name": table.name, "title": table.title, "unit": table.unit,
            "row_heading": table.row_heading, "chart": table.chart.value, "note": table.note,
            "figures": [{"row": row, "column": column, **_from_cell(cell)}
                        for row, column, cell in table.cells()]}


def _from_cell(cell: Cell) -> dict[str, Any]:
    if isinstance(cell, Failure):
        return {"failure": cell.reason}
    stored: dict[str, Any] = {"value": _short(cell.value)}
    if cell.samples:
        stored["samples"] = list(map(_short, cell.samples))
    if cell.goal:
        stored["at_least" if cell.goal.at_least else "at_most"] = _short(cell.goal.limit)
    if cell.earlier:
        stored["earlier"] = True
    return stored


def _short(value: float) -> float:
    return float(f"{value:.9g}")


def _to_table(stored: dict[str, Any]) -> Table:
    if not TABLE_NAME.fullmatch(_text(stored["name"])):
        raise ValueError(f"{stored['name']!r} cannot name a table")
    table = Table(stored["name"], _text(stored["title"]), _text(stored["unit"]),
                  _text(stored["row_heading"]), Chart(stored["chart"]), _text(stored["note"]))
    for figure in stored["figures"]:
        table.add(_text(figure["row"]), _text(figure["column"]), _to_cell(figure))
    return table


def _to_cell(stored: dict[str, Any]) -> Cell:
    if "failure" in stored:
        return Failure(_text(stored["failure"]))
    goals = [Goal(_number(stored[key]), key == "at_least")
             for key in ("at_most", "at_least") if key in stored]
    return Figure(_number(stored["value"]), tuple(map(_number, stored.get("samples", ()))),
                  goals[0] if goals else None, stored.get("earlier") is True)


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{value!r} is not text")
    return value


def _number(value: object) -> float:
    if not isinstance(value, int | float) or not math.isfinite(value):
        raise TypeError(f"{value!r} is not a number")
    return value
