# SPDX-License-Identifier: GPL-2.0-or-later
"""What a measurement is to ./dev bench. bench/catalog.py lists them."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

from bench.results import Cell, Failure, Table
from tests.guest.harness.channel import GuestFault
from tests.guest.harness.host import DevError, say

ENGINES = ("interpreter", "jit", "native")
PEERS = ("systemtap", "bpftrace")
TRACERS = (*ENGINES, *PEERS)
# As columns are headed. A chart gives each of these the same colour everywhere.
LABELS = dict(zip(TRACERS, ("Interpreter", "JIT", "Native", "SystemTap", "bpftrace")))


@dataclass(frozen=True)
class Selection:
    """What the options ask for."""

    targets: tuple[str, ...]
    tracers: tuple[str, ...] = TRACERS
    names: tuple[str, ...] = ()
    # Each measurement has its own defaults for these.
    calls: int | None = None
    rounds: int | None = None

    @property
    def engines(self) -> list[str]:
        return [tracer for tracer in self.tracers if tracer in ENGINES]

    def among(self, parts: Collection[str]) -> list[str]:
        """Those that are named, or all if none is."""
        return [part for part in parts if part in self.names] or list(parts)


@dataclass(frozen=True)
class Measurement:
    name: str
    summary: str
    # Each table is printed and stored as soon as it is yielded.
    measure: Callable[[Selection], Iterable[Table]]
    parts: tuple[str, ...] = ()  # Further names for --only, each of which asks for a part of it


def attempt(what: str, measure: Callable[[], Cell]) -> Cell:
    """Lets a run go on after one figure has failed, unless the guest went with it."""
    try:
        return measure()
    except GuestFault:
        raise
    except DevError as error:
        say(f"{what} failed: {error}")
        return Failure(str(error))
