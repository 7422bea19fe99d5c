# SPDX-License-Identifier: GPL-2.0-or-later
"""Compiling in the guest itself, which has no DWARF."""

from tests.guest.harness.suite import GuestCase
from tools.building import product
from tools.common.host import ROOT
from tools.kernels.kernel import kernel_of

from .fixture import FixtureCase

NAME_OF_FILE_READ = """
probe kernel.function("vfs_read") {
  if (pid() != target()) next
  name = kernel_string($file->f_path->dentry->d_name->name)
  if (name =~ "needle") { println(name); exit() }
}"""


class Device(GuestCase):
    def read_a_file(self, *options):
        self.guest.write("needle.txt", "\n")
        return self.tapvm(NAME_OF_FILE_READ, *options,
                          "-c", "dd if=needle.txt of=/dev/null status=none")


class FromIndex(Device):
    targets = ("device",)
    needs = ("!CONFIG_DEBUG_INFO_BTF",)
    INDEX = "/usr/lib/modules/$(uname -r)/tapvm.index"

    def test_the_index_alone_gives_a_file_name(self):
        result = self.read_a_file("-v")
        self.assertEqual((result.status, result.out), (0, "needle.txt\n"), result.err)
        self.assertIn("index", result.err)

    def test_the_index_is_at_most_a_tenth_of_vmlinux(self):
        target = self.guest.target
        self.assertLessEqual(10 * product.index(target).stat().st_size,
                             (kernel_of(target).tree / "vmlinux").stat().st_size)

    def test_a_damaged_index_is_refused_by_name(self):
        self.addCleanup(self.guest.check, "rm -f bad.index version-1.index")
        self.guest.put(ROOT / "tests/data/target/version-1.index")
        for damage, phrase in (
                ("cp version-1.index bad.index", "stale"),
                (f"head -c 100000 {self.INDEX} > bad.index", "truncated"),
                (f"cp {self.INDEX} bad.index && "
                 "echo damage | dd of=bad.index bs=1 seek=3000000 conv=notrunc", "corrupt"),
                ("cp /proc/version bad.index", "not a")):
            with self.subTest(damage=damage):
                self.guest.check(damage)
                result = self.read_a_file("--index", "bad.index")
                self.assertEqual((result.status, result.out), (1, ""))
                self.assertIn("bad.index", result.err)
                self.assertIn(phrase, result.err)


class FromBtf(Device):
    needs = ("CONFIG_DEBUG_INFO_BTF",)
    bare = True

    def test_btf_alone_gives_a_file_name(self):
        result = self.read_a_file("-v")
        self.assertEqual((result.status, result.out), (0, "needle.txt\n"), result.err)
        self.assertIn("BTF", result.err)

    def test_an_old_name_of_a_system_call_leads_to_its_probe(self):
        result = self.tapvm('probe kernel.function("sys_openat") { exit() }')
        self.assertEqual(result.status, 1)
        self.assertIn("probe syscall.openat", result.err)


class Absolute(FixtureCase):
    def test_an_address_of_the_running_kernel(self):
        listing = self.guest.check("grep -F -e ' chain_inner' -e ' proc_reg_write' /proc/kallsyms")
        kernel, module = (line.split()[0] for line in listing.out.splitlines())
        script = f"""probe kernel.statement(0x{kernel}).absolute,
                           kprobe.statement(0x{module}).absolute {{
                       if (pid() == target()) println(symname(addr()))
                     }}"""
        result = self.tapvm(script, "-g", "-c", "sh -c 'echo chain > /proc/fix'")
        self.assertEqual(self.output(result), "proc_reg_write\nchain_inner\n")
        self.assertIn("needs -g", self.tapvm(script).err)
        self.assertIn("compiled for another", self.on_host("symbols", "-gp2", "-e", script).err)
        result = self.tapvm("probe kprobe.statement(16).absolute { exit() }", "-g")
        self.assertIn("no code at 0x10", result.err)


class ModuleFromBtf(FixtureCase):
    needs = ("CONFIG_DEBUG_INFO_BTF_MODULES",)
    bare = True

    def test_a_loaded_module_needs_no_file(self):
        script = 'probe module("fix").function("take") { println($p->next->big) }'
        result = self.tapvm(script, "-v", "-c", "echo structures > /proc/fix")
        self.assertEqual((result.status, result.out), (0, "1099511627776\n"), result.err)
        self.assertIn("BTF (/sys/kernel/btf/fix)", result.err)


class FromNothing(Device):
    needs = ("!CONFIG_DEBUG_INFO_BTF",)
    bare = True

    def test_the_error_says_what_is_missing_and_where_it_was_sought(self):
        result = self.read_a_file()
        self.assertEqual((result.status, result.out), (1, ""))
        for phrase in ("<input>:4:", "debug information", "tapvm.index", "--make-index"):
            self.assertIn(phrase, result.err)
