# SPDX-License-Identifier: GPL-2.0-or-later
"""Describes where a run was made."""

import os
import platform
import re
import time
from collections.abc import Iterable
from pathlib import Path

from tools.common.host import ROOT, DevError, run
from tools.common.targets import TARGETS
from tools.guests import unstable
from tools.kernels.kernel import kernel_of

PACKAGES = {"QEMU": "qemu-system-common", "SystemTap": "systemtap", "GCC": "libgcc-s1"}
UNSTABLE_PACKAGES = {"SystemTap, unstable": "systemtap", "bpftrace": "bpftrace", "ply": "ply"}


def describe(targets: Iterable[str]) -> dict[str, str]:
    processors = Path("/proc/cpuinfo").read_text()
    model = re.search(r"^model name\s*: (.*)", processors, re.MULTILINE)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    facts = {
        "Date": time.strftime("%Y-%m-%d", time.gmtime()),
        "tapvm": _answer("git", "-C", str(ROOT), "describe", "--always", "--dirty"),
        "Host": ", ".join([model[1] if model else platform.machine(),
                           f"{len(os.sched_getaffinity(0))} CPUs", f"{memory / 2**30:.0f} GB",
                           *["virtual"] * (" hypervisor" in processors)]),
        **{f"Guest {name}": f"Linux {kernel_of(TARGETS[name]).release}" for name in targets},
        **{name: _answer("dpkg-query", "--show", "--showformat=${source:Upstream-Version}", package)
           for name, package in PACKAGES.items()},
        **{name: unstable.package(package).version for name, package in UNSTABLE_PACKAGES.items()
           if unstable.is_unpacked(package)}}
    return {name: fact for name, fact in facts.items() if fact}


def _answer(*command: str) -> str:
    """Empty for a package that is not installed, or a tree that is not a Git checkout."""
    try:
        return run(*command).strip()
    except DevError:
        return ""
