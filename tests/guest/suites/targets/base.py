# SPDX-License-Identifier: GPL-2.0-or-later
"""Starts programs/service.c, and traces it once it is running."""

import functools
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from tests.guest.harness.suite import GuestCase
from tests.guest.suites.uprobes.base import LINKERS
from tools.common import cache, toolchains
from tools.common.host import run
from tools.common.targets import Architecture
from tools.guests.guest import Guest, Result

SOURCES = Path(__file__).with_name("programs")
HOME = "/work/service"
SERVICE = f"{HOME}/bin/service"
JAIL = "/work/jail"
CGROUPS = "/work/cgroups"
CALLS = 5
UPGRADE = (f"cd {HOME}; for f in bin/service lib/libplugin.so lib/libwork.so.1.0*; do "
           "rm $f; cp other/${f#*/} $f; done")
GETPPID = "probe syscall.getppid { if (target_set_pid(pid())) n[0]++ }"
# Serves at once, in a folder of its own, and is then ended.
LATER = ("mkdir run/later; cd run/later; touch go; sh -c '{}; exec {}' & "
         "until [ -e done ]; do sleep 0.05; done; kill $!; wait; cd ../..; rm -r run/later")


def _build(architecture: Architecture, home: Path) -> None:
    """other/ has another build of each. The library's hidden() is named only in its debug file."""
    gcc = (f"{architecture.cross_compile}gcc", "-g", "-O1", "-Wall", "-Wextra", "-Werror")
    objcopy = f"{architecture.cross_compile}objcopy"
    linker = LINKERS[architecture.kernel]
    for folder in ("bin", "lib", "other"):
        (home / folder).mkdir(parents=True)
    for name in (linker, "libc.so.6"):
        found = subprocess.check_output([*gcc, f"-print-file-name={name}"], text=True)
        shutil.copy(found.strip(), home / "lib" / name)
    for programs, libraries, *flags in (("bin", "lib"), ("other", "other", "-DOTHER")):
        work = home / libraries / "libwork.so.1.0"
        shared = (*gcc, *flags, "-shared", "-fPIC", str(SOURCES / "library.c"))
        run(*shared, "-Wl,-soname,libwork.so.1", "-o", work)
        run(*shared, "-Dwork=plug", "-o", home / libraries / "libplugin.so")
        run(*gcc, *flags, SOURCES / "service.c", work, f"-Wl,-rpath,{HOME}/lib",
            f"-Wl,--dynamic-linker={HOME}/lib/{linker}", "-o", home / programs / "service")
        run(objcopy, "--only-keep-debug", work, f"{work}.debug")
        run(objcopy, "--strip-all", f"--add-gnu-debuglink={work}.debug", work)


@functools.cache
def image(architecture: Architecture) -> Path:
    def fill(directory: Path) -> None:
        toolchains.provide(architecture)
        _build(architecture, directory / "service-image")

    key = cache.digest(architecture.debian, SOURCES, Path(__file__))
    return cache.entry(f"programs/targets-{key}", fill) / "service-image"


class TargetCase(GuestCase):
    """Each test has a fresh copy of the service in HOME, and the working directory run/."""

    needs: Sequence[str] = ("CONFIG_UPROBES",)

    @classmethod
    def prepare(cls, guest: Guest) -> None:
        if guest.run("test -d service-image").status != 0:
            guest.put(image(guest.target.architecture))

    def setUp(self) -> None:
        self.guest.check(f"cp -a service-image {HOME} && mkdir run && "
                         f"ln -s {HOME}/lib/libwork.so.1.0 {HOME}/lib/libwork.so.1")
        self.addCleanup(self.guest.check, f"rm -rf {HOME} {JAIL} run")
        self.running: list[str] = []
        self.addCleanup(self.stop)

    @property
    def facts(self) -> tuple[str, ...]:
        """The options by which the kernel's types are had soonest."""
        return ("--facts=btf",) if self.kernel.has("CONFIG_DEBUG_INFO_BTF") else ()

    def mount_cgroups(self, *groups: str) -> None:
        self.guest.check(f"mkdir {CGROUPS} && mount -t cgroup2 none {CGROUPS} && cd {CGROUPS} && "
                         f"mkdir -p {shlex.join(groups)}")
        self.addCleanup(self.guest.check, f"find {CGROUPS} -mindepth 1 -depth -type d "
                        f"-exec rmdir {{}} + ; umount {CGROUPS}; rmdir {CGROUPS}")
        self.addCleanup(self.stop)

    def start(self, arguments: str = "", program: str = SERVICE, before: str = ":") -> str:
        """Gives the process id. `before` is a command for the shell that becomes the service."""
        folder = f"run/{len(self.running)}"
        inner = shlex.quote(f"{before}; exec {program} {arguments}")
        pid = self.guest.check(
            f"mkdir {folder}; cd {folder}; sh -c {inner} > log 2>&1 & "
            "until [ -e ready ]; do kill -0 $! || { cat log >&2; exit 1; }; sleep 0.05; done; "
            "echo $!").out.strip()
        self.running.append(pid)
        return pid

    def stop(self) -> None:
        for pid in self.running:
            self.guest.check(f"kill -9 {pid}; while [ -d /proc/{pid} ]; do sleep 0.05; done")
        self.running.clear()
        self.guest.check("rm -rf run/*")

    def driver(self, command: str = "") -> str:
        """A script that lets the services go, runs a command, and then ends the trace."""
        shell = ("cd /work; for d in run/*/; do [ -d $d ] || continue; touch $d/go; "
                 f"until [ -e $d/done ]; do sleep 0.05; done; done; {command or ':'}")
        self.guest.write("drive.sh", f"{shell}; kill -INT $1")
        return 'probe begin { system(sprintf("sh /work/drive.sh %d", stp_pid())) }'

    def trace(self, script: str, *options: str, command: str = "") -> Result:
        return self.tapvm(f"{script} {self.driver(command)}", *self.facts, *options)

    @staticmethod
    def counter(points: Sequence[str]) -> str:
        """A script that prints how often each point is hit, on one line."""
        probes = " ".join(f"probe {point} {{ n[{i}]++ }}" if "{" not in point
                          else point.replace("n[0]", f"n[{i}]") for i, point in enumerate(points))
        return (f"global n {probes} probe end {{ for (i = 0; i < {len(points)}; i++) "
                'printf("%d ", n[i]) }')

    def counts(self, points: Sequence[str], *options: str, command: str = "") -> list[int]:
        result = self.trace(self.counter(points), *options, command=command)
        return [int(word) for word in self.output(result).split()]
