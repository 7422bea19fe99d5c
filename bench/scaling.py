# SPDX-License-Identifier: GPL-2.0-or-later
"""How the cost of a hit, and of a sort, grows with the size of an array."""

import math
import shlex
from collections.abc import Callable, Iterator
from functools import partial

from bench import paced
from bench.measurement import Measurement, Selection, attempt
from bench.results import Chart, Figure, Table
from tools.common.host import DevError
from tools.guests.guest import Guest

SIZES = (1_000, 10_000, 100_000)
GROWTH = 1.1  # The most that a figure may be, as a ratio to that of the smallest array
TRIAL_MS = 200  # Long enough to come to every entry of the largest
# Short strings let the largest array fit the N800.
TAPVM = "tapvm -DMAXSTRINGLEN=32 -DMAXACTION_INTERRUPTIBLE=10000000"

# Consecutive keys would spread over the buckets more evenly than real ones do.
SCATTER = "function scatter(i) { i *= 0x2545f4914f6cdd1d; return i ^ i >>> 29 }"
# What fills entry `i`, and what hit `i` does. Each leaves SIZE entries, which add up to the hits.
USES = {
    "Integer key": ("a[scatter(i)] = 0", "a[scatter(i % SIZE)]++"),
    "String key": ('a[sprintf("%016x", scatter(i))] = 0',
                   'a[sprintf("%016x", scatter(i % SIZE))]++'),
    "Delete and insert": ("a[scatter(i)] = 0",
                          "key = scatter(i); hits = a[key]; delete a[key]; "
                          "a[scatter(i + SIZE)] = hits + 1"),
}
HITS = """global a[SIZE], turn
probe begin {{ for (i = 0; i < SIZE; i++) {fill} }}
probe {point} {{ if (pid() != target()) next; i = turn++; {hit} }}
probe end {{ foreach (n = key in a) {{ entries++; sum += n }} println(entries, " ", sum) }}"""

RANKS = {"Integers": "scatter(i)", "Strings": 'sprintf("%016x", scatter(i))'}
SORT = """global a[SIZE]
probe oneshot {{
  for (i = 0; i < SIZE; i++) a[i] = {rank}
  start = local_clock_ns()
  foreach (rank = key in a+) {{
    if (!seen++) took = local_clock_ns() - start; else if (rank < last) error("out of order")
    last = rank
  }}
  println(seen, " ", took)
}}"""


def _tapvm(script: str, size: int) -> str:
    return f"{TAPVM} -e {shlex.quote(SCATTER + script.replace('SIZE', str(size)))}"


def _hit_cost(guest: Guest, unprobed: float, use: str, size: int) -> Figure:
    fill, hit = USES[use]
    script = HITS.format(fill=fill, hit=hit, point=paced.probe_point(guest))
    printed = guest.check(f"{_tapvm(script, size)} -c '{paced.command(0, TRIAL_MS)}'").out
    calls = paced.take_result(guest)
    if printed.split() != [str(size), str(calls.count)] or calls.count < size:
        raise DevError(f"{calls.count} calls left these entries and hits: {printed.strip()}")
    return Figure(round(calls.nanoseconds / calls.count - unprobed))


def _sort_cost(guest: Guest, rank: str, size: int) -> Figure:
    seen, took = map(int, guest.check(_tapvm(SORT.format(rank=RANKS[rank]), size)).out.split())
    if seen != size:
        raise DevError(f"the sort gave {seen} of {size} entries")
    return Figure(took / (size * math.log2(size)))


def _add_column(table: Table, column: str, cost: Callable[[int], Figure]) -> None:
    goal = None
    for size in SIZES:
        cell = attempt(f"{table.name} {column} {size}", partial(cost, size))
        table.add(f"{size:,}", column, cell.at_most(goal) if isinstance(cell, Figure) else cell)
        if size == SIZES[0] and isinstance(cell, Figure):
            goal = GROWTH * cell.value


def _measure(selection: Selection) -> Iterator[Table]:
    if not selection.engines:
        return
    note = f"The goal is at most {GROWTH} times the figure for {SIZES[0]:,} entries."
    hits = Table("scaling-hits", "Cost per hit by the size of the array",
                 "instructions per call above an unprobed one", "Entries", Chart.LINES, note)
    sorts = Table("scaling-sorts", "Cost of sorting n entries", "instructions per n log₂ n",
                  "Entries", Chart.LINES, note)
    for target in selection.targets:
        with Guest(target, icount=True, bare=True) as guest:
            paced.install(guest)
            guest.check(paced.command(0, TRIAL_MS // 10))
            calls = paced.take_result(guest)
            for use in USES:
                _add_column(hits, f"{use}, {target}",
                            partial(_hit_cost, guest, calls.nanoseconds / calls.count, use))
            for rank in RANKS:
                _add_column(sorts, f"{rank}, {target}", partial(_sort_cost, guest, rank))
    yield hits
    yield sorts


MEASUREMENT = Measurement("scaling", "hits and sorts, from 1,000 to 100,000 entries", _measure)
