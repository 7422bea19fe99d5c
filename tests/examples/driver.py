# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs in the guest: starts a batch of programs, puts them under the load, and ends them.

Reads the orders from stdin and writes the results to stdout, both as JSON.
"""

import contextlib
import fcntl
import json
import os
import signal
import struct
import subprocess
import sys
import termios
import time
from pathlib import Path

ARMED = "starting run"
REPORT = "----- probe hit report:"
SHOWN_BYTES = 2000
TIMER_SLACK_SECONDS = 0.5


class Script:
    """One running program. It has a terminal of its own, without which the games do not start."""

    def __init__(self, program: str, target: int | None, seconds: float) -> None:
        self._out, self._err = Path(f"/tmp/{program}.out"), Path(f"/tmp/{program}.err")
        self._seconds = seconds
        self._due = 0.0
        self._keyboard, terminal = os.openpty()
        self._resize(24, 80)
        options = ["-x", str(target)] if target else []
        with self._out.open("w") as out, self._err.open("w") as err:
            self._process = subprocess.Popen(
                ["setsid", "--ctty", "tapvm-run", "-v", *options, program], stdin=terminal,
                stdout=out, stderr=err)
        os.close(terminal)

    def has_started(self) -> bool:
        if self._process.poll() is None and ARMED not in _text(self._err.read_bytes()):
            return False
        self._due = time.monotonic() + self._seconds + TIMER_SLACK_SECONDS
        return True

    def use_terminal(self) -> None:
        with contextlib.suppress(OSError):  # The script may have ended.
            os.write(self._keyboard, b" \n")
            self._resize(30, 100)

    def await_timers(self) -> None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(max(0, self._due - time.monotonic()))

    def interrupt(self) -> None:
        self._process.send_signal(signal.SIGINT)

    def result(self) -> dict[str, int | str]:
        status = self._process.wait()
        output, _, report = self._out.read_bytes().partition(REPORT.encode())
        messages = [line for line in _text(self._err.read_bytes()).splitlines()
                    if not line.startswith("Pass ")]
        self._out.unlink()
        return {"status": status, "messages": "\n".join(messages),
                "output": _text(output[:SHOWN_BYTES]), "report": _text(report)}

    def _resize(self, rows: int, columns: int) -> None:
        fcntl.ioctl(self._keyboard, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))


def _text(data: bytes) -> str:
    return data.decode(errors="backslashreplace")


def _greet(starting: list[Script]) -> None:
    """Gives each script its input as soon as it runs, since a game is soon over."""
    while starting:
        time.sleep(0.2)
        started = [script for script in starting if script.has_started()]
        if started:
            subprocess.run("./keys", check=True)
        for script in started:
            script.use_terminal()
        starting = [script for script in starting if script not in started]


def main() -> None:
    # The load waits for its input to end, so that its process id is known before it starts.
    load = subprocess.Popen("./load.sh", stdin=subprocess.PIPE, stdout=sys.stderr)
    scripts = [Script(order["program"], load.pid if order["follows_target"] else None,
                      order["seconds"]) for order in json.load(sys.stdin)]
    try:
        _greet(scripts)
        load.communicate()
        for file in Path("/proc/systemtap").glob("*/*"):
            with contextlib.suppress(OSError):  # A failure shows in the script's own result.
                file.read_bytes()
        for script in scripts:
            script.await_timers()
    finally:
        for script in scripts:
            script.interrupt()
    json.dump([script.result() for script in scripts], sys.stdout)
    sys.exit(load.returncode)


if __name__ == "__main__":
    main()
