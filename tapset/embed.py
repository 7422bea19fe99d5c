# SPDX-License-Identifier: GPL-2.0-or-later
"""Writes the C++ that defines compiler/library/builtin.hpp: embed.py OUTPUT FILE...

After --toolbox, it defines toolbox_files() of loader/commands/tapvm/toolbox.hpp instead, and after
--commented, commented_tapset() of compiler/assist/manual.hpp.

Names are found without preprocessing, so both arms of a conditional count, and a declaration that a
macro writes is not seen.
"""

import re
import sys
import zlib
from pathlib import Path
from typing import Iterator

TOP = Path(__file__).resolve().parent.parent
# In the order of the compiler's NameKind.
KINDS = ("kAlias", "kFunction", "kGlobal", "kMacro")
TOKEN = re.compile(
    r"""(?P<comment>\#[^\n]*|//[^\n]*|/\*.*?\*/)
      | "(?:[^"\\]|\\.)*" | [$@]\# | @?[\w$]+ | %[(?:)] | \+= | \S""",
    re.VERBOSE | re.DOTALL,
)
DECLARATIONS = ("function", "global", "private", "probe", "@define")


def without_comments(text: str) -> str:
    """Every token keeps its line and column."""

    def blank(match: re.Match[str]) -> str:
        return re.sub(r"[^\n]", " ", match[0]) if match["comment"] else match[0]

    return re.sub(r" +\n", "\n", TOKEN.sub(blank, text))


def declarations(text: str) -> Iterator[list[str]]:
    """The tokens of each declaration, up to its body."""
    head: list[str] = []
    braces = 0
    macro_depth = 0
    for token in (match[0] for match in TOKEN.finditer(text)):
        if macro_depth or (token == "%(" and head[:1] == ["@define"]):
            macro_depth += {"%(": 1, "%)": -1}.get(token, 0)
        elif braces or token == "{":
            braces += {"{": 1, "}": -1}.get(token, 0)
        elif token not in DECLARATIONS or head[-1:] in (["."], ["private"]):
            head.append(token)
            continue
        yield head
        head = [token] if token in DECLARATIONS and not braces and not macro_depth else []
    yield head


def names(text: str) -> Iterator[tuple[str, str]]:
    """What other files can use. A private name is found through its own file."""
    for head in filter(None, declarations(text)):
        keyword, rest = head[0], head[1:]
        if keyword in ("function", "@define") and rest:
            yield ("kFunction" if keyword == "function" else "kMacro"), rest[0]
        elif keyword == "global":
            yield from (("kGlobal", name) for before, name in zip(head, rest)
                        if before in ("global", ","))
        elif keyword == "probe" and (alias := re.match(r"([\w.,]+)\+?=", "".join(rest))):
            yield from (("kAlias", name) for name in alias[1].split(","))


def literal(data: bytes) -> str:
    def escape(byte: int) -> str:
        return chr(byte) if 32 <= byte < 127 and chr(byte) not in '"\\?' else f"\\{byte:03o}"

    return f'{{"{"".join(map(escape, data))}", {len(data)}}}'


def packed_file(path: str, text: str) -> str:
    """The initializer of a PackedFile."""
    data = text.encode()
    return f"{{{literal(path.encode())}, {len(data)}, {literal(zlib.compress(data, 9))}}},\n"


def write_library(output: str, *paths: str) -> None:
    files = []
    index = set()
    for number, path in enumerate(sorted(Path(path).resolve() for path in paths)):
        text = without_comments(path.read_text(encoding="utf-8"))
        files.append(packed_file(str(path.relative_to(TOP)), text))
        index |= {(kind, name, number) for kind, name in names(text)
                  if (kind == "kMacro") == (path.suffix == ".stpm")}
    entries = [f"{{NameKind::{kind}, {number}, {literal(name.encode())}}},\n"
               for kind, name, number in sorted(index, key=lambda e: (KINDS.index(e[0]), e[1:]))]
    Path(output).write_text(
        '#include "compiler/library/builtin.hpp"\n'
        "namespace tapvm {\n"
        f"constexpr PackedFile kFiles[] = {{\n{''.join(files)}}};\n"
        f"constexpr BuiltinName kNames[] = {{\n{''.join(entries)}}};\n"
        "std::span<const PackedFile> builtin_files() { return kFiles; }\n"
        "std::span<const BuiltinName> builtin_names() { return kNames; }\n"
        "}\n")


def write_whole(output: str, header: str, function: str, files: dict[str, Path]) -> None:
    packed = [packed_file(name, path.read_text(encoding="utf-8")) for name, path in files.items()]
    Path(output).write_text(
        f'#include "{header}"\n'
        f"std::span<const tapvm::PackedFile> {function}() {{\n"
        f"static constexpr PackedFile kFiles[] = {{\n{''.join(packed)}}};\n"
        "return kFiles;\n}\n")


def main(first: str, *rest: str) -> None:
    paths = [Path(path).resolve() for path in rest[1:]]
    if first == "--toolbox":
        write_whole(rest[0], "loader/commands/tapvm/toolbox.hpp", "tapvm::loader::toolbox_files",
                    {f"toolbox/{path.name}": path for path in sorted(paths, key=lambda p: p.stem)})
    elif first == "--commented":
        write_whole(rest[0], "compiler/assist/manual.hpp", "tapvm::assist::commented_tapset",
                    {str(path.relative_to(TOP)): path for path in sorted(paths)})
    else:
        write_library(first, *rest)


if __name__ == "__main__":
    main(*sys.argv[1:])
