# SPDX-License-Identifier: GPL-2.0-or-later
"""Registers, symbols and backtraces, wherever KASLR has put the kernel."""

import re

from .fixture import FixtureCase, play, tree

CHAIN = ["chain_inner", "chain_middle", "chain_outer", "run_chain", "fix_write"]
FRAME = r" 0x[0-9a-f]+ : ([\w.]+)\+0x[0-9a-f]+/0x[0-9a-f]+ \[(?:fix|kernel)\]\n"


class Context(FixtureCase):
    def at_chain(self, body, suffix=""):
        script = f'probe FIX.function("chain_inner"){suffix} {{ {body} }}'
        return self.output(self.trace("symbols", script, play("chain")))

    def address_of(self, name):
        listing = self.guest.check(f"grep -F ' {name}' /proc/kallsyms").out
        return int(re.search(rf"(?m)^(\w+) . {name}\s", listing)[1], 16)

    def entry_of(self, name):
        """Where a probe on the function is: the kernel moves it past an ENDBR."""
        return self.address_of(name) + 4 * self.kernel.has("CONFIG_X86_KERNEL_IBT")

    def test_backtraces(self):
        full, brief, listed, first = self.at_chain("""
            print_backtrace(); println("-"); print(sprint_backtrace()); println("-")
            print_stack(backtrace()); println("-"); print(sprint_syms(callers(2)))
            """).split("-\n")
        self.assertRegex(full, rf"\A({FRAME})+\Z")
        self.assertEqual(re.findall(FRAME, full)[:5], CHAIN)
        self.assertRegex(full, r"vfs_write\+\S+ \[kernel\]")
        self.assertEqual(listed, full)
        self.assertEqual(brief, re.sub(r" 0x\w+ : |/0x\w+", "", full))
        self.assertEqual(re.findall(FRAME, first), CHAIN[:3])

    def test_only_a_stack_that_the_unwinder_loses_is_marked(self):
        script = 'probe FIX.function("chain_inner") { print_backtrace(); println(backtrace()) }'
        lost = self.output(self.trace("symbols", script, play("broken")))
        self.assertEqual(re.findall(FRAME, lost), [*CHAIN[:3], "run_broken_chain"])
        self.assertRegex(lost, r" \.\.\. \(the caller is not known\)\n(0x\w+ ){4}\.\.\. ?\n\Z")
        self.assertNotIn("...", self.output(self.trace("symbols", script, play("chain"))))

    def test_a_backtrace_from_a_return_probe(self):
        printed = self.at_chain("print_backtrace()", ".return")
        self.assertRegex(printed, rf"\AReturning from: {FRAME}Returning to  : {FRAME}")
        self.assertEqual(re.findall(FRAME, printed)[:5], CHAIN)

    def test_a_backtrace_through_calls_that_have_return_probes(self):
        script = """probe FIX.function("chain_inner") { print_backtrace() }
                    global n
                    probe FIX.function("chain_*").return { n++ }
                    probe end { println(n) }"""
        printed = self.output(self.trace("symbols", script, play("chain")))
        # That kernel keeps the replaced addresses to itself.
        is_lost = self.is_32_bit and self.kernel.version < (5, 11)
        self.assertEqual(re.findall(FRAME, printed)[:5], CHAIN[:1] if is_lost else CHAIN)
        self.assertEqual("... (the caller is not known)" in printed, is_lost)
        self.assertTrue(printed.endswith("\n3\n"), printed)

    def test_symbols(self):
        inner, read = self.address_of("chain_inner"), self.address_of("vfs_read")
        lines = self.at_chain(f"""
            printf("%x %s %s\\n", addr(), symname(addr()), modname(addr()))
            printdln(" ", symname({read + 4}), modname({read}), symname(16), symdata(16))
            println(symdata({read + 4}))
            printdln(" ", caller() == sprintf("chain_middle %p", caller_addr()), symname(stack(2)))
            try {{ println(stack(1000)) }} catch (e) {{ println(e) }}
            try {{ println(modname(16)) }} catch (e) {{ println(e) }}
            """).splitlines()
        self.assertRegex(lines.pop(2), r"^vfs_read\+0x4/0x[0-9a-f]+ \[kernel\]$")
        self.assertEqual(lines, [
            f"{inner:x} chain_inner fix", "vfs_read kernel 0x10 0x10", "1 chain_outer",
            "reached end of stack before unwinding to level 1000",
            "no kernel module holds the address 0x10"])

    def test_stack_space_and_source_lines(self):
        script = """global outer
            probe FIX.function("chain_outer") { outer = stack_used() }
            probe FIX.function("chain_inner") {
              printdln(" ", stack_size(), stack_used() + stack_unused(), outer > 0 && outer < 2048,
                       stack_used() > outer && stack_used() < outer + 128)
            }"""
        result = self.trace("symbols", script, play("chain"))
        size = (8192 if self.is_32_bit else 16384) << self.kernel.has("CONFIG_KASAN")
        self.assertEqual(self.output(result), f"{size} {size} 1 1\n")

    def test_registers(self):
        first, counter, stack = {"x86": ("edi", "rip", "rsp"), "arm": ("r0", "pc", "sp"),
                                 "arm64": ("x0", "pc", "sp"),
                                 "riscv": ("a0", "pc", "x2")}[self.guest.target.architecture.kernel]
        # No name stands for half of an arm64 register, and RISC-V extends the sign itself.
        signed = 4294967295 if first == "x0" else -1
        unsigned = -1 if first == "a0" else 4294967295
        script = f"""
            probe begin {{
              println(registers_valid()); print_regs()
              try {{ println(int_arg(1)) }} catch {{ println("none") }}
            }}
            probe FIX.function("pairs") {{
              printdln(" ", registers_valid(), register("{first}"), u_register("{first}"),
                       symname(u_register("{counter}")), u_register("{stack}") == u_register("sp"))
              try {{ println(register("r99")) }} catch (e) {{ println(e) }}
              print_regs()
            }}"""
        printed = self.output(self.trace("symbols", script, play("parameters")))
        self.assertEqual(printed.splitlines()[:4],
                         ["0", "none", f"1 {signed} {unsigned} pairs 1", "Unknown register: r99"])
        self.assertRegex(printed, r"(r0 : |(RDI|x0 |a0 ): \w{8})ffffffff")

    def test_kernel_addresses_are_those_of_the_running_kernel(self):
        linked = {name: int(address, 16) for address, _, name in
                  map(str.split, (tree(self.guest.target.name) / "System.map").open())}
        if self.kernel.has("CONFIG_RANDOMIZE_BASE"):
            self.assertNotEqual(linked["vfs_write"], self.address_of("vfs_write"), "no KASLR")
        script = f"""probe kernel.function({linked["vfs_write"] + 8:#x}).call {{
                       if (pid() != target()) next
                       printf("%x %s %s\\n", addr(), ppfunc(), probemod())
                       printdln(" ", kernel_string(@var("init_task")->comm)  =~ "^swapper",
                                task_current()->tgid == pid(), $file->f_inode->i_mode & 0777,
                                @cast(task_current(), "task_struct", "kernel<linux/sched.h>")->pid
                                  == tid())
                     }}"""
        for source in self.sources(["dwarf", "index"]):
            self.assertEqual(self.output(self.trace(source, script, play("chain"))),
                             f"{self.entry_of('vfs_write'):x} vfs_write kernel\n1 1 128 1\n")
