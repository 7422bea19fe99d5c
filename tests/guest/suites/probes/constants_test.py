# SPDX-License-Identifier: GPL-2.0-or-later
"""The macros that @const knows have the values that the kernel's own headers give them."""

import re
import tempfile
from pathlib import Path

from tools.building.fixtures import build_module
from tools.common.host import ROOT

from .fixture import FixtureCase

TABLES = ROOT / "compiler/probes/values/constants.cpp"
DERIVED = ("HZ", "NR_CPUS", "PAGE_SHIFT", "PAGE_SIZE", "THREAD_SIZE", "TIF_SIGPENDING",
           "_TIF_SIGPENDING")
HEADERS = ("fs", "futex", "if_ether", "kdev_t", "mman", "module", "sched", "socket")


class Constants(FixtureCase):
    def test_every_macro_agrees_with_the_headers(self):
        names = sorted({*re.findall(r"\b([A-Z_][A-Z0-9_]+)=-?\d", TABLES.read_text()), *DERIVED})
        self.assertGreater(len(names), 300)
        body = "".join(f'println(@const("{name}"))\n' for name in names)
        values = self.output(self.trace("symbols", f"probe begin {{ {body} }}", ":")).split()
        checks = "".join(f'\tBUILD_BUG_ON((long long)(uintptr_t)({name}) != {value}LL);\n'
                         if name == "NULL" else
                         f'\tBUILD_BUG_ON((u64)({name}) != {int(value) % 2 ** 64}ULL);\n'
                         for name, value in zip(names, values, strict=True))
        with tempfile.TemporaryDirectory() as directory:
            sources = Path(directory, "constants")
            sources.mkdir()
            (sources / "Kbuild").write_text("obj-m := constants.o\n")
            (sources / "constants.c").write_text(
                "".join(f"#include <linux/{header}.h>\n" for header in HEADERS)
                + f"static int check(void)\n{{\n{checks}\treturn 0;\n}}\n"
                + 'module_init(check);\nMODULE_LICENSE("GPL");\n')
            build_module(self.guest.target, sources)
