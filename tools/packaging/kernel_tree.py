# SPDX-License-Identifier: GPL-2.0-or-later
"""A device's kernel build tree, checked for what the module needs."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from tools.common.host import DevError
from tools.common.targets import ARM64, ARMEL, RISCV64, Architecture
from tools.kernels.kernel import tested_series

ARCHITECTURES = {"CONFIG_ARM": ARMEL, "CONFIG_ARM64": ARM64, "CONFIG_ARCH_RV64I": RISCV64}


@dataclass(frozen=True)
class KernelTree:
    path: Path
    release: str
    architecture: Architecture
    options: frozenset[str]  # Those that are on


def read_kernel_tree(path: Path) -> KernelTree:
    def problem(text: str) -> DevError:
        return DevError(f"{path}: {text}")

    if not path.is_dir():
        raise problem("no such directory; give the one where the device's kernel was built")
    if not (path / ".config").is_file():
        raise problem("there is no .config; configure and build the kernel, or give the "
                      "directory that its build had as O=")
    config = (path / ".config").read_text(errors="replace")
    options = frozenset(re.findall(r"^(CONFIG_\w+)=[ym]$", config, re.MULTILINE))
    architecture = next((ARCHITECTURES[name] for name in ARCHITECTURES if name in options), None)
    if not architecture:
        raise problem("this kernel is not for ARM, arm64 or riscv64; on x86-64, use the Debian "
                      "packages or cmake --install")
    if "CONFIG_CPU_BIG_ENDIAN" in options:
        raise problem("this kernel is big-endian, which tapvm does not support")
    needed = ["CONFIG_MODULES", "CONFIG_KPROBES", *["CONFIG_AEABI"] * (architecture == ARMEL)]
    if lacking := [name for name in needed if name not in options]:
        raise problem(f"tapvm needs {' and '.join(lacking)}; build the kernel again with that")
    if "CONFIG_CC_IS_CLANG" in options and not os.environ.get("LLVM"):
        raise problem("Clang built this kernel; set LLVM in the environment, as for its own build")
    header = path / "include/generated/utsrelease.h"
    named = header.is_file() and re.search(r'"((\d+)\.(\d+)[^"/\s]*)"', header.read_text())
    if not named or not (path / "Module.symvers").is_file():
        raise problem("this kernel is configured but not built; run `make vmlinux modules` there")
    oldest, _ = tested_series()
    if (int(named[2]), int(named[3])) < tuple(map(int, oldest.split("."))):
        raise problem(f"this is Linux {named[1]}, and tapvm needs {oldest} or later")
    return KernelTree(path.resolve(), named[1], architecture, options)


def require_dwarf(tree: KernelTree) -> None:
    otherwise = "or pass --no-index, and scripts see only symbols and any BTF"
    if "CONFIG_DEBUG_INFO" not in tree.options:
        raise DevError(f"{tree.path}: this kernel has no DWARF to make an index from; build it "
                       f"with CONFIG_DEBUG_INFO_DWARF_TOOLCHAIN_DEFAULT, {otherwise}")
    if not (tree.path / "vmlinux").is_file():
        raise DevError(f"{tree.path}: there is no vmlinux to make an index from; put the "
                       f"unstripped one there, {otherwise}")
