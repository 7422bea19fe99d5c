# SPDX-License-Identifier: GPL-2.0-or-later
"""A string on a page that the program has not touched is read, from any kind of probe."""

from pathlib import Path

from tests.guest.harness.suite import GuestCase, needing
from tools.building.fixtures import build_program


class UntouchedStrings(GuestCase):
    bare = True

    @classmethod
    def prepare(cls, guest):
        guest.put(build_program(guest.target, Path(__file__).parent / "cold.c"))

    def check(self, point, path):
        script = f'probe {point} {{ if (execname() == "cold") println({path}) }}'
        self.assertEqual(self.output(self.tapvm(script, "-c", "./cold")).split(),
                         ["/cold/gld", "/cold/constant", "/cold/variable"])

    @needing("CONFIG_TRACEPOINTS")
    def test_at_a_system_call(self):
        self.check("syscall.openat", "filename_unquoted")

    @needing("CONFIG_TRACEPOINTS")
    def test_one_that_is_not_in_memory_is_marked_and_read_at_the_return(self):
        script = 'probe syscall.openat { if (execname() == "cold") println(filename_unquoted) }'
        self.assertRegex(self.output(self.tapvm(script, "-c", "./cold absent")),
                         r"\Aholed\n<unreadable at 0x[0-9a-f]+>\n\Z")
        self.assertRegex(self.output(self.guest.run("tapvm --example opens -c './cold absent'")),
                         r'ENOENT.* "/cold/absent"\n')

    def test_in_a_kernel_function(self):
        self.check('kprobe.function("do_sys_openat2")', "user_string(pointer_arg(2))")
