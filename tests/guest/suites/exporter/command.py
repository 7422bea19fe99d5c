# SPDX-License-Identifier: GPL-2.0-or-later
"""Puts tapvm-exporter on a guest's PATH. Few suites need it, so guests boot without."""

from tests.guest.harness import cache, image, product
from tests.guest.harness.cpio import Archive
from tests.guest.harness.guest import Guest

EXPORTER = "tapvm-exporter"


def add_exporter(guest: Guest) -> None:
    if guest.target.workstation:  # It sees the host's directory of commands.
        product.host_build(EXPORTER)
        return
    commands = product.commands(guest.target)
    with cache.locked(commands.parent):
        product.build(commands.parent, EXPORTER)
    archive = Archive()
    archive.copy(f"{image.COMMANDS}/{EXPORTER}", commands / EXPORTER)
    guest.unpack(archive)
