# SPDX-License-Identifier: GPL-2.0-or-later
"""What every measurement reports: tables of figures. bench/report/ prints, stores, draws them."""

import enum
import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

RATIO = "Ratio"  # A column of this name is not in its table's unit, so charts leave it out.


@dataclass(frozen=True)
class Goal:
    limit: float  # In the figure's unit
    at_least: bool = False

    def met_by(self, value: float) -> bool:
        return value >= self.limit if self.at_least else value <= self.limit


@dataclass(frozen=True)
class Figure:
    value: float
    samples: tuple[float, ...] = ()  # What the value was chosen from, which gives its spread
    goal: Goal | None = None
    earlier: bool = False  # A peer's, remembered from another run

    @classmethod
    def of(cls, samples: Sequence[float],
           choose: Callable[[Sequence[float]], float] = statistics.median) -> "Figure":
        return cls(choose(samples), tuple(samples))

    @property
    def spread(self) -> tuple[float, float]:
        """The lowest and the highest sample."""
        return min(self.samples, default=self.value), max(self.samples, default=self.value)

    @property
    def missed(self) -> bool:
        return self.goal is not None and not self.goal.met_by(self.value)

    def at_most(self, limit: float | None) -> "Figure":
        """With that goal. None stands for a goal that depends on a peer that was not measured."""
        return replace(self, goal=None if limit is None else Goal(limit))

    def at_least(self, limit: float | None) -> "Figure":
        return replace(self, goal=None if limit is None else Goal(limit, at_least=True))

    def times(self, factor: float) -> "Figure":
        return replace(self, value=self.value * factor,
                       samples=tuple(sample * factor for sample in self.samples),
                       goal=self.goal and replace(self.goal, limit=self.goal.limit * factor))


@dataclass(frozen=True)
class Failure:
    """Stands where a figure could not be had, and makes the run's status 1."""

    reason: str


Cell = Figure | Failure


class Chart(enum.Enum):
    NONE = "none"
    BARS = "bars"  # A group for each row, with a bar for each column
    LOG_BARS = "log-bars"
    LINES = "lines"  # A line for each column. The rows' names are numbers, such as "10,000".
    LOG_LINES = "log-lines"  # Both axes are logarithmic.


@dataclass
class Table:
    name: str  # Unique in a run. It names the chart's file, and the table's place in the manual.
    title: str
    unit: str  # Empty if the names of the rows or columns give their units
    row_heading: str = ""
    chart: Chart = Chart.NONE
    note: str = ""
    rows: dict[str, dict[str, Cell]] = field(default_factory=dict)

    def add(self, row: str, column: str, cell: Cell) -> None:
        """Rows and columns are shown in the order of their first use. A cell may stay empty."""
        self.rows.setdefault(row, {})[column] = cell

    @property
    def columns(self) -> list[str]:
        columns = dict.fromkeys(column for cells in self.rows.values() for column in cells)
        return sorted(columns, key=lambda column: column == RATIO)

    def cells(self) -> Iterator[tuple[str, str, Cell]]:
        for row, cells in self.rows.items():
            for column, cell in cells.items():
                yield row, column, cell

    @property
    def failed(self) -> bool:
        return any(isinstance(cell, Failure) for _, _, cell in self.cells())
