# SPDX-License-Identifier: GPL-2.0-or-later
"""A guest that boots a clean Debian from a disk of its own, under systemd."""

import shutil
import time
from dataclasses import replace
from pathlib import Path
from types import TracebackType

from tools.common import cache
from tools.common.host import JOBS, install, run
from tools.common.targets import TARGETS, DebianKernel
from tools.guests import image
from tools.guests.cpio import Archive
from tools.guests.guest import Guest
from tools.guests.shares import unshare_command
from tools.kernels.kernel import kernel_of

from .debian_root import debian_root

_X86 = TARGETS["x86"]
assert isinstance(_X86.kernel, DebianKernel)
TARGET = replace(_X86, kernel=replace(
    _X86.kernel, boot_modules=("virtio_pci", "virtio_console", "virtio_blk")))
CCACHE = "/var/cache/ccache"
CCACHE_PATH = "/usr/lib/ccache:/usr/sbin:/usr/bin"
CCACHE_SETTINGS = (f"cache_dir = {CCACHE}\nmax_size = 200M\n"
                   "sloppiness = locale, include_file_mtime, include_file_ctime\n")


class DebianGuest(Guest):
    """What it writes is kept in the file `changes`, which a later boot carries on from."""

    def __init__(self, changes: Path) -> None:
        super().__init__(TARGET, qemu_options=[
            "-drive", f"file={changes},format=qcow2,if=virtio"])
        if not changes.exists():
            install(["qemu-utils"])
            run("qemu-img", "create", "-f", "qcow2", "-F", "raw", "-b",
                debian_root(TARGET) / "disk", changes)

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None,
                 traceback: TracebackType | None) -> None:
        with self._machine:
            if kind is None and not self.broken:
                self.check("sync")

    def _boot(self) -> None:
        files = image.base_system(self.target)
        files.copy("/init", image.BOOT / "init-disk")
        self._machine.boot_disk(files.initramfs())
        self.check(f"date -s @{int(time.time())} && echo 0 > /proc/sys/kernel/randomize_va_space")

    def speed_up_dkms(self, sources: Path) -> None:
        """Fills the guest's ccache, for a build of `sources` that has CCACHE_PATH as its PATH.

        Emulated, the compiler is too slow. So the guest's own compiler and headers do the same
        build here first, in a chroot.
        """
        root = debian_root(TARGET) / "root"
        release = kernel_of(TARGET).release
        build = f"/var/lib/dkms/{sources.name.replace('-', '/')}/build"
        archive = Archive()
        archive.file("/etc/ccache.conf", CCACHE_SETTINGS.encode())
        with cache.locked(root):
            shutil.rmtree(f"{root}{build}", ignore_errors=True)
            shutil.copytree(sources, f"{root}{build}")
            settings = root / "etc/ccache.conf"
            settings.write_text(CCACHE_SETTINGS)
            run(*unshare_command(), "sh", "-c", 'mount --rbind /dev "$0/dev" && chroot "$0" "$@"',
                root, "env", "-i", f"PATH={CCACHE_PATH}", "make", f"-j{JOBS}",
                f"KERNELRELEASE={release}", "-C", f"/lib/modules/{release}/build", f"M={build}")
            for file in cache.files_under(Path(f"{root}{CCACHE}")):
                if file.stat().st_mtime >= settings.stat().st_mtime:  # A hit renews the time.
                    archive.copy(f"/{file.relative_to(root)}", file)
        self.unpack(archive)
