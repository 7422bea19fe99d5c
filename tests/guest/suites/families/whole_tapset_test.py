# SPDX-License-Identifier: GPL-2.0-or-later
"""All of the tapset compiles for each guest's kernel, but for what lacks.txt says that it lacks."""

import re
import tempfile
from pathlib import Path

from tools.common.host import ROOT

from .base import FamilyCase
from .lacks import lacks

# These need no kernel, or are made from tables that the unit tests cover.
ELSEWHERE = re.compile(r"(\w+_)?syscall\.|(input|json_data|oneshot|prometheus)\b")
POINT = re.compile(r'((?:"[^"]*"|[^,"])+)')


def variables_by_alias(listing):
    rows = (line.split() for line in listing.splitlines())
    return {name: {word.split(":")[0] for word in rest if re.match(r"\w+:", word)}
            for name, *rest in rows}


class WholeTapset(FamilyCase):
    needs = ()
    full_only = True

    @classmethod
    def prepare(cls, guest):
        pass

    def assert_listed(self, names):
        unlisted = {name for name in names if not lacks(self.guest.target, name)}
        self.assertEqual(" ".join(sorted(unlisted)), "")

    def listing(self, *arguments):
        result = self.on_host("-w", *arguments)
        self.assertEqual(result.status, 0, result.err)
        return result.out

    def test_every_alias_with_every_variable(self):
        names = {line.split()[0] for line in self.listing("--dump-probe-aliases").splitlines()}
        names = sorted(name for name in names if not ELSEWHERE.match(name))
        self.assertGreater(len(names), 300)
        points = ",".join(f"{name}?" for name in names)
        every = variables_by_alias(self.listing("--skip-badvars", "-L", points))
        usable = variables_by_alias(self.listing("-L", points))
        self.assert_listed([name for name in names if name not in usable] + [
            f"{name}:{variable}" for name in usable for variable in every[name] - usable[name]])
        with tempfile.TemporaryDirectory() as directory:
            script = Path(directory, "all.stp")
            script.write_text("".join(
                f"probe {name}{'?' * lacks(self.guest.target, f'exact:{name}')} "
                f"{{ {' '.join(f'print({each})' for each in sorted(variables))} }}\n"
                for name, variables in usable.items()))
            self.listing("-g", "-p3", "-DMAXSTRINGLEN=64", str(script))

    def test_every_optional_point(self):
        optional = []
        for file in sorted(ROOT.glob("tapset/*/*.stp")):
            if file.parent.name == "toolbox" or "?" not in file.read_text():
                continue
            tree = self.listing("-g", "-p1", str(file))
            for points in re.findall(r"^probe (?:.* \+?= )?(.*) \{$", tree, re.M):
                optional += [point.strip() for point in POINT.findall(points) if point[-1] == "?"]
        self.assertGreater(len(optional), 50)
        with tempfile.TemporaryDirectory() as directory:
            Path(directory, "optional.stp").write_text("".join(
                f"probe optional.n{number} = {point} {{}}\n"
                for number, point in enumerate([*optional, "begin"])))
            found = self.listing("-I", directory, "-l", "optional.*?").split()
        # The same code is often sought both in the kernel and in a module.
        names = [(re.findall(r'"(\w+)', point) or [point[:-1]])[-1] for point in optional]
        matched = {name for number, name in enumerate(names) if f"optional.n{number}" in found}
        self.assert_listed(f"optional:{name}" for name in set(names) - matched)

    def test_every_function(self):
        calls = {}
        for name, result, parameters in re.findall(r"^(\w+):(\w+) \((.*)\)$",
                                                   self.listing("--dump-functions"), re.M):
            arguments = ", ".join("execname()" if each.endswith(":string") else "pid()"
                                  for each in parameters.split(", ") if each)
            call = f"{name}({arguments})"
            if name.startswith("prometheus_"):  # Only a procfs probe can call these.
                continue
            calls[call if result == "unknown" else f"print({call})"] = name
        self.assertGreater(len(calls), 400)
        refused = []
        while True:
            result = self.on_host("-w", "-g", "-p3", "-e", "\n".join(
                f"probe timer.profile {{ {call} }}" for call in calls))
            if result.status == 0:
                return self.assert_listed(f"{name}()" for name in refused)
            lines = re.findall(r"<input>:(\d+):", result.err)
            faulty = {list(calls)[int(line) - 1] for line in lines}
            self.assertTrue(faulty, result.err)
            refused += map(calls.pop, faulty)
