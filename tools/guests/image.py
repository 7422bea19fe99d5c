# SPDX-License-Identifier: GPL-2.0-or-later
"""What a guest's file system holds."""

import lzma
import os
from pathlib import Path

from tools.building.fixtures import build_program
from tools.common import debian
from tools.common.host import ROOT
from tools.common.targets import DebianKernel, Target
from tools.kernels.kernel import kernel_of

from .cpio import Archive

BOOT = ROOT / "tools/guests/boot"
BUSYBOX = "/opt/busybox/busybox"
COMMANDS = "/opt/tapvm/bin"
MODULE = "/opt/tapvm/tapvm.ko"
WORK = "/work"


def base_system(target: Target) -> Archive:
    """All that it takes to boot and reach the agent, and nothing of tapvm."""
    archive = Archive()
    for name in ("/dev", "/proc", "/root", "/run", "/sys", "/usr/lib", "/usr/sbin", COMMANDS, WORK):
        archive.directory(name)
    for name in ("/tmp", "/var/tmp"):
        archive.directory(name, 0o1777)
    for name in ("bin", "sbin", "lib", "lib64"):
        archive.symlink(f"/{name}", f"usr/{name}")
    archive.file("/etc/passwd", b"root:x:0:0::/root:/bin/sh\nnobody:x:65534:65534::/:/bin/sh\n")
    archive.file("/etc/group", b"root:x:0:\nnogroup:x:65534:\n")
    archive.file("/etc/hosts", b"127.0.0.1 localhost\n")
    architecture = target.architecture
    busybox = debian.unpacked(architecture.debian, ["busybox-static"], architecture.suites)
    archive.copy(BUSYBOX, next(busybox.glob("**/bin/busybox")))
    archive.copy("/init", BOOT / "init")
    archive.copy("/opt/boot/agent", build_program(target, BOOT / "agent.c", ("-O2", "-s")))
    for order, module in enumerate(_boot_modules(target)):
        data = module.read_bytes()
        archive.file(f"/opt/boot/{order:02}-{_name_of(module)}.ko",
                     lzma.decompress(data) if module.suffix == ".xz" else data)
    if target.workstation:
        archive.symlink("/usr/bin/sh", BUSYBOX)
        archive.copy("/opt/boot/mount-host", BOOT / "mount-host")
        for link in Path("/etc/alternatives").iterdir():
            if link.is_symlink() and "/man/" not in os.readlink(link):
                archive.symlink(str(link), os.readlink(link))
    else:
        archive.symlink("/usr/bin", os.path.dirname(BUSYBOX))
    return archive


def _boot_modules(target: Target) -> list[Path]:
    """In the order to load them."""
    kernel = kernel_of(target)
    if not isinstance(target.kernel, DebianKernel) or not kernel.root:
        return []
    directory = kernel.root / "lib/modules" / kernel.release
    lines = (directory / "modules.dep").read_text().replace(":", "").splitlines()
    needs = {_name_of(Path(line.split()[0])): line.split() for line in lines}
    for built_in in (directory / "modules.builtin").read_text().split():
        needs[_name_of(Path(built_in))] = []
    names = [name for module in target.kernel.boot_modules for name in reversed(needs[module])]
    return [directory / name for name in dict.fromkeys(names)]


def _name_of(module: Path) -> str:
    return module.name.partition(".")[0]
