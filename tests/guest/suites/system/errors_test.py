# SPDX-License-Identifier: GPL-2.0-or-later
"""A run-time error ends the script with its place in the source, and harms nothing."""

from tests.guest.suites.system.base import HIT, SystemCase
from tools.guests import image


class RunTimeErrors(SystemCase):
    def assert_fails(self, statement, message, culprit, declarations=""):
        """`culprit` is where in the statement, or in the declarations, the error must point."""
        lines = [declarations, f"probe {HIT} {{ if (pid() != target()) next",
                 'println("before")', statement, 'println("after") }',
                 'probe error { println("error probe") }']
        self.guest.write("failing.stp", "\n".join(lines))
        result = self.guest.run("tapvm -w failing.stp -c './calls alone 1'")
        self.assertEqual((result.status, result.out), (1, "before\nerror probe\n"), result.err)
        self.assertIn(f"ERROR: {message}", result.err)
        line = 4 if culprit in statement else 1
        self.assertRegex(result.err, rf"failing\.stp:{line}:{lines[line - 1].index(culprit) + 1}\b")
        self.assert_nothing_left()
        self.assert_still_counts()

    def test_division_by_zero(self):
        self.assert_fails("println(1 / (pid() - target()))", "division by 0", "/")

    def test_endless_loop(self):
        self.assert_fails("while (1) ;", "MAXACTION exceeded", "while")

    def test_runaway_recursion(self):
        self.assert_fails("println(down(0))", "MAXNESTING exceeded", "down(n + 1)",
                          "function down(n) { return down(n + 1) + 1 }")

    def test_bad_kernel_address(self):
        self.assert_fails("println(kernel_string(16))", "kernel string copy fault at 0x10",
                          "kernel_string")

    def test_bad_user_address(self):
        self.assert_fails("println(user_string(16))", "user string copy fault", "user_string")

    def test_full_array(self):
        self.assert_fails("for (i = 0; i < 5; i++) few[i] = i",
                          "Array overflow, check size limit (4)", "few[i]", "global few[4]")

    def test_the_module_unloads_and_loads_again_after_an_error(self):
        self.test_division_by_zero()
        self.output(self.guest.run(f"rmmod tapvm && insmod {image.MODULE}"))
        self.assert_still_counts()
