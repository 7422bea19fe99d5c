# SPDX-License-Identifier: GPL-2.0-or-later
"""What the device gives to whom, and what a script can reach."""

from tools.building.fixtures import build_module, build_program
from tools.guests.guest import Guest

from .base import HERE, SafetyCase


class Device(SafetyCase):
    def session(self, mode):
        self.compile("""probe begin {
                          text = sprintf("%200s", "a longer text was here"); print(text)
                          text = execname(); print(text)
                          error(text)
                        }""")
        return self.output(self.guest.run(f"./session {mode} program.tvm")).splitlines()

    def test_an_inherited_descriptor_gives_nothing(self):
        self.assertEqual(self.session("inherited"),
                         ["ioctl: EACCES"] * 8 + ["read: EACCES", "poll: POLLERR"])

    def test_no_page_is_shared_with_the_reader(self):
        self.assertEqual(self.session("shared"), ["mmap: ENODEV", "write: EINVAL"])

    def test_unused_bytes_of_every_reply_are_zero(self):
        checked = self.session("replies")
        self.assertEqual((checked.count("text"), checked[-1]), (2, "request.refusal.reason"))


class Lockdown(SafetyCase):
    targets = ("x86",)

    def test_each_load_asks_for_the_level(self):
        # The level never falls again, so this takes a guest of its own.
        with Guest(self.guest.target.name) as self.guest:
            self.guest.check("mount -t securityfs none /sys/kernel/security")
            for level, allowed in (("none", ("", "-g")), ("integrity", ("",)),
                                   ("confidentiality", ())):
                if level != "none":
                    self.guest.check(f"echo {level} > /sys/kernel/security/lockdown")
                for option in ("", "-g"):
                    with self.subTest(level=level, option=option):
                        result = self.tapvm("probe oneshot { println(1) }", *option.split())
                        if option in allowed:
                            self.assertEqual(self.output(result), "1\n")
                        else:
                            self.assertEqual((result.status, result.out), (1, ""))
                            self.assertIn(f"locked down ({level})", result.err)


class DeviceMemory(SafetyCase):
    @classmethod
    def prepare(cls, guest):
        guest.put(build_module(guest.target, HERE / "registers"),
                  build_program(guest.target, HERE / "mapper.c"))

    def each_device(self):
        """Has the module map registers that are harmless to read: clocks, and the PC's video."""
        target = self.guest.target
        if target.architecture.kernel == "x86":
            places = (0xfed00000, 0xb8000)
        else:
            places = ({"n800": 0x48004000, "riscv64": 0x101000}.get(target.name, 0x09010000),)
        self.addCleanup(self.guest.check, "[ ! -d /sys/module/registers ] || rmmod registers")
        for place in places:
            self.guest.check(f"insmod registers.ko physical={place}")
            yield from {int(self.guest.read(f"/sys/module/registers/parameters/{name}"))
                        for name in ("mapped", "linear")}
            self.guest.check("rmmod registers")

    def test_the_kernels_mapping_is_neither_read_nor_written(self):
        for address in self.each_device():
            script = f"""probe oneshot {{
                           try {{ println(kernel_int({address:#x})) }} catch (e) {{ println(e) }}
                           try {{ set_kernel_int({address:#x}, 0) }} catch (e) {{ println(e) }}
                         }}"""
            self.assertRegex(self.output(self.tapvm(script, "-g")),
                             r"\Akernel read fault.*\nkernel write fault.*\n\Z")

    def test_a_programs_mapping_is_not_read(self):
        script = """probe kprobe.function("write_null") {
                      if (pid() != target()) next
                      try { printf("%x ", user_int_error(pointer_arg(2))) }
                      catch { print("refused ") }
                    }"""
        for _ in self.each_device():
            self.assertEqual(self.output(self.tapvm(script, "-c", "./mapper")),
                             "1010101 refused refused refused 1010101 ")
