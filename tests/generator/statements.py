# SPDX-License-Identifier: GPL-2.0-or-later
"""Random statements. Every loop is bounded, so every program ends."""

from collections.abc import Iterator
from contextlib import contextmanager
from textwrap import indent

from .expressions import Expressions
from .model import LONG, STATS, STRING, Array, Scope, World

DEPTH = 2  # Of expressions
ENTRIES = 8  # What an array is reckoned to hold
MOST_ROUNDS = 150


def braces(statements: list[str]) -> str:
    return "{\n" + indent("\n".join(statements), "  ") + "\n}"


class Statements:
    def __init__(self, world: World, scope: Scope) -> None:
        self.world = world
        self.scope = scope
        self.values = Expressions(world, scope)

    def block(self, depth: int) -> str:
        return braces([self.any(depth) for _ in range(self.world.pick(1, 1, 2, 3))])

    def any(self, depth: int) -> str:
        self.scope.afford(1)
        nested = depth > 0
        depth -= 1
        return self.world.first_of([
            (20, lambda: f"{self.simple()};"),
            (2, self._exit),
            (1, self._match),
            (5 * nested, lambda: self._if(depth)),
            (3 * nested, lambda: self._loop(depth)),
            (3 * nested, lambda: self._foreach(depth)),
            (2 * nested, lambda: self.guarded(self.block(depth), self.block(depth))),
        ])

    def simple(self) -> str:
        values, world = self.values, self.world
        return world.first_of([
            (10, lambda: values.assignment(world.any_type(), DEPTH)),
            (2, lambda: values.step(1)),
            (6, lambda: values.printing(DEPTH)),
            (2, lambda: values.call(None, 1)),
            (3, self._sample),
            (2, self._delete),
            (1, self._histogram),
        ])

    def guarded(self, body: str, rescue: str = "") -> str:
        message = self.values.variable(STRING)
        if rescue and self.world.chance(0.3):
            return f"try {body} catch {rescue}"
        report = f'println("caught ", {message});'
        return f"try {body} catch ({message}) {braces([report, rescue] if rescue else [report])}"

    def result(self) -> str:
        type_ = self.scope.function.result
        return f"return {self.values.of(type_, DEPTH)};" if type_ else ""

    def _exit(self) -> str | None:
        ways = [f"error({self.values.of(STRING, 0)});"]
        ways += ["break;", "continue;"] * 2 * (self.scope.loops > 0)
        ways += [self.result()] * 2 * bool(self.scope.function.result)
        ways += ["next;"] * 2 * self.scope.may_leave
        return f"if ({self.values.condition(1)}) {self.world.pick(*ways)}"

    def _if(self, depth: int) -> str:
        text = f"if ({self.values.condition(DEPTH - 1)}) {self.block(depth)}"
        if self.world.chance(0.5):
            text += f" else {self._if(depth) if self.world.chance(0.3) else self.block(depth)}"
        return text

    @contextmanager
    def _inside_loop(self, rounds: int, counters: list[str]) -> Iterator[None]:
        scope = self.scope
        outer = scope.rounds, scope.counters
        scope.rounds, scope.counters = scope.rounds * rounds, scope.counters + counters
        scope.loops += 1
        yield
        scope.loops -= 1
        scope.rounds, scope.counters = outer

    def _loop(self, depth: int) -> str | None:
        rounds = self.world.pick(0, 1, 2, 3, 3, 4)
        if self.scope.rounds * rounds > MOST_ROUNDS:
            return None
        counter = self.scope.fresh_name("n")
        with self._inside_loop(rounds + 1, [counter]):
            also = f" && {self.values.condition(1)}" if self.world.chance(0.25) else ""
            body = self.block(depth)
        return self.world.pick(
            f"for ({counter} = 0; {counter} < {rounds}{also}; {counter}++) {body}",
            f"for ({counter} = {rounds}; {counter}{also}; {counter} -= 1) {body}",
            f"{counter} = 0; while ({counter}++ < {rounds}{also}) {body}",
            f"for ({counter} = 0;;) " + braces([f"if (++{counter} > {rounds}) break;", body]))

    def _foreach(self, depth: int) -> str | None:
        # Sorting rearranges an array, and so does gathering its aggregates.
        array = self.values.array(LONG, STRING, STATS, changed=True)
        if not array or self.scope.rounds * ENTRIES > MOST_ROUNDS:
            return None
        if not array.keys:
            return self._foreach_bucket(array)
        self.scope.iterated.append(array)
        header = self._foreach_header(array)
        with self._inside_loop(ENTRIES, []):
            body = self.block(depth)
        self.scope.iterated.pop()
        return f"foreach ({header}) {body}"

    def _foreach_header(self, array: Array) -> str:
        world = self.world
        taken: list[str] = []

        def variable(type_: str) -> str:
            while (name := self.values.variable(type_)) in taken:
                pass
            taken.append(name)
            return name

        keys = [variable(type_) for type_ in array.keys]
        value = f"{variable(array.type)} = " if array.type != STATS and world.chance(0.4) else ""
        source = array.name
        if world.chance(0.25):
            source += f"[{self.values.keys(array, 0, wild=0.5)}]"
        direction = world.pick("+", "-")
        # SystemTap leaves aggregates in hash order, and their ties too.
        if (array.type == STATS and world.portable) or world.chance(0.35):
            keys[world.random.randrange(len(keys))] += direction
        elif world.chance(0.5):
            source += world.pick("", " @sum", " @max") * (array.type == STATS) + direction
        limit = f" limit {self.values.of(LONG, 0)} % 4" if world.chance(0.3) else ""
        return f"{value}[{', '.join(keys)}] in {source}{limit}"

    def _foreach_bucket(self, array: Array) -> str | None:
        if not array.histogram or not self.scope.afford(128):
            return None
        bucket = self.scope.fresh_name("n")
        histogram = array.histogram.format(array.name)
        return (f"if (@count({array.name})) foreach ({bucket} in {histogram}) "
                f'if ({histogram}[{bucket}]) printf("%d:%d ", {bucket}, {histogram}[{bucket}]);')

    def _match(self) -> str:
        report = 'printf("<%s>", matched({0}));'.format(group := self.scope.fresh_name("n"))
        return (f'if ({self.values.of(STRING, 1)} =~ "{self.values.pattern(2)}") '
                f"for ({group} = 0; {group} < ngroups(); {group}++) {report}")

    def _sample(self) -> str | None:
        array = self.values.array(STATS, changed=True)
        if not array:
            return None
        return f"{self.values.element(array, 1)} <<< {self.values.of(LONG, 1)} % 100"

    def _histogram(self) -> str | None:
        array = self.values.array(STATS)
        if not array or not array.histogram:
            return None
        return f"print({array.histogram.format(self.values.element(array, 0))})"

    def _delete(self) -> str | None:
        if self.world.chance(0.2):
            name = self.values.variable(self.world.any_type())
            # SystemTap cannot delete a parameter, or a local that it has not yet seen.
            return None if self.world.portable and name[0] != "g" else f"delete {name}"
        array = self.values.array(LONG, STRING, STATS, changed=True)
        if not array:
            return None
        if not array.keys or self.world.chance(0.1):
            return f"delete {array.name}"
        return f"delete {array.name}[{self.values.keys(array, 1, wild=0.25)}]"
