# SPDX-License-Identifier: GPL-2.0-or-later
"""The disk of a freshly installed Debian 12, which has nothing of tapvm or of the host's."""

from pathlib import Path

from tools.common import cache
from tools.common.host import install, run, say
from tools.common.targets import Target
from tools.kernels.kernel import kernel_of

# DKMS brings a compiler, which takes too long to unpack in an emulator.
INSTALLED = ("ccache", "dkms", "systemd-sysv", "tiny-initramfs")
# These are not installed: they are all that apt can find in the guest, which has no network.
AVAILABLE = ("libbpf1", "libdw1", "libelf1", "libevent-core-2.1-7", "libevent-extra-2.1-7",
             "libfmt9", "liblzma5", "libstdc++6", "libzstd1", "libzycore1.4", "libzydis4.0",
             "openssl", "zlib1g")
_MAKE_ARCHIVE = f"""
    mkdir /srv/archive && cd /srv/archive && apt-get download {' '.join(AVAILABLE)} &&
    dpkg-scanpackages . > Packages"""
_MAKE_DISK = """
    mkdir root && tar --extract --file root.tar --directory root --exclude './dev/*' &&
    rm -f root/etc/apt/sources.list.d/* &&
    echo 'deb [trusted=yes] file:/srv/archive ./' > root/etc/apt/sources.list &&
    mke2fs -q -t ext4 -d root disk 2G && rm root.tar"""


def debian_root(target: Target) -> Path:
    """Holds root/, with the target's kernel and its headers installed, and its ext4 image disk."""
    release = kernel_of(target).release
    packages = ",".join([*INSTALLED, f"linux-image-{release}", f"linux-headers-{release}"])

    def fill(directory: Path) -> None:
        install(["e2fsprogs", "fakeroot", "mmdebstrap", "uidmap"])
        say("installing Debian 12 on a guest's disk, once")
        (directory / "sources.list").write_text(_sources())
        run("mmdebstrap", "--variant=minbase", f"--include={packages}",
            f"--chrooted-customize-hook={_MAKE_ARCHIVE}", "bookworm", "root.tar", "sources.list",
            cwd=directory)
        run("fakeroot", "sh", "-c", _MAKE_DISK, cwd=directory)

    key = cache.digest(packages, _MAKE_ARCHIVE, _MAKE_DISK)
    return cache.entry(f"debian-root-{key}", fill)


def _sources() -> str:
    """Those of this machine's package sources that are Debian's."""
    listing = run("apt-get", "indextargets", "--format", "deb $(REPO_URI) $(RELEASE) main",
                  "Origin: Debian", "Created-By: Packages", "Component: main")
    return "".join(sorted(set(listing.splitlines(keepends=True))))
