# SPDX-License-Identifier: GPL-2.0-or-later
"""A run's results as a folder: JSON, tables and charts."""

from pathlib import Path

from bench.report import charts, stored, text
from bench.report.stored import Report
from tools.common.host import DevError

TABLES = "results.md"


def prepare(directory: Path) -> None:
    """Finds out before a long run that its results could not be kept."""
    probe = directory / f"{stored.FILE_NAME}.new"
    try:
        directory.mkdir(parents=True, exist_ok=True)
        probe.touch()
        probe.unlink()
    except OSError as error:
        raise DevError(f"{directory}: {error.strerror}; name a directory that you can write to") \
            from error


def write_figures(report: Report, directory: Path) -> None:
    prepare(directory)
    stored.save(report, directory / stored.FILE_NAME)


def write_tables(report: Report, directory: Path) -> None:
    (directory / TABLES).write_text(text.render_all(report.machine, report.tables.values()))


def write(report: Report, directory: Path) -> None:
    write_figures(report, directory)
    for table in report.tables.values():
        if name := charts.file_name(table):
            charts.draw(table, directory / name)
