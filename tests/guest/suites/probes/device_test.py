# SPDX-License-Identifier: GPL-2.0-or-later
"""Compiling in the guest itself, which has no DWARF."""

from tests.guest.harness.suite import GuestCase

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
    targets = ("n800",)
    INDEX = "/usr/lib/modules/$(uname -r)/tapvm.index"

    def test_the_index_alone_gives_a_file_name(self):
        result = self.read_a_file("-v")
        self.assertEqual((result.status, result.out), (0, "needle.txt\n"), result.err)
        self.assertIn("index", result.err)

    def test_a_damaged_index_is_refused_by_name(self):
        self.addCleanup(self.guest.check, "rm -f bad.index")
        for damage, phrase in (
                (f"head -c 100000 {self.INDEX} > bad.index", "truncated"),
                (f"{{ head -c 64 {self.INDEX}; tail -c +65 {self.INDEX} | tr '\\0' '\\1'; }} "
                 "> bad.index", "corrupt"),
                ("cp /proc/version bad.index", "not a")):
            with self.subTest(damage=damage):
                self.guest.check(damage)
                result = self.read_a_file("--index", "bad.index")
                self.assertEqual((result.status, result.out), (1, ""))
                self.assertIn("bad.index", result.err)
                self.assertIn(phrase, result.err)


class FromBtf(Device):
    targets = ("x86",)
    bare = True

    def test_btf_alone_gives_a_file_name(self):
        result = self.read_a_file("-v")
        self.assertEqual((result.status, result.out), (0, "needle.txt\n"), result.err)
        self.assertIn("BTF", result.err)


class FromNothing(Device):
    targets = ("n800",)
    bare = True

    def test_the_error_says_what_is_missing_and_where_it_was_sought(self):
        result = self.read_a_file()
        self.assertEqual((result.status, result.out), (1, ""))
        for phrase in ("<input>:4:", "debug information", "tapvm.index", "--make-index"):
            self.assertIn(phrase, result.err)
