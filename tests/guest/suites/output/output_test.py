# SPDX-License-Identifier: GPL-2.0-or-later
"""The output formats, read by Python's parsers, and the profilers, against shares.c."""

import base64
import json
from pathlib import Path
from xml.etree import ElementTree

from tests.guest.harness.suite import GuestCase, needing
from tools.building.fixtures import build_program

SHALLOW = "main;three_parts;"
DEEP = "main;" + "one_part_at_the_bottom_of_a_deep_stack;" * 40
# A process name, as the shell makes it and as a frame shows it.
ODD_NAME = r'''"$(printf '<a>&;\n\377')"'''
ODD_FRAME = r"<a>&;\x0a\xff"


def stacks(text):
    return {stack: int(weight)
            for stack, weight in (line.rsplit(" ", 1) for line in text.splitlines())}


def weight_of(folded, part):
    return sum(weight for stack, weight in folded.items() if part in stack)


def objects(stream):
    return [json.loads(line) for line in stream.decode().splitlines()]


class Profiles(GuestCase):
    # The guest's clock then stands still while the host is busy.
    icount = True

    @classmethod
    def prepare(cls, guest):
        guest.put(build_program(guest.target, Path(__file__).parent / "shares.c", ("-O2", "-g")))

    def profile(self, tool, arguments, form="folded"):
        """The output, and the microseconds of each part by the program's own clock."""
        result = self.guest.run(f"tapvm --example {tool} --format={form} -c './shares {arguments}'")
        self.assertEqual(result.status, 0, result.stderr)
        return result.out, [int(word) for word in result.stderr.split()]

    @needing("CONFIG_TRACEPOINTS")
    def test_cpu_profile_samples_each_function_for_its_time(self):
        text, (shallow, deep) = self.profile("cpu-profile", "spin")
        folded = stacks(text)
        self.assertAlmostEqual(weight_of(folded, SHALLOW + "spin"), shallow * 99e-6, delta=2)
        self.assertAlmostEqual(weight_of(folded, DEEP + "spin"), deep * 99e-6, delta=2)
        self.assertEqual({stack.split(";")[1] for stack in folded if ";spin" in stack}, {"_start"})

    @needing("CONFIG_TRACEPOINTS")
    def test_offcpu_profile_times_each_wait(self):
        text, (shallow, deep) = self.profile("offcpu-profile", "nap")
        folded = {stack: weight for stack, weight in stacks(text).items()
                  if "do_nanosleep_[k]" in stack}
        self.assertAlmostEqual(weight_of(folded, SHALLOW + "nap"), shallow, delta=2000)
        self.assertAlmostEqual(weight_of(folded, DEEP + "nap"), deep, delta=2000)

    @needing("CONFIG_TRACEPOINTS")
    def test_offcpu_profile_has_a_thread_that_never_wakes(self):
        result = self.guest.run(
            "./shares hang & hung=$!; sleep 0.2; "
            "tapvm --example offcpu-profile --format=folded -x $hung -T 2; kill $hung")
        [(stack, weight)] = stacks(self.output(result)).items()
        self.assertRegex(stack,
                         r"^shares;_start;.*;main;hang;.*sys_(pause|ppoll)_.*;schedule_\[k\]")
        self.assertAlmostEqual(weight, 2100000, delta=150000)

    def test_a_kernel_stack_that_is_cut_is_marked(self):
        script = """probe kernel.function("do_nanosleep").call {
              if (pid() != target() || seen++) next
              print_folded("x", "", backtrace(), 1)
              print_backtrace()
              print(sprint_backtrace(), callers(-1), "\\n", callers(1), "\\n")
              print_syms(backtrace())
            } global seen"""
        whole, cut = (self.output(self.tapvm(script, *limit, "-c", "sleep 0.01"))
                      for limit in ((), ("-DMAXBACKTRACE=2",)))
        self.assertNotRegex(whole, r"\.\.\.|cut")
        self.assertRegex(cut, r"\Ax;\[cut\];hrtimer_nanosleep_\[k\];do_nanosleep_\[k\] 1\n"
                              r"( 0x.*\n){2} \.\.\. \(deeper than MAXBACKTRACE\)\n"
                              r"(\w+_nanosleep.*\n){2}\.\.\.\n"
                              r"0x\w+ 0x\w+ \.\.\.\n0x\w+ 0x\w+\n( 0x.*\n){2} \.\.\.\n\Z")

    @needing("CONFIG_TRACEPOINTS")
    def test_a_flame_graph_is_xml_whatever_a_process_is_called(self):
        result = self.guest.run(f"NAME={ODD_NAME} tapvm --example offcpu-profile -d shares "
                                """--format=flamegraph -c './shares nap "$NAME"'""")
        titles = [title.text for title in
                  ElementTree.fromstring(result.stdout).findall(".//{*}title")]
        weights = {name: int(rest.split()[0].replace(",", ""))
                   for name, rest in (title.rsplit(": ", 1) for title in titles)}
        self.assertAlmostEqual(weights[ODD_FRAME], 400000, delta=4000)
        self.assertAlmostEqual(weights["three_parts"], 300000, delta=2000)

    @needing("CONFIG_TRACEPOINTS")
    def test_stacks_that_find_no_room_are_still_counted(self):
        result = self.guest.run("tapvm --example offcpu-profile -DMAXMAPENTRIES=1 "
                                "--format=folded -c './shares nap'")
        self.assertIn(b"raise -DMAXMAPENTRIES", result.stderr)
        self.assertAlmostEqual(stacks(result.out)["[other stacks]"], 400000, delta=20000)

    def test_a_script_that_keeps_backtraces_needs_no_change(self):
        counting = """global counts
            probe kernel.function("do_nanosleep").call {
              if (pid() == target()) counts[backtrace()]++
            }"""
        endings = ("", 'probe end { foreach (s in counts) { print_stack(s); println(counts[s]) } }')
        found = [self.tapvm(counting + ending, "--format=folded",
                            "-c", "./shares nap").out for ending in endings]
        self.assertRegex(found[0], r"\A\S+_\[k\];hrtimer_nanosleep_\[k\];do_nanosleep_\[k\] 2\n\Z")
        self.assertEqual(found[0], found[1])


class JsonLines(GuestCase):
    def test_every_byte_comes_back(self):
        script = """global seen, sizes
            probe begin {
              for (i = 0; i < 256; i++) { printf("%1b", i); seen[sprintf("%c", i), -i] = i << 55 }
              for (i = 0; i < 40; i++) printf("%8000d", i)
              sizes <<< 1 << 40
              print(@hist_log(sizes))
              exit()
            }"""
        found = objects(self.tapvm(script, "--format=json").stdout)
        text = b"".join(base64.b64decode(each["text_base64"]) if "text_base64" in each
                        else each["text"].encode() for each in found)
        self.assertEqual(text, self.tapvm(script).stdout)
        elements = {(base64.b64decode(each["keys_base64"][0]) if "keys_base64" in each
                     else each["keys"][0].encode(), each["keys"][1]): each["value"]
                    for each in found if each["type"] == "array"}
        self.assertEqual(elements, {(bytes([i]).strip(b"\0"), -i): i << 55 for i in range(256)})
        self.assertEqual([each["buckets"] for each in found if each["type"] == "histogram"],
                         [[{"min": 1 << 40, "max": (1 << 41) - 1, "count": 1}]])

    def test_missed_returns_are_counted_for_their_probe(self):
        # Three sleep at once, and there is room for one.
        script = 'global n probe kernel.function("do_nanosleep").return.maxactive(1) { n++ }'
        result = self.tapvm(script, "--format=json", "-c", "sleep 2 & sleep 2 & sleep 2; wait")
        (loss,) = (each for each in objects(result.stderr) if each["type"] == "loss")
        self.assertEqual((loss["cause"], loss["count"] + objects(result.stdout)[0]["value"]),
                         ("return_missed", 3))
        self.assertIn("do_nanosleep", loss["probe"])
