# SPDX-License-Identifier: GPL-2.0-or-later
"""The toolbox's timelines, read by Python's parser."""

import json

from tests.guest.harness.suite import needing

from .base import NAP_US, ToolboxCase


class ToolboxTimelines(ToolboxCase):
    needs = ("CONFIG_TRACEPOINTS",)

    def timeline(self, scene, *tool):
        result = self.over_command(f"./scenes alone {scene}", *tool, "--format=timeline")
        facts = {key: int(value) for key, value in map(str.split, self.output(result).splitlines())}
        return json.loads(self.guest.read("report"))["traceEvents"], facts

    def test_slow_syscalls(self):
        events, facts = self.timeline("calls", "slow-syscalls", f"-Gslow_us={NAP_US}")
        [nap] = [event for event in events if "nanosleep" in event["name"]]
        self.assertEqual((nap["ph"], nap["pid"], nap["tid"], nap["args"]),
                         ("X", facts["pid"], facts["pid"], {"detail": "returned 0"}))
        self.between(NAP_US, nap["dur"], facts["took_us"])
        self.assertIn({"ph": "M", "pid": facts["pid"], "tid": facts["pid"], "name": "thread_name",
                       "args": {"name": "a\nb\033[2J"}}, events)

    @needing("CONFIG_UPROBES")
    def test_the_slices_of_a_call_graph_nest(self):
        events, _ = self.timeline("steps", "call-graph", "step_*", "./scenes")
        slices = sorted((event for event in events if event["ph"] == "X"), key=lambda e: e["ts"])
        depths = [sum(outer["ts"] < inner["ts"] < outer["ts"] + outer["dur"] for outer in slices)
                  for inner in slices]
        self.assertEqual(list(zip(depths, (event["name"] for event in slices))),
                         [(0, "step_root"), (1, "step_branch"), (2, "step_leaf"), (1, "step_leaf")])

    def test_scheduler_timeline(self):
        events, facts = self.timeline("queue; sleep 0.3", "scheduler-timeline")
        tracks = {event["args"]["name"]: event["tid"] for event in events
                  if event["name"] == "thread_name"}

        def longest(track, name):
            return max(event["dur"] for event in events
                       if (event["tid"], event["name"]) == (track, name))

        for thread in facts["pid"], facts["child"]:
            for name in "running", "waiting for a CPU":
                self.between(NAP_US, longest(thread, name), facts["took_us"])
        self.between(NAP_US, longest(tracks["CPU 0"], "a\nb\033[2J"), facts["took_us"])
        self.assertIn(("i", facts["child"]), [(event["ph"], event["tid"]) for event in events])
        busy = [event["args"]["value"] for event in events
                if event["name"] == "percent busy (CPU 0)"]
        self.assertEqual(min(busy), 0)
        self.between(1, max(busy), 100)
