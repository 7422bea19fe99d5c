# SPDX-License-Identifier: GPL-2.0-or-later
"""./dev build, run, guest and kernel."""

import argparse
import os
import shlex
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from types import FrameType

from tools.building import product
from tools.common.host import entry_point
from tools.common.targets import TARGETS
from tools.guests.guest import PARTS, Guest
from tools.guests.mirror import Mirror
from tools.kernels.kernel import kernel_of

FORWARDED_INTERRUPTS = 2


def attach(guest: Guest, command: str) -> int:
    """Runs a command with this process's input, output and Ctrl-C."""
    interrupts = 0

    def interrupt(number: int, _: FrameType | None) -> None:
        nonlocal interrupts
        interrupts += 1
        if interrupts > FORWARDED_INTERRUPTS:
            raise KeyboardInterrupt
        guest.signal(number)

    def write(descriptor: int, data: bytes) -> None:
        while data:
            data = data[os.write(descriptor, data):]

    previous = {number: signal.signal(number, interrupt)
                for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        status = guest.stream(command, 0 if _may_read_stdin() else None,
                              lambda data: write(1, data), lambda data: write(2, data))
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
    assert status is not None
    return status


def _may_read_stdin() -> bool:
    """A background job that read its terminal would be stopped."""
    try:
        return sys.stdin is not None and (not os.isatty(0) or os.tcgetpgrp(0) == os.getpgrp())
    except OSError:
        return False


def build(arguments: Sequence[str]) -> int:
    argparse.ArgumentParser(
        "./dev build", description="Build build/bin/tapvm and tapvm-run.").parse_args(arguments)
    product.host_build(*product.COMMANDS)
    return 0


def run(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(
        "./dev run", usage="./dev run [--target T] ARGS...",
        description="Run tapvm ARGS... in a throwaway guest.")
    parser.add_argument("--target", choices=TARGETS, default="x86")
    if not arguments:
        parser.error("tapvm needs a script: a file, or -e 'probe oneshot { println(\"hello\") }'")
    own = 2 if arguments[0] == "--target" else int(arguments[0].startswith("--target="))
    target = parser.parse_args(arguments[:own]).target
    mirror = Mirror(arguments[own:])
    with Guest(target) as guest:
        mirror.send(guest)
        status = attach(guest, f"cd {shlex.quote(mirror.directory)} && "
                               f"exec tapvm {shlex.join(arguments[own:])}")
        mirror.fetch(guest)
    return status


def guest(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(
        "./dev guest", usage="./dev guest T [OPTION]... -- 'SHELL COMMAND'",
        description="Run a shell command as root in a throwaway guest that has tapvm loaded.")
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("--icount", action="store_true",
                        help="one CPU, one nanosecond per instruction")
    parser.add_argument("--bare", action="store_true", help="no DWARF and no index in the guest")
    parser.add_argument("--put", action="append", default=[], type=Path, metavar="PATH",
                        help="copy a file or directory into the guest's working directory")
    parser.add_argument("--without", action="append", default=[], choices=PARTS,
                        help="leave this part of tapvm unbuilt and out of the guest")
    split = arguments.index("--") if "--" in arguments else len(arguments)
    options = parser.parse_args(arguments[:split])
    if not arguments[split + 1:]:
        parser.error("the shell command is missing; it follows --")
    for path in options.put:
        if not path.exists():
            parser.error(f"--put {path}: no such file or directory")
    with Guest(options.target, icount=options.icount, bare=options.bare, put=options.put,
               without=options.without) as machine:
        return attach(machine, " ".join(arguments[split + 1:]))


def kernel(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(
        "./dev kernel", description="Print the directory to give `tapvm -r` for a guest.")
    parser.add_argument("target", choices=TARGETS)
    print(kernel_of(TARGETS[parser.parse_args(arguments).target]).tree)
    return 0


if __name__ == "__main__":
    ACTIONS = {"build": build, "run": run, "guest": guest, "kernel": kernel}
    entry_point(lambda: ACTIONS[sys.argv[1]](sys.argv[2:]))
