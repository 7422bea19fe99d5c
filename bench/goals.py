# SPDX-License-Identifier: GPL-2.0-or-later
"""Judges costs per hit: each engine's goal, its ratio to the cheapest peer, and their summary."""

import statistics
from collections.abc import Mapping

from bench.measurement import DEFAULT_ENGINE, ENGINES, LABELS, PEERS
from bench.results import RATIO, Cell, Figure, Table
from bench.workload import Workload
from tools.common.targets import Target


def shares(target: Target, workload: Workload) -> dict[str, float]:
    """The most that each engine with a goal may cost, as a share of the cheapest peer's cost."""
    if target.workstation:
        return {DEFAULT_ENGINE: 0.5} | ({} if workload.arithmetic else {"interpreter": 1})
    return {"native" if workload.arithmetic else DEFAULT_ENGINE: 0.5}


def add_row(table: Table, row: str, cells: Mapping[str, Cell], goals: Mapping[str, float]) -> None:
    """Both mappings are by tracer. A peer that costs nothing sets a goal, but gives no ratio."""
    peer = _cheapest_peer({LABELS[tracer]: cell for tracer, cell in cells.items()})
    for tracer, cell in cells.items():
        if isinstance(cell, Figure) and peer is not None and tracer in goals:
            cell = cell.at_most(goals[tracer] * peer)
        table.add(row, LABELS[tracer], cell)
    ours = cells.get(DEFAULT_ENGINE)
    if isinstance(ours, Figure) and peer:
        table.add(row, RATIO, Figure(round(ours.value / peer, 2)))


def summary(costs: Table) -> Table:
    """It has no rows if no workload has figures of both an engine and a peer."""
    table = Table(f"{costs.name}-summary", f"{costs.title}, in short",
                  "ratios to the cheapest peer", "Engine")
    for engine in map(LABELS.__getitem__, ENGINES):
        pairs = [(ours, peer) for cells in costs.rows.values()
                 if isinstance(ours := cells.get(engine), Figure)
                 and (peer := _cheapest_peer(cells)) is not None]
        if ratios := [ours.value / peer for ours, peer in pairs if peer > 0 and ours.value > 0]:
            table.add(engine, "Geometric mean", Figure(round(statistics.geometric_mean(ratios), 2)))
            table.add(engine, "Worst", Figure(round(max(ratios), 2)))
            table.add(engine, "Workloads", Figure(len(ratios)))
            table.add(engine, "Goals", Figure(sum(ours.goal is not None for ours, _ in pairs)))
            table.add(engine, "Missed", Figure(sum(ours.missed for ours, _ in pairs)))
    return table


def _cheapest_peer(by_column: Mapping[str, Cell]) -> float | None:
    cells = (by_column.get(LABELS[peer]) for peer in PEERS)
    return min((cell.value for cell in cells if isinstance(cell, Figure)), default=None)
