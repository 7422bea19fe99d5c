# SPDX-License-Identifier: GPL-2.0-or-later
"""The newest bpftrace, as a peer to compare with and to run beside."""

from tools.common.host import DevError
from tools.guests import unstable
from tools.guests.guest import Guest


def package() -> unstable.Package:
    return unstable.package("bpftrace")


def add_bpftrace(guest: Guest) -> None:
    """Puts `bpftrace` on the guest's PATH, ahead of any that the host has."""
    if not guest.target.workstation:
        raise DevError(f"bpftrace runs only in the x86 guests, and not in {guest.target.name}")
    guest.check(package().launcher("usr/bin/bpftrace", "/usr/sbin/bpftrace"), "add bpftrace")
