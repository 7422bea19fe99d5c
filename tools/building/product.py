# SPDX-License-Identifier: GPL-2.0-or-later
"""Builds tapvm itself for a guest: the two commands and the module."""

import functools
import os
import re
import subprocess
import time
from pathlib import Path

from tools.common import cache, debian, toolchains
from tools.common.host import JOBS, ROOT, Argument, DevError, install, run, say
from tools.common.targets import Architecture, Target
from tools.kernels.kernel import headers_of, kernel_of

BUILD = ROOT / "build"
COMMANDS = ("tapvm", "tapvm-run")
PROGRESS_SECONDS = 20
BUILD_PACKAGES = (
    "ccache", "cmake", "g++", "make", "ninja-build", "pkgconf", "libbpf-dev", "libcli11-dev",
    "libdw-dev", "libelf-dev", "libevent-dev", "libfmt-dev", "libgmock-dev", "libgtest-dev",
    "libiberty-dev", "liblzma-dev", "libzstd-dev", "libzydis-dev", "nlohmann-json3-dev",
    "zlib1g-dev")
MODULE_PACKAGES = ("cmake", "gcc", "libelf-dev", "make", "ninja-build", "pahole")
MODULE_SOURCES = (ROOT / "bytecode", ROOT / "kvm-module")
SYSROOT_PACKAGES = (
    "libbpf-dev", "libcli11-dev", "libelf-dev", "libevent-dev", "libfmt-dev", "libiberty-dev",
    "liblzma-dev", "libzstd-dev", "zlib1g-dev")
# With paths made relative, every clone hits the same compiler cache.
CCACHE_ENVIRONMENT = {"CCACHE_BASEDIR": str(ROOT), "CCACHE_NOHASHDIR": "1"}
CCACHE_OPTIONS = ("-DCMAKE_C_COMPILER_LAUNCHER=ccache", "-DCMAKE_CXX_COMPILER_LAUNCHER=ccache")
STRICT = "-DTAPVM_WERROR=ON"


def configure(source: Path, directory: Path, *options: Argument) -> None:
    """In a directory that is configured already, this only turns tapvm's own options on."""
    if not any((directory / name).exists() for name in ("build.ninja", "Makefile")):
        run("cmake", "-S", source, "-B", directory, "-G", "Ninja", *options)
        return
    settings = (directory / "CMakeCache.txt").read_text()
    switches = re.findall(r"-D(TAPVM_\w+)=ON\b", " ".join(map(str, options)))
    if off := [name for name in switches if not re.search(rf"^{name}:\w+=ON$", settings, re.M)]:
        run("cmake", *(f"-D{name}=ON" for name in off), directory)


def build(directory: Path, *targets: str) -> None:
    """Tells of its progress now and then, and says nothing if all is up to date."""
    what = f"{' and '.join(targets)} in {os.path.relpath(directory)}"
    command = ["cmake", "--build", str(directory), "--parallel", str(JOBS), "--target", *targets]
    messages, next_report = [], 0.0
    with subprocess.Popen(command, env=os.environ | CCACHE_ENVIRONMENT, stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                          errors="replace") as builder:
        for line in builder.stdout or ():
            step = re.match(r"(\[[ \d/%]+\]) (\w+)", line)
            if not step:
                messages.append(line)
            elif step[2] in ("Building", "Linking") and time.monotonic() >= next_report:
                say(f"building {what} {step[1]}")
                next_report = time.monotonic() + PROGRESS_SECONDS
    if builder.returncode != 0:
        raise DevError(f"cannot build {what}:\n{''.join(messages).rstrip()}")


def host_build(*targets: str, optimized: bool = False) -> Path:
    """Builds CMake targets for this machine, and returns the build directory."""
    install(BUILD_PACKAGES)
    directory = BUILD
    settings = BUILD / "CMakeCache.txt"
    if optimized and settings.exists() and "BUILD_TYPE:STRING=Release" not in settings.read_text():
        directory = BUILD / "release"
    with cache.locked(directory / "dev"):
        configure(ROOT, directory, *CCACHE_OPTIONS, STRICT, "-DTAPVM_TESTS=ON")
        if targets:
            build(directory, *targets)
    return directory


@functools.cache
def commands(target: Target, optimized: bool = False) -> Path:
    """Returns the directory that holds both commands. A device's are always optimized."""
    if target.workstation:
        return host_build(*COMMANDS, optimized=optimized) / "bin"
    return device_build(target.architecture, *COMMANDS)


def device_build(architecture: Architecture, *targets: str) -> Path:
    """Builds small static commands, and returns their directory."""
    install(BUILD_PACKAGES)
    toolchains.provide(architecture)
    suites = architecture.library_suites or architecture.suites
    sysroot = debian.unpacked(architecture.debian, SYSROOT_PACKAGES, suites)
    directory = BUILD / "device" / sysroot.name  # CMake cannot move to another sysroot.
    with cache.locked(directory):
        configure(ROOT, directory, *CCACHE_OPTIONS, STRICT, "-DTAPVM_DWARF=OFF",
                  "--toolchain", ROOT / "loader/packaging/device/toolchain.cmake",
                  f"-DTAPVM_SYSROOT={sysroot}",
                  f"-DTAPVM_CROSS_COMPILE={architecture.cross_compile}",
                  "-DCMAKE_BUILD_TYPE=MinSizeRel")
        build(directory, *targets)
    return directory / "bin"


def build_module(target: Target, directory: Path, *options: str) -> Path:
    """Builds tapvm.ko in `directory`, unless it was last built there from the same sources."""
    kernel = kernel_of(target)
    key = cache.digest(kernel.identity, *MODULE_SOURCES)
    stamp = directory / "sources.digest"
    with cache.locked(directory):
        if not stamp.exists() or stamp.read_text() != key:
            stamp.unlink(missing_ok=True)
            _build_module_against(kernel.tree, target.architecture, directory, *options)
            stamp.write_text(key)
    return directory / "kvm-module/tapvm.ko"


def check_module(target: Target) -> None:
    """Builds the module from the kernel's headers alone, unless these sources passed before."""
    tree = headers_of(target)
    directory = BUILD / "guest" / target.name / "check"

    def fill(_: Path) -> None:
        with cache.locked(directory):
            _build_module_against(tree, target.architecture, directory)

    cache.entry(f"lint/{target.name}-{cache.digest(tree / '.config', *MODULE_SOURCES)}", fill)


def _build_module_against(tree: Path, architecture: Architecture, directory: Path,
                          *options: str) -> None:
    install(MODULE_PACKAGES)
    toolchains.provide(architecture)
    run("cmake", "-S", ROOT / "kvm-module", "-B", directory, "-G", "Ninja", STRICT, *options,
        f"-DTAPVM_KERNEL_DIR={tree}", f"-DTAPVM_KERNEL_ARCH={architecture.kernel}",
        f"-DTAPVM_CROSS_COMPILE={architecture.cross_compile}")
    build(directory, "module")


@functools.cache
def module(target: Target) -> Path:
    """Returns tapvm.ko as it would be installed: without debug information."""
    built = build_module(target, BUILD / "guest" / target.name / "module")
    stripped = BUILD / "guest" / target.name / "tapvm.ko"
    with cache.locked(stripped):
        if not stripped.exists() or stripped.stat().st_mtime_ns < built.stat().st_mtime_ns:
            run(f"{target.architecture.cross_compile}strip", "--strip-debug", built,
                "-o", f"{stripped}.new")
            os.replace(f"{stripped}.new", stripped)
    return stripped


def index(target: Target, optimized: bool = False) -> Path:
    """The index of the target's kernel, made anew when the code that reads or writes it changes."""
    kernel = kernel_of(target)

    def fill(directory: Path) -> None:
        tapvm = host_build("tapvm", optimized=optimized) / "bin/tapvm"
        say(f"indexing the {target.name} kernel")
        run(tapvm, "-r", kernel.tree, "--make-index", directory / "tapvm.index", show=os.isatty(2))

    key = cache.digest(kernel.identity, ROOT / "compiler/target")
    return cache.entry(f"indexes/{target.name}-{key}", fill) / "tapvm.index"
