# SPDX-License-Identifier: GPL-2.0-or-later
"""The measurements of ./dev bench, in the order in which they run."""

from bench import editor, growth, hits, profiling, scaling, scripts, startup, throughput
from bench.core import timing
from bench.study import measure as study

MEASUREMENTS = (
    hits.MEASUREMENT,
    hits.HELD_OUT,
    scripts.PRINTING,
    timing.MEASUREMENT,
    scripts.CONTENTION,
    scaling.MEASUREMENT,
    throughput.MEASUREMENT,
    profiling.MEASUREMENT,
    study.MEASUREMENT,
    startup.MEASUREMENT,
    editor.MEASUREMENT,
    growth.MEASUREMENT,
)
