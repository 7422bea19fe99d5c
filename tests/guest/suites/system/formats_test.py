# SPDX-License-Identifier: GPL-2.0-or-later
"""The quick ways of printing and comparing differ by word size and by CPU."""

import itertools

from tests.guest.harness.suite import GuestCase

NUMBERS = [0, 2**32 - 1, 2**32, 2**63 - 1, 10**17 + 33,
           *(10**power + step for power in range(19) for step in (-1, 0))]
TEXTS = ["abcdefghijklmnopq"[:size] + ending for size in range(17) for ending in ("", "z")]


class Formats(GuestCase):
    def printed(self, values, statements):
        fill = "; ".join(f"v[{i}] = {value}" for i, value in enumerate(values))
        return self.output(self.tapvm(f"global v; probe oneshot {{ {fill}; {statements} }}"))

    def test_numbers_of_every_length(self):
        line = r'"%d|%d|%12d|%-12u|%x|%021d\n", x, -x, x, x, x, x'
        self.assertEqual(
            self.printed(NUMBERS, f"foreach (x = i+ in v) {{ printf({line}); s = sprintf({line}); "
                         "print(s) }"),
            "".join(2 * f"{x}|{-x}|{x:12}|{x:<12}|{x:x}|{x:021}\n" for x in NUMBERS))

    def test_texts_of_every_length(self):
        self.assertEqual(
            self.printed([f'"{text}"' for text in TEXTS],
                         r'foreach (x = i+ in v) printf("%s|%9s|%-9s|%.5s.\n", x, x, x, x)'),
            "".join(f"{x}|{x:>9}|{x:<9}|{x:.5}.\n" for x in TEXTS))

    def test_texts_that_differ_in_any_place(self):
        self.assertEqual(
            self.printed([f'"{text}"' for text in TEXTS],
                         "foreach (x = i+ in v) foreach (y = j+ in v) print(x < y, x == y)"),
            "".join(f"{x < y:d}{x == y:d}" for x, y in itertools.product(TEXTS, TEXTS)))
