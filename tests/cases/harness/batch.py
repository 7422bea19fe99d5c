# SPDX-License-Identifier: GPL-2.0-or-later
"""Joins scripts into one SystemTap script, because each module takes seconds to build.

Every name that a script declares gets a prefix, and each of its handlers leaves at once unless the
module was loaded with that script's number. This changes nothing that a script can see, unless it
overloads a library function, matches an alias's first word with a wildcard, or depends on the
default MAXNESTING, on exactly when MAXACTION runs out, or on the order of begin or end probes with
the same number, which SystemTap keeps only in small modules. Such a script must be marked `alone`.
"""

import re
from collections.abc import Iterator, Sequence

SELECTOR = "zq_selected"
TOKEN = re.compile(r"""(?P<blank>\s+|\#.*|//.*|/\*(?s:.*?)\*/)|"(?:\\(?s:.)|[^"\\])*"|"""
                   r"[$@]\#|@?[\w$]+|%[():?]|.")
DEFINITIONS = ("probe", "function", "global", "private", "@define")


class Batch:
    def __init__(self, scripts: Sequence[bytes]) -> None:
        text = f"global {SELECTOR} = -1\n"
        self._first_lines = []
        for number, script in enumerate(scripts):
            self._first_lines.append(text.count("\n") + 1)
            text += _rewrite(script.decode("latin-1"), number) + "\n"
        self.text = text.encode("latin-1")

    def member_at(self, line: int) -> int:
        return sum(first <= line for first in self._first_lines) - 1


def selection(number: int) -> str:
    """The module parameter that makes one member run."""
    return f"{SELECTOR}={number}"


def own_output(output: bytes, number: int) -> bytes:
    """Drops the other members' unread globals, which print at exit, and this one's prefix."""
    return re.sub(rb"zq\d+_.*\n", b"", output.replace(_prefix(number).encode(), b""))


def _prefix(number: int) -> str:
    return f"zq{number}_"


def _rewrite(script: str, number: int) -> str:
    matches = list(TOKEN.finditer(script))
    pieces = [match[0] for match in matches]
    places = [index for index, match in enumerate(matches) if not match["blank"]]
    tokens = [pieces[place] for place in places]
    outermost = list(_outermost(tokens))
    names = set(_declared(tokens, outermost))
    for place, token in zip(places, tokens):
        if token in names:
            pieces[place] = re.sub("^@?", rf"\g<0>{_prefix(number)}", token)
    for index, keyword in outermost:
        if keyword == "probe" and tokens[index] == "{":
            pieces[places[index]] += f" if ({SELECTOR} != {number}) next;"
        elif keyword == "probe" and tokens[index] == "oneshot":  # It would exit before that test.
            pieces[places[index]] += f" if ({SELECTOR} == {number})"
    return "".join(pieces)


def _outermost(tokens: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Each token outside all brackets, as its index and the keyword of its definition."""
    depth, keyword = 0, ""
    for index, token in enumerate(tokens):
        if depth == 0:
            keyword = token if token in DEFINITIONS else keyword
            yield index, keyword
        depth += (token in ("{", "(", "[", "%(")) - (token in ("}", ")", "]", "%)"))


def _declared(tokens: Sequence[str], outermost: Sequence[tuple[int, str]]) -> Iterator[str]:
    heads: list[str] = []  # The first words of the probe points seen so far in this definition
    for index, keyword in outermost:
        token, before = tokens[index], tokens[index - 1]
        if token in DEFINITIONS:
            heads = []
        elif keyword == "probe" and token == "=":
            yield from heads
        elif before == keyword or before == ",":
            if keyword == "probe":
                heads.append(token)
            else:
                yield f"@{token}" if keyword == "@define" else token
