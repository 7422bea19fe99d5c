# SPDX-License-Identifier: GPL-2.0-or-later
"""Derives system call numbers and prototypes from a kernel's source: generate.py [--check] SOURCE

The source is that of the newest supported kernel. Writes kernel_calls.inc, for the compiler, and
tapset/syscall/numbers.stpm.
"""

import argparse
import re
import sys
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
TOP = HERE.parents[2]
LICENCE = "// SPDX-License-Identifier: GPL-2.0-or-later\n"
ORIGIN = "Written by compiler/probes/syscalls/generate.py from the kernel's source."
# As in bytecode/isa/isa.h.
SUBCALL_SHIFT = 24
# Where calls are defined. An architecture's own definition wins.
COMMON = ("kernel", "fs", "mm", "ipc", "net/socket.c", "net/compat.c", "security/keys",
          "security/landlock", "security/lsm_syscalls.c", "io_uring", "block",
          "drivers/char/random.c", "drivers/pci")
# By key: what holds on the older kernels, where the newest has extended or removed a call.
EARLIER = {"bpf": "int cmd,union bpf_attr *uattr,unsigned int size", "uselib": "char *library",
           "vm86": "unsigned long cmd,unsigned long arg",
           "vm86old": "struct vm86_struct *user_vm86"}
DEFINITION = re.compile(r"^(COMPAT_)?SYSCALL_DEFINE\d\(((?:[^()]|\([^()]*\))*)\)", re.MULTILINE)


@dataclass(frozen=True)
class Call:
    number: int
    name: str
    entry: str  # The function that a native kernel of this ABI runs, or "".
    serving: str = ""  # The function that a 64-bit kernel runs instead.

    @property
    def key(self) -> str:
        """The same for all calls that take the same parameters, whatever their widths."""
        if self.entry in ("", "sys_ni_syscall"):
            return self.name
        key = re.sub(r"^sys_(ia32_|arm64_)?|_time32$|_wrapper$", "", self.entry)
        return re.sub(r"(time)32$", r"\1", key).replace("mmap2", "mmap_pgoff")


def read_table(path: Path, abis: tuple[str, ...]) -> list[Call]:
    rows = [line.split() for line in path.read_text().splitlines() if line[:1].isdigit()]
    return [Call(int(row[0]), row[2], *[name.strip("-") for name in (*row[3:5], "")][:2])
            for row in rows if row[1] in abis]


def read_generic(source: Path, architecture: str, bits: int) -> list[Call]:
    """From the table that newer architectures share, of which each names the parts that it has."""
    makefile = (source / f"arch/{architecture}/kernel/Makefile.syscalls").read_text()
    parts = " ".join(re.findall(rf"^syscall_abis_{bits} \+=(.*)", makefile, re.MULTILINE)).split()
    calls = read_table(source / "scripts/syscall.tbl", ("common", str(bits), *parts))
    return calls if bits == 32 else [Call(call.number, call.name, call.entry) for call in calls]


def subcalls(source: Path, i386: list[Call]) -> Iterator[Call]:
    """The calls that i386 also reaches through socketcall and ipc."""
    by_name = {call.name: call for call in i386}
    for gate, header, pattern in (("socketcall", "net.h", r"SYS_(\w+)"),
                                  ("ipc", "ipc.h", r"((?:SEM|MSG|SHM)[A-Z]+)")):
        text = (source / "include/uapi/linux" / header).read_text()
        for name, code in re.findall(rf"^#define {pattern}\s+(\d+)", text, re.MULTILINE):
            name = name.lower()
            direct = by_name.get(name, Call(0, name, f"sys_{name}"))
            yield Call(by_name[gate].number | int(code) << SUBCALL_SHIFT, name, direct.entry,
                       direct.serving)


def read_abis(source: Path) -> dict[str, list[Call]]:
    """In the order of the compiler's Abi."""
    i386 = read_table(source / "arch/x86/entry/syscalls/syscall_32.tbl", ("i386",))
    # Its last column serves the old ABI.
    arm = [Call(call.number, call.name, call.entry)
           for call in read_table(source / "arch/arm/tools/syscall.tbl", ("common", "eabi"))]
    private = [Call(0xf0000 + int(offset), name, "") for name, offset in re.findall(
        r"__ARM_NR_(\w+)\s+\(__ARM_NR_BASE\+(\d+)\)",
        (source / "arch/arm/include/uapi/asm/unistd.h").read_text())]
    served = {call.number: call.serving or call.entry
              for call in read_table(source / "arch/arm64/tools/syscall_32.tbl", ("common",))}
    return {
        "x86_64": read_table(source / "arch/x86/entry/syscalls/syscall_64.tbl", ("common", "64")),
        "i386": [*i386, *subcalls(source, i386)],
        "arm": arm + private,
        "arm64": read_generic(source, "arm64", 64),
        "aarch32": [Call(call.number, call.name, call.entry, served.get(call.number, ""))
                    for call in arm + private],
        "riscv64": read_generic(source, "riscv", 64),
        "riscv32": read_generic(source, "riscv", 32),
    }


def read_prototypes(source: Path, places: tuple[str, ...]) -> dict[str, list[list[str]]]:
    """By entry point, each definition's parameters."""
    prototypes: dict[str, list[list[str]]] = {}
    for place in (source / name for name in places):
        for path in [place] if place.is_file() else sorted(place.rglob("*.c")):
            text = path.read_text(errors="replace")
            for compat, inside in DEFINITION.findall(text) if "SYSCALL_DEF" in text else []:
                if "u64_dual" in inside:
                    continue
                name, *words = (" ".join(re.sub(r"\b(const|__user)\b", "", word).split())
                                for word in inside.split(","))
                prototypes.setdefault(f"{'compat_' if compat else ''}sys_{name}", []).append(
                    [f"{kind} {name}".replace("* ", "*")
                     for kind, name in zip(words[::2], words[1::2])])
    return prototypes


def prototype(call: Call, abi: str, known: dict[str, list[list[str]]]) -> str:
    """Passes over the definitions that take a 64-bit parameter as two halves."""
    for entry in (call.serving, call.entry, f"sys_{call.key}"):
        for parameters in [] if re.search("ia32_|aarch32_", entry) else known.get(entry, []):
            text = ",".join(parameters)
            # These two are defined once for each convention.
            if call.key == "clone":
                tail = "child_tidptr,unsigned long tls" if abi == "x86_64" else "child_tidptr"
                if len(parameters) != 5 or "flags" not in parameters[0] or not text.endswith(tail):
                    continue
            if not re.search(r"\(|#|mask0", text) and text != "old_sigset_t mask":
                return text
    return ""


def kernel_calls(source: Path, abis: dict[str, list[Call]]) -> str:
    common = read_prototypes(source, COMMON)
    own = {"x86_64": "x86", "i386": "x86", "arm": "arm", "arm64": "arm64", "aarch32": "arm64",
           "riscv64": "riscv", "riscv32": "riscv"}
    rows: dict[tuple[str, str, bool, str], list[int]] = {}
    for column, (abi, calls) in enumerate(abis.items()):
        known = common | read_prototypes(source, (f"arch/{own[abi]}/kernel",))
        for call in calls:
            backwards = "_backwards" if call.key == "clone" and abi != "x86_64" else ""
            row = (call.key + backwards, call.name, call.number >> SUBCALL_SHIFT != 0,
                   EARLIER.get(call.key) or prototype(call, abi, known))
            rows.setdefault(row, [-1] * len(abis))[column] = call.number
    lines = [f'{{"{key}", "{name}", {{{", ".join(map(spell, numbers))}}}, "{parameters}"}},\n'
             for (key, name, _, parameters), numbers in sorted(rows.items())]
    return (f"{LICENCE}// {ORIGIN}\n// Key, name, numbers for {', '.join(abis)}, and prototype.\n"
            + "".join(lines))


def spell(number: int) -> str:
    return hex(number) if number > 0xffff else str(number)


def name_list(abi: str, calls: list[Call]) -> str:
    items, following = [], 0
    for call in sorted(calls, key=lambda call: call.number):
        if call.number >> SUBCALL_SHIFT == 0:
            items.append(call.name + (f"={spell(call.number)}" if call.number != following else ""))
            following = call.number + 1
    lines = "".join(f'  "{line} "\n' for line in textwrap.wrap(" ".join(items), 95))
    return f"@define _syscalls_{abi} %(\n{lines}%)\n"


def numbers(abis: dict[str, list[Call]]) -> str:
    # A 32-bit task on arm64 has ARM's numbers.
    return f"{LICENCE}// {ORIGIN}\n\n" + "\n".join(
        name_list(abi, calls) for abi, calls in abis.items() if abi != "aarch32")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if a file is out of date")
    parser.add_argument("source", type=Path)
    options = parser.parse_args()
    abis = read_abis(options.source)
    for path, text in ((HERE / "kernel_calls.inc", kernel_calls(options.source, abis)),
                       (TOP / "tapset/syscall/numbers.stpm", numbers(abis))):
        if not options.check:
            path.write_text(text)
        elif path.read_text() != text:
            sys.exit(f"{path} is out of date: run {sys.argv[0]} {options.source}")


if __name__ == "__main__":
    main()
