# SPDX-License-Identifier: GPL-2.0-or-later
"""A script with what it is run with, and what comes of running it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Script:
    text: bytes
    options: tuple[str, ...] = ()
    arguments: tuple[str, ...] = ()
    zone: str = "UTC0"  # The value of TZ
    alone: bool = False  # Whether it would act differently in a module with other scripts


@dataclass(frozen=True)
class Outcome:
    status: int
    stdout: bytes
    stderr: bytes
