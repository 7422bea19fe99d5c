# SPDX-License-Identifier: GPL-2.0-or-later
"""The paths of files that are being renamed, or that have none."""

from tests.guest.harness.suite import needing

from .base import MACROS, FamilyCase

TOP = "/tmp/paths"


class Paths(FamilyCase):
    def setUp(self):
        self.guest.check(f"mkdir -p {TOP}/a && touch {TOP}/a/x {TOP}/other")
        self.addCleanup(self.guest.check, f"rm -r {TOP}")

    def test_a_path_is_one_that_the_file_has_had(self):
        script = MACROS + """
            global seen
            probe vfs.write {
              for (i = 0; @known && i < 5; i++) seen[fullpath_struct_file(task_current(), file)]++
            }
            probe end { foreach (path+ in seen) println(path) }"""
        # With CPUs that run at once, a hit can come amid a rename.
        paths = self.trace(script, f"cd {TOP} && /work/known renames", "-DSTP_NO_OVERLOAD",
                           running="-w")
        paths = [path for path in paths if path != "<being renamed>"]
        self.assertGreater(len(paths), 1)
        self.assertLessEqual(set(paths), {f"{TOP}/{name}" for name in ("a/x", "a/y", "b/y")})

    def test_amid_a_rename_only_that_path_is_marked_and_counted(self):
        script = """
            global files, moving
            function show(moment) {
              println(moment, " ", fullpath_struct_file(task_current(), files["x"]), " ",
                      d_name(@cast(files["x"], "file")->f_path->dentry), " ",
                      fullpath_struct_file(task_current(), files["other"]))
            }
            probe vfs.write { files[__file_filename(file)] = file }
            probe kernel.function("d_move").call { moving = tid(); show("before") }
            probe kernel.function("__d_rehash") { if (moving == tid()) show("amid") }
            probe kernel.function("d_move").return { moving = 0; show("after") }"""
        result = self.tapvm(script, *self.quick_facts, "-c",
                            f"cd {TOP}; exec 3>a/x 4>other; echo >&3; echo >&4; mv a b; true")
        self.assertEqual((result.status, result.out.splitlines()), (0, [
            f"before {TOP}/a/x x {TOP}/other", f"amid <being renamed> x {TOP}/other",
            f"after {TOP}/b/x x {TOP}/other"]), result.err)
        self.assertIn("could not read 1 value\n", result.err)

    @needing("CONFIG_UTS_NS")
    def test_a_namespace_is_named_as_in_proc(self):
        name = self.guest.check("readlink /proc/self/ns/uts").out.strip()
        self.expect('probe vfs.open { if (pathname =~ ":") println(pathname) }',
                    "true < /proc/self/ns/uts", name)
