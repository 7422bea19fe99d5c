# SPDX-License-Identifier: GPL-2.0-or-later
"""The switches and metrics of a script that patches a security fault."""

from .base import FamilyCase

SCRIPT = """
    probe begin { cve_count_metric("hit"); cve_count_metric("hit"); cve_record_metric("size", 40) }
    probe end { printdln(" ", "end", cve_enabled_p, cve_fix_p, cve_trace_p, cve_metrics["hit"]) }
"""
COMMAND = """
    cd /proc/systemtap/family
    echo start $(cat cve_enabled_p cve_fix_p cve_trace_p cve_notify_p cve_tmpdisabled_s)
    grep -v runtime __prometheus
    echo 0 > cve_trace_p
    echo no > cve_fix_p
    echo -5 > cve_tmpdisabled_s
    echo stopped $(cat cve_enabled_p cve_tmpdisabled_s)
    echo 100 > cve_tmpdisabled_s
    echo 1 > cve_enabled_p
    echo resumed $(cat cve_enabled_p cve_tmpdisabled_s)
    echo 0 > cve_tmpdisabled_s
    until grep -q 1 cve_enabled_p; do sleep 1; done
"""


class Livepatch(FamilyCase):
    needs = ("CONFIG_TRACEPOINTS", "CONFIG_PROC_FS")

    def test_switches_and_metrics(self):
        self.assertCountEqual(self.trace(SCRIPT, COMMAND, running="-w"), [
            "family mitigation loaded", "start 1 1 1 1 -1", 'family{metric="hit"} 2',
            'family{metric="size"} 40', *3 * ["family disabling temporarily"], "stopped 0 -1",
            "resumed 1 -1", "family reenabling", "end 1 1 0 2", "family mitigation unloaded"])
