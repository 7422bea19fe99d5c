# SPDX-License-Identifier: GPL-2.0-or-later
"""What lacks.txt says of each guest."""

import fnmatch
import functools
from pathlib import Path

from tools.common.targets import Target
from tools.kernels.kernel import kernel_of


def _holds(target: Target, condition: str) -> bool:
    if condition[0] == "!":
        return not _holds(target, condition[1:])
    if condition.startswith("CONFIG_"):
        return kernel_of(target).has(condition)
    if condition[0] in "<>":
        series = tuple(map(int, condition.lstrip("<>=").split(".")))
        return (kernel_of(target).version < series) == (condition[0] == "<")
    return condition == "all" or condition in target.traits


@functools.cache
def _patterns(target: Target) -> list[str]:
    rows = [line.split() for line in Path(__file__).with_suffix(".txt").read_text().splitlines()
            if line and not line.startswith("#")]
    return [pattern for conditions, *patterns in rows for pattern in patterns
            if all(_holds(target, condition) for condition in conditions.split(","))]


def lacks(target: Target, name: str) -> bool:
    return any(fnmatch.fnmatchcase(name, pattern) for pattern in _patterns(target))
