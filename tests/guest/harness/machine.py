# SPDX-License-Identifier: GPL-2.0-or-later
"""The processes behind a guest: QEMU, and a file server for each directory it borrows."""

import contextlib
import functools
import os
import socket
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .channel import Channel
from .host import install
from .kernels import kernel_of
from .targets import Target

VIRTIOFSD = "/usr/lib/qemu/virtiofsd"


class Machine(contextlib.ExitStack):
    """An emulated computer, switched off on close."""

    channel: Channel

    def __init__(self, target: Target, icount: bool) -> None:
        super().__init__()
        self._target = target
        self._icount = icount
        self._passed: list[int] = []
        install([target.architecture.qemu_package])

    def boot(self, initramfs: bytes, shares: Mapping[str, Path]) -> None:
        initrd = self._pass(os.memfd_create("initramfs"))
        with open(initrd, "wb", closefd=False) as file:
            file.write(initramfs)
        options = ["-initrd", f"/dev/fd/{initrd}"]
        for tag, directory in shares.items():
            options += ["-chardev", f"socket,id={tag},fd={self._serve(directory)}",
                        "-device", f"vhost-user-fs-pci,chardev={tag},tag={tag}"]
        self._start(options)
        self.channel.await_boot()

    def _pass(self, descriptor: int) -> int:
        """Hands a descriptor over to QEMU."""
        self._passed.append(descriptor)
        return descriptor

    def _spawn(self, command: Sequence[str], **options: Any) -> subprocess.Popen[bytes]:
        """Starts a process that Ctrl-C does not reach, and that cannot outlive this one."""
        process = self.enter_context(subprocess.Popen(
            ["setpriv", "--pdeathsig", "KILL", *command], start_new_session=True, **options))
        self.callback(process.kill)
        return process

    def _start(self, options: Sequence[str]) -> None:
        console, console_end = os.pipe()
        self.callback(os.close, console)
        qemu = self._spawn(
            [*self._hardware(f"/dev/fd/{self._pass(console_end)}"), *options],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=console_end,
            pass_fds=self._passed)
        while self._passed:
            os.close(self._passed.pop())
        assert qemu.stdin and qemu.stdout
        self.channel = Channel(qemu.stdin.fileno(), qemu.stdout.fileno(), console)

    def _hardware(self, console: str) -> list[str]:
        target = self._target
        kernel = kernel_of(target)
        port = "/dev/vport0p1" if target.workstation else "/dev/ttyS1"
        # /dev/kvm can exist and yet hang the guest, so it is used only on request.
        kvm = os.environ.get("TAPVM_KVM") and target.workstation and not self._icount
        command = [
            target.architecture.qemu, *target.machine, "-accel", "kvm" if kvm else "tcg",
            "-nodefaults", "-no-reboot", "-display", "none", "-nic", "none",
            "-m", str(target.memory_mb), "-smp", str(1 if self._icount else target.cpus),
            "-kernel", str(kernel.image), "-serial", f"file:{console}",
            "-append", f"{target.kernel_options} quiet panic=-1 channel={port}",
            "-chardev", "stdio,id=agent,signal=off"]
        if kernel.device_tree:
            command += ["-dtb", str(kernel.device_tree)]
        if self._icount:
            command += ["-icount", "shift=0,sleep=off"]
        if not target.workstation:
            return [*command, "-serial", "chardev:agent"]
        return [*command, "-device", "virtio-serial-pci,max_ports=2",
                "-device", "virtserialport,chardev=agent", "-machine", "memory-backend=ram",
                "-object", f"memory-backend-memfd,id=ram,size={target.memory_mb}M,share=on"]

    def _serve(self, directory: Path) -> int:
        """Starts a file server, and returns QEMU's connection to it."""
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind("")
            listener.listen()
            client = socket.socket(socket.AF_UNIX)
            client.connect(listener.getsockname())
            server = [VIRTIOFSD, f"--fd={listener.fileno()}", "--rlimit-nofile=0", "-o",
                      f"source={directory},sandbox=chroot,cache=always,log_level=err"]
            self._spawn([*_read_only(directory), *server], pass_fds=[listener.fileno()],
                        stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                        stderr=subprocess.DEVNULL)
        return self._pass(client.detach())


@functools.cache
def _unshare() -> list[str]:
    """The command for a private view of the mounts; empty where a container forbids that."""
    command = ["unshare", "--mount", *([] if os.geteuid() == 0 else ["--map-root-user"])]
    return command if subprocess.run([*command, "true"], capture_output=True).returncode == 0 else []


def _read_only(directory: Path) -> list[str]:
    """A command prefix under which not even a guest that remounts can write to `directory`."""
    script = 'mount --bind -o ro "$0" "$0" && exec "$@"'
    return [*_unshare(), "sh", "-c", script, str(directory)] if _unshare() else []
