# SPDX-License-Identifier: GPL-2.0-or-later
"""The benchmark kit's tables, JSON, charts and page."""

import json
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

from bench.report import charts, page, stored, text
from bench.report.stored import Report
from bench.results import Chart, Failure, Figure, Table
from tools.common.host import DevError

HOSTILE = '<script>|"$\\frac$[x](y)\x1b\n<!-- end -->'


def costs(chart=Chart.BARS):
    table = Table("costs", "Costs", "ns", "Size", chart)
    table.add("1,000", "JIT", Figure.of([30, 10, 20]).at_most(15))
    table.add("1,000", "SystemTap", Figure(12345.6))
    table.add("10,000", "JIT", Figure(-0.25).at_least(-1))
    table.add("10,000", "SystemTap", Failure("no luck"))
    return table


def report_of(*tables, **facts):
    return Report(facts or {"Host": "abacus"}, {table.name: table for table in tables})


class InScratch(unittest.TestCase):
    def setUp(self):
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))


class Text(unittest.TestCase):
    def test_numbers(self):
        values = (0, 0.012345, 1.5, 10, 99.96, 123.4, 9999, 12345.6, -20)
        self.assertEqual(list(map(text.number, values)),
                         ["0", "0.0123", "1.5", "10", "100", "123", "9999", "12,346", "-20"])

    def test_spread_goals_and_failures(self):
        self.assertEqual(text.render(costs()), """\
Costs: ns.

| Size   |                    JIT | SystemTap |
| ------ | ---------------------: | --------: |
| 1,000  | **20** (10 to 30) > 15 |    12,346 |
| 10,000 |             -0.25 ≥ -1 |    FAILED |

10,000, SystemTap failed: no luck
""")

    def test_names_stay_text(self):
        table = Table("t", "T", "")
        table.add(HOSTILE, "c", Figure(1))
        self.assertIn(r'| \<script>\|"$\\frac$\[x](y)  \<!-- end --> |', text.render(table))


class Stored(InScratch):
    def test_round_trip(self):
        odd = Table("odd", HOSTILE + "\n      x", "")
        odd.add(HOSTILE, "é", Figure(1, earlier=True))
        report = report_of(costs(), odd)
        stored.save(report, self.scratch / stored.FILE_NAME)
        self.assertEqual(stored.load(self.scratch), report)

    def test_version_1_stays_readable(self):
        content = b"""{"format": "tapvm-bench", "version": 1, "machine": {"Host": "abacus"},
            "tables": [{"name": "costs", "title": "Costs", "unit": "ns", "row_heading": "Size",
            "chart": "bars", "note": "", "figures": [
            {"row": "1,000", "column": "JIT", "value": 20, "samples": [30, 10, 20], "at_most": 15},
            {"row": "1,000", "column": "SystemTap", "value": 12345.6},
            {"row": "10,000", "column": "JIT", "value": -0.25, "at_least": -1},
            {"row": "10,000", "column": "SystemTap", "failure": "no luck"}]}]}"""
        self.assertEqual(stored.parse(content, "f"), report_of(costs()))

    def test_bad_files(self):
        stored.save(report_of(costs()), self.scratch / "good")
        good = json.dumps(json.loads((self.scratch / "good").read_text()))
        for content, message in (
                (good[:50], "not JSON: .* line 1 column"),
                ("[" * 100_000, "not JSON"),
                ("[]", "not benchmark results"),
                (good.replace('"version": 1', '"version": 2'), "version 2 .* reads version 1"),
                (good.replace('"unit"', '"units"'), "table 1: 'unit' is missing"),
                (good.replace("12345.6", "NaN"), "table 1: nan is not a number"),
                (good.replace("12345.6", "9" * 400), "table 1: int too large"),
                (good.replace('"costs"', '"../costs"'), "cannot name a table")):
            with self.subTest(message), self.assertRaisesRegex(DevError, f"^f: .*{message}"):
                stored.parse(content.encode(), "f")

    def test_later_figures_replace_earlier_ones(self):
        again = Table("costs", "Costs", "ns")
        again.add("10,000", "SystemTap", Figure(7))
        report = report_of(costs(), Host="abacus", Date="Monday")
        report.take(report_of(again, Host="abacus", Date="Friday"))
        self.assertEqual(report.machine, {"Host": "abacus", "Date": "Monday; Friday"})
        self.assertEqual([cell.value for _, _, cell in report.tables["costs"].cells()],
                         [20, 12345.6, -0.25, 7])


class Charts(InScratch):
    def words(self, table):
        charts.draw(table, self.scratch / "chart.svg")
        drawing = ElementTree.parse(self.scratch / "chart.svg")
        return {element.text for element in drawing.iterfind(".//{*}text")}

    def test_every_kind_is_labelled(self):
        for kind in set(Chart) - {Chart.NONE}:
            with self.subTest(kind):
                self.assertLessEqual({"Costs", "ns", "JIT", "SystemTap", "10,000"},
                                     self.words(costs(kind)))

    def test_bars_show_values_and_failures(self):
        self.assertLessEqual({"20", "12,346", "-0.25", "failed"}, self.words(costs()))

    def test_names_stay_text(self):
        table = Table("t", HOSTILE, "", chart=Chart.BARS)
        table.add("r", "c", Figure(1))
        self.assertIn(text.printable(HOSTILE), self.words(table))

    def test_lines_need_numbers(self):
        table = Table("t", "T", "", chart=Chart.LINES)
        table.add("few", "c", Figure(1))
        with self.assertRaisesRegex(DevError, "table t: .*'few'"):
            self.words(table)


class Page(InScratch):
    BEFORE = ("Intro\n<!-- table costs -->\nstale\n<!-- end -->\nProse\n"
              "<!-- table other -->\nkept\n<!-- end -->\n<!-- table machine -->\n<!-- end -->\n")

    def setUp(self):
        super().setUp()
        self.page = self.scratch / "figures.md"
        self.page.write_text(self.BEFORE)

    def files(self):
        return {str(file.relative_to(self.scratch)): file.read_text()
                for file in self.scratch.rglob("*") if file.is_file()}

    def test_publishing_changes_only_its_places_and_repeats(self):
        page.publish(report_of(costs()), self.page)
        first = self.files()
        self.assertEqual(set(first), {"figures.md", "figures/costs.svg", "figures/results.json"})
        self.assertEqual(first["figures.md"], self.BEFORE.replace(
            "stale\n", f"\n{text.render(costs())}\n"
                       "![Chart of the table above](figures/costs.svg)\n\n"
        ).replace("machine -->\n", "machine -->\n\n- Host: abacus\n\n"))
        page.publish(stored.load(self.scratch / "figures"), self.page)
        self.assertEqual(self.files(), first)

    def test_a_table_without_a_place_changes_nothing(self):
        with self.assertRaisesRegex(DevError, "no place for the table new"):
            page.publish(report_of(costs(), Table("new", "", "")), self.page)
        self.assertEqual(self.files(), {"figures.md": self.BEFORE})

    def test_the_manual_shows_its_stored_results(self):
        manual = page.PAGE.read_text()
        report = stored.load(page.PAGE.with_suffix(""))
        self.assertEqual(page.rewritten(manual, report, page.PAGE.stem), manual)
