# SPDX-License-Identifier: GPL-2.0-or-later
"""The manual's Markdown: its fenced blocks, headings and links."""

import collections
import re
from dataclasses import dataclass
from pathlib import Path

from tools.common.host import ROOT

FENCE = re.compile(r"^(?:<!-- (?P<mark>[^\n]*) -->\n)?(?P<indent> *)```(?P<language>[\w-]*)\n"
                   r"(?P<text>.*?)^(?P=indent)```$", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Block:
    page: str
    line: int
    language: str
    mark: str  # The comment on the line above
    text: str

    @property
    def place(self) -> str:
        return f"{self.page}:{self.line}"


@dataclass(frozen=True)
class Page:
    name: str  # From the top of the tree
    text: str

    @staticmethod
    def read(path: Path) -> "Page":
        return Page(str(path.relative_to(ROOT)), path.read_text())

    @property
    def blocks(self) -> list[Block]:
        return [Block(self.name, self.text.count("\n", 0, fence.start("text")), fence["language"],
                      fence["mark"] or "", re.sub(f"(?m)^{fence['indent']}", "", fence["text"]))
                for fence in FENCE.finditer(self.text)]

    @property
    def prose(self) -> str:
        return FENCE.sub("", self.text)

    @property
    def anchors(self) -> set[str]:
        """As GitHub names them."""
        counts = collections.Counter(
            re.sub(r"\]\([^)]*\)|[^\w -]", "", heading).lower().replace(" ", "-")
            for heading in re.findall(r"(?m)^#+ (.*)", self.prose))
        return {f"{name}-{repeat}" if repeat else name
                for name, count in counts.items() for repeat in range(count)}

    @property
    def links(self) -> list[str]:
        """Those within the tree."""
        targets = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", self.prose))
        return [target for target in targets if not re.match(r"\w+:", target)]

    def broken_links(self) -> list[str]:
        def leads_somewhere(link: str) -> bool:
            name, _, anchor = link.partition("#")
            if not name:
                return anchor in self.anchors
            file = ((ROOT / self.name).parent / name).resolve()
            return (file.is_relative_to(ROOT) and file.exists()
                    and (not anchor or anchor in Page.read(file).anchors))

        return [f"{self.name}: {link}" for link in self.links if not leads_somewhere(link)]


def all_pages() -> list[Page]:
    return [Page.read(path) for pattern in ("README.md", "doc/**/*.md", "tests/**/*.md")
            for path in sorted(ROOT.glob(pattern))]
