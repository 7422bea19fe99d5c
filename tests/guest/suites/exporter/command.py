# SPDX-License-Identifier: GPL-2.0-or-later
"""Puts tapvm-exporter on a guest's PATH. Few suites need it, so guests boot without."""

from tools.building import product
from tools.common import cache
from tools.guests import image
from tools.guests.cpio import Archive
from tools.guests.guest import Guest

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
