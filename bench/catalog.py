# SPDX-License-Identifier: GPL-2.0-or-later
"""The measurements of ./dev bench, in the order in which they run."""

from bench import hits, startup

MEASUREMENTS = (
    hits.MEASUREMENT,
    startup.MEASUREMENT,
)
