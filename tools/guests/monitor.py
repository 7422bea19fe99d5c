# SPDX-License-Identifier: GPL-2.0-or-later
"""QEMU's machine protocol, as far as saving, restoring and plugging in devices need it."""

import json
import shlex
import socket
import time
from pathlib import Path
from typing import Any

from tools.common.host import DevError


class Monitor:
    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._replies = connection.makefile("rb")
        self.call("qmp_capabilities")
        # Guest memory is a file of our own, which is far quicker to copy than to migrate.
        self.call("migrate-set-capabilities",
                  capabilities=[{"capability": "x-ignore-shared", "state": True}])

    def close(self) -> None:
        self._replies.close()

    def call(self, command: str, **arguments: Any) -> Any:
        self._connection.sendall(json.dumps({"execute": command, "arguments": arguments}).encode())
        for line in self._replies:
            reply = json.loads(line)
            if "error" in reply:
                raise DevError(f"QEMU refused {command}: {reply['error']['desc']}")
            if "return" in reply:
                return reply["return"]
        raise ConnectionResetError

    def save(self, devices: Path) -> None:
        """Writes the state of everything but memory, and leaves the machine stopped."""
        self.call("migrate", uri=f"exec:cat > {shlex.quote(str(devices))}")
        self._await_migration()

    def restore(self, devices: Path) -> None:
        self.call("migrate-incoming", uri=f"exec:cat {shlex.quote(str(devices))}")
        self._await_migration()
        while not self.call("query-status")["running"]:
            time.sleep(0.01)

    def _await_migration(self) -> None:
        while (state := self.call("query-migrate")).get("status") != "completed":
            if state.get("status") == "failed":
                raise DevError(f"QEMU cannot save or restore the guest: {state.get('error-desc')}")
            time.sleep(0.01)
