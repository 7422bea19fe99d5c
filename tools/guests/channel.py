# SPDX-License-Identifier: GPL-2.0-or-later
"""The host's end of the line to boot/agent.c, and the watch on the guest kernel's console."""

import contextlib
import enum
import os
import re
import select
import struct
import time

from tools.common.host import DevError

MAX_PAYLOAD = 65535
PAGE = 4096
PAGE_NUMBER_MASK = (1 << 55) - 1  # Of an entry in /proc/PID/pagemap
TICK_SECONDS = 0.25
PING_AFTER_SECONDS = 15
HUNG_AFTER_SECONDS = 120
BOOT_SECONDS = 900  # A kernel with sanitizers is slow to start, and says nothing meanwhile.
KERNEL_FAULT = re.compile(
    rb"WARNING:|BUG:|kernel BUG|Oops|Kernel panic|Call [Tt]race|Internal error:|Unable to handle|"
    rb"general protection|UBSAN:|detected stall|blocked for more than|invoked oom-killer")


class GuestFault(DevError):
    """The guest's kernel warned, crashed or hung. The guest is of no further use."""


class Frame(enum.IntEnum):
    RUN = ord("r")
    STDIN = ord("i")
    STDIN_PLACED = ord("w")
    SIGNAL = ord("s")
    PING = ord("p")
    READY = ord("y")
    STDOUT = ord("o")
    STDERR = ord("e")
    EXIT = ord("x")


class Channel:
    def __init__(self, to_agent: int, from_agent: int, console: int) -> None:
        self._to_agent = to_agent
        self._from_agent = from_agent
        self._console = console
        os.set_blocking(to_agent, False)
        self._outgoing = bytearray()
        self._incoming = bytearray()
        self._log = bytearray()
        self._booted = False
        self.broken = False
        self._input_pages: list[int] = []
        self._memory: tuple[int, int] | None = None
        # Counted in ticks of waiting rather than by the clock, which also runs during Ctrl-Z.
        self._silent_ticks = 0

    def send(self, kind: Frame, payload: bytes = b"") -> None:
        self._outgoing += bytes([kind]) + len(payload).to_bytes(2, "little") + payload

    def send_input(self, data: bytes) -> None:
        """One piece of stdin; the next must wait for READY."""
        if not data or not self._memory:
            self.send(Frame.STDIN, data)
            return
        file, base = self._memory
        for start, address in zip(range(0, len(data), PAGE), self._input_pages):
            os.pwrite(file, data[start:start + PAGE], address - base)
        self.send(Frame.STDIN_PLACED, len(data).to_bytes(2, "little"))

    def place_input_in(self, memory: int, base: int) -> None:
        """Sends input through the guest's memory: a file whose start is at address `base`."""
        self._memory = (memory, base)

    def await_boot(self) -> None:
        """Waits for the agent's first frame."""
        while not (frames := self.poll()[0]):
            pass
        self._input_pages = [(entry & PAGE_NUMBER_MASK) * PAGE
                             for entry, in struct.iter_unpack("<Q", frames[0][1])]
        # QEMU may still reckon with a FIFO that setting up the port turned off, and then drops
        # most of the first bytes that it reads.
        self._outgoing += bytes(32)
        self.start_watching()

    def await_exit(self) -> None:
        while os.read(self._from_agent, 1 << 16):
            pass

    def start_watching(self) -> None:
        """What the kernel has printed until now is ignored."""
        self._read_console(0)
        self._log.clear()
        self._booted = True

    def poll(self, also: int | None = None) -> tuple[list[tuple[Frame, bytes]], bool]:
        """Waits at most a tick. Returns the frames that came, and whether `also` is readable."""
        sources = [self._from_agent, self._console, *([] if also is None else [also])]
        sinks = [self._to_agent] if self._outgoing else []
        readable, writable, _ = select.select(sources, sinks, [], TICK_SECONDS)
        if self._console in readable:
            self._check_console()
        if self._from_agent in readable:
            self._read_agent()
        if writable:
            with contextlib.suppress(BrokenPipeError):  # The next read tells that QEMU is gone.
                del self._outgoing[:os.write(self._to_agent, self._outgoing)]
        if not readable and not writable:
            self._note_silence()
        return self._take_frames(), also in readable

    def fault(self, what: str) -> GuestFault:
        self.broken = True
        self._read_console(1)
        log = self._log.decode(errors="replace").replace("\r", "").strip()
        return GuestFault(f"{what}; its console says:\n{log}" if log else what)

    def _read_agent(self) -> None:
        data = os.read(self._from_agent, 1 << 16)
        if not data:
            raise self.fault("the guest stopped")
        self._incoming += data
        self._silent_ticks = 0
        if len(data) < 64:  # A serial port writes byte by byte: let some gather.
            time.sleep(0.002)

    def _take_frames(self) -> list[tuple[Frame, bytes]]:
        frames = []
        while len(self._incoming) >= 3:
            end = 3 + int.from_bytes(self._incoming[1:3], "little")
            if len(self._incoming) < end:
                break
            frames.append((Frame(self._incoming[0]), bytes(self._incoming[3:end])))
            del self._incoming[:end]
        return frames

    def _note_silence(self) -> None:
        self._silent_ticks += 1
        seconds = self._silent_ticks * TICK_SECONDS
        if seconds == PING_AFTER_SECONDS and self._booted:
            self.send(Frame.PING)
        if seconds >= (HUNG_AFTER_SECONDS if self._booted else BOOT_SECONDS):
            raise self.fault(f"the guest has not answered for {seconds:.0f} seconds")

    def _read_console(self, patience: float) -> None:
        """Reads until the console has been quiet for `patience` seconds, or has said plenty."""
        deadline = time.monotonic() + 5
        while time.monotonic() < deadline and select.select([self._console], [], [], patience)[0]:
            data = os.read(self._console, 1 << 16)
            if not data:
                return
            self._log += data

    def _check_console(self) -> None:
        start = self._log.rfind(b"\n") + 1
        self._read_console(0)
        if self._booted and KERNEL_FAULT.search(self._log, start):
            raise self.fault("the guest's kernel reported a fault")
