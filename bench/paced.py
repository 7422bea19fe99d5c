# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs programs/paced.c, which calls getuid at a given rate for a given time."""

from dataclasses import dataclass

from bench.workload import DIRECTORY, subject_of
from tools.building import fixtures
from tools.guests.guest import Guest


@dataclass(frozen=True)
class Calls:
    count: int
    nanoseconds: int  # With the CPU time that the tracer then needed to catch up


def install(guest: Guest) -> None:
    guest.put(fixtures.build_program(guest.target, DIRECTORY / "programs/paced.c"))


def probe_point(guest: Guest) -> str:
    return f'kprobe.function("{subject_of(guest.target).symbol}")'


def command(rate: int, milliseconds: int) -> str:
    """A rate of 0 is as many calls a second as the CPU allows."""
    return f"./paced call {rate} {milliseconds} result"


def take_result(guest: Guest) -> Calls:
    return Calls(*map(int, guest.check("cat result && rm result").out.split()))


def take_lines(guest: Guest, files: str) -> int:
    """How many lines in the files end with the program's name. The files are removed."""
    return int(guest.check(f"./paced count {files} && rm {files}").out)
