# SPDX-License-Identifier: GPL-2.0-or-later
"""The guests' kernels: fetched or built once, then kept in the cache."""

import functools
import hashlib
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from . import cache, debian
from .host import JOBS, ROOT, DevError, install, run, say
from .targets import AMD64, DebianKernel, SourceKernel, Target

SOURCE_PACKAGE = "linux-source-6.1"


@dataclass(frozen=True)
class Kernel:
    tree: Path  # Like a build directory: for Kbuild and for `tapvm -r`
    image: Path
    device_tree: Path | None = None
    root: Path | None = None  # Its files, laid out as they would be installed

    @property
    def release(self) -> str:
        return (self.tree / "include/config/kernel.release").read_text().strip()

    @property
    def version(self) -> tuple[int, ...]:
        """Such as (6, 1)."""
        return tuple(map(int, self.release.split(".")[:2]))

    def has(self, option: str) -> bool:
        """Whether an option, such as CONFIG_SMP, is built in or a module."""
        return re.search(f"^{option}=", (self.tree / ".config").read_text(), re.M) is not None

    @property
    def identity(self) -> str:
        """Changes whenever the kernel is fetched or built anew."""
        return f"{self.image} {self.image.stat().st_mtime_ns}"


@functools.cache
def kernel_of(target: Target) -> Kernel:
    if isinstance(target.kernel, DebianKernel):
        return _packaged(target, target.kernel)
    return _built(target, target.kernel)


def kbuild_variables(target: Target) -> list[str]:
    architecture = target.architecture
    return [f"ARCH={architecture.kernel}", f"CROSS_COMPILE={architecture.cross_compile}"]


def source_tree() -> Path:
    def fill(directory: Path) -> None:
        install(["xz-utils"])
        package = directory / "package"
        with debian.archive(AMD64.debian) as archive:
            archive.unpack([SOURCE_PACKAGE], package)
        run("tar", "--extract", "--strip-components=1", "--directory", directory,
            "--file", package / f"usr/src/{SOURCE_PACKAGE}.tar.xz")
        shutil.rmtree(package)

    return cache.entry("linux-source", fill)


def _packaged(target: Target, spec: DebianKernel) -> Kernel:
    def fill(root: Path) -> None:
        install(["kmod"])
        with debian.archive(target.architecture.debian) as archive:
            image = archive.dependencies(f"linux-image-{spec.flavour}")[0]
            release = image.removeprefix("linux-image-")
            headers = f"linux-headers-{release}"
            needed = archive.dependencies(headers)
            common = [package for package in needed if package.startswith("linux-headers-")]
            archive.unpack([image, f"{image}-dbg", headers, *common], root)
        with debian.archive(AMD64.debian) as archive:  # Kbuild's tools run on the host.
            archive.unpack([name for name in needed if name.startswith("linux-kbuild-")], root)
        _make_build_tree(root / "usr/src" / headers, release)
        (root / "build").symlink_to(f"usr/src/{headers}")
        run("depmod", "--basedir", root, release)

    root = cache.entry(target.name, fill)
    return Kernel(root / "build", next(root.glob("boot/vmlinuz-*")), root=root)


def _make_build_tree(tree: Path, release: str) -> None:
    """Makes Debian's header directory work from any place, and gives it what a build leaves."""
    makefile = tree / "Makefile"
    common = Path(makefile.read_text().split()[-1]).relative_to("/usr/src")
    makefile.write_text(f"include $(realpath $(dir $(lastword $(MAKEFILE_LIST)))../{common})\n")
    (tree / "include/config/kernel.release").write_text(f"{release}\n")
    for name in ("vmlinux", "System.map"):
        (tree / name).unlink(missing_ok=True)  # Later headers bring a vmlinux with only BTF.
        (tree / name).symlink_to(f"../../lib/debug/boot/{name}-{release}")
    (tree / "debug-modules").symlink_to(f"../../lib/debug/lib/modules/{release}/kernel")
    # Seeing vmlinux, Kbuild gives modules BTF and then calls this tool, which Debian leaves out.
    # It would only fill in lists of BTF ids, and no module of ours has one.
    resolver = tree / "tools/bpf/resolve_btfids/resolve_btfids"
    if not resolver.exists():
        resolver.parent.mkdir(parents=True, exist_ok=True)
        resolver.symlink_to("/bin/true")


def _built(target: Target, spec: SourceKernel) -> Kernel:
    config = ROOT / "tests/guest/kernels" / spec.config
    products = [spec.image, *filter(None, [spec.device_tree]), "modules"]

    def fill(tree: Path) -> None:
        install(["bc", "bison", "flex", "gcc", "libc6-dev", "libelf-dev", "libssl-dev", "make",
                 "openssl", "pahole", *target.architecture.toolchain])
        make = ["make", "-s", f"-j{JOBS}", "-C", str(source_tree()), f"O={tree}",
                *kbuild_variables(target), "KBUILD_BUILD_USER=tapvm", "KBUILD_BUILD_HOST=tapvm"]
        say(f"building the {target.name} kernel, once; this takes up to 15 CPU-minutes")
        (tree / spec.config).write_bytes(options)
        run(*make, f"KCONFIG_ALLCONFIG={tree / spec.config}", "allnoconfig")
        _check_options(config, options, tree / ".config")
        run(*make, *products)
        if target.workstation:
            _lay_out(tree, tree / "root")

    options = b"".join(line for line in config.read_bytes().splitlines(True) if b"CONFIG_" in line
                       and line.partition(b"=")[0].decode() not in spec.without)
    key = hashlib.sha256(options).hexdigest()[:12]
    tree = cache.entry(f"{target.name}-{key}", fill, resumable=True)
    boot = tree / "arch" / target.architecture.kernel / "boot"
    device_tree = boot / "dts" / spec.device_tree if spec.device_tree else None
    root = tree / "root" if target.workstation else None
    return Kernel(tree, boot / spec.image, device_tree, root)


def _check_options(config: Path, wanted: bytes, made: Path) -> None:
    """Kconfig silently drops an option whose dependencies are not met."""
    options = {line for line in wanted.decode().splitlines() if line.startswith("CONFIG_")}
    if dropped := options - set(made.read_text().splitlines()):
        raise DevError(f"{config} lacks what these options depend on: {' '.join(sorted(dropped))}")


def _lay_out(tree: Path, root: Path) -> None:
    """Puts a built kernel's files where Debian's image and debug packages would."""
    release = (tree / "include/config/kernel.release").read_text().strip()
    shutil.rmtree(root, ignore_errors=True)
    (root / "lib/modules" / release).mkdir(parents=True)
    for name, place in {".config": "boot/config", "vmlinux": "usr/lib/debug/boot/vmlinux",
                        "System.map": "usr/lib/debug/boot/System.map"}.items():
        (root / place).parent.mkdir(parents=True, exist_ok=True)
        (root / f"{place}-{release}").hardlink_to(tree / name)
