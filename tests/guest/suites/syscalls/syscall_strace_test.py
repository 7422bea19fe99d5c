# SPDX-License-Identifier: GPL-2.0-or-later
"""strace and tapvm watch the same run of a program, and must tell the same story."""

import re
from dataclasses import dataclass

from tools.common.host import install
from tools.guests.packaged import add_packaged

from .base import MINE, SyscallCase

SCRIPT = f"""
    probe syscall.* {{ {MINE}; printf("%s(%s) = ", name, argstr) }}
    probe syscall.*.return {{ {MINE}; println(retstr) }}"""
# These would end, copy or stop the sweeping program, or map what its arguments point to.
SPARED = {
    "x86": [12, 15, 34, 56, 57, 58, 60, 231, 335],
    "arm64": [73, 93, 94, 139, 214, 220],
    "riscv": [73, 93, 94, 139, 214, 220],
    "32-bit": [1, 2, 29, 45, 72, 119, 120, 173, 190, 248, 252],
}
# strace joins or reorders the arguments of these, at least in a 32-bit task.
REARRANGED = ("_llseek", "msgrcv", "arm_fadvise64_64")
# It does not use the kernel's names for these.
RENAMED = {"arm_fadvise64_64": "fadvise64_64", "arm_sync_file_range": "sync_file_range2",
           "riscv_hwprobe": "syscall_0x102"}
TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|/\*.*?\*/|.')
NAMES = re.compile(r"[A-Z_]\w*(\|\w+)*")


@dataclass(frozen=True)
class Call:
    name: str
    arguments: list[str]
    result: str


def split(text):
    """At the commas that are in no string, structure or array. Comments are dropped."""
    parts, depth = [""], 0
    for token in TOKEN.findall(text):
        depth += (token in "([{") - (token in ")]}")
        if token == "," and depth == 0:
            parts.append("")
        elif not token.startswith("/*"):
            parts[-1] += token
    return [part.strip() for part in parts if part.strip()]


def parse(lines):
    found = (re.fullmatch(r"(\w+)\((.*)\) += (.+)", line) for line in lines)
    return [Call(call[1], split(call[2]), call[3]) for call in found
            if call and call[1] != "exit_group" and (call[1], call[3]) != ("execve", "0")]


def number(text):
    text = re.sub(r"^\w+=|^NULL$", lambda found: "0" * (found[0] == "NULL"), text)
    if not re.fullmatch(r"-?(0x[0-9a-f]+|\d+)", text):
        return None
    return int(text, 8 if re.fullmatch(r"0\d+", text) else 0)


def result_of(text):
    error = re.match(r"-\d+ \(?(E\w+)", text)
    return error[1] if error else number(text.split()[0])


def same(ours, theirs):
    """None where the two show an argument in forms that cannot be compared."""
    if number(ours) is not None and number(theirs) is not None:
        return number(ours) == number(theirs)
    if ours.startswith('"') and theirs.startswith('"'):
        return ours == theirs
    if NAMES.fullmatch(ours) and NAMES.fullmatch(theirs):
        return set(ours.split("|")) == set(theirs.split("|"))
    return None


class Strace(SyscallCase):
    @classmethod
    def prepare(cls, guest):
        super().prepare(guest)
        if guest.target.workstation:
            install(["strace"])
        else:
            add_packaged(guest, ("strace", "libc6", "libgcc-s1", "libunwind8", "liblzma5"),
                         ["usr/bin/strace"])

    def abis(self):
        # Debian's strace for arm64 cannot decode a 32-bit task.
        return ["native"] if "arm64" in self.guest.target.traits else super().abis()

    def both(self, options, command):
        ours = parse(self.trace(SCRIPT, f"strace -o strace.out -s 50 {options} {command}"))
        theirs = parse(self.guest.read("strace.out").decode().splitlines())
        return ours, theirs

    def test_a_varied_workload(self):
        for abi in self.abis():
            ours, theirs = self.both("", f"{abi}/workload varied")
            self.assertEqual([RENAMED.get(call.name, call.name) for call in ours],
                             [call.name for call in theirs])
            verdicts = [(same(*pair), mine, other) for mine, other in zip(ours, theirs)
                        if mine.name not in REARRANGED
                        for pair in zip(mine.arguments, other.arguments)]
            self.assertEqual([row[1:] for row in verdicts if row[0] is False], [])
            self.assertGreater(sum(row[0] is True for row in verdicts), 180)
            self.assertEqual([result_of(call.result) for call in ours],
                             [result_of(call.result) for call in theirs])

    def test_every_number(self):
        for abi in self.abis():
            architecture = self.guest.target.architecture
            wide = abi == "native" and architecture.bits == 64
            spared = " ".join(map(str, SPARED[architecture.kernel if wide else "32-bit"]))
            ours, theirs = self.both("-X raw", f"{abi}/workload sweep {spared}")
            self.assertEqual(len(ours), len(theirs))
            self.assertGreater(len(ours), 450)
            for mine, other in zip(ours, theirs):
                with self.subTest(abi=abi, ours=mine, theirs=other):
                    self.assertEqual(result_of(mine.result), result_of(other.result))
                    if not any(each.name.startswith("syscall_") for each in (mine, other)):
                        self.assertEqual(RENAMED.get(mine.name, mine.name), other.name)
                    if mine.name == other.name and mine.name not in REARRANGED:
                        self.assertNotIn(False, map(same, mine.arguments, other.arguments))
