# SPDX-License-Identifier: GPL-2.0-or-later
"""What `cmake --install` installs, and what ./dev package refuses: installed_test.py BUILD"""

import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from compiler.native.embed_runtime import IDENTIFYING
from tools.common.host import ROOT, install, run

from .base import VERSION, PackagingCase, main

COMMANDS = ("tapvm", "tapvm-exporter", "tapvm-merge", "tapvm-run")
TOOLS = sorted(path.stem for path in ROOT.glob("tapset/toolbox/*.stp"))
# Splits a line as bash does, completes its last word, and prints the offers.
COMPLETE = r"""
    . /usr/share/bash-completion/bash_completion
    compopt() { :; }
    COMP_LINE=$1 COMP_POINT=${#1}
    read -ra COMP_WORDS <<<"${1//=/ = }"
    [[ $1 != *' ' ]] || COMP_WORDS+=('')
    COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
    __load_completion "${COMP_WORDS[0]}"
    read -r _ _ function _ < <(complete -p "${COMP_WORDS[0]}")
    "$function" "${COMP_WORDS[0]}"
    printf '%s\n' "${COMPREPLY[@]}"
"""


def setUpModule():
    global prefix
    install(["bash-completion", "mandoc", "systemd"])
    prefix = Path(unittest.enterModuleContext(tempfile.TemporaryDirectory()))
    for component in ("commands", "dkms"):  # This spares the manifest of a real installation.
        run("cmake", "--install", sys.argv[1], "--prefix", prefix, "--component", component)


def names_in(folder):
    return sorted(os.listdir(prefix / folder))


def options_of(command):
    text = run(prefix / "bin" / command, "--help")
    names = sorted(name for line in text.partition("\nOptions:\n")[2].splitlines()
                   if line.startswith("  -") for name in line.split()[0].split(","))
    assert "--help" in names
    return names


class Layout(PackagingCase):
    def test_commands_run_and_have_the_packages_version(self):
        self.assertEqual(names_in("bin"), list(COMMANDS))
        for command in COMMANDS:
            self.assertIn(VERSION, run(prefix / "bin" / command, "--version").split())
        self.assertEqual(os.readlink(prefix / "bin/tapvm-merge"), "tapvm-run")

    def test_toolbox_and_manual(self):
        self.assertEqual(names_in("share/tapvm/toolbox"), sorted(f"{name}.stp" for name in TOOLS))
        self.assertEqual(names_in("share/doc/tapvm/doc"), sorted(os.listdir(ROOT / "doc")))

    def test_module_sources_give_the_commands_runtime_id(self):
        def identifying(top):
            return {path.relative_to(top): path.read_bytes()
                    for pattern in IDENTIFYING for path in top.glob(pattern)}

        sources = prefix / f"src/tapvm-{VERSION}"
        self.assertEqual(identifying(sources), identifying(ROOT))
        self.assertEqual(names_in(sources),
                         ["Kbuild", "VERSION", "bytecode", "dkms.conf", "dkms.mk", "kvm-module"])
        self.assertEqual((sources / "VERSION").read_text(), f"{VERSION}\n")

    def test_dkms_passes_over_unsupported_kernels(self):
        supported = ["5.10.0-9-amd64", "5.19.2", "6.0.19", "6.8-rc1", "7.3.8+deb13", "16.1.0"]
        releases = ["4.19.0", "5.1.10", "5.9.16", *supported]
        chosen = run("bash", "-c", '. "$0"; printf "%s\\n" "$@" | grep -E $BUILD_EXCLUSIVE_KERNEL',
                     prefix / f"src/tapvm-{VERSION}/dkms.conf", *releases)
        self.assertEqual(chosen.split(), supported)

    def test_units_are_valid(self):
        units = prefix / "lib/systemd/system"
        self.assertEqual(names_in(units), ["tapvm-exporter.service", "tapvm@.service"])
        self.assertIn(f"ExecStart={prefix}/bin/tapvm ", (units / "tapvm@.service").read_text())
        said = run("sh", "-c", 'systemd-analyze verify --man=no "$@" 2>&1', "sh",
                   units / "tapvm-exporter.service", units / "tapvm@boot.service")
        self.assertNotIn("tapvm", said)

    def test_plain_build_needs_no_test_library_and_survives_warnings(self):
        run("cmake", "-S", ROOT, "-B", self.scratch, "-DCMAKE_DISABLE_FIND_PACKAGE_GTest=ON")
        self.assertNotIn("-Werror", (self.scratch / "compile_commands.json").read_text())
        done = subprocess.run(["cmake", "--install", self.scratch, "--component", "module"],
                              env={**os.environ, "DESTDIR": str(self.scratch)},
                              capture_output=True, text=True)
        self.assertEqual(done.returncode, 1)
        self.assertIn("tapvm.ko is not built", done.stderr)


class ManualPages(PackagingCase):
    def page(self, command):
        return prefix / f"share/man/man1/{command}.1"

    def terms(self, command, section):
        text = re.sub(".\b", "", run("mandoc", "-Tascii", self.page(command)))
        body = re.search(rf"^{section}\n((?: .*\n|\n)*)", text, re.MULTILINE)[1]
        return [word for term in re.findall(r"^ {7}((?:\S+, )*\S+)", body, re.MULTILINE)
                for word in term.split(", ")]

    def test_well_formed(self):
        self.assertEqual(run("mandoc", "-Tlint", "-Wwarning", *map(self.page, COMMANDS)), "")

    def test_every_option_is_there(self):
        for command in ("tapvm", "tapvm-run", "tapvm-exporter"):
            listed = [term for term in self.terms(command, "OPTIONS") if term.startswith("-")]
            self.assertEqual(sorted(listed), options_of(command))

    def test_every_tool_is_there(self):
        self.assertEqual(sorted(self.terms("tapvm", "TOOLBOX")[1:]), TOOLS)


class Completion(PackagingCase):
    def offers(self, line):
        return sorted(run("bash", "-c", COMPLETE, "bash", line, cwd=self.scratch, env={
            "PATH": f"{prefix}/bin:/usr/bin:/bin", "XDG_DATA_DIRS": f"{prefix}/share",
            "TAPVM_RUN_DIR": str(self.scratch / "run")}).split())

    def test_options(self):
        for command in ("tapvm", "tapvm-run", "tapvm-exporter"):
            self.assertEqual(self.offers(f"{command} -"), options_of(command))
        self.assertEqual(self.offers("tapvm --exa"), ["--example"])
        self.assertEqual(self.offers("tapvm-merge --format=fo"), ["folded"])
        self.assertLess(set(self.offers("tapvm-merge -")), set(options_of("tapvm-merge")))

    def test_toolbox(self):
        self.assertEqual(self.offers("tapvm --example "), TOOLS)
        self.assertEqual(self.offers("tapvm --example -T 5 ope"), ["opens"])
        self.assertEqual(self.offers("tapvm --example opens ope"), [])

    def test_values_are_those_that_the_help_names(self):
        text = run(prefix / "bin/tapvm", "--help")
        for option in ("--engine", "--format", "--facts", "--color", "--runtime"):
            line = re.sub(r" \(.*?\)", "", re.search(rf"^  {option}[ ,].*", text, re.MULTILINE)[0])
            named = re.split(r", | or |\|", re.search(r"\w+(, \w+)* or \w+|\w+\|\w+", line)[0])
            self.assertEqual(self.offers(f"tapvm {option}="), sorted(named))
        self.assertEqual(self.offers("tapvm-run --engine j"), ["jit"])

    def test_files(self):
        for name in ("a.stp", "a.tvm", "a.ko"):
            (self.scratch / name).touch()
        (self.scratch / "all").mkdir()
        for line, wanted in {"tapvm a": ["a.stp"], "tapvm -G n=1 a": ["a.stp"], "tapvm -I a": [],
                             "tapvm-run a": ["a.tvm"], "tapvm --native-module a": ["a.ko"],
                             "tapvm -o a": ["a.ko", "a.stp", "a.tvm"]}.items():
            self.assertEqual(self.offers(line), [*wanted, "all"], line)
        self.assertEqual(self.offers("tapvm -e a"), [])

    def test_sessions(self):
        environment = {"TAPVM_RUN_DIR": str(self.scratch / "run")}
        run(prefix / "bin/tapvm", "--runtime=user", "-F", "-m", "idle", "-e",
            "probe timer.s(100) { exit() }", cwd=self.scratch, env=environment)
        self.addCleanup(run, prefix / "bin/tapvm-run", "-d", "idle", env=environment)
        self.assertEqual(self.offers("tapvm-run -A "), ["idle"])


class KernelTrees(PackagingCase):
    ARM = "CONFIG_ARM=y CONFIG_AEABI=y CONFIG_MODULES=y CONFIG_KPROBES=y"

    def refusal(self, config=None, release=None):
        if config:
            (self.scratch / ".config").write_text(config.replace(" ", "\n"))
        if release:
            header = self.scratch / "include/generated/utsrelease.h"
            header.parent.mkdir(parents=True, exist_ok=True)
            header.write_text(f'#define UTS_RELEASE "{release}"\n')
            (self.scratch / "Module.symvers").touch()
        done = subprocess.run([ROOT / "dev", "package", "--kernel", self.scratch],
                              capture_output=True, text=True, env={**os.environ, "LLVM": ""})
        self.assertEqual((done.returncode, done.stdout), (125, ""))
        return done.stderr

    def test_each_lack_is_named(self):
        for arguments, wanted in (
                ((), "there is no .config"),
                (("CONFIG_X86=y",), "not for ARM, arm64 or riscv64"),
                ((f"{self.ARM} CONFIG_CPU_BIG_ENDIAN=y",), "big-endian"),
                (("CONFIG_ARM64=y CONFIG_MODULES=y",), "needs CONFIG_KPROBES;"),
                ((f"{self.ARM} CONFIG_CC_IS_CLANG=y",), "set LLVM"),
                ((self.ARM,), "configured but not built"),
                ((self.ARM, "5.4.1"), "this is Linux 5.4.1, and tapvm needs 5.10 or later"),
                ((self.ARM, "8.0.0"), "has no DWARF"),
                ((self.ARM, "6.1.2"), "has no DWARF"),
                ((f"{self.ARM} CONFIG_DEBUG_INFO=y", "6.1.2"), "there is no vmlinux")):
            self.assertRegex(self.refusal(*arguments), f"{self.scratch}: .*{wanted}")


if __name__ == "__main__":
    main(*sys.argv[2:])
