# SPDX-License-Identifier: GPL-2.0-or-later
"""Speaks to tapvm --language-server as an editor would."""

import json
import subprocess

URI = "file:///work/a%20script.stp"
CARET = "‸"


class Client:
    def __init__(self, command, environment=None):
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                        env=environment)
        self.last_id = 0

    def close(self):
        self.process.communicate(timeout=60)
        return self.process.returncode

    def write(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def send_body(self, body):
        self.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))

    def notify(self, method, params=None, **more):
        self.send_body(json.dumps({"jsonrpc": "2.0", "method": method, "params": params or {},
                                   **more}).encode())

    def receive(self, is_wanted=lambda message: "id" in message):
        while True:
            length = int(self.process.stdout.readline().split(b":")[1])
            message = json.loads(self.process.stdout.read(length + 2))
            if is_wanted(message):
                return message

    def request(self, method, params=None):
        self.last_id += 1
        self.notify(method, params, id=self.last_id)
        return self.receive(lambda message: message.get("id") == self.last_id)

    def diagnostics(self):
        return self.receive(lambda message: "method" in message)["params"]["diagnostics"]

    def open(self, text):
        """Returns its diagnostics."""
        self.notify("textDocument/didOpen", {"textDocument": {"uri": URI, "text": text}})
        return self.diagnostics()

    def ask(self, question, text):
        """The place is where the text has CARET."""
        self.open(text.replace(CARET, ""))
        lines = text.partition(CARET)[0].split("\n")
        position = {"line": len(lines) - 1,
                    "character": len(lines[-1].encode("utf-16-le")) // 2}
        return self.request(f"textDocument/{question}",
                            {"textDocument": {"uri": URI}, "position": position})["result"]
