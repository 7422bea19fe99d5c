# SPDX-License-Identifier: GPL-2.0-or-later
"""Puts a run's tables and charts into the manual, each between the two comments that name it."""

import re
from pathlib import Path

from bench.report import charts, folder, text
from bench.report.stored import Report
from tools.common.host import ROOT, DevError, say

PAGE = ROOT / "doc/benchmarks.md"
MACHINE = "machine"
PLACE = re.compile(r"^<!-- table (\S+) -->\n(?:(?!<!-- table ).*\n)*?<!-- end -->$", re.MULTILINE)


def publish(report: Report, page: Path = PAGE) -> None:
    """The results and the charts go into a folder that is named after the page."""
    before = page.read_text()
    places = PLACE.findall(before)
    for name in report.tables:
        if name not in places:
            raise DevError(f"{page} has no place for the table {name}; add the lines "
                           f"'<!-- table {name} -->' and '<!-- end -->' where it belongs")
    folder.write(report, page.with_suffix(""))
    page.write_text(rewritten(before, report, page.stem))
    if kept := [name for name in places if name not in (MACHINE, *report.tables)]:
        say(f"not among these results, and left as they were: {', '.join(kept)}")


def rewritten(page: str, report: Report, chart_folder: str) -> str:
    def fill(place: re.Match[str]) -> str:
        if place[1] == MACHINE:
            body = text.render_machine(report.machine)
        elif table := report.tables.get(place[1]):
            body = text.render(table)
            if chart := charts.file_name(table):
                body += f"\n![Chart of the table above]({chart_folder}/{chart})\n"
        else:
            return place[0]
        return f"<!-- table {place[1]} -->\n\n{body}\n<!-- end -->"

    return PLACE.sub(fill, page)
