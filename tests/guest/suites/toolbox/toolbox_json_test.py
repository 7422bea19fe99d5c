# SPDX-License-Identifier: GPL-2.0-or-later
"""The toolbox's named fields. toolbox_values_test.py checks the text that they must agree with."""

import json
import shlex

from tests.guest.harness.suite import needing
from tools.common.host import install

from .base import DISK, NAP_US, NASTY, ToolboxCase

RAW_NAME = "a\nb\033[2J"
# The words of each record's text, by script and by the record's name.
WORDS = {
    "opens": {"open": "{time} {pid} {process} {result} {why} {quoted_path}"},
    "exits": {"exit": "{time} {pid} {parent} {process} {lived_ms} {end}"},
    "signals": {"signal": "{time} {pid} {process} {signal} {to_pid} {to_process}"},
    "tcp-connections": {"connection": "{time} {event} {pid} {process} {local} {remote} {ending}"},
    "slow-syscalls": {"slow_call": "{time} {pid} {process} {took_us} {call} {result} {why}"},
    "call-graph": {"call": "{tid} {process} -> {function}",
                   "return": "{tid} {process} {took_us} <- {function}"},
    "syscall-top": {"by_call": "{calls} {total_us} {max_us} {call}",
                    "by_process": "{calls} {total_us} {max_us} {process}"},
    "failed-syscalls": {"failures": "{calls} {process} {call} {error}"},
    "file-top": {"file": '{bytes} {calls} {op} {process} {inode} "{file}"'},
    "page-faults": {"faults": "{minor} {major} {process}"},
    "irq-time": {"interrupt": "{count} {total_us} {max_us} {kind} {irq} {name}"},
    "io-latency": {"latency": "{disk} {op}: {requests} requests, mean {mean_us} us, "
                              "max {max_us} us"},
    "runqueue-latency": {
        "latency": "run queue: {waits} waits, mean {mean_us} us, max {max_us} us",
        "slow_wait": "{time} {process} ({tid}) waited {waited_us} us, "
                     "last for {last_process} ({last_tid})"},
    "function-latency": {
        "latency": "{function}: {calls} calls, mean {mean_ns} ns, max {max_ns} ns",
        "slow_call": "{time} {process} ({tid}) spent {took_us} us in {function}"},
}


def words(template, fields):
    shown = {name: NASTY if value == RAW_NAME else value for name, value in fields.items()}
    path = shown.get("path", "")
    return template.format(
        time="%d.%03d" % divmod(fields.get("time_ms", 0), 1000),
        why=f"({fields['error']})" if fields.get("error") else "",
        quoted_path=path[len("<unreadable at "):-1] if path.startswith("<") else f'"{path}"',
        ending=" ".join(str(fields.get(name, ""))
                        for name in ("lasted_ms", "sent", "received", "error")),
        end=fields.get("signal") or f"status {fields.get('status')}", **shown).split()


class ToolboxFields(ToolboxCase):
    needs = ("CONFIG_TRACEPOINTS",)

    def objects(self, name, *arguments, scene):
        result = self.over_command(f"./scenes alone {scene}", name, "--format=json", *arguments)
        self.assertEqual(result.status, 0, result.err)
        return [json.loads(line) for line in self.guest.read("report").splitlines()]

    def agree(self, name, *arguments, scene):
        """Returns the keys of the script's histograms."""
        found = self.objects(name, *arguments, scene=scene)
        records = [each for each in found if each["type"] == "record"]
        self.assertEqual({record["name"] for record in records}, set(WORDS[name]))
        for record in records:
            self.assertEqual(words(WORDS[name][record["name"]], record["fields"]),
                             record["text"].split())
        return [each.get("keys") for each in found if each["type"] == "histogram"]

    def test_events(self):
        self.agree("opens", scene="opens")
        self.agree("exits", scene="exits")
        self.agree("signals", scene="signals")
        self.agree("tcp-connections", scene="tcp4")
        self.agree("slow-syscalls", f"-Gslow_us={NAP_US}", scene="calls")
        self.agree("call-graph", "[hd]*_nanosleep", scene="naps")

    def test_tables(self):
        self.agree("syscall-top", scene="calls")
        self.agree("failed-syscalls", scene="calls")
        self.agree("file-top", scene="files")
        self.agree("irq-time", scene="packets")

    @needing("CONFIG_PERF_EVENTS")
    def test_page_faults(self):
        self.agree("page-faults", scene="nothing")

    def test_histograms(self):
        slow = f"-Gslow_us={NAP_US}"
        self.assertEqual(self.agree("runqueue-latency", slow, scene="queue"), [None])
        self.assertEqual(self.agree("function-latency", "hrtimer_nanosleep", slow, scene="naps"),
                         [["hrtimer_nanosleep"]])

    @needing("CONFIG_BLK_DEV_LOOP")
    def test_io_latency(self):
        self.attach_disk()
        keys = self.agree("io-latency", f"-Gdisk={DISK}", scene="blocks")
        self.assertEqual([key for key in keys if key[1] != "flush"],
                         [[DISK, "read"], [DISK, "write"]])

    def test_execs_lists_the_arguments(self):
        found = {each["fields"]["arguments"][0]: each["fields"]
                 for each in self.objects("execs", "-Gmax_args=1000", scene="execs")
                 if each["type"] == "record"}
        first = found["first"]
        self.assertEqual((first["arguments"], first["process"], first["is_cut"]),
                         (["first", "alone", "nothing", "two words", "", RAW_NAME], RAW_NAME, 0))
        self.assertEqual((len(found["many"]["arguments"]), found["many"]["is_cut"]), (100, 1))

    def test_a_profile_has_frames_and_weights(self):
        measure, *stacks = self.objects("offcpu-profile", scene="naps")
        self.assertEqual(measure["fields"], {"what": "time off the CPU", "unit": "microseconds"})
        self.assertTrue([stack for stack in stacks if "do_nanosleep_[k]" in stack["frames"]])
        for stack in stacks:
            self.assertEqual(f"{';'.join(stack['frames'])} {stack['weight']}\n", stack["text"])


class SelectingOpens(ToolboxCase):
    targets = ("workstation",)
    needs = ("CONFIG_TRACEPOINTS",)
    SELECT = "jq -c " + shlex.quote(
        'select(.fields.path == "/no/such" or .fields.error == "EFAULT") '
        '| [.fields.path, .fields.error, .host]')

    @classmethod
    def prepare(cls, guest):
        install(["jq"])
        super().prepare(guest)

    def select(self, command, host="null"):
        self.assertEqual(self.output(self.guest.run(f"{command} | {self.SELECT}")).splitlines(),
                         [f'["/no/such","ENOENT",{host}]',
                          f'["<unreadable at 0x10>","EFAULT",{host}]'])

    def test_here(self):
        self.select("tapvm --example opens --format=json "
                    "-c './scenes alone opens > facts'")

    def test_on_a_device(self):
        self.select("tapvm --example opens --format=json --remote direct:// "
                    "-c '/work/scenes alone opens > /work/facts'", host='"direct://"')

    def test_detached(self):
        stop = 'probe syscall.sync { exit() }'
        for started, attached in ("--format=json", ""), ("", "--format=json"):
            self.guest.check(f"tapvm --example opens -E '{stop}' -F -m opens {started} && "
                             "./scenes alone opens && sync")
            self.select(f"tapvm-run -A opens {attached}")
