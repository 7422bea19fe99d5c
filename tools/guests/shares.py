# SPDX-License-Identifier: GPL-2.0-or-later
"""The file server through which a workstation guest reads a host directory."""

import functools
import os
import subprocess
from pathlib import Path

from tools.common.host import install


@functools.cache
def _virtiofsd() -> str:
    """QEMU has its own up to release 7.2."""
    if os.path.exists(own := "/usr/lib/qemu/virtiofsd"):
        return own
    install(["virtiofsd"])
    return "/usr/libexec/virtiofsd"


def server_command(directory: Path, listener: int) -> list[str]:
    """Under it, not even a guest that remounts the directory can write there."""
    server = [_virtiofsd(), f"--fd={listener}", "--rlimit-nofile=0", "-o",
              f"source={directory},sandbox=chroot,cache=always"]
    read_only = ["sh", "-c", 'mount --bind -o ro "$0" "$0" && exec "$@"', str(directory)]
    return [*unshare_command(), *read_only, *server] if unshare_command() else server


@functools.cache
def unshare_command() -> list[str]:
    """The command for a private view of the mounts; empty where a container forbids that."""
    command = ["unshare", "--mount", *([] if os.geteuid() == 0 else ["--map-root-user"])]
    allowed = subprocess.run([*command, "true"], capture_output=True).returncode == 0
    return command if allowed else []
