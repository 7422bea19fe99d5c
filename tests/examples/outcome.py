# SPDX-License-Identifier: GPL-2.0-or-later
"""What became of an example, and how that is shown."""

import re
from dataclasses import dataclass, field

from .catalog import Example

CAUSE = re.compile(r"^.*(?:error|ERROR):.*", re.MULTILINE)
SHOWN_CAUSES = 3


@dataclass
class Outcome:
    example: Example
    fault: str = ""  # The step that went wrong, if any
    messages: str = ""
    output: str = ""
    hits: dict[str, int] = field(default_factory=dict)

    @property
    def failed(self) -> bool:
        return bool(self.fault) and self.example.must_work

    def text(self, verbose: bool) -> str:
        example = self.example
        word = "FAIL" if self.failed else "no  " if self.fault else "ok  "
        remarks = [self.fault, example.reason]
        if not self.fault and not example.must_work:
            remarks = ["works, though the list excuses it"]
        lines = [": ".join(filter(None, [f"{word} {example.name}", *remarks]))]
        if self.hits:
            lines.append(", ".join(f"{name} {count}" for name, count in self.hits.items()))
        if verbose:
            lines += [*self.messages.splitlines(), *self.output.splitlines()]
        elif self.fault:
            causes = CAUSE.findall(self.messages) or self.messages.splitlines()
            lines += causes[:SHOWN_CAUSES if self.failed else 1]
        return "\n       ".join(map(_printable, lines))


def _printable(line: str) -> str:
    """The games, for some, print terminal controls."""
    return "".join(c if c.isprintable() or c == "\t" else ascii(c)[1:-1] for c in line)
