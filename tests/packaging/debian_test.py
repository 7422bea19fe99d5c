# SPDX-License-Identifier: GPL-2.0-or-later
"""The Debian packages and `cmake --install`, each in a clean Debian guest."""

import shutil
import sys

from tests.guest.harness.debian_guest import CCACHE_PATH, DebianGuest
from tests.guest.harness.debian_root import AVAILABLE
from tools.building import product
from tools.common import cache
from tools.common.host import JOBS, ROOT, install, run
from tools.guests.cpio import Archive

from .base import VERSION, PackagingCase, main, package

APT = ("DEBIAN_FRONTEND=noninteractive apt-get --quiet --yes -o APT::Sandbox::User=root "
       f"-o DPkg::Path={CCACHE_PATH}")
BOOT_SCRIPT = """
    global seen
    probe syscall.execve { if (filename =~ "/opt/boot/agent") { seen++; println("agent starts") } }
    probe prometheus { prometheus_add("agents", seen) }
    probe end { println("agents: ", seen) }"""
SCRAPE = r"""bash -c 'until exec 3<>/dev/tcp/127.0.0.1/9901; do
                          systemctl is-active tapvm-exporter || exit; sleep 1
                      done
                      printf "GET /metrics HTTP/1.0\r\n\r\n" >&3; cat <&3'"""
LEFT_BEHIND = "find /etc /usr /var/cache /var/lib/dkms /sys/module -name '*tapvm*' -prune"


def await_journal(name, pattern):
    """A command that prints what tapvm@NAME has logged, once that matches."""
    show = f"journalctl --boot --output=cat --identifier=tapvm-{name}"
    return f"for _ in $(seq 100); do {show} | grep -q '{pattern}' && break; sleep 1; done; {show}"


class Debs(PackagingCase):
    @classmethod
    def setUpClass(cls):
        cls.debs = package("--output", product.BUILD / "package/tested")

    def test_lintian_finds_nothing(self):
        install(["lintian"])
        self.assertEqual(run("lintian", "--allow-root", "--fail-on=none", *self.debs), "")

    def test_from_install_to_purge(self):
        self.assertEqual([deb.name for deb in self.debs],
                         [f"tapvm-dkms_{VERSION}_all.deb", f"tapvm_{VERSION}_amd64.deb"])
        run("dpkg-deb", "--extract", self.debs[0], self.scratch)
        with DebianGuest(self.scratch / "disk") as guest:
            self.assertEqual(self.shell(guest, LEFT_BEHIND), "")
            guest.speed_up_dkms(self.scratch / f"usr/src/tapvm-{VERSION}")
            guest.put(*self.debs)
            self.shell(guest, f"{APT} update; {APT} install ./*.deb")
            self.assertRegex(self.shell(guest, "dkms status"), rf"^tapvm/{VERSION}, .*: installed")
            self.assert_traces_on_demand(guest)
            for check in (self.check_signature, self.check_native_code, self.check_unit_failure,
                          self.check_unit_that_ends_at_once, self.enable_units):
                with self.subTest(check.__name__):
                    check(guest)
        with DebianGuest(self.scratch / "disk") as guest:
            with self.subTest("units"):
                self.check_units_ran_from_boot(guest)
            self.shell(guest, f"""systemctl disable tapvm@boot tapvm@opens tapvm-exporter
                                  rm -r /etc/tapvm /etc/default/tapvm-exporter
                                  {APT} purge tapvm tapvm-dkms""")
            self.assertEqual(self.shell(guest, LEFT_BEHIND), "")
            self.assertEqual(self.shell(guest, "cd /var/lib/tapvm; find * | xargs"),
                             "once once/answer\n")

    def check_signature(self, guest):
        self.assertIn("DKMS", self.shell(guest, "modinfo -F signer tapvm"))

    def check_native_code(self, guest):
        self.assertEqual(self.shell(
            guest, "tapvm --engine=native -e 'probe oneshot { println(6 * $1) }' 7"), "42\n")

    def check_unit_failure(self, guest):
        self.assertNotEqual(guest.run("systemctl start tapvm@absent").status, 0)
        self.assertIn("/etc/tapvm/absent.stp", self.shell(guest, await_journal("absent", "stp")))

    def check_unit_that_ends_at_once(self, guest):
        self.shell(guest, """mkdir -p /etc/tapvm; cd /etc/tapvm
                             echo 'probe oneshot { println(6 * 7) }' > once.stp
                             echo 'ARGUMENTS="/etc/tapvm/once.stp -o answer"' > once.conf
                             systemctl start tapvm@once
                             while systemctl --quiet is-active tapvm@once; do sleep 1; done""")
        self.assertEqual(self.shell(guest, """systemctl show --value -p Result tapvm@once
                                              cat /var/lib/tapvm/once/answer"""), "success\n42\n")

    def enable_units(self, guest):
        self.assertEqual(guest.run("systemctl is-enabled tapvm-exporter").out, "disabled\n")
        self.shell(guest, "mkdir -p /etc/tapvm")
        guest.write("/etc/tapvm/boot.stp", BOOT_SCRIPT)
        guest.write("/etc/tapvm/opens.conf", 'ARGUMENTS="--example opens -o /var/log/opens"\n')
        guest.write("/etc/default/tapvm-exporter", 'ARGUMENTS="--port 9901"\n')
        self.shell(guest, "systemctl enable tapvm@boot tapvm@opens tapvm-exporter")

    def check_units_ran_from_boot(self, guest):
        self.shell(guest, "cat /etc/debian_version; systemctl stop tapvm@opens")
        self.assertRegex(self.shell(guest, "cat /var/log/opens"),
                         r' cat +3 +"/etc/debian_version"\n')
        self.shell(guest, "systemctl start tapvm-exporter")
        self.assertIn('\nagents{session="boot"} 1\n', self.shell(guest, SCRAPE))
        self.shell(guest, "systemctl stop tapvm@boot")
        self.assertEqual(self.shell(guest, await_journal("boot", "agents")),
                         "agent starts\nagents: 1\n")
        self.assertEqual(self.shell(guest, "systemctl show --value -p Result tapvm@boot"),
                         "success\n")
        self.shell(guest, "systemctl start tapvm@boot")  # For the purge to stop


class FromClone(PackagingCase):
    def build_and_install(self):
        """Of the last commit. The settings only let it share ./dev's compiler cache."""
        install([*product.BUILD_PACKAGES, "git"])
        clone = product.BUILD / "package/clone"
        with cache.locked(clone):
            shutil.rmtree(clone, ignore_errors=True)
            run("git", "clone", "--depth=1", ROOT.as_uri(), clone)
            run("sh", "-c", "cmake -B build $0 && cmake --build build && cmake --install build",
                " ".join([product.STRICT, *product.CCACHE_OPTIONS]), cwd=clone, env={
                    **product.CCACHE_ENVIRONMENT, "CCACHE_BASEDIR": str(clone),
                    "CMAKE_GENERATOR": "Ninja", "CMAKE_BUILD_PARALLEL_LEVEL": str(JOBS),
                    "DESTDIR": str(self.scratch)})
            shutil.rmtree(clone)

    def test_install(self):
        self.build_and_install()
        sources = f"usr/local/src/tapvm-{VERSION}"
        with DebianGuest(self.scratch / "disk") as guest:
            files = Archive()
            files.copy("/usr/local", self.scratch / "usr/local")
            guest.unpack(files)
            guest.speed_up_dkms(self.scratch / sources)
            self.shell(guest, f"""{APT} update; {APT} install {' '.join(AVAILABLE)}
                                  PATH={CCACHE_PATH} dkms install /{sources}""")
            self.assert_traces_on_demand(guest)
            self.shell(guest, """mkdir /etc/tapvm
                                 echo 'probe begin { println(6 * 7) }' > /etc/tapvm/answer.stp
                                 systemctl daemon-reload; systemctl start tapvm@answer""")
            self.assertEqual(self.shell(guest, await_journal("answer", ".")), "42\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
