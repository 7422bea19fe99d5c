# SPDX-License-Identifier: GPL-2.0-or-later
"""The JIT gives what the interpreter gives, where its code is least like the interpreter's."""

import itertools
import re

from tests.guest.suites.system.base import COUNT, HIT, SystemCase

EDGES = (0, 1, -1, 31, 32, 33, 63, 64, 2**31 - 1, 2**31, -2**31, 2**32, 2**63 - 1, -2**63)
OPERATORS = ("+", "-", "*", "&", "|", "^", "<<", ">>", ">>>", "==", "!=", "<", "<=", ">", ">=")
MAX = 2**63 - 1
ENABLE = "/proc/sys/net/core/bpf_jit_enable"


def wrapped(value):
    return (value + 2**63) % 2**64 - 2**63


def apply(operator, left, right):
    if operator == ">>>":
        return wrapped(left % 2**64 >> right % 64)
    if operator in ("<<", ">>"):
        right %= 64
    return wrapped(int(eval(f"{left} {operator} {right}")))


def literal(value):
    return hex(value % 2**64)


class Jit(SystemCase):
    needs = ("JIT",)

    def under(self, engine, script, *options):
        """The result without the hit report, which must name this engine for every handler."""
        result = self.tapvm(script, f"--engine={engine}", "-t", "-w", *options)
        self.assertEqual(set(re.findall(r"engine: (\w+)", result.out + result.err)), {engine},
                         result.err)
        return result.status, *(text.split("-----")[0] for text in (result.out, result.err))

    def agreed(self, script, *options):
        compiled = self.under("jit", script, *options)
        self.assertEqual(compiled, self.under("interpreter", script, *options))
        return compiled

    def test_arithmetic_on_edge_values(self):
        fill = "; ".join(f"v[{i}] = {literal(value)}" for i, value in enumerate(EDGES))
        rights = ["y", *map(literal, EDGES)]
        sums = "\n".join(f"h = h * 1000003 + (x {operator} {right})"
                         for operator in OPERATORS for right in rights)
        script = f"""global v; probe begin {{ {fill}
                       foreach (x = i in v) foreach (y = j in v) {{ {sums} }}
                       println(h); exit() }}"""
        expected = 0
        for x, y, operator in itertools.product(EDGES, EDGES, OPERATORS):
            for right in (y, *EDGES):
                expected = wrapped(expected * 1000003 + apply(operator, x, right))
        self.assertEqual(self.under("jit", script), (0, f"{expected}\n", ""))

    def test_products_in_a_loop(self):
        """Some factors become shifts, but only where the other operand stays in a register."""
        factors = (*range(-3, 10), 31, 33, 2**30 + 1, 2**31 - 1, 2**31, 2**32 + 1)
        start = 0x1234567_89abcdef
        loops = "\n".join(f"""for (i = zero; i < 3; i++) x = (x * {literal(factor)} + i) ^ (x >> 3)
                              println(x * {literal(factor)})""" for factor in factors)
        script = f"global zero; probe begin {{ x = {start} + zero; {loops}; zero = 0; exit() }}"
        x, expected = start, ""
        for factor in factors:
            for i in range(3):
                x = wrapped(x * factor + i) ^ x >> 3
            expected += f"{wrapped(x * factor)}\n"
        self.assertEqual(self.under("jit", script), (0, expected, ""))

    def test_loops_spend_the_budget_as_the_interpreter_does(self):
        loops = (
            "for (i = zero; i < 7; i++) n++",
            "for (i = zero; i <= zero + 6; i++) { n++; x += i }",
            "for (i = zero; i < 100; i++) { n++; if (i == 9) break }",
            "for (i = zero; i < 9; i++) { if (i & 1) continue; n++ }",
            "for (i = zero + 20; i > 0; i -= 3) n++",
            "for (i = zero; i < 5; i++) { a += i; b += a; c += b; d += c; e += d; x += e; n++ }",
            "for (i = zero; i < 6; i++) { x = (x * 31 + i) ^ (x >> 3); n = x }",
            "for (i = zero; i < 6; i++) { if (x > 3) break; x += i < 5; n = x * x }",
            f"for (i = {MAX - 3} + zero; i < {MAX}; i++) n++",
            "i = zero; while (1) { if (++i > 4) break; n++ }")
        # What is left of the budget shows in how far the last, endless loop gets.
        probes = "".join(f"""probe begin {{ n = x = 0; {loop}
                                            println(n, " ", i, " ", x); n = 0
                                            for (j = {MAX - 2}; j <= {MAX}; j++) n++ }}
                             probe begin {{ println(n) }}""" for loop in loops)
        script = f"global n, zero; {probes} probe begin {{ zero = 0; exit() }}"
        for actions in (50, 3000):
            with self.subTest(actions=actions):
                _, out, err = self.agreed(script, f"-DMAXACTION_INTERRUPTIBLE={actions}",
                                          "-DMAXERRORS=100")
                self.assertEqual(out.splitlines()[0], "7 7 0")
                self.assertIn(int(out.splitlines()[1]), range(actions - 7, actions - 3))
                self.assertEqual(len(out.splitlines()), 2 * len(loops))
                self.assertIn("MAXACTION exceeded", err)

    def test_a_function_too_long_for_one_piece(self):
        steps = "\n".join(f"a[{i % 7}] += {i} / (k + 1); if (k == 2) t += a[0]" for i in range(400))
        script = f"""global a; probe begin {{
                       for (k = 2; k > -2; k--) try {{ {steps} }} catch (why) {{ println(why) }}
                       foreach (v = i in a) sum += v
                       println(sum); exit() }}"""
        expected = sum(i // divisor for i in range(400) for divisor in (1, 2, 3))
        self.assertEqual(self.under("jit", script), (0, f"division by 0\n{expected}\n", ""))

    def test_errors_cross_compiled_and_interpreted_calls(self):
        script = """function down(n, guard) {
                      if (n == guard) try { return down(n - 1, guard) } catch { return 1000 * n }
                      return n > 0 ? 1 + down(n - 1, guard) : 1 / n }
                    probe begin { for (g = 1; g < 9; g++) println(down(8, g))
                                  println(down(8, -1)) }"""
        status, out, err = self.agreed(script)
        self.assertEqual((status, out.split()), (1, [str(1000 * g + 8 - g) for g in range(1, 9)]))
        self.assertRegex(err, r"division by 0.*:3:65")

    def test_a_backtrace_without_registers_passes_the_compiled_code(self):
        script = """function deep(n) { return n ? deep(n - 1) . "" : sprint_stack(backtrace()) }
                    probe kernel.trace("sched_process_exit") {
                      if (pid() == target()) println(deep(2)) }"""
        _, out, _ = self.agreed(script, "-c", "./calls alone 1")
        self.assertIn(" : do_exit+", out)
        self.assertNotIn("[tapvm]", out)

    def test_blinded_constants(self):
        self.guest.check("echo 2 > /proc/sys/net/core/bpf_jit_harden")
        self.addCleanup(self.guest.check, "echo 0 > /proc/sys/net/core/bpf_jit_harden")
        script = f"""global a; probe {HIT} {{ if (pid() == target())
                       for (i = 0; i < 5; i++) a[execname()] += i > 2 }}
                     probe end {{ println(a["calls"]) }}"""
        self.assertEqual(self.under("jit", script, "-c", "./calls alone 9"), (0, "18\n", ""))

    def test_auto_compiles_only_what_gains(self):
        script = f"""global n; probe {HIT} {{ n++ }}
                     probe {HIT}.return {{ for (i = 0; i < 9; i++) n += i }}
                     probe end {{ println(n > 0) }}"""
        result = self.tapvm(script, "-t", "-c", "./calls alone 1")
        calling = "jit" if self.guest.target.architecture.bits == 64 else "interpreter"
        self.assertEqual(re.findall(r"engine: (\w+)", result.out + result.err),
                         [calling, "jit", "interpreter"])


class KernelWithItsJitOff(SystemCase):
    needs = ("JIT", "!CONFIG_BPF_JIT_ALWAYS_ON")

    def test_auto_interprets_and_jit_fails(self):
        self.guest.check(f"echo 0 > {ENABLE}")
        self.addCleanup(self.guest.check, f"echo 1 > {ENABLE}")
        self.assert_still_counts()
        result = self.tapvm(COUNT, "--engine=jit", "-c", "./calls alone 1")
        self.assertEqual((result.status, result.out), (1, ""))
        self.assertIn("net.core.bpf_jit_enable", result.err)
