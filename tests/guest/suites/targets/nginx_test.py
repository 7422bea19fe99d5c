# SPDX-License-Identifier: GPL-2.0-or-later
"""Debian's nginx, started with its workers in a crun container before it is traced."""

import json
import shutil
from pathlib import Path

from tools.common import cache
from tools.common.debian import unpacked
from tools.common.host import install

from .base import TargetCase

# Unpacked, since installing nginx would start it.
PACKAGES = ("nginx", "libc6", "libcrypt1", "libpcre2-8-0", "libssl3", "zlib1g")
REQUESTS = 40
CONFIGURATION = """daemon off; worker_processes 2; user nobody nogroup; pid /tmp/pid;
    error_log /tmp/errors; events {}
    http { access_log off; client_body_temp_path /tmp; proxy_temp_path /tmp; fastcgi_temp_path /tmp;
           uwsgi_temp_path /tmp; scgi_temp_path /tmp;
           server { listen 127.0.0.1:8087 reuseport; return 200 "hello"; } }"""
CONTAINER = {
    "ociVersion": "1.0.0", "root": {"path": "root"},
    "process": {"args": ["/usr/sbin/nginx", "-e", "/tmp/errors", "-c", "/nginx.conf"], "cwd": "/",
                "user": {"uid": 0, "gid": 0},
                "capabilities": dict.fromkeys(
                    ("bounding", "effective", "permitted"),
                    ["CAP_SETUID", "CAP_SETGID", "CAP_CHOWN", "CAP_KILL"])},
    "mounts": [{"destination": "/proc", "type": "proc", "source": "proc"},
               *({"destination": path, "type": "tmpfs", "source": "tmpfs"}
                 for path in ("/dev", "/tmp"))],
    "linux": {"cgroupsPath": "/shop/web",
              "namespaces": [{"type": kind} for kind in ("pid", "mount", "ipc", "uts", "cgroup")]},
}
FETCH = "/opt/busybox/wget -q -O - http://127.0.0.1:8087/"
# Each request is accepted once, and answered by one writev(). Its client calls close() too.
SCRIPT = """global n, workers
    probe syscall.accept4.return { if (target_set_pid(pid()) && retval >= 0) n["accept4"]++ }
    probe syscall.writev { if (target_set_pid(pid())) { n["writev"]++; workers[pid()] = 1 } }
    probe syscall.close { if (target_set_pid(pid())) n["close"]++ }
    probe process.library("libc").function("writev") { n["libc-writev"]++ }
    probe process.library("libc").function("close") { n["libc-close"]++ }
    probe process.function("ngx_http_finalize_request") { n["finalize"]++ }
    probe end { foreach (pid in workers) n["workers"]++
                foreach (name+ in n) printf("%s %d\\n", name, n[name]) }"""


def bundle() -> Path:
    files = unpacked("amd64", PACKAGES)

    def fill(directory: Path) -> None:
        root = directory / "nginx/image"
        unused = shutil.ignore_patterns("share", "gconv", "engines-3", "ossl-modules")
        shutil.copytree(files, root, symlinks=True, ignore=unused)
        (root / "nginx.conf").write_text(CONFIGURATION)
        (root / "etc/passwd").write_text("nobody:x:65534:65534::/:/bin/false\n")
        (root / "etc/group").write_text("nogroup:x:65534:\n")
        (directory / "nginx/config.json").write_text(json.dumps(CONTAINER))

    return cache.entry(f"programs/nginx-{cache.digest(str(files), Path(__file__))}", fill) / "nginx"


class Nginx(TargetCase):
    targets = ("workstation",)
    full_only = True

    def setUp(self):
        super().setUp()
        install(["crun"])
        self.guest.put(bundle())
        self.addCleanup(self.guest.check, "umount nginx/root /sys/fs/cgroup; rm -r nginx")
        self.guest.check(
            "cd nginx; mkdir root upper scratch; mount -t cgroup2 none /sys/fs/cgroup; "
            "mount -t overlay -o lowerdir=image,upperdir=upper,workdir=scratch none root")
        self.addCleanup(self.guest.check, "crun delete -f web; rmdir /sys/fs/cgroup/shop")
        # The guest's root is an initramfs, from which there is no pivoting.
        self.master = self.guest.check(
            "cd nginx; crun run --no-pivot --detach --pid-file pid web > log 2>&1 < /dev/null || "
            "{ cat log >&2; exit 1; }; "
            f"until {FETCH} > /dev/null 2>&1 && [ $(pidof nginx | wc -w) = 3 ]; do "
            "kill -0 $(cat pid) || { cat log >&2; exit 1; }; sleep 0.1; done; sleep 1; cat pid").out

    def test_exact_counts_by_pid_cgroup_and_name(self):
        load = f"for i in $(seq {REQUESTS}); do {FETCH} > /dev/null; done; sleep 1"
        wanted = dict.fromkeys(("accept4", "writev", "close", "libc-writev", "libc-close",
                                "finalize"), str(REQUESTS)) | {"workers": "2"}
        for options in (("-x", self.master), ("--cgroup", "/shop"), ("--name", "nginx")):
            with self.subTest(options=options):
                lines = self.output(self.trace(SCRIPT, *options, command=load)).splitlines()
                self.assertEqual(dict(line.split() for line in lines), wanted)
