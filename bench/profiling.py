# SPDX-License-Identifier: GPL-2.0-or-later
"""Profiling a whole machine: its cost beside perf's, how soon it begins, and its memory."""

import shlex
from collections.abc import Iterator

from bench import services
from bench.measurement import Measurement, Selection
from bench.results import RATIO, Figure, Table
from tools.common.host import DevError
from tools.guests.guest import Guest

PATIENCE_SECONDS = 3600
SHARE_OF_PERF = 1 / 10
START_MILLIONS = 1000
MEMORY_MB = 16
GROWTH_MB = 1  # What counts as flat
SHORT_SECONDS = 3
STARTS = 5
CLEAR_CACHE = "rm -rf cpu.svg ~/.cache/tapvm /var/cache/tapvm"
LOAD = "; ".join(f"sh services/load.sh {name} {rounds}" for name, rounds in
                 (("redis", 30), ("nginx", 30), ("python", 100), ("make", 25)))
PROFILE = "tapvm --example cpu-profile --format=flamegraph -o cpu.svg"
START = f"{PROFILE} --disable-cache -c 'cat /proc/uptime' 2> /dev/null"
# The load starts once the tracer is ready, and the tracer ends with it.
TAPVM = f"""
    mkfifo progress; {PROFILE} -v 2> progress & tracer=$!
    exec 3< progress; rm progress
    while read -r line <&3 && [ "$line" != 'Pass 5: starting run.' ]; do :; done
    {LOAD}; kill -INT $tracer; cat <&3 > /dev/null; wait $tracer && grep -q redis-server cpu.svg"""
PERF_RECORD = ("perf record -q -a -N -e cpu-clock -F 99 --call-graph dwarf -o perf.data -- sh -c "
               + shlex.quote(LOAD))
PERF_REPORT = "perf report -i perf.data --stdio > report 2> errors && grep -q redis-server report"
# The most that the machine's free memory falls by, and what tapvm has in memory of its own file.
MEMORY = f"""
    field() {{ while read -r name value _; do [ "$name" = "$1:" ] && break; done < "$2"; }}
    echo 2 > /proc/sys/kernel/randomize_va_space; {CLEAR_CACHE}
    sh -c 'while :; do ls -lR /sys/class | sort | gzip > /dev/null; done' 2> /dev/null & load=$!
    sleep 1; field MemFree /proc/meminfo; before=$value; least=$value; own=0
    {PROFILE} -T %d & tracer=$!
    while field RssFile /proc/$tracer/status 2> /dev/null && [ "$name" = RssFile: ]; do
        [ "$value" -gt $own ] && own=$value
        field MemFree /proc/meminfo; [ "$value" -lt $least ] && least=$value
        sleep 0.02; name=
    done
    kill $load; wait $tracer && grep -q gzip cpu.svg && echo $((before - least + own))"""


def _millions_between_uptimes(guest: Guest, command: str) -> float:
    """The clock counts instructions, and the CPU's time asleep is left out."""
    lines = guest.check(f"cat /proc/uptime; {command}", timeout=PATIENCE_SECONDS).out.splitlines()
    before, after = (float(up) - float(idle) for up, idle in (lines[0].split(), lines[-1].split()))
    return (after - before) * 1000


def _busy_millions(guest: Guest, command: str) -> float:
    return _millions_between_uptimes(guest, f"({command}) && cat /proc/uptime")


def _cost() -> Table:
    table = Table("profiling-cost", "Profiling the whole x86 guest", "million instructions")
    with Guest("x86", icount=True, bare=True, optimized=True, put=[services.bundle()]) as guest:
        # This reads the files into memory, since the clock runs on while the guest waits for them.
        guest.check(f"perf -v; {TAPVM} && {CLEAR_CACHE}", timeout=PATIENCE_SECONDS)
        load = _busy_millions(guest, LOAD)
        cold, warm = (_busy_millions(guest, TAPVM) - load for _ in range(2))
        record = _busy_millions(guest, PERF_RECORD) - load
        perf = record + _busy_millions(guest, PERF_REPORT)
        start = Figure.of([_millions_between_uptimes(guest, START) for _ in range(STARTS)])
    if perf <= 0:
        raise DevError(f"perf seems to cost {perf} million instructions")
    table.add("The load alone", "Cost", Figure(load))
    table.add("perf, recording", "Cost", Figure(record))
    table.add("perf, recording and reporting", "Cost", Figure(perf))
    for row, cost in (("tapvm, to a flame graph, with no cache", cold), ("tapvm, again", warm)):
        table.add(row, "Cost", Figure(cost).at_most(perf * SHARE_OF_PERF))
        table.add(row, RATIO, Figure(round(cost / perf, 3)))
    table.add("tapvm, until sampling begins", "Cost", start.at_most(START_MILLIONS))
    return table


def _memory() -> Table:
    table = Table("profiling-memory", "Profiling the whole N800", "MB", "Seconds")
    goal = float(MEMORY_MB)
    with Guest("n800", icount=True) as guest:
        for seconds in (SHORT_SECONDS, 10 * SHORT_SECONDS):
            used = int(guest.check(MEMORY % seconds, timeout=PATIENCE_SECONDS).out) / 1024
            table.add(str(seconds), "Peak memory", Figure(used).at_most(goal))
            goal = min(goal, used + GROWTH_MB)
    return table


def _measure(selection: Selection) -> Iterator[Table]:
    if selection.engines and "x86" in selection.targets:
        yield _cost()
    if selection.engines and "n800" in selection.targets:
        yield _memory()


MEASUREMENT = Measurement("profiling", "a whole machine's profile, beside perf's", _measure)
