# SPDX-License-Identifier: GPL-2.0-or-later
"""Random expressions of a given type. Each is a primary, so it can stand anywhere."""

from .model import LONG, STATS, STRING, Array, Function, Scope, World

NUMBERS = ("0", "0", "1", "1", "2", "3", "5", "7", "8", "63", "64", "255", "1000", "(-1)", "(-2)",
           "(-9)", "0x7fffffff", "0x100000001", "0x7fffffffffffffff", "(1 << 63)", "017")
TEXTS = ("", "", "a", "b", "ab", "abc", "ba", "aab", "x y", "%d", "42", "-7", "\\t", "cabbac",
         "the quick brown fox")
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
TOTAL_OPERATORS = ("+", "+", "-", "*", "&", "|", "^", "&&", "||", *COMPARISONS)
# SystemTap's translator aborts on many random ones, even "^b|[^a]".
PORTABLE_PATTERNS = ("a", "^a", "b$", "^$", "a+b", "(a*)(b+)", "^(.)(.)", "(ab|ba)c?", "[^a]+",
                     "^(-?)([[:digit:]]+)$", "(a|b)*c", "([a-z]+) ([a-z]+)", "a{1,2}b")
CONVERSIONS = {
    LONG: ("%d", "%d", "%d", "%i", "%u", "%x", "%#x", "%X", "%o", "%5d", "%-4d", "%03d", "%+d",
           "%.3d", "%p"),
    STRING: ("%s", "%s", "%s", "%6s", "%-6s", "%.2s"),
}


class Expressions:
    def __init__(self, world: World, scope: Scope) -> None:
        self.world = world
        self.scope = scope

    def of(self, type_: str, depth: int) -> str:
        if depth <= 0 or self.world.chance(0.15):
            return self.literal(type_) if self.world.chance(0.35) else self._read(type_)
        depth -= 1
        makers = [
            (2, lambda: f"({self.condition(depth)} ? {self.of(type_, depth)} "
                        f": {self.of(type_, depth)})"),
            (2, lambda: f"({self.assignment(type_, depth)})"),
            (3, lambda: self._element_of(type_, depth)),
            (4, lambda: self.call(type_, depth)),
        ]
        if type_ == STRING:
            return self.world.first_of([
                *makers,
                (5, lambda: f"({self.of(STRING, depth)} . {self.of(STRING, depth)})"),
                (3, lambda: f"s{self.printing(depth)}"),
                (2, lambda: f"substr({self.of(STRING, depth)}, {self._small(depth)}, "
                            f"{self._small(depth)})"),
            ])
        return self.world.first_of([
            *makers,
            (10, lambda: f"({self._chain(depth)})"),
            (3, lambda: self._partial(depth)),
            (2, lambda: f"({self.world.pick('-', '!', '!', '~')}{self.of(LONG, depth)})"),
            (3, lambda: self.condition(depth)),
            (2, lambda: f"({self.step(depth)})"),
            (2, lambda: self._figure(depth)),
            (1, lambda: f"strlen({self.of(STRING, depth)})"),
            (1, lambda: f"strtol({self.of(STRING, depth)}, {self.world.pick(10, 16)})"),
        ])

    def literal(self, type_: str) -> str:
        return self.world.pick(*NUMBERS) if type_ == LONG else f'"{self.world.pick(*TEXTS)}"'

    def variable(self, type_: str) -> str:
        names = self.scope.variables if self.world.chance(0.75) else self.world.scalars
        return self.world.pick(*names[type_])

    def condition(self, depth: int) -> str:
        pick = self.world.pick
        return self.world.first_of([
            (6, lambda: f"({self.of(LONG, depth)} {pick(*COMPARISONS)} {self.of(LONG, depth)})"),
            (3, lambda: self.of(LONG, depth)),
            (2, lambda: self._string_comparison(depth)),
            (1, lambda: self._membership(depth)),
            (1, lambda: f"({self.of(STRING, depth)} {pick('=~', '!~')} \"{self.pattern(1)}\")"),
            (4 * (depth > 0), lambda: f"({pick('', '', '!')}{self.condition(depth - 1)} "
                                      f"{pick('&&', '||')} {self.condition(depth - 1)})"),
        ])

    def assignment(self, type_: str, depth: int) -> str:
        place = self._place(type_, depth)
        value = self.of(type_, depth)
        if type_ == STRING:
            return f"{place} {self.world.pick('=', '=', '.=')} {value}"
        if self.world.chance(0.1):
            return self._fallible(place, self.world.pick("/=", "%=", "<<=", ">>="), value)
        operator = self.world.pick(*"====", "+=", "+=", "-=", "*=", "&=", "|=", "^=")
        return f"{place} {operator} {value}"

    def step(self, depth: int) -> str:
        return self.world.pick("{}++", "{}--", "++{}", "--{}").format(self._place(LONG, depth))

    def call(self, result: str | None, depth: int) -> str | None:
        """With no result type, a call of any function."""
        callable_ = [function for function in self.world.functions
                     if result in (None, function.result)
                     and function.changes.isdisjoint(self.scope.iterated)]
        if not callable_ or not self.scope.afford((callee := self.world.pick(*callable_)).work):
            return None
        self.scope.function.changes |= callee.changes
        return self.call_of(callee, str(self.world.random.randrange(4)), depth)

    def call_of(self, callee: Function, countdown: str, depth: int) -> str:
        arguments = [self.of(type_, depth) for type_ in callee.parameters]
        return f"{callee.name}({', '.join([countdown] * callee.recursive + arguments)})"

    def printing(self, depth: int) -> str:
        """A call of a print function; with an "s" before it, of its twin that gives a string."""
        types = [self.world.any_type() for _ in range(self.world.random.randint(1, 3))]
        values = ", ".join(self.of(type_, depth) for type_ in types)
        if self.world.chance(0.3):
            return f"{self.world.pick('print', 'println', 'println')}({values})"
        pieces = [self.world.pick(*CONVERSIONS[type_]) + self.world.pick(" ", " ", ":", "%%", "")
                  for type_ in types]
        ending = self.world.pick("\\n", "\\n", ";")
        return f'printf("{"".join(pieces)}{ending}", {values})'

    def array(self, *types: str, changed: bool = False) -> Array | None:
        fitting = [array for array in self.world.arrays
                   if array.type in types and not (changed and array in self.scope.iterated)]
        if not fitting:
            return None
        array = self.world.pick(*fitting)
        if changed:
            self.scope.function.changes.add(array)
        return array

    def keys(self, array: Array, depth: int, wild: float = 0) -> str:
        # Few distinct keys, so that look-ups hit and aggregates never overflow.
        return ", ".join("*" if self.world.chance(wild) else
                         f"({self._small(depth)})" if type_ == LONG else
                         f"substr({self.of(STRING, depth)}, 0, 1)" for type_ in array.keys)

    def element(self, array: Array, depth: int) -> str:
        return f"{array.name}[{self.keys(array, depth)}]" if array.keys else array.name

    def pattern(self, depth: int) -> str:
        pick = self.world.pick
        if self.world.portable:
            return pick(*PORTABLE_PATTERNS)

        def piece() -> str:
            repeat = pick(*[""] * 5, "*", "+", "?", "{1,2}")
            if depth > 0 and self.world.chance(0.3):
                return f"({self.pattern(depth - 1)}){repeat}"
            return pick("a", "a", "b", "b", "c", ".", "[ab]", "[^a]", "[[:digit:]]") + repeat

        def sequence() -> str:
            pieces = "".join(piece() for _ in range(pick(1, 2, 3)))
            return pick(*[""] * 5, "^") + pieces + pick(*[""] * 5, "$")

        return "|".join(sequence() for _ in range(pick(1, 1, 2)))

    def _fallible(self, left: str, operator: str, right: str) -> str:
        """Unused code is dropped, faults and all, except with -u; opaque() makes it used.

        SystemTap also folds a constant divisor or shift count in ways of its own.
        """
        if self.world.portable:
            return f"{left} {operator} opaque({right})"
        return f"opaque({left} {operator} {right})"

    def _read(self, type_: str) -> str:
        if type_ == LONG and self.scope.counters and self.world.chance(0.3):
            return self.world.pick(*self.scope.counters)
        return self.variable(type_)

    def _place(self, type_: str, depth: int) -> str:
        array = self.array(type_, changed=True) if self.world.chance(0.25) else None
        return self.element(array, depth) if array else self.variable(type_)

    def _small(self, depth: int) -> str:
        return f"{self.of(LONG, depth)} & 3"

    def _element_of(self, type_: str, depth: int) -> str | None:
        array = self.array(type_)
        return self.element(array, depth) if array else None

    def _chain(self, depth: int) -> str:
        """Without parentheses, so that precedence counts."""
        text = self.of(LONG, depth)
        for _ in range(self.world.pick(1, 1, 1, 2)):
            text += f" {self.world.pick(*TOTAL_OPERATORS)} {self.of(LONG, depth)}"
        return text

    def _partial(self, depth: int) -> str:
        operator = self.world.pick("/", "%", "<<", ">>", ">>>")
        harmless = self.world.chance(0.6)
        right = self.world.pick("1", "2", "3", "7") if harmless else self.of(LONG, depth)
        if not harmless or operator == ">>>":  # SystemTap refuses that one between constants.
            return f"({self._fallible(self.of(LONG, depth), operator, right)})"
        return f"({self.of(LONG, depth)} {operator} {right})"

    def _string_comparison(self, depth: int) -> str:
        # The order in which SystemTap evaluates the two sides is its C compiler's choice.
        depth = 0 if self.world.portable else depth
        return (f"({self.of(STRING, depth)} {self.world.pick(*COMPARISONS)} "
                f"{self.of(STRING, depth)})")

    def _membership(self, depth: int) -> str | None:
        array = self.array(LONG, STRING, STATS)
        if not array or not array.keys:
            return None
        return f"([{self.keys(array, depth, wild=0.2)}] in {array.name})"

    def _figure(self, depth: int) -> str | None:
        array = self.array(STATS)
        if not array:
            return None
        aggregate = self.element(array, depth)
        if array.histogram and self.world.chance(0.2):
            bucket = self.world.pick(0, 1, 3, 64, 65, 200)
            return f"opaque({array.histogram.format(aggregate)}[{bucket}])"
        extractor = self.world.pick("count", "count", "count", "sum", "sum", "min", "max", "avg")
        return f"opaque(@{extractor}({aggregate}))"
