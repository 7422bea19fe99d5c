# SPDX-License-Identifier: GPL-2.0-or-later
"""How each tracer is given a workload: its script, its settings, and its command in a guest."""

import functools
import re
import shlex
import shutil

from bench import native
from bench.measurement import ENGINES
from bench.workload import Subject, UserSubject, Workload
from tools.common.host import run
from tools.common.targets import USUAL_TARGETS, Target
from tools.guests import unstable
from tools.guests.guest import Guest
from tools.kernels.kernel import kernel_of
from tools.peers import bpftrace, systemtap

BUFFER_MB = 4  # For every tracer that has such a setting
# The emulator counts each byte that bpftrace clears, and it would clear 1,024 for a string.
BPFTRACE_SETTINGS = f"BPFTRACE_MAX_STRLEN=64 BPFTRACE_PERF_RB_PAGES={BUFFER_MB * 256}"
# The driver does nothing but hit the probes, which SystemTap would take for an overload.
SYSTEMTAP_OPTIONS = ("-DSTP_NO_OVERLOAD",)
SUFFIXES = {"bpftrace": "bt", "ply": "ply"}


def can_run(tracer: str, target: Target, subject: Subject, workload: Workload) -> bool:
    """Debian unstable is not built for the N800, and ply's language lacks much."""
    if tracer in ENGINES:
        return True
    # The other guests' kernels are measured beside bpftrace alone.
    if target.name not in USUAL_TARGETS:
        return tracer == "bpftrace"
    if tracer == "systemtap":
        return not workload.floods_systemtap
    if tracer == "ply" and (isinstance(subject, UserSubject) or not workload.file("ply").exists()):
        return False
    return target.workstation


def script_for(tracer: str, subject: Subject, workload: Workload) -> str:
    if tracer not in SUFFIXES:
        if isinstance(subject, UserSubject):
            return workload.script(f'process("{subject.program}").function("{subject.symbol}")')
        return workload.script(f'kprobe.function("{subject.symbol}")')
    if isinstance(subject, UserSubject):
        script = workload.script(f"{subject.program}:{subject.symbol}", "bt")
        return re.sub(r"\bfexit:", "uretprobe:", re.sub(r"\bfentry:", "uprobe:", script))
    # A system call without arguments has several names, of which BTF has only this one.
    symbol = subject.symbol.replace("__x64_", "__do_") if tracer == "bpftrace" else subject.symbol
    return workload.script(symbol, SUFFIXES[tracer])


def is_present(peer: str) -> bool:
    """A run that leaves a peer out must not fetch it."""
    if peer == "systemtap":
        return shutil.which("stap") is not None
    return unstable.is_unpacked(peer.removesuffix("-unstable"))


@functools.cache
def identity(peer: str) -> str:
    """The peer's version, and the settings that bear on its figures."""
    if peer == "bpftrace":
        return f"{bpftrace.package().version} {BPFTRACE_SETTINGS}"
    if peer == "ply":
        return unstable.package("ply").version
    version = (systemtap.newest().version if peer == "systemtap-unstable"
               else run("dpkg-query", "--show", "systemtap").strip())
    return f"{version} {BUFFER_MB} {SYSTEMTAP_OPTIONS}"


class Launcher:
    def __init__(self, guest: Guest) -> None:
        self._guest = guest
        self._programs: dict[str, str] = {}

    def command(self, tracer: str, subject: Subject, workload: Workload, driver: str) -> str:
        """Puts what it needs into the guest. The command traces `driver`, and writes to stdout."""
        script, traced = script_for(tracer, subject, workload), f"-c {shlex.quote(driver)}"
        if tracer in ENGINES:
            return f"{self._tapvm(tracer, script)} {traced}"
        if tracer not in self._programs:
            self._programs[tracer] = self._add(tracer)
        program = self._programs[tracer]
        if tracer == "bpftrace":
            return f"{BPFTRACE_SETTINGS} {program} -q -B full -e {shlex.quote(script)} {traced}"
        if tracer == "ply":  # It starts a shell, which must not stand between it and the driver.
            return f"{program} -c {shlex.quote(f'exec {driver}')} {shlex.quote(script)}"
        module = systemtap.build_module(self._guest.target, script, systemtap_options(workload),
                                        is_newest=tracer == "systemtap-unstable")
        self._guest.put(module)
        return f"{program} -b {BUFFER_MB} ./{module.name} {traced}"

    def _tapvm(self, engine: str, script: str) -> str:
        if engine != "native":
            return f"tapvm --engine={engine} -s {BUFFER_MB} -e {shlex.quote(script)}"
        # The same facts as the other engines have in the guest.
        facts = ["--facts=btf"] * kernel_of(self._guest.target).has("CONFIG_DEBUG_INFO_BTF")
        file = native.install(self._guest, script, *facts)
        return f"tapvm-run --engine=native -b {BUFFER_MB} {file}"

    def _add(self, peer: str) -> str:
        if peer == "systemtap-unstable":
            return systemtap.add_newest_staprun(self._guest)
        if peer == "systemtap":
            systemtap.add_staprun(self._guest)
            return "staprun"
        if peer == "bpftrace":
            bpftrace.add_bpftrace(self._guest)
        else:
            self._guest.check(unstable.package("ply").launcher("usr/sbin/ply", "/usr/sbin/ply"))
        return peer


def systemtap_options(workload: Workload) -> list[str]:
    # Without -u, it drops empty probes.
    return [*SYSTEMTAP_OPTIONS, *["-u"] * (workload.name in ("empty", "pair"))]
