# SPDX-License-Identifier: GPL-2.0-or-later
"""tapvm --language-server, for the x86 guest's kernel. Give it the build directory."""

import os
import subprocess
import sys
import tempfile
import unittest
import urllib.parse
from pathlib import Path

from tools.common.targets import TARGETS
from tools.kernels.kernel import kernel_of

from .client import CARET, URI, Client

TAPVM = Path(sys.argv.pop(1)).resolve() / "bin/tapvm"
READ = 'probe kernel.function("vfs_read") '
SCRIPT = """// Counts reads.
global reads, total = 0
@define twice(x) %( 2 * @x %)
// Doubles a size.
function double:long(size:long) { return @twice(size) }
probe my.read = kernel.function("vfs_read") { f = $file; if (!f) next }
probe my.read, {kernel.function("vfs_write")} {
  path = &$file->f_path  /* é😀 */ reads[kernel_string(path->dentry->d_name->name)] <<< 1
  if (@cast($file, "file")->f_mode) total += double($count)
}
"""


class ServerCase(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.client = self.start()
        self.assertTrue(
            self.client.request("initialize")["result"]["capabilities"]["hoverProvider"])

    def start(self, *options):
        client = Client([TAPVM, "--language-server", "-r", kernel_of(TARGETS["x86"]).tree,
                         "--facts=btf", *options],
                        os.environ | {"TAPVM_CACHE_DIR": str(self.folder)})
        self.addCleanup(lambda: client.process.returncode is None and client.close())
        return client

    def choices(self, text):
        return {item["label"]: item for item in self.client.ask("completion", text)["items"]}

    def hover(self, text):
        found = self.client.ask("hover", text)
        return found and found["contents"]["value"]


class Diagnostics(ServerCase):
    def test_an_error_has_its_place_in_utf16_and_its_hint(self):
        (found,) = self.client.open(f'\ufeff\r\n{READ}{{ /* 😀 */ println($fiel) }}')
        self.assertEqual(found["range"], {"start": {"line": 1, "character": 50},
                                          "end": {"line": 1, "character": 55}})
        self.assertEqual(found["severity"], 1)
        self.assertIn("did you mean '$file'?", found["message"])

    def test_they_follow_changes_and_go_with_the_document(self):
        self.assertEqual(self.client.open(SCRIPT), [])
        place = {"line": 8, "character": 2}
        change = {"range": {"start": place, "end": place}, "text": "println(pid + 1) "}
        self.client.notify("textDocument/didChange",
                           {"textDocument": {"uri": URI}, "contentChanges": [change]})
        (found,) = self.client.diagnostics()
        self.assertEqual((found["severity"], found["range"]["start"]["character"]), (2, 10))
        self.client.notify("textDocument/didClose", {"textDocument": {"uri": URI}})
        self.assertEqual(self.client.diagnostics(), [])

    def test_a_library_needs_no_probe(self):
        self.assertEqual(self.client.open("function one() { return 1 }"), [])

    def test_a_script_that_takes_arguments_is_not_in_error(self):
        (found,) = self.client.open("probe kernel.function(@1) { exit() }")
        self.assertEqual(found["severity"], 2)
        self.client = self.start("vfs_read")
        self.client.request("initialize")
        self.assertEqual(self.client.open("probe kernel.function(@1) { exit() }"), [])

    def test_a_program_that_is_built_again_is_read_again(self):
        program = self.folder / "program"
        self.client = self.start("--facts=dwarf")
        self.client.request("initialize")
        for name, errors in (("old", 1), ("new", 0)):
            subprocess.run(["gcc", "-g", "-xc", "-", "-o", program], check=True,
                           input=f"void {name}(void) {{}} int main(void) {{}}".encode())
            script = f'probe process("{program}").function("new") {{ exit() }}'
            self.assertEqual(len(self.client.open(script)), errors)


class Completion(ServerCase):
    def test_members(self):
        found = self.choices(READ + "{ if ($file->‸")
        self.assertEqual(found["f_inode"]["detail"], "f_inode:struct inode*")
        self.assertIn("f_rcuhead", found)  # In an anonymous union
        for text in (READ + "{ x = 1 + $file->f_path->‸; broken(( }",
                     READ + "{ a = $file; b = &a->f_path\n println(b->‸) }",
                     READ + ".return { @entry($file)->f_path->‸",
                     'function f(p) { return @cast(p, "path")->‸',
                     "probe vfs.read { $file->f_path->‸",
                     SCRIPT + "function broken( { \nprobe vfs.read { $file->f_path->‸",
                     SCRIPT + "function broken( { \nprobe my.read { f->f_path->‸"):
            self.assertEqual(list(self.choices(text)), ["dentry", "mnt"], text)

    def test_a_choice_replaces_the_word_so_far(self):
        (item,) = self.choices(READ + "{ $fi‸ }").values()
        edit = item["textEdit"]
        self.assertEqual((edit["newText"], edit["range"]["start"]["character"]), ("$file", 36))

    def test_names(self):
        self.assertEqual(list(self.choices(READ + "{ $‸")), ["$buf", "$count", "$file", "$pos"])
        self.assertIn("filename", self.choices("probe syscall.openat { println(fil‸"))
        self.assertEqual(self.choices("probe begin { pi‸")["pid"]["documentation"],
                         "The process id.")
        found = self.choices(SCRIPT + "probe begin { mine++; ‸")
        self.assertLessEqual({"double", "reads", "total", "mine", "printf", "foreach"}, set(found))
        self.assertLessEqual({"@twice", "@cast", "@hist_log"},
                             set(self.choices(SCRIPT + "probe end { @‸")))

    def test_probe_points(self):
        self.assertLessEqual({"kernel", "syscall", "timer", "my"},
                             set(self.choices(SCRIPT + "probe ‸")))
        self.assertIn("openat", self.choices("probe begin, syscall.op‸"))
        self.assertLessEqual({"call", "return"}, set(self.choices(READ.strip() + ".‸")))
        self.assertIn("vfs_read", self.choices('probe kernel.function("vfs_re‸") {}'))
        self.assertIn("sched_switch", self.choices('probe kernel.trace("sched_sw‸'))
        self.assertIn("sched_switch", self.choices('probe kernel.trace("sched:sched_sw‸'))
        self.assertIn("malloc", self.choices('probe process("ls").library("libc").function("mall‸'))
        self.assertIn("write", self.choices("probe syscall.{read, wr‸"))
        for text in ("probe syscall.*.‸", "probe syscall.{read, write}.‸"):
            self.assertIn("return", self.choices(text))
        self.assertIn("fuse", self.choices('probe module("fu‸'))

    def test_a_library_is_read_again_when_it_changes(self):
        self.client = self.start("-I", self.folder)
        self.client.request("initialize")
        for name in ("my_one", "my_two"):
            text = f"/**\n * Gives\n * one.\n */\nfunction {name}() {{}}"
            (self.folder / "mine.stp").write_text(text)
            found = self.choices("probe begin { my_‸")
            self.assertEqual([(item["label"], item["documentation"]) for item in found.values()],
                             [(name, "Gives one.")])

    def test_nothing_in_comments_and_strings(self):
        for text in (READ + "{ // $‸", READ + "{ /* $‸", READ + '{ print("$‸', "function ‸"):
            self.assertEqual(self.choices(text), {}, text)


class HoverAndDefinition(ServerCase):
    def test_hover(self):
        self.assertEqual(self.hover(SCRIPT.replace("double($", "dou‸ble($")),
                         "function double:long(size:long)\nDoubles a size.")
        self.assertEqual(self.hover(SCRIPT.replace("$count", "$co‸unt")), "$count:size_t")
        self.assertEqual(self.hover(SCRIPT.replace("f_mode", "‸f_mode")), "f_mode:fmode_t")
        self.assertEqual(self.hover("probe begin { p‸id() }"),
                         "function pid:long()\nThe process id.")
        self.assertIsNone(self.hover("probe begin { 1 ‸+ 2 }"))

    def test_definitions_in_the_script(self):
        for old, new, line, character in (("double($", "d‸ouble($", 4, 9),
                                          ("total +", "t‸otal +", 1, 14),
                                          ("@twice(", "@t‸wice(", 2, 8),
                                          ("my.read,", "my.re‸ad,", 5, 6)):
            (found,) = self.client.ask("definition", SCRIPT.replace(old, new))
            self.assertEqual((found["uri"], found["range"]["start"]),
                             (URI, {"line": line, "character": character}))

    def test_a_definition_in_the_library_is_a_file_that_opens(self):
        (found,) = self.client.ask("definition", "probe begin { p‸id() }")
        path = Path(urllib.parse.unquote(found["uri"].removeprefix("file://")))
        lines = path.read_text().splitlines()
        line = found["range"]["start"]["line"]
        self.assertEqual((lines[line - 1], lines[line][:13]),
                         ("// The process id.", "function pid:"))


class Survival(ServerCase):
    def test_every_half_of_a_script(self):
        for length in range(len(SCRIPT)):
            for text in (SCRIPT[:length] + CARET, CARET + SCRIPT[length:]):
                question = ("completion", "hover", "definition")[length % 3]
                self.client.ask(question, text)
        self.assertEqual(self.client.open(SCRIPT), [])

    def test_scripts_that_would_take_quadratic_time(self):
        self.assertEqual(self.choices(READ + "{" + "x = x(\n" * 20000 + "x->‸"), {})
        names = ", ".join(f"g{number}" for number in range(20000))
        self.assertIn("g19999",
                      self.choices("// a\n" * 50000 + f"global {names} probe begin {{ g1999‸"))

    def test_malformed_messages_are_refused(self):
        for body, code in ((b"{", -32700), (b"", -32700), (b'"\xff"', -32700),
                           (b"[" * 100000, -32700),
                           (b"[]", -32600), (b"7", -32600), (b'{"id":1,"method":2}', -32600),
                           (b'{"id":1,"method":"what"}', -32601),
                           (b'{"id":1,"method":"textDocument/hover","params":7}', -32602)):
            self.client.send_body(body)
            self.assertEqual(self.client.receive()["error"]["code"], code, body[:20])
        self.client.write(b"Content-Length: x\r\n\r\n" + b"junk" * 100000)
        self.client.write(b"\r\n\r\nContent-Length: -1\r\n\r\n")
        self.client.notify("textDocument/didOpen", {"textDocument": {"uri": URI, "text": 7}})
        self.client.notify("textDocument/didChange", {"textDocument": {"uri": "file:///unopened"}})
        self.assertIsNone(self.client.request("shutdown")["result"])

    def test_a_place_past_the_end_means_the_end(self):
        self.client.open("probe beg")
        answer = self.client.request("textDocument/completion", {
            "textDocument": {"uri": URI}, "position": {"line": 9, "character": 2**40}})
        self.assertEqual([item["label"] for item in answer["result"]["items"]], ["begin"])

    def test_the_status_says_whether_it_was_shut_down(self):
        self.client.request("shutdown")
        self.client.notify("exit")
        self.assertEqual(self.client.close(), 0)
        early = self.start()
        self.assertEqual(early.request("shutdown")["error"]["code"], -32002)
        self.assertEqual(early.close(), 1)


if __name__ == "__main__":
    unittest.main()
