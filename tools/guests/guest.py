# SPDX-License-Identifier: GPL-2.0-or-later
"""A throwaway virtual machine with tapvm in it, which runs any number of shell commands."""

import os
import shlex
import signal
import time
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from types import TracebackType

from tools.building import product
from tools.common.host import DevError, install
from tools.common.targets import TARGETS, Target
from tools.kernels.kernel import kernel_of

from . import image, unstable
from .channel import BOOT_SECONDS, MAX_PAYLOAD, Frame
from .cpio import Archive
from .machine import Machine

COMMAND_SECONDS = 300
PARTS = ("commands", "module")
KILL_GRACE_SECONDS = 60
UNLOAD = f"""
kill -KILL -1 2>/dev/null
tries=0
while [ -d /sys/module/tapvm ] && ! {image.BUSYBOX} rmmod tapvm; do
    [ $((tries += 1)) -lt 20 ] || exit 1
    sleep 1
done
"""

Sink = Callable[[bytes], object]


@dataclass(frozen=True)
class Result:
    status: int
    stdout: bytes
    stderr: bytes

    @property
    def out(self) -> str:
        return self.stdout.decode(errors="backslashreplace")

    @property
    def err(self) -> str:
        return self.stderr.decode(errors="backslashreplace")


class Guest:
    """Boots on entering a `with` block. Leaving it checks that the module unloads.

    Commands run as root in the working directory, where each path of `put` lies under its last
    name. A warning, crash or hang of the guest's kernel raises GuestFault.
    """

    def __init__(self, target: str | Target, *, icount: bool = False, bare: bool = False,
                 put: Iterable[Path] = (), without: Collection[str] = (),
                 optimized: bool = False, qemu_options: Iterable[str] = ()) -> None:
        self.target = TARGETS[target] if isinstance(target, str) else target
        self._icount = icount
        self._bare = bare
        self._paths = list(put)
        self._without = without
        self._optimized = optimized
        self._qemu_options = list(qemu_options)

    def __enter__(self) -> "Guest":
        self._machine = Machine(self.target, self._icount, self._qemu_options)
        try:
            self._boot()
        except BaseException:
            self._machine.close()
            raise
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None,
                 traceback: TracebackType | None) -> None:
        with self._machine:
            if kind is None and not self.broken:
                self.check(UNLOAD, "unload the module")

    @property
    def broken(self) -> bool:
        """Whether GuestFault has been raised."""
        return self._machine.channel.broken

    def run(self, command: str, stdin: bytes = b"", timeout: float = COMMAND_SECONDS) -> Result:
        """A command that outlasts `timeout` seconds is killed, and raises DevError."""
        stdout, stderr = bytearray(), bytearray()
        with open(os.memfd_create("stdin"), "w+b") as source:
            source.write(stdin)
            source.seek(0)
            status = self.stream(command, source.fileno(), stdout.extend, stderr.extend, timeout)
        result = Result(-1 if status is None else status, bytes(stdout), bytes(stderr))
        if status is None:
            raise DevError(f"no end after {timeout} seconds: {command}\n"
                           f"{result.out[-2000:]}{result.err[-2000:]}")
        return result

    def check(self, command: str, purpose: str = "", stdin: bytes = b"",
              timeout: float = COMMAND_SECONDS) -> Result:
        """Like run, but any status other than 0 raises DevError."""
        result = self.run(command, stdin, timeout)
        if result.status != 0:
            raise DevError(f"cannot {purpose or 'run ' + command} in the {self.target.name} guest "
                           f"(status {result.status}):\n{result.err.rstrip()}")
        return result

    def stream(self, command: str, stdin: int | None, stdout: Sink, stderr: Sink,
               timeout: float = float("inf")) -> int | None:
        """Passes input and output on as they come. Returns the status, or None if time ran out."""
        text = os.fsencode(command)
        if len(text) > MAX_PAYLOAD:
            raise DevError(f"a guest command has at most {MAX_PAYLOAD} bytes; put it in a file")
        channel = self._machine.channel
        channel.send(Frame.RUN, text)
        if stdin is None:
            channel.send(Frame.STDIN)
        deadline = time.monotonic() + timeout
        killed, wants_input = False, True
        while True:
            frames, has_input = channel.poll(stdin if wants_input else None)
            for kind, payload in frames:
                if kind == Frame.EXIT:
                    return None if killed else payload[0]
                if kind in (Frame.STDOUT, Frame.STDERR):
                    (stdout if kind == Frame.STDOUT else stderr)(payload)
                wants_input |= kind == Frame.READY
            if has_input and stdin is not None:
                channel.send_input(os.read(stdin, MAX_PAYLOAD))
                wants_input = False
            if time.monotonic() > deadline:
                if killed:
                    raise channel.fault(f"SIGKILL does not end this in the guest: {command}")
                self.signal(signal.SIGKILL)
                killed, deadline = True, time.monotonic() + KILL_GRACE_SECONDS

    def signal(self, number: int) -> None:
        """Signals the running command's process group, as a terminal would."""
        self._machine.channel.send(Frame.SIGNAL, bytes([number]))

    def put(self, *paths: Path) -> None:
        """Copies host files and directories into the working directory."""
        archive = Archive()
        _add_to_work(archive, paths)
        self.unpack(archive)

    def write(self, name: str, data: str | bytes) -> None:
        self.check(f"cat > {shlex.quote(name)}", stdin=os.fsencode(data))

    def read(self, name: str) -> bytes:
        return self.check(f"cat < {shlex.quote(name)}").stdout

    def unpack(self, archive: Archive) -> None:
        self.check(f"cd / && {image.BUSYBOX} cpio -idu", "copy files", archive.additions())

    def _boot(self) -> None:
        target = self.target
        kernel = kernel_of(target)
        files = Archive() if target.workstation else image.base_system(target)
        _add_to_work(files, self._paths)
        commands = None
        if "commands" not in self._without:
            commands = product.commands(target, self._optimized)
        # At random addresses, the emulator would translate a program afresh for each run.
        setup = [f"date -s @{int(time.time())}", "echo 0 > /proc/sys/kernel/randomize_va_space"]
        if "module" not in self._without:
            files.copy(image.MODULE, product.module(target))
            setup.append(f"{image.BUSYBOX} insmod {image.MODULE}")

        if target.workstation:
            assert kernel.root
            install(["kmod"])
            shares = {"usr": Path("/usr"), "kernel": kernel.root,
                      "commands": commands or image.BOOT, unstable.SHARE: unstable.folder()}
            self._machine.resume_workstation(image.base_system(target).initramfs(), shares)
            self.unpack(files)
            setup.append(f"/opt/boot/mount-host {'bare' if self._bare else ''}")
        else:
            if commands:
                for name in product.COMMANDS:
                    files.copy(f"{image.COMMANDS}/{name}", commands / name)
            if commands and not self._bare and not kernel.has("CONFIG_DEBUG_INFO_BTF"):
                files.copy(f"/usr/lib/modules/{kernel.release}/tapvm.index", product.index(target))
            if kernel.root:  # As the kernel's package would.
                files.copy(f"/boot/config-{kernel.release}", kernel.tree / ".config")
            self._machine.boot_device(files.initramfs())
        self.check(f"{' && '.join(setup)} || {{ dmesg | tail >&2; exit 1; }}", "finish booting",
                   timeout=BOOT_SECONDS)


def _add_to_work(archive: Archive, paths: Iterable[Path]) -> None:
    for path in paths:
        archive.copy(f"{image.WORK}/{os.path.basename(os.path.abspath(path))}", path)
