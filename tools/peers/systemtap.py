# SPDX-License-Identifier: GPL-2.0-or-later
"""Real SystemTap, as a peer to compare with: modules are built on the host and run in a guest."""

import contextlib
import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from tools.building.product import MODULE_PACKAGES
from tools.common import cache, toolchains
from tools.common.host import install, run
from tools.common.targets import TARGETS, Target
from tools.guests import unstable
from tools.guests.guest import Guest
from tools.guests.packaged import add_packaged
from tools.kernels.kernel import kernel_of

RUNTIME = Path("/usr/share/systemtap/runtime")
NEWEST_STAPRUN = "/opt/staprun"
# staprun and the libraries that it loads, for a guest that cannot borrow the host's.
DEVICE_PACKAGES = ("systemtap-runtime", "libc6", "libelf1", "libgcc-s1", "libjson-c5",
                   "libncurses6", "libnspr4", "libnss3", "libstdc++6", "libtinfo6", "zlib1g")


def newest() -> unstable.Package:
    return unstable.package("systemtap", ["systemtap-common", "systemtap-runtime"])


def newest_examples() -> Path:
    return unstable.package("systemtap-doc").root / "usr/share/systemtap/examples"


def command(target: Target, is_newest: bool = False) -> list[str]:
    """`stap` with the options that make it compile for the target."""
    architecture = target.architecture
    install(["systemtap", *MODULE_PACKAGES])
    toolchains.provide(architecture)
    # Without BTF for its modules, stap does the same work as on an ordinary Debian machine.
    words = [*(_newest_stap() if is_newest else ["stap", "-R", str(_runtime())]),
             "-r", str(_tree(target)), "-B", "CONFIG_DEBUG_INFO_BTF_MODULES="]
    if architecture.cross_compile:
        words += ["-a", architecture.kernel, "-B", f"CROSS_COMPILE={architecture.cross_compile}"]
    return words


def environment() -> dict[str, str]:
    return {"SYSTEMTAP_DIR": str(cache.DIRECTORY / "systemtap-cache")}


def newest_listing(option: str) -> str:
    """What the newest stap prints for an option such as --dump-functions, for the x86 guest."""
    target = TARGETS["x86"]

    def fill(directory: Path) -> None:
        (directory / "listing").write_text(run(*command(target, True), option, env=environment()))

    key = cache.digest(kernel_of(target).identity, newest().version, option)
    return (cache.entry(f"systemtap-listings/{key}", fill) / "listing").read_text()


def build_module(target: Target, script: str | bytes, options: Sequence[str] = (),
                 arguments: Sequence[str] = (), is_newest: bool = False) -> Path:
    """Compiles a script to a module with a name of its own. DevError carries stap's complaint."""
    key = cache.digest(kernel_of(target).identity, script, *options, "--", *arguments,
                       *([newest().version] if is_newest else []))

    def fill(directory: Path) -> None:
        (directory / "script.stp").write_bytes(
            script.encode() if isinstance(script, str) else script)
        root = [f"--sysroot={_root_for(target, directory / 'script.stp')}"] if is_newest else []
        # Naming the module with -m would turn off stap's own cache of kernel tests.
        built = run(*command(target, is_newest), *root, "-p4", *options, "script.stp", *arguments,
                    cwd=directory, env=environment()).split()[-1]
        if not (directory / Path(built).name).exists():
            shutil.copy(built, directory)

    return next(cache.entry(f"systemtap-modules/{key}", fill).glob("*.ko"))


def refusal_of_newest(target: Target, script: Path, arguments: Sequence[str]) -> str | None:
    """Its first error, or None if it elaborates the script."""
    last_pass = [] if any(re.fullmatch(r"-g?p\d", word) for word in arguments) else ["-p2"]
    done = subprocess.run(
        [*command(target, is_newest=True), f"--sysroot={_root_for(target, script)}", *last_pass,
         script, *arguments], env=os.environ | environment(), stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, errors="backslashreplace")
    errors = [line for line in done.stderr.splitlines()
              if "error" in line and "while resolving" not in line]
    return (errors or [done.stderr])[0] if done.returncode != 0 else None


def add_staprun(guest: Guest) -> None:
    """Puts `staprun` on the guest's PATH. A workstation has it already, from the host."""
    if not guest.target.workstation:
        add_packaged(guest, DEVICE_PACKAGES, ["usr/bin/staprun", "usr/**/systemtap/stapio"])


def add_newest_staprun(guest: Guest) -> str:
    """Returns the command, which is not on PATH. Only a workstation can run it."""
    # Each of the two programs starts the other.
    places = {"usr/bin/staprun": NEWEST_STAPRUN, "usr/lib/systemtap/stapio": "/opt/stapio"}
    for program, place in places.items():
        guest.check(newest().launcher(program, place, f"SYSTEMTAP_STAPRUN={NEWEST_STAPRUN}",
                                      "SYSTEMTAP_STAPIO=/opt/stapio"), "add staprun")
    return NEWEST_STAPRUN


def _newest_stap() -> list[str]:
    data = newest().root / "usr/share/systemtap"
    return ["env", f"SYSTEMTAP_TAPSET={data / 'tapset'}", f"SYSTEMTAP_RUNTIME={data / 'runtime'}",
            *newest().on_host("usr/bin/stap")]


def _root_for(target: Target, script: Path) -> Path:
    """The newest stap reads System.map only from /boot. The script's programs must be there too."""
    kernel = kernel_of(target)
    named = re.findall(r'process\("(/.*?)"', script.read_text(errors="replace"))
    programs = sorted(filter(Path.is_file, {*map(Path, named)}))

    def fill(root: Path) -> None:
        (root / "boot").mkdir()
        (root / f"boot/System.map-{kernel.release}").symlink_to(kernel.tree / "System.map")
        for program in programs:
            (root / program.parent.relative_to("/")).mkdir(parents=True, exist_ok=True)
            shutil.copy(program, root / program.relative_to("/"))

    key = cache.digest(kernel.identity, *map(str, programs), *programs)
    return cache.entry(f"systemtap-roots/{key}", fill)


def _tree(target: Target) -> Path:
    """stap finds tracepoints through the link `source`, which Debian's header directory lacks."""
    tree = kernel_of(target).tree.resolve()
    for common in tree.parent.glob("linux-headers-*-common*"):
        with contextlib.suppress(FileExistsError):
            (tree / "source").symlink_to(f"../{common.name}")
    return tree


def _runtime() -> Path:
    """A copy of SystemTap 4.8's runtime that follows a renaming in later 6.1 kernels."""
    def fill(directory: Path) -> None:
        shutil.copytree(RUNTIME, directory, dirs_exist_ok=True)
        file = directory / "stp_task_work.c"
        file.write_bytes(re.sub(rb"\btask_work_cancel\b", b"task_work_cancel_func",
                                file.read_bytes()))

    return cache.entry("systemtap-runtime", fill)
