# SPDX-License-Identifier: GPL-2.0-or-later
"""The guests, as data."""

import platform
from dataclasses import dataclass, replace

from . import cache


@dataclass(frozen=True)
class Suite:
    """Packages that the host's own sources do not offer."""

    names: tuple[str, ...]  # The kernel comes from the last.
    is_newer: bool  # Its programs cannot run on the host's C library.


def _suite(*names: str) -> Suite | None:
    """None if that is what the host runs."""
    releases = ("bullseye", "bookworm", "trixie")
    host = platform.freedesktop_os_release().get("VERSION_CODENAME")
    is_newer = host in releases[:releases.index(names[0])]
    return None if names == (host,) else Suite(names, is_newer)


# A guest's kernel, and a device's programs and compiler, are the same on every host.
BULLSEYE, BOOKWORM, TRIXIE = map(_suite, ("bullseye", "bookworm", "trixie"))
_BACKPORTS = ("trixie", "trixie-backports")


@dataclass(frozen=True)
class Architecture:
    debian: str
    kernel: str  # Kbuild's ARCH
    prefix: str  # Of the tools' names; empty for the development machine's own
    toolchain: tuple[str, ...]  # Debian packages
    qemu: str
    qemu_package: str
    bits: int
    suite: Suite | None = None  # Of its packages and tools
    library_suites: tuple[str, ...] = ()  # Of the commands' libraries, if they differ

    @property
    def suites(self) -> tuple[str, ...]:
        return self.suite.names if self.suite else ()

    @property
    def tools_entry(self) -> str:
        return "-".join(("toolchain", self.debian, *self.suites))

    @property
    def cross_compile(self) -> str:
        """What goes before a tool's name, once toolchains.provide() has run."""
        folder = f"{cache.DIRECTORY / self.tools_entry}/usr/bin/" if self.suite else ""
        return folder + self.prefix


@dataclass(frozen=True)
class DebianKernel:
    flavour: str  # As in the metapackage linux-image-FLAVOUR
    boot_modules: tuple[str, ...]  # Loaded at boot, unless they are built in
    suite: Suite | None = None


@dataclass(frozen=True)
class SourceKernel:
    config: str  # In tools/kernels/configs/, applied on top of allnoconfig
    image: str
    device_tree: str | None = None
    without: tuple[str, ...] = ()  # Options to leave out
    borrows: str | None = None  # Another configuration, whose general options it has too
    suite: Suite | None = BOOKWORM  # Of the source
    clang: int | None = None  # The version that builds it, in place of GCC


@dataclass(frozen=True)
class Target:
    name: str
    architecture: Architecture
    kernel: DebianKernel | SourceKernel
    machine: tuple[str, ...]  # QEMU's options
    cpus: int
    memory_mb: int
    memory_base: int  # Its physical address
    kernel_options: str
    # A workstation borrows the host's /usr. Any other guest is a device: it has busybox and static
    # commands in its initramfs.
    workstation: bool
    channel: str  # The guest's name for the port that leads to the host
    channel_device: tuple[str, ...]  # QEMU's options for that port
    cpus_yield: bool = True  # A CPU that spins lets the emulator run another.
    qemu_suite: Suite | None = None  # Where its emulator comes from, if the host's will not do
    firmware: tuple[str, str] | None = None  # A package of that suite, and the file in it

    @property
    def traits(self) -> set[str]:
        """The words by which a suite's `targets` can ask for this guest."""
        traits = {self.name, self.architecture.kernel}
        if not self.workstation:
            return traits | {"device"}
        # Only a packaged kernel's headers are within the guest's reach.
        return traits | {"workstation", *(["headers"] * isinstance(self.kernel, DebianKernel))}


AMD64 = Architecture("amd64", "x86", "", ("g++",), "qemu-system-x86_64", "qemu-system-x86", 64)
ARMEL = Architecture("armel", "arm", "arm-linux-gnueabi-", ("g++-arm-linux-gnueabi",),
                     "qemu-system-arm", "qemu-system-arm", 32, BOOKWORM)
ARM64 = Architecture("arm64", "arm64", "aarch64-linux-gnu-", ("g++-aarch64-linux-gnu",),
                     "qemu-system-aarch64", "qemu-system-arm", 64, BOOKWORM)
# Debian 13's own libelf.a lacks one of its objects.
RISCV64 = Architecture("riscv64", "riscv", "riscv64-linux-gnu-", ("g++-riscv64-linux-gnu",),
                       "qemu-system-riscv64", "qemu-system-riscv", 64, TRIXIE, _BACKPORTS)

_WORKSTATION_MODULES = ("virtio_pci", "virtio_console", "virtiofs", "overlay")
_VIRTIO_MMIO_PORT = ("-device", "virtio-serial-device,max_ports=2",
                     "-device", "virtserialport,chardev=agent")
_X86 = Target(
    name="x86", architecture=AMD64,
    kernel=DebianKernel("cloud-amd64", _WORKSTATION_MODULES, BOOKWORM),
    machine=("-machine", "pc"), cpus=2, memory_mb=2048, memory_base=0,
    # Timer checks fail by chance when the host is busy; ACPI is slow to plug devices in.
    kernel_options="console=ttyS0 tsc=reliable no_timer_check cryptomgr.notests acpiphp.disable=1",
    workstation=True, channel="/dev/vport0p1",
    channel_device=("-device", "virtio-serial-pci,max_ports=2",
                    "-device", "virtserialport,chardev=agent"))

_ARM64 = Target(
    name="arm64", architecture=ARM64,
    kernel=DebianKernel("cloud-arm64", ("virtio_mmio", "virtio_console", "loop", "tun"), BOOKWORM),
    # Return addresses are signed as on today's CPUs, by a cipher that is quick to emulate.
    machine=("-machine", "virt,gic-version=3", "-cpu", "max,pauth-impdef=on,sve=off"),
    cpus=2, memory_mb=1024, memory_base=0x40000000,
    kernel_options="console=ttyAMA0 cryptomgr.notests",
    workstation=False, channel="/dev/vport0p1", channel_device=_VIRTIO_MMIO_PORT)
_ARMV7 = Target(
    name="armv7", architecture=ARMEL, kernel=SourceKernel("armv7.config", "zImage"),
    # With this much memory, processes and their page tables lie outside the kernel's map.
    machine=("-machine", "virt,highmem=off", "-cpu", "cortex-a15"),
    cpus=2, memory_mb=1024, memory_base=0x40000000, kernel_options="console=ttyAMA0",
    workstation=False, channel="/dev/vport0p1", channel_device=_VIRTIO_MMIO_PORT, cpus_yield=False)

TARGETS = {target.name: target for target in (
    _X86,
    Target(
        name="n800", architecture=ARMEL,
        kernel=SourceKernel("n800.config", "zImage", "omap2420-n800.dtb"),
        machine=("-machine", "n800"), cpus=1, memory_mb=128, memory_base=0x80000000,
        kernel_options="console=ttyS0",
        workstation=False, channel="/dev/ttyS1", channel_device=("-serial", "chardev:agent"),
        qemu_suite=BOOKWORM),  # QEMU 9.2 dropped this machine.
    replace(_X86, name="x86-5.10",
            kernel=DebianKernel("cloud-amd64", _WORKSTATION_MODULES, BULLSEYE)),
    replace(_X86, name="x86-7.3",
            kernel=DebianKernel("cloud-amd64", _WORKSTATION_MODULES, _suite(*_BACKPORTS))),
    replace(_X86, name="x86-6.12",
            kernel=DebianKernel("6.12-cloud-amd64", _WORKSTATION_MODULES, BOOKWORM)),
    replace(_X86, name="x86-debug", kernel=SourceKernel("x86-debug.config", "bzImage")),
    replace(_X86, name="x86-rt", kernel=DebianKernel("rt-amd64", _WORKSTATION_MODULES, BOOKWORM)),
    _ARM64,
    replace(_ARM64, name="arm64-cfi", kernel=SourceKernel(
        "arm64-cfi.config", "Image", borrows="n800.config", clang=16,
        without=("CONFIG_SERIAL_8250_OMAP", "CONFIG_UNWINDER_ARM"))),
    _ARMV7,
    # QEMU 7.2 traps on the instruction by which the kernel steps over a Thumb `push {lr}`.
    replace(_ARMV7, name="armv7-thumb", memory_mb=512, qemu_suite=TRIXIE, kernel=SourceKernel(
        "armv7-thumb.config", "zImage", borrows="n800.config", suite=BULLSEYE,
        without=("CONFIG_SERIAL_8250_OMAP", "CONFIG_DEBUG_INFO_DWARF_TOOLCHAIN_DEFAULT"))),
    Target(
        name="riscv64", architecture=RISCV64,
        kernel=DebianKernel("riscv64", ("virtio_mmio", "virtio_console", "loop", "tun",
                                        "crc32c_generic", "ext4"), RISCV64.suite),
        machine=("-machine", "virt"), cpus=2, memory_mb=1024, memory_base=0x80000000,
        kernel_options="console=ttyS0 cryptomgr.notests sysctl.net.core.bpf_jit_enable=1",
        workstation=False, channel="/dev/vport0p1", channel_device=_VIRTIO_MMIO_PORT,
        # QEMU 7.2 often goes on running a tracepoint's old code, and so misses all its hits.
        cpus_yield=False, qemu_suite=TRIXIE,
        firmware=("opensbi", "usr/lib/riscv64-linux-gnu/opensbi/generic/fw_dynamic.bin")),
)}

# What tests and benchmarks use unless they are given a guest.
USUAL_TARGETS = ("x86", "n800")

# Kernels that no guest boots, and that the module is only built for.
PORTS = (
    replace(_ARM64, name="arm64-5.10", architecture=replace(ARM64, suite=BULLSEYE),
            kernel=DebianKernel("cloud-arm64", (), BULLSEYE)),
    replace(_ARM64, name="arm64-7.3", architecture=replace(ARM64, suite=TRIXIE),
            kernel=DebianKernel("cloud-arm64", (), _suite(*_BACKPORTS))))
