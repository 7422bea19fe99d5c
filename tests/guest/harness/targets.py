# SPDX-License-Identifier: GPL-2.0-or-later
"""The guests, as data."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Architecture:
    debian: str
    kernel: str  # Kbuild's ARCH
    cross_compile: str  # The tools' prefix; empty for the development machine's own
    toolchain: tuple[str, ...]  # Debian packages
    qemu: str
    qemu_package: str


@dataclass(frozen=True)
class DebianKernel:
    flavour: str  # As in the metapackage linux-image-FLAVOUR
    boot_modules: tuple[str, ...]  # What the guest needs to reach the host


@dataclass(frozen=True)
class SourceKernel:
    config: str  # In tests/guest/kernels/, applied on top of allnoconfig
    image: str
    device_tree: str | None = None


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
    # A workstation has virtio and borrows the host's /usr. Any other guest is a device: it has
    # busybox and static commands in its initramfs, and talks over its second serial port.
    workstation: bool


AMD64 = Architecture("amd64", "x86", "", ("g++",), "qemu-system-x86_64", "qemu-system-x86")
ARMEL = Architecture("armel", "arm", "arm-linux-gnueabi-", ("g++-arm-linux-gnueabi",),
                     "qemu-system-arm", "qemu-system-arm")

TARGETS = {target.name: target for target in (
    Target(
        name="x86", architecture=AMD64,
        kernel=DebianKernel("cloud-amd64", ("virtio_pci", "virtio_console", "virtiofs", "overlay")),
        machine=("-machine", "pc"), cpus=2, memory_mb=2048, memory_base=0,
        # Timer checks fail by chance when the host is busy; ACPI is slow to plug devices in.
        kernel_options="console=ttyS0 tsc=reliable no_timer_check cryptomgr.notests "
                       "acpiphp.disable=1",
        workstation=True),
    Target(
        name="n800", architecture=ARMEL,
        kernel=SourceKernel("n800.config", "zImage", "omap2420-n800.dtb"),
        machine=("-machine", "n800"), cpus=1, memory_mb=128, memory_base=0x80000000,
        kernel_options="console=ttyS0",
        workstation=False),
)}
