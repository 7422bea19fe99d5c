# SPDX-License-Identifier: GPL-2.0-or-later
"""The tty aliases."""

from tests.guest.harness.suite import needing

from .base import FamilyCase


class Terminals(FamilyCase):
    needs = ("CONFIG_TRACEPOINTS", "CONFIG_UNIX98_PTYS")

    def test_a_pseudo_terminal(self):
        # An instance of devpts of its own makes the terminal's number 0.
        self.guest.check("mkdir -p /tmp/pts && mount -t devpts -o newinstance none /tmp/pts")
        self.addCleanup(self.guest.check, "umount /tmp/pts")
        self.expect(r"""
            global inits
            probe tty.init {
              if (@known) printdln(" ", pn(), name, driver_name, module == "", ++inits)
            }
            probe tty.open, tty.release {
              if (@known && file_name == "0")
                printdln(" ", pn(), inode_number, file_flags & 3, file_mode & 3, inode_flags & 1)
            }
            probe tty.ioctl {
              if (@known && cmd == 0x5414) printdln(" ", pn(), name, user_ushort(arg))
            }
            probe tty.resize {
              if (@known) printdln(" ", pn(), name, old_row, old_col, old_xpixel, old_ypixel,
                                   new_row, new_col, new_xpixel, new_ypixel)
            }
            probe tty.write {
              if (@known) printdln(" ", pn(), file_name, driver_name, nr, text_str(buffer))
            }
            probe tty.receive {
              if (cp == "typed\n")
                printdln(" ", pn(), name, driver_name, index, count, fp == "", MAJOR(id), MINOR(id))
            }
            probe tty.poll { if (@known) printdln(" ", pn(), file_name, wait_key & 5) }
            probe tty.read, tty.read.return {
              if (@known) printdln(" ", pn(), file_name, driver_name, nr, string_quoted(buffer))
            }""", "./known terminal /tmp/pts",
                    "tty.init ptm pty_master 1 1", "tty.open 3 2 3 0", "tty.release 3 2 3 0",
                    "tty.ioctl ptmx 24", "tty.resize pts0 0 0 0 0 24 80 640 480",
                    "tty.ioctl 0 50", "tty.resize pts0 24 80 640 480 50 132 1 2",
                    r"tty.write ptmx pty_master 6 typed\n",
                    "tty.receive pts0 pty_slave 0 6 1 136 0", "tty.poll 0 1",
                    'tty.read 0 pty_slave 40 ""', r'tty.read.return 0 pty_slave 40 "typed\n"')

    @needing("CONFIG_X86", "CONFIG_TTY_PRINTK")
    def test_a_driver_comes_and_goes(self):
        self.expect('probe tty.register, tty.unregister { '
                    '  printdln(" ", pn(), driver_name, name, module, index) }',
                    "modprobe ttyprintk && modprobe -r ttyprintk",
                    "tty.register ttyprintk ttyprintk ttyprintk 0",
                    "tty.unregister ttyprintk ttyprintk ttyprintk 0")
