# SPDX-License-Identifier: GPL-2.0-or-later
"""Guests that this machine's OpenSSH reaches on its own loopback, each running dropbear."""

import contextlib
import os
import re
import shutil
import socket
import tempfile
import threading
from pathlib import Path

from tools.building import product
from tools.building.fixtures import build_program
from tools.common.host import install, run
from tools.guests.guest import Guest
from tools.guests.packaged import add_packaged

DROPBEAR = ("dropbear-bin", "libc6", "libcrypt1", "libgcc-s1", "libgmp10", "libtomcrypt1",
            "libtommath1", "zlib1g")


class Port:
    """Leads to the guest's port 22. A guest has no network, so the bytes go as a command's input.

    The guest runs one command at a time, so it takes one connection, and nothing else meanwhile.
    """

    def __init__(self, guest: Guest) -> None:
        self._guest = guest
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._connection: socket.socket | None = None
        self._errors: list[Exception] = []
        self.busy = threading.Lock()
        self.number = self._listener.getsockname()[1]
        self._thread = threading.Thread(target=self._serve)
        self._thread.start()

    def cut(self) -> None:
        if self._connection:
            with contextlib.suppress(OSError):
                self._connection.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self.cut()
        self._listener.shutdown(socket.SHUT_RDWR)
        self._thread.join()
        self._listener.close()
        if self._errors:
            raise self._errors[0]

    def _serve(self) -> None:
        while True:
            try:
                self._connection, _ = self._listener.accept()
            except OSError:
                return
            with self.busy, self._connection as connection:
                # Unlike a socket, this pipe just ends when the connection is reset.
                inner, outer = os.pipe()
                feeder = threading.Thread(target=self._feed, args=(connection, outer))
                feeder.start()
                try:
                    self._guest.stream("/opt/busybox/nc 127.0.0.1 22", inner, self._send,
                                       lambda _: None)
                except Exception as error:
                    self._errors.append(error)
                self.cut()
                os.close(inner)
                feeder.join()

    def _feed(self, connection: socket.socket, pipe: int) -> None:
        with contextlib.suppress(OSError), open(pipe, "wb", buffering=0) as sink:
            while data := connection.recv(4096):
                sink.write(data)

    def _send(self, data: bytes) -> None:
        if self._connection:
            with contextlib.suppress(OSError):
                self._connection.sendall(data)


class Rack(contextlib.ExitStack):
    """With `environment`, ssh knows each guest by its target's name, and `unplugged` as well."""

    def __init__(self) -> None:
        super().__init__()
        install(["openssh-client"])
        self.directory = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.tapvm = product.host_build("tapvm") / "bin/tapvm"
        self.ports: dict[str, Port] = {}
        self._guests: dict[str, Guest] = {}
        run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.directory / "key")
        # ssh finds the user's configuration by the password file, which a test cannot change.
        wrapper = self.directory / "ssh"
        wrapper.write_text(f'#!/bin/sh\nexec {shutil.which("ssh")} -F "${{0%/*}}/config" "$@"\n')
        wrapper.chmod(0o700)
        self.environment = os.environ | {"PATH": f"{self.directory}:{os.environ['PATH']}"}
        closed = self.enter_context(socket.socket())
        closed.bind(("127.0.0.1", 0))
        self._configure("unplugged", closed.getsockname()[1])

    def add(self, guest: Guest) -> None:
        name = guest.target.name
        add_packaged(guest, DROPBEAR, ["usr/sbin/dropbear", "usr/bin/dropbearkey"])
        guest.put(build_program(guest.target, Path(__file__).parent / "seed.c"))
        guest.check("./seed", stdin=os.urandom(64))
        public = guest.check(
            "rm -rf /root/.ssh && mkdir -m 700 /root/.ssh && cat > /root/.ssh/authorized_keys && "
            "ln -sf $(which tapvm-run) /usr/bin/ && dropbearkey -t ed25519 -f /root/.ssh/host && "
            "dropbear -s -p 127.0.0.1:22 -r /root/.ssh/host -P /run/dropbear.pid",
            stdin=(self.directory / "key.pub").read_bytes()).out
        self.callback(guest.check, "kill $(cat /run/dropbear.pid); rm /usr/bin/tapvm-run")
        with open(self.directory / "known", "a") as known:
            print(name, re.findall(r"ssh-ed25519 \S+", public)[0], file=known)
        self._guests[name] = guest
        self.ports[name] = Port(guest)
        self.callback(self.ports[name].close)
        self._configure(name, self.ports[name].number)

    def on(self, name: str, command: str) -> str:
        """Runs a command in a guest, once its connection has ended."""
        with self.ports[name].busy:
            return self._guests[name].check(command).out

    def _configure(self, name: str, port: int) -> None:
        with open(self.directory / "config", "a") as config:
            config.write(f"""
                Host {name}
                HostName 127.0.0.1
                Port {port}
                HostKeyAlias {name}
                IdentityFile {self.directory}/key
                IdentityAgent none
                UserKnownHostsFile {self.directory}/known
                User root
                RequestTTY force
                RemoteCommand false
            """)
