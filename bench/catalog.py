# SPDX-License-Identifier: GPL-2.0-or-later
"""The measurements of ./dev bench, in the order in which they run."""

from bench import hits, scaling, scripts, startup, throughput
from bench.core import timing

MEASUREMENTS = (
    hits.MEASUREMENT,
    scripts.PRINTING,
    timing.MEASUREMENT,
    scripts.CONTENTION,
    scaling.MEASUREMENT,
    throughput.MEASUREMENT,
    startup.MEASUREMENT,
)
