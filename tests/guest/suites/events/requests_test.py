# SPDX-License-Identifier: GPL-2.0-or-later
"""Files in /proc, the metrics that are served through them, and standard input."""

import json
import re
import shlex

from .base import EventCase

# Every byte that a string can hold, then good, overlong, surrogate and unfinished UTF-8.
TRACED = (bytes(range(1, 128)), bytes(range(128, 256)), "é€😀".encode(),
          b"\xc0\xaf\xed\xa0\x80\xf0\x9f", b'"} 1\nevil{a="', b"\\")
SAMPLE = re.compile(
    r'([a-zA-Z_:][\w:]*)\{((?:[a-zA-Z_]\w*="(?:[^"\\\n]|\\["\\n])*",?)+)\} ([\d.]+)')


def literal(data):
    return '"' + "".join(f"\\{byte:03o}" for byte in data) + '"'


def label(text):
    return re.sub(r"\\(.)", lambda escape: escape[1].replace("n", "\n"), text)


class Files(EventCase):
    def test_reads_writes_paths_and_modes(self):
        script = r"""global kept = "nothing\n"
            function add(text) { $value .= text }
            probe procfs("a/b/kept").read { $value = "lost"; $value = "has "; add(kept) }
            probe procfs("a/b/kept").read { $value .= sprintf("%d so far\n", strlen($value)) }
            probe procfs("a/b/kept").write { kept = $value }
            probe procfs.umask(0040).read { $value = pp() . " " . probe_type() . "\n" }
            probe procfs("a/name").read { $value = module_name() }
            probe procfs("all").umask(0).write { kept = sprintf("%d\n", strlen($value)) }"""
        result = self.during(script, r"""cd $P
            cat a/b/kept; echo this > a/b/kept; cat a/b/kept
            printf 'abc\0def' > all; cat a/b/kept command
            stat -c '%a %n' a/b/kept a/name all command
            [ $(cat a/name) = tapvm_$PPID ]""")
        self.assertEqual(self.output(result).splitlines(), [
            "has nothing", "12 so far", "has this", "9 so far", "has 3", "6 so far",
            "procfs.umask(32).read procfs", "600 a/b/kept", "400 a/name", "222 all", "404 command"])
        self.assertEqual(self.guest.check("ls /proc/systemtap").out, "")

    def test_sizes(self):
        script = """
            probe procfs("plain").read, procfs("large").read.maxsize(1000),
                  procfs("whole").read.maxsize(1000).whole {
              for (i = 0; i < 100; i++) $value .= "0123456789"
            }
            probe procfs("plain").write { printf("%d ", strlen($value)) }"""
        sizes = "for f in plain large whole; do cat $P/$f | wc -c; done"
        result = self.during(script, sizes, "-DMAXSTRINGLEN=128")
        self.assertEqual(result.out.split(), ["127", "999", "0"])
        self.assertRegex(result.err, "(?s)File too large.*cut 3 .*STP_PROCFS_BUFSIZE")
        result = self.during(script, f"({sizes}) > sizes; head -c 300 /dev/zero | tr '\\0' x > x; "
                             "cat x > $P/plain", "-DMAXSTRINGLEN=128", "-DSTP_PROCFS_BUFSIZE=1001")
        self.assertEqual(result.out, "127 127 46 ")
        self.assertEqual(self.guest.read("sizes").split(), [b"1000", b"999", b"1000"])

    def test_a_name_is_one_scripts_and_an_open_file_outlives_it(self):
        script = 'probe procfs("f").read { $value = "first" }'
        result = self.guest.run(f"""
            tapvm -m one -e {shlex.quote(script)} & first=$!
            until [ -e /proc/systemtap/one/f ]; do kill -0 $first || exit 9; sleep 0.1; done
            tapvm-run one.tvm; echo $?
            cat /proc/systemtap/one/f
            exec 3< /proc/systemtap/one/f
            kill -KILL $first; wait $first 2> /dev/null
            while [ -e /proc/systemtap/one ]; do sleep 0.1; done
            cat <&3 2> /dev/null || echo " gone"
            """)
        self.assertEqual(result.out, "1\nfirst gone\n")
        self.assertIn("another script has /proc/systemtap/one", result.err)

    def test_a_failing_handler_fails_the_read(self):
        result = self.during('probe procfs("f").read { $value = "half"; error("broken") }',
                             "cat $P/f || echo failed", "--suppress-handler-errors")
        self.assertEqual(result.out, "failed\n")


class Metrics(EventCase):
    FILL = "global a probe begin { %s }" % " ".join(
        f"a[{literal(data)}] = {number}" for number, data in enumerate(TRACED))

    def samples(self, text):
        matches = [SAMPLE.fullmatch(line) for line in text.split("\n")[:-1]]
        self.assertNotIn(None, matches, text)
        return [match.groups() for match in matches]

    def test_prometheus_lines(self):
        script = r"""global one, two, names, quoted
            function marked(text:string) { return "<" . text . ">" }
            function half(n) { return sprintf("%d.%d", n / 2, n % 2 * 5) }
            probe begin {
              one["x\"y"] = -1; two["p", 1] = 7; two["q", 2] = 8
              names["sh"] = "bash"; quoted["\"/a\\\"b\""] = 3; quoted["\"cut\"..."] = 4
            }
            probe prometheus {
              $value .= "# TYPE m1 gauge\n"
              @prometheus_dump_array1(one, "m1", "k")
              @prometheus_dump_array2_map(two, "job:m2", "k", "l", half, marked, sprint)
              @prometheus_dump_array1(names, "3 bad", "a:b9")
              @prometheus_dump_array1_map_unquoted(quoted, "m4", "path", sprint, sprint)
            }"""
        self.assertEqual(self.output(self.during(script, "cat $P/__prometheus")).splitlines(), [
            "# TYPE m1 gauge", r'm1{k="x\"y"} -1', 'job:m2{k="<p>",l="1"} 3.5',
            'job:m2{k="<q>",l="2"} 4.0', '__bad{a_b9="sh",value="bash"} 1', r'm4{path="/a\"b"} 3',
            r'm4{path="\"cut\"..."} 4'])

    def test_json_data_and_metadata(self):
        script = """probe begin {
              json_set_prefix("pre")
              json_add_numeric_metric("n/~", "a number", "bytes")
              json_add_array("rows", "")
              json_add_string_metric("s", "")
              json_add_array_numeric_metric("rows", "size", "its size", "")
              json_add_array_string_metric("rows", "s", "")
              try { json_add_array("s", "") } catch (message) { warn(message) }
            }
            probe json_data {
              @json_output_data_start
              @json_output_numeric_value("n/~", -4)
              @json_output_array_numeric_value("rows", "a", "size", 1)
              @json_output_array_string_value("rows", "a", "s", "one")
              @json_output_array_numeric_value("rows", "", "size", 2)
              @json_output_string_value("s", "text")
              @json_output_data_end
            }"""
        result = self.during(
            script, "echo [; for f in data data metadata; do cat $P/$f.json; echo ,; done; echo 0]")
        self.assertEqual((result.status, result.err), (0, "WARNING: Metric 's' already exists\n"))
        data = {"n/~": -4, "s": "text",
                "rows": [{"__id": "a", "size": 1, "s": "one"}, {"__id": "", "size": 2}]}
        self.assertEqual(json.loads(result.out), [data, data, {"prefix": "pre", "metrics": [
            {"name": "n/~", "pointer": "/n~1~0", "type": "integer", "description": "a number",
             "units": "bytes"},
            {"name": "rows", "pointer": "/rows", "type": "array", "index": "/__id", "metrics": [
                {"name": "size", "pointer": "/size", "type": "integer", "description": "its size"},
                {"name": "s", "pointer": "/s", "type": "string"}]},
            {"name": "s", "pointer": "/s", "type": "string"}]}, 0])

    def dump(self, fill):
        """Array `a`, as Prometheus samples and as JSON rows."""
        copy = "cat $P/__prometheus > prometheus; cat $P/data.json > json"
        self.output(self.during(fill + """
            probe prometheus { @prometheus_dump_array1(a, "m", "k") }
            probe json_data {
              @json_output_data_start
              foreach (k in a) @json_output_array_numeric_value("rows", k, "n", a[k])
              @json_output_data_end
            }""", copy, "-DMAXSTRINGLEN=132"))
        self.addCleanup(self.guest.check, "rm prometheus json")
        return (self.samples(self.guest.read("prometheus").decode()),
                json.loads(self.guest.read("json").decode())["rows"])

    def test_any_bytes_stay_text(self):
        samples, rows = self.dump(self.FILL)
        texts = [data.decode(errors="backslashreplace") for data in TRACED]
        self.assertEqual(rows, [{"__id": text, "n": n} for n, text in enumerate(texts)])
        shown = [re.sub("[\0-\t\v-\x1f\x7f]", lambda c: f"\\x{ord(c[0]):02x}", t) for t in texts]
        self.assertEqual([(name, label(labels), int(n)) for name, labels, n in samples],
                         [("m", f'k="{text}"', n) for n, text in enumerate(shown)])

    def test_a_big_array_is_served_whole(self):
        samples, rows = self.dump(
            'global a[10000] probe begin { for (i = 0; i < 10000; i++) a[sprint("k", i)] = i }')
        self.assertEqual(samples, [("m", f'k="k{i}"', str(i)) for i in range(10000)])
        self.assertEqual(rows, [{"__id": f"k{i}", "n": i} for i in range(10000)])


class Loader(EventCase):
    def test_input_and_commands(self):
        script = """
            probe input.line { printf("<%s>", line) }
            probe input.line { if (line == "!") system("echo ran; kill " . sprint(stp_pid())) }
            probe input.char { printf("[%s]", char) }"""
        result = self.guest.run(f"tapvm -e {shlex.quote(script)}", stdin=b"ab\n!")
        self.assertEqual(self.output(result), "[a][b]<ab\n>[\n][!]<!>ran\n")
