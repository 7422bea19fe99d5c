# SPDX-License-Identifier: GPL-2.0-or-later
"""Speaks to tapvm --language-server as an editor would."""

import json
import subprocess
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

URI = "file:///work/a%20script.stp"
CARET = "‸"


class Client:
    def __init__(self, command: Sequence[str | Path],
                 environment: Mapping[str, str] | None = None) -> None:
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                        env=environment)
        assert self.process.stdin and self.process.stdout
        self._in, self._out = self.process.stdin, self.process.stdout
        self.last_id = 0

    def close(self) -> int:
        self.process.communicate(timeout=60)
        return self.process.returncode

    def write(self, data: bytes) -> None:
        self._in.write(data)
        self._in.flush()

    def send_body(self, body: bytes) -> None:
        self.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))

    def notify(self, method: str, params: object = None, **more: object) -> None:
        self.send_body(json.dumps({"jsonrpc": "2.0", "method": method, "params": params or {},
                                   **more}).encode())

    def receive(self, is_wanted: Callable[[Any], Any] = lambda message: "id" in message) -> Any:
        while True:
            length = int(self._out.readline().split(b":")[1])
            message = json.loads(self._out.read(length + 2))
            if is_wanted(message):
                return message

    def request(self, method: str, params: object = None) -> Any:
        self.last_id += 1
        self.notify(method, params, id=self.last_id)
        return self.receive(lambda message: message.get("id") == self.last_id)

    def diagnostics(self) -> Any:
        return self.receive(lambda message: "method" in message)["params"]["diagnostics"]

    def open(self, text: str) -> Any:
        """Returns its diagnostics."""
        self.notify("textDocument/didOpen", {"textDocument": {"uri": URI, "text": text}})
        return self.diagnostics()

    def ask(self, question: str, text: str) -> Any:
        """The place is where the text has CARET."""
        self.open(text.replace(CARET, ""))
        lines = text.partition(CARET)[0].split("\n")
        position = {"line": len(lines) - 1,
                    "character": len(lines[-1].encode("utf-16-le")) // 2}
        return self.request(f"textDocument/{question}",
                            {"textDocument": {"uri": URI}, "position": position})["result"]
