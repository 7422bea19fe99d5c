# SPDX-License-Identifier: GPL-2.0-or-later
"""The inputs that fuzzing starts from: the script cases, generated programs and stored files."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.cases.harness.case import DIRECTORY, LIBRARY, select
from tests.cases.harness.script import Script
from tests.generator.program import generate
from tools.building import product
from tools.common import cache
from tools.common.host import ROOT, DevError

STORED = ROOT / "tests/unit/loader/stored"
GENERATED = 40


def _scripts() -> list[Script]:
    return [*(case.script for case in select([])),
            *(Script(generate(seed).encode()) for seed in range(GENERATED))]


def scripts() -> list[bytes]:
    library = sorted(ROOT.glob("tapset/**/*.stp*"))
    return [*(script.text for script in _scripts()), *(file.read_bytes() for file in library)]


def programs() -> list[bytes]:
    """Those of the scripts that compile."""
    tapvm = product.host_build("tapvm") / "bin/tapvm"
    sources = _scripts()

    def fill(directory: Path) -> None:
        with tempfile.TemporaryDirectory() as name:
            scratch = Path(name)
            shutil.copytree(DIRECTORY / LIBRARY, scratch / LIBRARY)
            for number, script in enumerate(sources):
                (scratch / "seed.stp").write_bytes(script.text)
                subprocess.run([str(tapvm), "--runtime=user", *script.options, "-p4", "-m", "seed",
                                "seed.stp", *script.arguments], cwd=scratch,
                               stdin=subprocess.DEVNULL, capture_output=True)
                if (scratch / "seed.tvm").exists():
                    shutil.move(scratch / "seed.tvm", directory / f"{number:04}.tvm")
        if len(list(directory.glob("*.tvm"))) < len(sources) // 2:
            raise DevError("most of the script cases do not compile, so there are too few seeds")

    key = cache.digest(tapvm, DIRECTORY / LIBRARY, repr(sources))
    compiled = sorted(cache.entry(f"fuzz/seeds/{key}", fill).glob("*.tvm"))
    return [file.read_bytes() for file in (*compiled, *sorted(STORED.glob("*.tvm")))]


def indexes() -> list[bytes]:
    return [file.read_bytes() for file in sorted(ROOT.glob("tests/data/target/*.index"))]


def bulk_traces() -> list[bytes]:
    files = [file.read_bytes() for file in sorted(STORED.glob("v*_[0-9]"))]
    return [*files, b"".join(files)]
