# SPDX-License-Identifier: GPL-2.0-or-later
"""What a measurement is to ./dev bench. bench/catalog.py lists them."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

from bench.results import Cell, Failure, Table
from tools.common.host import DevError, say
from tools.guests.channel import GuestFault

DEFAULT_ENGINE = "auto"
ENGINES = (DEFAULT_ENGINE, "interpreter", "jit", "native")
PEERS = ("systemtap", "systemtap-unstable", "bpftrace", "ply")
TRACERS = (*ENGINES, *PEERS)
# The default engine is the JIT wherever that is the faster, so the JIT runs only by name.
USUAL_TRACERS = tuple(tracer for tracer in TRACERS if tracer != "jit")
# As columns are headed. A chart gives each of these the same colour everywhere.
LABELS = dict(zip(TRACERS, ("Default", "Interpreter", "JIT", "Native", "SystemTap",
                            "SystemTap, unstable", "bpftrace", "ply")))


@dataclass(frozen=True)
class Selection:
    """What the options ask for."""

    targets: tuple[str, ...]
    tracers: tuple[str, ...] = USUAL_TRACERS
    names: tuple[str, ...] = ()
    # Each measurement has its own defaults for these.
    calls: int | None = None
    rounds: int | None = None

    @property
    def engines(self) -> list[str]:
        return [tracer for tracer in self.tracers if tracer in ENGINES]

    @property
    def engines_and_systemtap(self) -> list[str]:
        """For a measurement whose only peer is Debian 12's SystemTap."""
        return [tracer for tracer in self.tracers if tracer in (*ENGINES, "systemtap")]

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
    held_out: bool = False  # It runs only by name, or with no --only.


def attempt(what: str, measure: Callable[[], Cell]) -> Cell:
    """Lets a run go on after one figure has failed, unless the guest went with it."""
    try:
        return measure()
    except GuestFault:
        raise
    except DevError as error:
        say(f"{what} failed: {error}")
        return Failure(str(error))
