# SPDX-License-Identifier: GPL-2.0-or-later
"""Programs that say the same few things again and again, between stores and early returns.

They give work to the passes that reuse results and move code, which varied programs seldom do.
"""

import random

LOCALS = ("x", "y", "z")
PRELUDE = """\
global a, b, g
function bump(n) { a[n & 1] += 2; g++; return n }
function name(n) { try { return sprint(12 / n) } catch { return "none" } }
probe begin(1) { foreach (k+ in a) println(k, ":", a[k]); foreach (k+ in b) println(b[k])
                 print(g) }
"""


class Writer:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.loops = 0
        self.numbers = ["x", "y", "z", "g", "1", "n"]
        for _ in range(6):
            self.numbers.append(self.fill(self.random.choice((
                "a[N & 1]", "a[x]", "(x in a)", "(N + N)", "(N % 3)", "(6 / N)", "(N ? N : N)",
                "strlen(S)", "(a[x] + N)"))))

    def fill(self, shape: str) -> str:
        """Puts a number for each N, a string for each S and a local for each V."""
        pools = {"N": self.numbers, "V": LOCALS,
                 "S": ("s", "t", "b[x]", "name(n)", "name(y)", 'sprintf("<%d>", z)')}
        return "".join(self.random.choice(pools[mark]) if mark in pools else mark for mark in shape)

    def block(self, depth: int, most: int = 3) -> str:
        count = self.random.randint(1, most)
        return "{ " + "; ".join(self.statement(depth) for _ in range(count)) + " }"

    def statement(self, depth: int) -> str:
        if depth == 0 or self.random.random() < 0.7:
            return self.fill(self.random.choice((
                "V = N", "V = N", "V = N & 3", "s = S", "t = N ? S : S", "println(N, S)", "g = N",
                "a[x] = a[x] + N", "a[N & 1] = N", "b[x] = S", "delete a[x]", "V = bump(N)",
                "{ if (N == 2) next }", "{ if (N > 1 && N == 0) { println(S); next } }")))
        first, second = self.block(depth - 1), self.block(depth - 1)
        self.loops += 1
        i = f"i{self.loops}"
        return self.random.choice((
            self.fill("if (N) ") + first,
            self.fill("if (N == 1 || N) ") + f"{first} else {second}",
            f"for ({i} = 0; {i} < 2; {i}++) {first}",
            f"try {first} catch (t) {second}",
            self.fill("foreach (V+ in a) { println(a[x], a[y], (z in a)); V = N; print(a[z]) }")))


def generate_repetitive(seed: int) -> str:
    writer = Writer(seed)
    lines = [PRELUDE]
    for number in range(8):
        # The last statement keeps every local in use, and so every fault.
        lines.append(f'function f{number}(n) {{ x = y = z = n; s = t = b[n] = "-"; '
                     f"{writer.block(2, most=12)}; if (n < 3) println(x, y, z, s, t) }}")
        lines.append(f"probe begin {{ for (n = 0; n < 4; n++) "
                     f"try {{ f{number}(n) }} catch (e) {{ println(e) }} }}")
    return "\n".join([*lines, "probe begin(2) { exit() }\n"])
