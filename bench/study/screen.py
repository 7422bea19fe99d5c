# SPDX-License-Identifier: GPL-2.0-or-later
"""The GTK program, and an X server for it, in a guest that borrows the host's /usr."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from tools.common import cache
from tools.common.host import install, run
from tools.guests.guest import Guest

PROGRAMS = Path(__file__).parent / "programs"
PACKAGES = ("fonts-dejavu-core", "gcc", "libgtk2.0-dev", "pkgconf", "xvfb")
# One font, so that figures do not depend on which others the host has.
FONT = "/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf"
FONT_SETTINGS = "<fontconfig><dir>/work/fonts</dir><cachedir>/tmp/fonts</cachedir></fontconfig>"
ENVIRONMENT = "DISPLAY=:0 FONTCONFIG_FILE=/work/fonts.conf"
# It has the size and the depth of the N800's screen. With -dumbSched it needs no timer signals.
SERVER = ("Xvfb :0 -screen 0 800x480x16 -fbdir . -displayfd 3 -dumbSched -noreset -nolisten tcp "
          "-extension GLX")


def build_widgets() -> Path:
    """This installs packages, so it comes before the guest boots."""
    install(PACKAGES)

    def fill(directory: Path) -> None:
        gtk = run("pkg-config", "--cflags", "--libs", "gtk+-2.0").replace("-I/", "-isystem/")
        run("gcc", "-O2", "-Wall", "-Wextra", "-Werror", PROGRAMS / "widgets.c",
            "-o", directory / "widgets", *gtk.split())

    key = cache.digest(PROGRAMS / "widgets.c", PROGRAMS / "suite.h")
    return cache.entry(f"programs/{key}", fill) / "widgets"


@contextlib.contextmanager
def x_server(guest: Guest) -> Iterator[None]:
    """Its screen is the file Xvfb_screen0, in the format of xwd."""
    guest.write("fonts.conf", FONT_SETTINGS)
    guest.check(f"mkdir -p fonts && cp {FONT} fonts && rm -f display && mkfifo display || exit; "
                f"{SERVER} 3> display > server.log 2>&1 < /dev/null & echo $! > server; "
                "read -r _ < display || { cat server.log >&2; exit 1; }", "start Xvfb")
    try:
        yield
    finally:
        if not guest.broken:
            guest.check("kill $(cat server); while kill -0 $(cat server); do sleep 0.1; done",
                        "stop Xvfb")
