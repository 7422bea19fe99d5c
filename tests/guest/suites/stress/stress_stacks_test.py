# SPDX-License-Identifier: GPL-2.0-or-later
"""User stacks while programs come and go, and sessions end with files and copies in hand."""

import random

from .base import BUSY, StressCase

EVERYWHERE = """global stacks
    probe timer.profile.freq.hz(499), perf.sw.cpu_clock.hz(200), kernel.trace("sched_switch"),
          kernel.trace("sched_process_exit"), syscall.execve.return, syscall.munmap {
      stacks[execname(), ubacktrace()]++
    }"""
# Each copy is a new file, and has gone before its table can be read.
NEW_PROGRAMS = "while [ -e loaded ]; do cp /usr/bin/true $0.exe; ./$0.exe; rm $0.exe; done"


class Stacks(StressCase):
    targets = ("workstation",)

    def among_new_programs(self, commands):
        return self.guest.run(f"""touch loaded
            for name in one other; do sh -c '{NEW_PROGRAMS}' $name & done
            ({commands}); status=$?; rm loaded; wait; exit $status""", timeout=1800)

    def test_sessions_are_killed_at_random_moments(self):
        self.compile(EVERYWHERE, *BUSY)
        chance = random.Random(19)
        delays = " ".join(f"{chance.uniform(0, 1.5):.2f}" for _ in range(8))
        result = self.among_new_programs(f"""for delay in {delays}; do
            : > said; tapvm-run -v program.tvm > /dev/null 2> said & run=$!
            until grep -q 'starting run' said; do kill -0 $run || exit; sleep 0.1; done
            sleep $delay; kill -KILL $run; wait $run; echo $?; done 2> /dev/null""")
        self.assertEqual(result.out, "137\n" * 8)

    def test_a_file_system_can_be_unmounted_once_its_programs_have_been_read(self):
        result = self.tapvm(EVERYWHERE, *BUSY, "--format=folded", "-w", "-c", """
            mkdir volume && mount -t tmpfs none volume && cp /usr/bin/sleep volume/napper &&
            volume/napper 0.1 && for try in $(seq 300); do
              umount volume 2> /dev/null && exec rmdir volume; sleep 0.2; done; false""")
        self.assertEqual(result.status, 0, result.err)
        self.assertRegex(result.out, r"(?m)^napper;.*;\[napper\];.*nanosleep \d+$")
