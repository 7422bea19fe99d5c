# SPDX-License-Identifier: GPL-2.0-or-later
"""Values as each compiler and language passes them, in the programs of tests/data/programs."""

import functools
import shutil
from pathlib import Path

from tests.guest.harness.suite import needing
from tools.common import cache, toolchains
from tools.common.host import ROOT, install, run

from .base import HOME, LINKERS, UserCase

SOURCES = ROOT / "tests/data/programs"
BUILT = "/work/languages"


def c_builds(architecture):
    gcc = f"{architecture.cross_compile}gcc"
    compilers = {"gcc": (gcc, "-static")}
    if architecture.kernel == "x86":
        compilers["clang"] = ("clang",)
    if architecture.kernel == "arm":
        # The kernel cannot probe a floating-point instruction, so no function starts with one.
        compilers["hard"] = (gcc, "-static", "-march=armv6", "-mfpu=vfp", "-mfloat-abi=hard",
                             "-nostdlib", "-Wl,-e,main", "-fpatchable-function-entry=1")
    return {name + level: (*command, "-g", level)
            for name, command in compilers.items() for level in ("-O0", "-O2")}


def build_c(architecture, out):
    toolchains.provide(architecture)
    install(["clang"])
    for name, command in c_builds(architecture).items():
        run(*command, SOURCES / "passing.c", "-o", out / name)
    gcc = (f"{architecture.cross_compile}gcc", "-g", "-O2")
    run(*gcc, "-shared", "-fPIC", SOURCES / "globals.c", "-o", out / "libglobals.so")
    run(*gcc, "-fno-pie", "-no-pie", f"-Wl,-rpath,$ORIGIN:{HOME}/lib",
        f"-Wl,--dynamic-linker={HOME}/lib/{LINKERS[architecture.kernel]}",
        SOURCES / "optimized.c", f"-L{out}", "-lglobals", "-o", out / "optimized")
    if architecture.kernel == "x86":
        run("clang", "-g", "-O2", SOURCES / "optimized.c", f"-L{out}", "-lglobals", "-o",
            out / "optimized-clang")


def rust_compilers():
    """Debian's, and a newer one if that comes first on the PATH."""
    install(["rustc"])
    return dict(enumerate(sorted({"/usr/bin/rustc", shutil.which("rustc")})))


def build_others(_, out):
    for number, rustc in rust_compilers().items():
        for level in "02":
            run(rustc, "-g", f"-Copt-level={level}", SOURCES / "shop.rs", "-o",
                out / f"rust{number}-{level}")
    install(["golang-go"])
    for name, flags in (("go", ""), ("go-plain", "-N -l")):
        run("go", "build", f"-gcflags={flags}", "-o", out / name, SOURCES / "shop.go")


@functools.cache
def built_root(build, architecture):
    def fill(directory):
        (directory / BUILT[1:]).mkdir(parents=True)
        build(architecture, directory / BUILT[1:])

    key = cache.digest(build.__name__, architecture.debian, SOURCES, Path(__file__))
    return cache.entry(f"programs/languages-{key}", fill)


class BuiltCase(UserCase):
    """In scripts, P. is the program that is run."""

    bare = True

    @classmethod
    def prepare(cls, guest):
        super().prepare(guest)
        guest.put(built_root(cls.build, guest.target.architecture) / BUILT[1:])

    @property
    def root(self):
        return built_root(self.build, self.guest.target.architecture)

    def check(self, program, script, lines):
        self.flavour = program
        self.expect(script.replace("P.", f'process("{BUILT}/{program}").'), f"{BUILT}/{program}",
                    lines)


class CValues(BuiltCase):
    build = staticmethod(build_c)

    def test_structures_and_floating_point_by_value(self):
        script = """
        @define real(x) %( fp_to_string(@x, 2) %)
        probe P.function("small") { printdln(" ", $before, $wide, $t$, $after) }
        probe P.function("real") { println($$parms) }
        probe P.function("real").return { printdln(" ", @real($return), @real(@entry($d))) }
        probe P.function("mixed") { printdln(" ", @real($m->d), $m->n, $after) }
        probe P.function("mixed").return { println($return$) }
        probe P.function("like") { printdln(" ", @real($p->a), @real($p->b), @real($p->c), $d$) }
        probe P.function("like").return { printdln(" ", @real($return->a), @real($return->c)) }
        probe P.function("large") { printdln(" ", $first, $g->v[3]) }
        probe P.function("large").return { printdln(" ", $return->v[0], $return->v[3]) }
        probe P.function("many") { printdln(" ", @real($h), @real($i), @real($j), $after) }
        probe P.function("many").return { println(@real($return)) }
        probe P.function("variadic").return { printdln(" ", @real($first), @real($return)) }
        probe P.function("with_complex") { printdln(" ", @real($z->imag), $after) }"""
        for program in c_builds(self.guest.target.architecture):
            # Clang 19 does not describe this parameter.
            first = "@choose_defined($first, 13)" if program == "clang-O2" else "$first"
            self.check(program, script.replace("$first, $g", f"{first}, $g"), [
                "-1 -6000000000 {.x=3, .y=4, .z=5} 6",
                "f=1.500000 d=2.250000 g=-0.500000 after=0x7", "3.25 2.25", "2.50 10 11",
                "{.d=5.000000, .n=21}", "1.00 2.00 3.00 4.000000", "3.00 1.00", "13 14", "13 14",
                "8.00 9.00 10.00 -16", "-10.00", "0.25 1.25", "-2.00 17"])

    @needing("!CONFIG_RISCV")
    def test_each_duplicate_of_inlined_code_is_hit(self):
        self.check("optimized", 'probe P.function("note") { println($turn) }', ["5", "6", "7", "8"])

    @needing("!CONFIG_ARM", "!CONFIG_ARM64")
    def test_duplicates_that_cannot_be_found_are_never_missed_in_silence(self):
        program = "optimized" if self.kernel.has("CONFIG_RISCV") else "optimized-clang"
        point = f'process("{BUILT}/{program}").function("note")'
        self.flavour = "O2"
        self.refused(f"probe {point} {{}}", "duplicated inlined copies of note", ".call")
        for lenient in (f"{point}?", point.replace("note", "not?")):
            result = self.on_host("-p2", "-e", f"probe {lenient} {{ exit() }}")
            self.assertEqual(result.status, 0, result.err)
            self.assertIn("some hits may be missed", result.err)

    def test_a_stack_slot_is_read_only_once_it_is_filled(self):
        source = (SOURCES / "optimized.c").read_text()
        early, late = (source.split(f"/* {mark} */")[0].count("\n") + 1
                       for mark in ("early", "late"))
        self.check("optimized", f"""
            probe P.statement("*@optimized.c:{early}") {{
              println(@choose_defined($lent->first, 21))
            }}
            probe P.statement("*@optimized.c:{late}") {{ println($lent->first) }}""", ["21", "21"])

    def test_a_copied_global_is_read_where_it_is_in_use(self):
        library = f"{BUILT}/libglobals.so"
        self.check("optimized", f"""
            probe process("{library}").function("library_step") {{ println($used_there) }}
            probe P.function("unrolled") {{
              printdln(" ", @var("used_there", "{library}"), @var("unused_there", "{library}"))
            }}""", ["20", "21 30"])

    def test_a_wildcard_may_match_assembly(self):
        self.check("optimized", f"""
            probe process("{BUILT}/libglobals.so").function("library_*"), P.function("lender") {{
              println(ppfunc(), "(", $$parms, ")")
            }}""", ["library_step()", "library_bare(?)", "lender(value=0x7)"])


class RustAndGoValues(BuiltCase):
    targets = ("x86",)
    build = staticmethod(build_others)

    def test_rust(self):
        # What the optimizer leaves undescribed is an error, and so shows as the right value.
        script = """
        @define right(x, v) %( @choose_defined(@x, %( @1 == "2" %? @v %: "absent" %)) %)
        probe P.function("shop::Cart::add") { printdln(" ", @right($self->count, 1), $more) }
        probe P.function("shop::pri*") { printdln(" ", ppfunc(), $a, $b) }
        probe P.function("shop::price").return { println(@right($return, 1)) }
        probe P.function("shop::twice") { println($value) }
        probe P.function("shop::label") {
          printdln(" ", @right($name->length, 3), @right($flag, 1), @right($point->y, -5),
                   @right($point->z, 6), fp_to_string($rate, 1), @right($limit->Some->__0, 7),
                   @right($bytes->len, 2), @right($last, -9))
        }"""
        for number in rust_compilers():
            for level in "02":
                self.check(f"rust{number}-{level}", script.replace("@1", f'"{level}"'),
                           ["1 3", "shop::price -1 2", "1", "4", "5", "3 1 -5 6 1.5 7 2 -9"])

    def test_arguments_by_number_are_an_error(self):
        script = 'probe P.function("%s") { try { print(int_arg(1)) } catch { log("no") } }'
        self.check("go", script % "main.price", ["no"])
        self.check("rust0-0", script % "shop::price", ["no"])

    def test_go(self):
        script = """
        probe P.function("main.price") { println(ppfunc(), " ", $$parms) }
        probe P.function("main.price").return { println($return) }
        probe P.function("main.split").return {
          # Go's releases differ in what they call a blank result.
          if (@choose_defined($return->b0, $return->r0) == 5) println($return->positive)
        }
        probe P.function("main.label").return { printdln(" ", $return$, @var("main.sink")) }
        probe P.function("main.label") {
          printdln(" ", $name->len, $item$, $row[1], $near, @choose_defined($rest->cap, 9),
                   @choose_defined($rest->array != 8, 1), $last)
        }"""
        for program in ("go", "go-plain"):
            self.check(program, script, ["1", "main.price a=0xffffffffffffffff b=0x2", "1",
                                         "3 {.kind=-3, .count=4, .rate=1.500000} 5 7 9 1 10",
                                         "{.total=11, .half=0.750000} 29"])
