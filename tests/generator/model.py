# SPDX-License-Identifier: GPL-2.0-or-later
"""What a generated program has declared, and what the code being written may do."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import TypeVar

LONG, STRING, STATS = "long", "string", "stats"
CONVERSION = {LONG: "%d", STRING: "%s"}
# The most statements that one run of a body may come to, its loops and calls multiplied out.
WORK_LIMIT = 3000

T = TypeVar("T")


@dataclass(frozen=True)
class Array:
    """An array, or with no keys a scalar aggregate."""
    name: str
    type: str
    keys: tuple[str, ...]
    size: str = ""  # As declared: "[4]", "%[4]"
    histogram: str = ""  # With {} for the aggregate


@dataclass
class Function:
    name: str
    result: str | None
    parameters: tuple[str, ...]
    recursive: bool = False  # Then a first parameter, not listed, counts down.
    work: int = 0
    changes: set[Array] = field(default_factory=set)


@dataclass
class World:
    random: Random
    # Keeps away from what SystemTap leaves to chance or to its optimizer.
    portable: bool
    scalars: dict[str, list[str]] = field(default_factory=dict)
    arrays: list[Array] = field(default_factory=list)
    functions: list[Function] = field(default_factory=list)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def pick(self, *options: T) -> T:
        return self.random.choice(options)

    def any_type(self) -> str:
        return self.pick(LONG, LONG, STRING)

    def first_of(self, makers: Sequence[tuple[int, Callable[[], str | None]]]) -> str:
        """Draws by weight until a maker has something to give."""
        weights = [weight for weight, _ in makers]
        while (text := self.random.choices(makers, weights)[0][1]()) is None:
            pass
        return text


@dataclass
class Scope:
    """The state of one function or handler while it is written."""
    function: Function
    variables: dict[str, list[str]]
    counters: list[str] = field(default_factory=list)  # Of the open loops: read, never assigned
    iterated: list[Array] = field(default_factory=list)  # These must not change.
    loops: int = 0
    rounds: int = 1
    may_leave: bool = False  # Whether `next` is allowed
    names_used: int = 0

    def afford(self, work: int) -> bool:
        if self.function.work + work * self.rounds > WORK_LIMIT:
            return False
        self.function.work += work * self.rounds
        return True

    def fresh_name(self, prefix: str) -> str:
        self.names_used += 1
        return f"{prefix}{self.names_used}"
