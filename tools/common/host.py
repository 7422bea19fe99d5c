# SPDX-License-Identifier: GPL-2.0-or-later
"""The development machine: running its programs and installing its Debian packages."""

import fcntl
import os
import shlex
import subprocess
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
JOBS = int(os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or len(os.sched_getaffinity(0)))

Argument = str | Path


class DevError(Exception):
    """A failure whose message is all that the user needs."""


def say(text: str) -> None:
    print(f"dev: {text}", file=sys.stderr, flush=True)


def run(*command: Argument, cwd: Path | None = None, env: Mapping[str, str] | None = None,
        show: bool = False) -> str:
    """Returns the command's stdout, or with `show` lets all of its output through to stderr."""
    words = [str(word) for word in command]
    try:
        done = subprocess.run(
            words, cwd=cwd, env={**os.environ, **(env or {})}, stdin=subprocess.DEVNULL,
            stdout=sys.stderr if show else subprocess.PIPE,
            stderr=None if show else subprocess.PIPE, text=True, errors="replace")
    except OSError as error:
        raise DevError(f"cannot run {words[0]}: {error.strerror}") from error
    if done.returncode != 0:
        output = "" if show else f"\n{done.stdout}{done.stderr}".rstrip()
        raise DevError(f"status {done.returncode} from: {shlex.join(words)}{output}")
    return done.stdout or ""


def install(packages: Iterable[str]) -> None:
    """Installs those of the Debian packages that are missing."""
    wanted = sorted(set(packages))
    if not wanted:
        return
    listing = subprocess.run(
        ["dpkg-query", "--show", "--showformat=${db:Status-Status} ${Package}\n", *wanted],
        capture_output=True, text=True).stdout.splitlines()
    missing = [package for package in wanted if f"installed {package}" not in listing]
    if not missing:
        return
    say(f"installing Debian packages: {' '.join(missing)}")
    apt = [*([] if os.geteuid() == 0 else ["sudo"]), "env", "DEBIAN_FRONTEND=noninteractive",
           "apt-get", "-q", "-o", "DPkg::Lock::Timeout=600"]
    with open(__file__) as turn:  # Stages run side by side, and apt does not wait for every lock.
        fcntl.flock(turn, fcntl.LOCK_EX)
        try:
            run(*apt, "update")
        except DevError as error:  # One broken source need not keep the others' packages away.
            say(str(error))
        run(*apt, "install", "--yes", "--no-install-recommends", *missing)


def entry_point(main: Callable[[], int]) -> None:
    """Exits with main's status, turning expected failures into a message."""
    os.environ["PATH"] += ":/usr/sbin:/sbin"
    try:
        sys.exit(main())
    except DevError as error:
        say(f"error: {error}")
        sys.exit(125)
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        sys.exit(141)
