# SPDX-License-Identifier: GPL-2.0-or-later
"""Writes the C++ that defines compiler/native/runtime.hpp: embed_runtime.py OUTPUT"""

import hashlib
import re
import sys
from pathlib import Path

from tapset.embed import packed_file

TOP = Path(__file__).resolve().parents[2]
ROOTS = ("kvm-module/native/program.h", "kvm-module/native/script_c.h",
         "kvm-module/platform/tvm_port.h")
# kvm-module/Kbuild works out the same id from the same patterns.
IDENTIFYING = ("bytecode/*/*.[ch]", "bytecode/*/*.def", "kvm-module/native/*.h",
               "kvm-module/platform/*.h")


def runtime_id() -> str:
    paths = sorted(str(path) for pattern in IDENTIFYING for path in TOP.glob(pattern))
    return hashlib.sha256(b"".join(Path(path).read_bytes() for path in paths)).hexdigest()[:16]


def headers() -> dict[str, str]:
    found: dict[str, str] = {}
    wanted = list(ROOTS)
    while wanted:
        name = wanted.pop()
        if name not in found:
            found[name] = (TOP / name).read_text(encoding="utf-8")
            wanted += re.findall(r'^#include "(.+)"', found[name], re.MULTILINE)
    return found


def main(output: str) -> None:
    rows = "".join(packed_file(name, text) for name, text in sorted(headers().items()))
    Path(output).write_text(
        '#include "compiler/native/runtime.hpp"\n'
        "namespace tapvm::native {\n"
        f"constexpr PackedFile kHeaders[] = {{\n{rows}}};\n"
        "std::span<const PackedFile> runtime_headers() { return kHeaders; }\n"
        f'std::string_view runtime_id() {{ return "0x{runtime_id()}"; }}\n'
        "}\n", encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
