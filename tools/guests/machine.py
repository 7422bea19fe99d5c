# SPDX-License-Identifier: GPL-2.0-or-later
"""The processes behind a guest: QEMU, and a file server for each directory it borrows."""

import contextlib
import errno
import os
import re
import socket
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from tools.building.fixtures import build_program
from tools.common import cache
from tools.common.host import ROOT, run, say
from tools.common.targets import Target
from tools.kernels.kernel import kernel_of

from . import shares
from .channel import Channel
from .emulators import emulator, firmware_options
from .monitor import Monitor


class Machine(contextlib.ExitStack):
    """An emulated computer, switched off on close."""

    channel: Channel

    def __init__(self, target: Target, icount: bool, options: Sequence[str] = ()) -> None:
        super().__init__()
        self._target = target
        self._icount = icount
        self._options = options
        self._passed: list[int] = []
        self._qemu = emulator(target)

    def boot_device(self, initramfs: bytes) -> None:
        memory = self._new_memory()
        self._start(memory, self._initrd(initramfs))
        self.channel.await_boot()
        self.channel.place_input_in(memory, self._target.memory_base)

    def boot_disk(self, initramfs: bytes) -> None:
        self._start(self._new_memory(), [*self._initrd(initramfs), "-append",
                                         self._command_line() + self._clock_rates()])
        self.channel.await_boot()

    def resume_workstation(self, initramfs: bytes, borrowed: Mapping[str, Path]) -> None:
        """Carries on from a cached copy of the booted machine, which costs far less than a boot."""
        def fill(directory: Path) -> None:
            say(f"booting the {self._target.name} guest, to save its state for later runs")
            with Machine(self._target, self._icount) as original:
                original._boot_and_save(initramfs, directory)

        key = cache.digest(kernel_of(self._target).identity, initramfs, Path(__file__),
                           str(self._qemu.stat().st_mtime_ns), *self._hardware(),
                           *self._target.channel_device)
        saved = cache.entry(f"booted/{self._target.name}-{key}", fill)
        memory = self._new_memory()
        with open(saved / "memory", "rb") as file:
            _copy_sparse(file.fileno(), memory)
        options = ["-incoming", "defer"]
        for tag, directory in borrowed.items():
            options += ["-chardev", f"socket,id={tag},fd={self._serve(directory)}"]
        with self._start_workstation(memory, options) as monitor:
            monitor.restore(saved / "devices")
            # These devices cannot be saved, so they are plugged in afterwards.
            for tag in borrowed:
                monitor.call("device_add", driver="vhost-user-fs-pci", chardev=tag, tag=tag)
        self.channel.start_watching()

    def _boot_and_save(self, initramfs: bytes, directory: Path) -> None:
        memory = self._new_memory()
        options = [*self._initrd(initramfs), "-append", self._command_line() + self._clock_rates()]
        with self._start_workstation(memory, options) as monitor:
            self.channel.await_boot()
            monitor.save(directory / "devices")
            with open(directory / "memory", "wb") as file:
                _copy_sparse(memory, file.fileno())
            monitor.call("quit")
        self.channel.await_exit()  # Only now is the saved state sure to be all written.

    def _clock_rates(self) -> str:
        """Kernel options. On a busy host, the guest's own measurements can be far out."""
        if self._icount:
            return ""
        khz = int(run(build_program(self._target, ROOT / "tools/guests/boot/tsc_rate.c")))
        config = (kernel_of(self._target).tree / ".config").read_text()
        ticks_per_second = int(re.findall(r"^CONFIG_HZ=(\d+)", config, re.MULTILINE)[0])
        return f" tsc_early_khz={khz} lpj={khz * 1000 // ticks_per_second}"

    def _command_line(self) -> str:
        return f"{self._target.kernel_options} quiet panic=-1 channel={self._target.channel}"

    def _new_memory(self) -> int:
        memory = os.memfd_create("guest")
        self.callback(os.close, memory)
        os.ftruncate(memory, self._target.memory_mb << 20)
        return memory

    def _initrd(self, initramfs: bytes) -> list[str]:
        descriptor = self._pass(os.memfd_create("initramfs"))
        with open(descriptor, "wb", closefd=False) as file:
            file.write(initramfs)
        return ["-initrd", f"/dev/fd/{descriptor}"]

    def _pass(self, descriptor: int) -> int:
        """Hands a descriptor over to QEMU."""
        self._passed.append(descriptor)
        return descriptor

    def _spawn(self, command: Sequence[str], **options: Any) -> subprocess.Popen[bytes]:
        """Starts a process that Ctrl-C does not reach, and that cannot outlive this thread."""
        process = self.enter_context(subprocess.Popen(
            ["setpriv", "--pdeathsig", "KILL", *command], process_group=0, **options))
        self.callback(process.kill)
        return process

    def _serve(self, directory: Path) -> int:
        """Starts a file server, and returns QEMU's connection to it."""
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind("")
            listener.listen()
            client = socket.socket(socket.AF_UNIX)
            client.connect(listener.getsockname())
            self._spawn(shares.server_command(directory, listener.fileno()),
                        pass_fds=[listener.fileno()], stdin=subprocess.DEVNULL,
                        stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        return self._pass(client.detach())

    @contextlib.contextmanager
    def _start_workstation(self, memory: int, options: Sequence[str]) -> Iterator[Monitor]:
        ours, theirs = socket.socketpair()
        self._start(memory, [
            *options, "-chardev", f"socket,id=monitor,fd={self._pass(theirs.detach())}",
            "-mon", "chardev=monitor,mode=control"])
        try:
            with ours, contextlib.closing(Monitor(ours)) as monitor:
                yield monitor
        except ConnectionError as error:
            raise self.channel.fault("QEMU stopped") from error

    def _start(self, memory: int, options: Sequence[str]) -> None:
        console, console_end = os.pipe()
        self.callback(os.close, console)
        ram = (f"memory-backend-file,id=ram,size={self._target.memory_mb}M,share=on,"
               f"mem-path=/dev/fd/{self._pass(os.dup(memory))}")
        qemu = self._spawn(
            [*self._hardware(), "-object", ram, "-machine", "memory-backend=ram",
             "-serial", f"file:/dev/fd/{self._pass(console_end)}", *self._target.channel_device,
             *self._options, *options],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=console_end,
            pass_fds=self._passed)
        while self._passed:
            os.close(self._passed.pop())
        assert qemu.stdin and qemu.stdout
        self.channel = Channel(qemu.stdin.fileno(), qemu.stdout.fileno(), console)

    def _hardware(self) -> list[str]:
        target = self._target
        kernel = kernel_of(target)
        command = [
            str(self._qemu), *target.machine, *firmware_options(target),
            "-accel", self._accelerator(),
            "-nodefaults", "-no-reboot", "-display", "none", "-nic", "none",
            "-m", str(target.memory_mb), "-smp", str(1 if self._icount else target.cpus),
            "-kernel", str(kernel.image), "-chardev", "stdio,id=agent,signal=off",
            "-append", self._command_line()]
        if kernel.device_tree:
            command += ["-dtb", str(kernel.device_tree)]
        if self._icount:
            command += ["-icount", "shift=0,sleep=off"]
        return command

    def _accelerator(self) -> str:
        if self._icount:
            return "tcg"
        # /dev/kvm can exist and yet hang the guest, so it is used only on request.
        if os.environ.get("TAPVM_KVM") and self._target.workstation:
            return "kvm"
        # With a thread for each CPU, QEMU 7.2 can go on running code that another CPU has patched.
        parallel = os.environ.get("TAPVM_PARALLEL_CPUS") or not self._target.cpus_yield
        return f"tcg,thread={'multi' if parallel else 'single'}"


def _copy_sparse(source: int, destination: int) -> None:
    end = 0
    while True:
        try:
            start = os.lseek(source, end, os.SEEK_DATA)
        except OSError as error:
            if error.errno == errno.ENXIO:
                return
            raise
        end = os.lseek(source, start, os.SEEK_HOLE)
        os.lseek(destination, start, os.SEEK_SET)
        while start < end:
            start += os.sendfile(destination, source, start, end - start)
