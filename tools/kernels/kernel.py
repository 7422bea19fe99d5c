# SPDX-License-Identifier: GPL-2.0-or-later
"""The guests' kernels: fetched or built once, then kept in the cache."""

import functools
import hashlib
import re
import shutil
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from tools.common import cache, debian, suite_tools, toolchains
from tools.common.host import JOBS, ROOT, DevError, install, run, say
from tools.common.targets import (AMD64, BOOKWORM, Architecture, DebianKernel, SourceKernel, Suite,
                                  Target)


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
        """Whether an option, such as CONFIG_SMP, is built in or a module.

        "JIT" stands for all that tapvm's needs.
        """
        if option == "JIT":
            return self.has("CONFIG_BPF_JIT") and not self.has("CONFIG_CFI(_CLANG)?")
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


def tested_series() -> tuple[str, str]:
    """The oldest and the newest, such as "5.10"."""
    oldest, newest = re.findall(r'_KERNEL "(.+)"', (ROOT / "kvm-module/kernels.h").read_text())
    return oldest, newest


def kbuild_variables(target: Target) -> list[str]:
    architecture = target.architecture
    clang = target.kernel.clang if isinstance(target.kernel, SourceKernel) else None
    return [f"ARCH={architecture.kernel}", f"CROSS_COMPILE={architecture.cross_compile}",
            *([f"LLVM=-{clang}"] if clang else [])]


def source_tree(suite: Suite | None = BOOKWORM) -> Path:
    """The source of a suite's newest kernel, by default Debian 12's."""
    def fill(directory: Path) -> None:
        install(["xz-utils"])
        package = directory / "package"
        with debian.archive(AMD64.debian, suite.names if suite else ()) as archive:
            name = next(each for each in archive.dependencies("linux-source")
                        if "linux-source-" in each)
            archive.unpack([name], package)
        run("tar", "--extract", "--strip-components=1", "--directory", directory,
            "--file", package / f"usr/src/{name}.tar.xz")
        shutil.rmtree(package)

    return cache.entry(f"linux-source-{suite.names[-1]}" if suite else "linux-source", fill)


def headers_of(target: Target) -> Path:
    """A tree for Kbuild alone, which is far smaller than a packaged kernel with its DWARF."""
    def fill(root: Path) -> None:
        assert isinstance(target.kernel, DebianKernel)
        with _archive_of(target, target.kernel) as archive:
            tree = _unpack_headers(archive, target.architecture, target.kernel, root)
        (tree / "vmlinux").unlink(missing_ok=True)  # Kbuild then spends no time on BTF.

    return cache.entry(f"{target.name}-headers", fill) / "build"


def _archive_of(target: Target, spec: DebianKernel) -> AbstractContextManager[debian.Archive]:
    return debian.archive(target.architecture.debian, spec.suite.names if spec.suite else ())


def _packaged(target: Target, spec: DebianKernel) -> Kernel:
    def fill(root: Path) -> None:
        install(["kmod"])
        with _archive_of(target, spec) as archive:
            tree = _unpack_headers(archive, target.architecture, spec, root)
            release = tree.name.removeprefix("linux-headers-")
            image = f"linux-image-{release}"
            parts = [name for name in archive.dependencies(image) if name.endswith(release)]
            archive.unpack([image, f"{image}-dbg", *parts], root)
        if not (root / "lib").exists():
            (root / "lib").symlink_to("usr/lib")
        if parts:
            _install_parts(root, release)
        _add_build_products(tree, release)
        run("depmod", "--basedir", root, release)

    root = cache.entry(target.name, fill)
    return Kernel(root / "build", next(root.glob("boot/vmlinu[xz]-*")), root=root)


def _install_parts(root: Path, release: str) -> None:
    """Later packages keep everything under /usr, and copy to /boot when they are installed."""
    (root / "boot").mkdir()
    for name in ("vmlinuz", "config"):
        (root / f"boot/{name}-{release}").hardlink_to(root / "lib/modules" / release / name)
    (root / f"usr/lib/debug/boot/System.map-{release}").symlink_to(
        f"../lib/modules/{release}/System.map")


def _unpack_headers(archive: debian.Archive, architecture: Architecture, spec: DebianKernel,
                    root: Path) -> Path:
    """Makes Debian's header directory work from any place, and returns it."""
    headers = next(name for name in archive.dependencies(f"linux-headers-{spec.flavour}")
                   if name.startswith("linux-headers-"))
    needed = archive.dependencies(headers)
    archive.unpack([headers, *(name for name in needed if name.startswith("linux-headers-"))], root)
    kbuild = [name for name in needed if name.startswith("linux-kbuild-")]
    setup = ""
    # Kbuild's tools run on the host.
    with debian.archive(AMD64.debian, spec.suite.names if spec.suite else ()) as own:
        own.unpack(kbuild, root)
        if spec.suite:
            needers = [headers] if architecture == AMD64 else [*kbuild]
            needers += ["pahole"] * spec.suite.is_newer
            setup = suite_tools.unpack(own, spec.suite, needers, root)
    if architecture.suite:
        setup += f"export PATH := {Path(architecture.cross_compile).parent}:$(PATH)\n"
    tree = root / "usr/src" / headers
    makefile = tree / "Makefile"
    makefile.write_text("sources := $(realpath $(dir $(lastword $(MAKEFILE_LIST)))..)\n"
                        + setup + makefile.read_text().replace("/usr/src", "$(sources)"))
    release = headers.removeprefix("linux-headers-")
    (tree / "include/config/kernel.release").write_text(f"{release}\n")
    (root / "build").symlink_to(f"usr/src/{headers}")
    return tree


def _add_build_products(tree: Path, release: str) -> None:
    """Gives the header directory what a build leaves."""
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
    if spec.clang:
        install([f"{tool}-{spec.clang}" for tool in ("clang", "lld", "llvm")])
    config = ROOT / "tools/kernels/configs" / spec.config
    products = [spec.image, *filter(None, [spec.device_tree]), "modules"]

    def fill(tree: Path) -> None:
        install(["bc", "bison", "flex", "gcc", "libc6-dev", "libelf-dev", "libssl-dev", "make",
                 "openssl", "pahole"])
        toolchains.provide(target.architecture)
        make = ["make", "-s", f"-j{JOBS}", "-C", str(source_tree(spec.suite)), f"O={tree}",
                *kbuild_variables(target), "KBUILD_BUILD_USER=tapvm", "KBUILD_BUILD_HOST=tapvm"]
        say(f"building the {target.name} kernel, once; this takes up to 15 CPU-minutes")
        (tree / spec.config).write_bytes(options)
        run(*make, f"KCONFIG_ALLCONFIG={tree / spec.config}", "allnoconfig")
        _check_options(config, options, tree / ".config")
        run(*make, *products)
        if target.workstation:
            _lay_out(tree, tree / "root")

    text = config.read_bytes()
    if spec.borrows:
        text += config.with_name(spec.borrows).read_bytes().partition(b"# General options")[2]
    options = b"".join(line for line in text.splitlines(True) if b"CONFIG_" in line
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
    for vdso in tree.glob("arch/*/entry/vdso/*.so.dbg"):
        (root / "lib/modules" / release / "vdso").mkdir(exist_ok=True)
        (root / "lib/modules" / release / "vdso" / vdso.stem).hardlink_to(vdso)
    for name, place in {".config": "boot/config", "vmlinux": "usr/lib/debug/boot/vmlinux",
                        "System.map": "usr/lib/debug/boot/System.map"}.items():
        (root / place).parent.mkdir(parents=True, exist_ok=True)
        (root / f"{place}-{release}").hardlink_to(tree / name)
