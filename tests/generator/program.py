# SPDX-License-Identifier: GPL-2.0-or-later
"""Prints the well-typed program that a seed stands for: python3 -m tests.generator.program SEED"""

import argparse
from random import Random

from .model import CONVERSION, LONG, STATS, STRING, Array, Function, Scope, World
from .statements import Statements, braces

# Enough that no program runs out: where that happens depends on the optimizer.
LIMITS = ("-DMAXACTION=1000000", "-DMAXACTION_INTERRUPTIBLE=1000000", "-DMAXNESTING=40")
OPAQUE = "global opaque_calls\nfunction opaque:long(value:long) { opaque_calls++; return value }"
HISTOGRAMS = ("", "@hist_log({})", "@hist_linear({}, 0, 10, 2)", "@hist_linear({}, -30, 50, 25)")


def generate(seed: int, portable: bool = False) -> str:
    world = World(Random(seed), portable)
    parts = [f"# seed {seed}", *_globals(world), OPAQUE]
    parts += [_function(world, number) for number in range(world.pick(0, 1, 2, 3))]
    parts.append(f"probe begin(-1) {braces(_first_entries(world))}")
    # A timer has locks to take, which `begin` may do without.
    point = "begin" if portable else world.pick("begin", "timer.ms(1)")
    parts.append(f"probe {point} {_handler(world)}")
    parts.append(f"probe end {braces(_report(world))}")
    return "\n".join(parts) + "\n"


def _globals(world: World) -> list[str]:
    world.scalars = {LONG: ["g0", "g1"], STRING: ["gs"]}
    for number in range(world.pick(1, 2, 3, 4)):
        type_ = world.pick(LONG, LONG, STRING, STATS)
        if type_ == STATS:
            array = Array(f"a{number}", STATS, world.pick((), (LONG,)), "",
                          world.pick(*HISTOGRAMS))
        else:
            keys = tuple(world.any_type() for _ in range(world.pick(1, 1, 2)))
            array = Array(f"a{number}", type_, keys, world.pick("[40]", "[40]", "[3]", "%[3]"))
        world.arrays.append(array)
    return [f"global g0, g1 = {world.pick(0, 4, -3)}, gs = \"{world.pick('', 'ab')}\"",
            *(f"global {array.name}{array.size}" for array in world.arrays)]


def _writer(world: World, function: Function) -> Statements:
    variables = {LONG: ["x", "y", "z"], STRING: ["s", "t"]}
    for number, type_ in enumerate(function.parameters):
        variables[type_] += [f"p{number}"] * 2
    return Statements(world, Scope(function, variables))


def _with_locals(writer: Statements, body: list[str]) -> list[str]:
    """Gives each local its type, by a first value or by printing it; some start unassigned."""
    first, shown = [], []
    for name, type_ in zip("xyzst", (LONG, LONG, LONG, STRING, STRING)):
        if assigned := writer.world.chance(0.7):
            first.append(f"{name} = {writer.values.literal(type_)};")
        if not assigned or writer.world.chance(0.3):
            shown.append((name, type_))
    return first + body + [_printing(shown)] * bool(shown)


def _printing(values: list[tuple[str, str]]) -> str:
    conversions = " ".join(CONVERSION[type_] for _, type_ in values)
    return f'printf("{conversions}\\n", {", ".join(text for text, _ in values)});'


def _function(world: World, number: int) -> str:
    parameters = tuple(world.any_type() for _ in range(world.pick(0, 1, 2, 3)))
    function = Function(f"f{number}", world.pick(LONG, LONG, STRING, None), parameters,
                        recursive=world.chance(0.2))
    declared = ["depth:long"] * function.recursive
    declared += [f"p{place}:{type_}" for place, type_ in enumerate(parameters)]
    result = f":{function.result}" if function.result else ""
    head = f"function {function.name}{result}({', '.join(declared)})"
    overloads = 2 if world.chance(0.15) else 1
    text = "\n".join(f"{head}{f':{priority}' * (overloads > 1)} "
                     f"{_function_body(world, function, may_leave=overloads > 1)}"
                     for priority in world.random.sample(range(1, overloads + 1), overloads))
    function.work = (function.work + 1) * (4 if function.recursive else 1)
    world.functions.append(function)
    return text


def _function_body(world: World, function: Function, may_leave: bool) -> str:
    writer = _writer(world, function)
    writer.scope.may_leave = may_leave
    body = [writer.any(world.pick(0, 1, 2)) for _ in range(world.pick(0, 1, 1, 2, 3))]
    if function.recursive:
        again = writer.values.call_of(function, "depth - 1", 1)
        target = f"{writer.values.variable(function.result)} = " if function.result else ""
        body.insert(world.random.randint(0, len(body)), f"if (depth > 0) {target}{again};")
    ending = writer.result() if world.chance(0.9) else ""
    return braces(_with_locals(writer, body) + [ending] * bool(ending))


def _handler(world: World) -> str:
    writer = _writer(world, Function("", None, ()))
    writer.scope.may_leave = world.chance(0.1)
    body = []
    for _ in range(world.random.randint(3, 7)):
        statement = writer.any(3 if world.chance(0.3) else 2)
        body.append(writer.guarded(braces([statement])) if world.chance(0.6) else statement)
    return braces(["exit();", *_with_locals(writer, body)])


def _first_entries(world: World) -> list[str]:
    lines = []
    for array in world.arrays:
        for _ in range(world.pick(1, 2, 3)):
            keys = ", ".join(_constant(world, type_, 4) for type_ in array.keys)
            place = f"{array.name}[{keys}]" if keys else array.name
            lines.append(f"{place} {'<<<' if array.type == STATS else '='} "
                         f"{_constant(world, array.type, 12)};")
    return lines


def _constant(world: World, type_: str, bound: int) -> str:
    number = world.random.randrange(bound)
    return f'"{"abcx"[number % 4]}"' if type_ == STRING else str(number)


def _report(world: World) -> list[str]:
    lines = [_printing([("g0", LONG), ("g1", LONG), ("gs", STRING), ("opaque_calls", LONG)])]
    for array in world.arrays:
        keys = [(f"{array.name}_{place}", type_) for place, type_ in enumerate(array.keys)]
        names = ", ".join(name for name, _ in keys)
        element = f"{array.name}[{names}]" if keys else array.name
        values = [(element, array.type)] if array.type != STATS else \
            [(f"@{extractor}({element})", LONG) for extractor in ("count", "sum")]
        loop = f"foreach ([{names}{'+' * (array.type == STATS)}] in {array.name}) " if keys else ""
        lines.append(loop + _printing(keys + values))
        if array.histogram:
            lines.append(f"{loop}if (@count({element})) print({array.histogram.format(element)});")
    return lines


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python3 -m tests.generator.program", description=__doc__)
    parser.add_argument("seed", type=int)
    parser.add_argument("--portable", action="store_true", help="as given to SystemTap")
    options = parser.parse_args()
    print(generate(options.seed, options.portable), end="")
