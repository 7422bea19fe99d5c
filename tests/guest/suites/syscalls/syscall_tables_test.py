# SPDX-License-Identifier: GPL-2.0-or-later
"""The numbers of calls, and the values of the constants that `argstr` names, are the kernel's."""

import re
import sys

from tests.guest.harness.suite import GuestCase
from tools.common.host import ROOT, run
from tools.kernels.kernel import source_tree

DECODER = re.compile(r"^function (__sys_\w+):string\(value:long\) \{(.*?)\}$", re.M | re.S)
HEADERS = ("include/uapi/linux/*.h", "include/linux/socket.h", "include/linux/net.h",
           "include/linux/swap.h", "include/uapi/asm-generic/*.h")
VALUE = r"\(?(?:(0[0-7]+)|(0x[\da-fA-F]+|\d+)|1U?L* ?<< ?(\d+))U?L*\)?"


def value_of(octal, plain, shift):
    return int(octal, 8) if octal else int(plain, 0) if plain else 1 << int(shift)


def kernel_constants(architecture):
    """Those that are plain numbers. The architecture's own come last, and win."""
    constants = {}
    for pattern in (*HEADERS, f"arch/{architecture}/include/uapi/asm/*.h"):
        for path in sorted(source_tree().glob(pattern)):
            text = re.sub(r"/\*.*?\*/", "", path.read_text(errors="replace"), flags=re.S)
            for name, *value in re.findall(rf"^# ?define\s+(\w+)\s+{VALUE}\s*$", text, re.M):
                constants[name] = value_of(*value)
            for body in re.findall(r"^enum \w* ?\{(.*?)\}", text, re.M | re.S):
                value = -1
                for item in re.sub(r"^#.*", "", body, flags=re.M).split(","):
                    found = re.fullmatch(rf"\s*(\w+)\s*(=\s*{VALUE})?\s*", item)
                    if not found:
                        break
                    value = value_of(*found.groups()[2:]) if found[2] else value + 1
                    constants.setdefault(found[1], value)
    return constants


class Tables(GuestCase):
    bare = True

    def test_constants(self):
        constants = kernel_constants(self.guest.target.architecture.kernel.replace("_64", ""))
        cases = [(decoder, name) for path in sorted(ROOT.glob("tapset/syscall/*.stp"))
                 for decoder, body in DECODER.findall(path.read_text())
                 for name in sorted(set(re.findall(r"\b[A-Z_]{2}\w+", body)))
                 if name in constants and decoder != "__sys_quotactl"]
        self.assertGreater(len(cases), 600)
        # An I/O priority's class lies above its level.
        calls = "".join(f"println({decoder}({constants[name] << 13 * (decoder == '__sys_ioprio')}))"
                        for decoder, name in cases)
        self.guest.write("constants.stp", f"probe oneshot {{ {calls} }}")
        lines = self.output(self.guest.run("tapvm -DMAXACTION=100000 constants.stp")).splitlines()
        self.assertEqual(len(lines), len(cases))
        self.assertEqual([(*case, line) for case, line in zip(cases, lines)
                          if case[1] not in line.split("|")], [])


class Numbers(GuestCase):
    targets = ("x86-7.3",)
    bare = True

    def test_generated_files_are_current(self):
        self.assertEqual(run(sys.executable, ROOT / "compiler/probes/syscalls/generate.py",
                             "--check", source_tree(self.guest.target.kernel.suite)), "")
