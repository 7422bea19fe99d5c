# SPDX-License-Identifier: GPL-2.0-or-later
"""A device's tarball: static commands, and the module and index for its kernel."""

import os
import re
import shutil
import tarfile
import tempfile
from pathlib import Path

from tools.building import product
from tools.common import cache, toolchains
from tools.common.host import JOBS, ROOT, DevError, install, run, say

from .kernel_tree import KernelTree

COMMANDS = (*product.COMMANDS, "tapvm-exporter")


def build_tarball(tree: KernelTree, cross_compile: str | None, index: Path | bool,
                  output: Path) -> Path:
    """`index` is one that is made already, or else says whether to make one."""
    architecture = tree.architecture
    install(product.MODULE_PACKAGES)
    toolchains.provide(architecture)
    if cross_compile is None:
        cross_compile = architecture.cross_compile
    if not shutil.which(f"{cross_compile}strip"):
        raise DevError(f"there is no {cross_compile}strip; --cross-compile takes what the "
                       "kernel's build had as CROSS_COMPILE")
    version = re.findall(r"project\(tapvm VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[0]
    tarball = output / f"tapvm-{version}-{architecture.debian}-{tree.release}.tar.gz"
    with tempfile.TemporaryDirectory() as directory:
        root = Path(directory)
        if index:
            _add_index(tree, index, root / "lib/modules" / tree.release / "tapvm.index")
        _add_module(tree, cross_compile, root)
        commands = product.device_build(architecture, *COMMANDS)
        (root / "usr/bin").mkdir(parents=True)
        for name in (*COMMANDS, "tapvm-merge"):
            shutil.copy(commands / name, root / "usr/bin", follow_symlinks=False)
        _pack(root, tarball)
    if "CONFIG_MODULE_SIG_FORCE" in tree.options:
        say(f"warning: {tree.release} loads only signed modules; doc/install.md says how to sign")
    return tarball


def _add_index(tree: KernelTree, given: Path | bool, index: Path) -> None:
    tapvm = product.host_build("tapvm") / "bin/tapvm"
    index.parent.mkdir(parents=True)
    if isinstance(given, Path):
        # This fails if the index is damaged, or another build's.
        run(tapvm, "-r", tree.path, "--index", given, "-l", 'kernel.function("do_exit")')
        shutil.copy(given, index)
    else:
        say(f"indexing {tree.release}")
        run(tapvm, "-r", tree.path, "--make-index", index, show=True)


def _add_module(tree: KernelTree, cross_compile: str, root: Path) -> None:
    directory = product.BUILD / "package/modules" / cache.digest(str(tree.path))
    with cache.locked(directory):
        run("cmake", "-S", ROOT / "kvm-module", "-B", directory, "-G", "Ninja",
            f"-DTAPVM_KERNEL_DIR={tree.path}", f"-DTAPVM_KERNEL_ARCH={tree.architecture.kernel}",
            f"-DTAPVM_CROSS_COMPILE={cross_compile}")
        say(f"building the module for {tree.release}")
        run("cmake", "--build", directory, env={"MAKEFLAGS": f"-j{JOBS}"})
        run("cmake", "--install", directory, "--component", "module", "--strip",
            env={"DESTDIR": str(root)})


def _pack(root: Path, tarball: Path) -> None:
    """It lists no directories: tar would put one in place of a link, such as /lib."""
    def as_installed(member: tarfile.TarInfo) -> tarfile.TarInfo:
        member.uid = member.gid = 0
        member.uname = member.gname = "root"
        member.mode = 0o755 if member.name.startswith("usr/bin/") else 0o644
        return member

    partial = Path(f"{tarball}.new")
    with tarfile.open(partial, "w:gz", format=tarfile.GNU_FORMAT) as archive:
        for file in cache.files_under(root):
            archive.add(file, str(file.relative_to(root)), filter=as_installed)
    os.replace(partial, tarball)
