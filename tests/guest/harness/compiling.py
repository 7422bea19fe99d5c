# SPDX-License-Identifier: GPL-2.0-or-later
"""Compiles on the host, which is far quicker than in a guest."""

import functools
import re
import subprocess
from pathlib import Path

from tools.building import product
from tools.common.host import Argument
from tools.guests.guest import Result

_RUNS_NOTHING = re.compile(r"-g?p[1-4]|-[lL]|--dump-[a-z-]+|--make-native")


@functools.cache
def compiler() -> Path:
    return product.host_build("tapvm") / "bin/tapvm"


def on_host(*arguments: Argument, directory: str | Path | None = None) -> Result:
    """Runs tapvm. The arguments must stop it before it runs anything in the host's kernel."""
    assert any(_RUNS_NOTHING.fullmatch(str(word)) for word in arguments), arguments
    done = subprocess.run([compiler(), *arguments], cwd=directory, stdin=subprocess.DEVNULL,
                          capture_output=True, check=False)
    return Result(done.returncode, done.stdout, done.stderr)
