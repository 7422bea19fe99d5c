# SPDX-License-Identifier: GPL-2.0-or-later
"""Usage: python3 -m tests.threads.check TAPVM RACE

Runs each script here on real threads, under ThreadSanitizer. The scripts check their own sums.
In them HIT and MEANWHILE are probe points, and $1 is the number of hits.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from tools.common.targets import TARGETS
from tools.kernels.kernel import kernel_of

SCRIPTS = sorted(Path(__file__).parent.glob("*.stp"))
THREADS = 4
HITS_EACH = 10000


def text_of(script: Path, hit: str, meanwhile: str) -> str:
    return script.read_text().replace("HIT", hit).replace("MEANWHILE", meanwhile)


def records_of(script: Path, hits: int) -> int:
    return hits if script.stem == "rings" else 0


def passes(script: Path, tapvm: str, race: str, directory: str) -> bool:
    hits = THREADS * HITS_EACH
    text = text_of(script, 'kprobe.function("vfs_read")', "timer.ms(1)")
    subprocess.run([tapvm, "-r", kernel_of(TARGETS["x86"]).tree, "-p4", "-m", script.stem, "-e",
                    text, str(hits)], cwd=directory, stdout=subprocess.DEVNULL, check=True)
    # The sanitizer cannot lay out its memory where the kernel randomizes much.
    done = subprocess.run(["setarch", "--addr-no-randomize", race, f"{script.stem}.tvm",
                           str(THREADS), str(HITS_EACH)], cwd=directory, stdout=subprocess.PIPE,
                          text=True)
    is_right = (done.returncode, done.stdout) == (0, f"{records_of(script, hits)}\n")
    print("ok  " if is_right else "FAIL", script.name, done.stdout.strip(), flush=True)
    return is_right


def main() -> int:
    with tempfile.TemporaryDirectory() as directory:
        passed = sum(passes(script, sys.argv[1], sys.argv[2], directory) for script in SCRIPTS)
    print(f"{passed} passed, {len(SCRIPTS) - passed} failed")
    return int(passed < len(SCRIPTS))


if __name__ == "__main__":
    sys.exit(main())
