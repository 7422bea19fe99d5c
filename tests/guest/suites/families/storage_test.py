# SPDX-License-Identifier: GPL-2.0-or-later
"""The vfs, ioblock, ioscheduler and scsi aliases."""

from tests.guest.harness.suite import needing

from .base import FamilyCase
from .lacks import lacks

LOOP = "/dev/loop5"


class Storage(FamilyCase):
    needs = ("CONFIG_BLK_DEV_LOOP",)

    def setUp(self):
        self.guest.check(f"{'' if self.is_device else 'modprobe loop && '}"
                         "dd if=/dev/zero of=/tmp/disk bs=1024 count=1024 && "
                         f"losetup {LOOP} /tmp/disk")
        self.addCleanup(self.guest.check, f"losetup -d {LOOP}; rm /tmp/disk")

    def test_the_path_of_no_dentry_is_a_fault(self):
        self.expect('probe oneshot { try { log(reverse_path_walk(0)) } catch { log("fault") } }',
                    "true", "fault")

    def test_vfs(self):
        self.guest.check(f"mke2fs {LOOP} && mkdir -p /tmp/top && mount -t ext2 {LOOP} /tmp/top && "
                         "mkdir /tmp/top/inner && touch /tmp/top/inner/file")
        self.addCleanup(self.guest.check, "umount /tmp/top")
        inode = self.guest.check("stat -c %i /tmp/top/inner/file").out.strip()
        path = "/tmp/top/inner/file"
        vectors = [] if lacks(self.guest.target, "vfs.readv.return") else [
            "vfs.writev 2 7", "vfs.readv 7 5"]
        self.expect("""
            probe vfs.open.return {
              if (@known && pathname =~ "^/tmp") printdln(" ", name, pathname, retstr)
            }
            probe vfs.write {
              if (!@known) next
              printdln(" ", name, pathname, devname, MAJOR(dev), MINOR(dev), ino, bytes_to_write)
              dentry = file->f_path->dentry
              printdln(" ", d_name(dentry), reverse_path_walk(dentry), inode_name(file->f_inode),
                       inode_path(file->f_inode), __file_filename(file))
            }
            probe vfs.write.return { if (@known) printdln(" ", name, bytes_written, retstr) }
            probe vfs.read.return {
              if (@known)
                printdln(" ", name, devname, bytes_to_read, bytes_read, ret, error, error_str)
            }
            probe vfs.writev.return ? { if (@known) printdln(" ", name, vlen, bytes_written) }
            probe vfs.readv.return ? { if (@known) printdln(" ", name, bytes_to_read, bytes_read) }
            probe vfs.add_to_page_cache, vfs.remove_from_page_cache {
              if (@known && devname == "loop5") printdln(" ", name, ino, index)
            }""", f"./known files {path}",
                    f"vfs.open {path} 0", f"vfs.write {path} loop5 7 5 {inode} 77",
                    f"file inner/file inner/file {path} file", "vfs.write 77 77",
                    "vfs.read loop5 99 80 80 0 ", "vfs.read loop5 13 0 -9 -9 EBADF",
                    *vectors, f"vfs.add_to_page_cache {inode} 0",
                    f"vfs.remove_from_page_cache {inode} 0")

    def test_block_layer(self):
        self.guest.check("echo mq-deadline > /sys/block/loop5/queue/scheduler")
        # Linux 5.10 allows a loop device no scheduler, and queues only what was held back.
        elevator = "mq-deadline" if self.kernel.version > (5, 10) else ""
        # Later kernels let the requests go before the writer sleeps.
        unplug = "unplug_timer" if self.kernel.version <= (6, 1) else "unplug_io"
        # The latest hold nothing back for direct I/O.
        plugs = ("plug loop5", f"{unplug} loop5") if self.kernel.version < (7,) else ()
        self.expect("""
            probe ioblock.request, ioblock_trace.request {
              if (devname == "loop5")
                printdln(" ", name, sector, size, bio_rw_str(rw), ino, %( kernel_v >= "5.12"
                         %? bdev == bdev_contains, p_start_sect, bdevname(bdev)
                         %: q != 0, p_start_sect, devname %))
            }
            probe ioblock.end, ioblock_trace.end {
              if (devname == "loop5")
                printdln(" ", name, sector, bytes_done, error, rw == BIO_WRITE)
            }
            probe ioscheduler.*, ioscheduler_trace.elv_issue_request {
              if (disk_major == 7) printdln(" ", name, elevator_name, disk_minor, rq_flags & 0xff)
            }
            probe ioscheduler_trace.{plug,UNPLUG} {
              if (@known) printdln(" ", name, kernel_string(@choose_defined(
                rq_queue->disk->disk_name, rq_queue->kobj->parent->name)))
            }""".replace("UNPLUG", unplug), f"./known blocks {LOOP}",
                    *(line for family in ("ioblock", "ioblock_trace") for line in (
                        f"{family}.request 24 8192 W -1 1 0 loop5", f"{family}.end 24 8192 0 1",
                        f"{family}.request 40 4096 R -1 1 0 loop5", f"{family}.end 40 4096 0 0")),
                    *(f"elv_{step}_request {elevator} 5 {operation}" for operation in (0, 1)
                      for step in ("add", "next", "issue", "completed")
                      if elevator or operation or step != "add"),
                    *plugs)

    @needing("CONFIG_X86")
    def test_reading_ahead_holds_requests_back(self):
        self.expect("""probe ioscheduler_trace.{plug,unplug_io} {
                         if (execname() == "dd") println(name)
                       }""", f"dd if={LOOP} of=/dev/null bs=4096 count=1 2>/dev/null",
                    "plug", "unplug_io")

    def test_each_piece_of_a_split_read_has_its_size(self):
        limit = "/sys/block/loop5/queue/max_sectors_kb"
        usual = self.guest.check(f"cat {limit} && echo 64 > {limit}").out.strip()
        self.addCleanup(self.guest.check, f"echo {usual} > {limit}")
        script = "".join(f"""probe {family}.end {{
                               if (devname == "loop5") printdln(" ", name, sector, size)
                             }}""" for family in ("ioblock", "ioblock_trace"))
        self.assertCountEqual(self.trace(script, f"./known long_read {LOOP}"),
                              [f"{family}.end {sector} 65536" for sector in range(0, 2048, 128)
                               for family in ("ioblock", "ioblock_trace")])
        self.expect("""global bytes
                       probe ioblock.request { if (devname == "loop5") bytes += size }
                       probe end { println(bytes) }""", f"./known long_read {LOOP}", str(1 << 20))


class Scsi(FamilyCase):
    targets = ("workstation",)
    needs = ("CONFIG_SCSI_DEBUG",)

    def test_commands_and_states(self):
        self.addCleanup(self.guest.check, "modprobe -r scsi_debug sd_mod")
        command = ("modprobe -a sd_mod scsi_debug; until [ -b /dev/sda ]; do sleep 0.1; done; "
                   "./known blocks /dev/sda; echo offline > /sys/block/sda/device/state")
        self.expect("""
            global ours
            probe scsi.ioentry {
              if (req_addr->__sector != 24 && req_addr->__sector != 40) next
              ours[req_addr] = 1
              printdln(" ", "entry", disk_major, disk_minor, device_state_str)
            }
            probe scsi.ioentry.prepare {
              if (!(req_addr in ours)) next
              q = req_addr->q
              printdln(" ", "prepare", disk_major, disk_major_from_request(q),
                       disk_minor_from_request(q), describe_device_state(get_devstate_from_req(q)))
            }
            probe scsi.iodispatching {
              if (req_addr in ours)
                printdln(" ", "dispatch", channel, dev_id, lun, data_direction_str, request_bufflen)
            }
            probe scsi.iodone {
              if (req_addr in ours) printdln(" ", "done", data_direction, scsi_timer_pending)
            }
            probe scsi.iocompleted {
              if (req_addr in ours) printdln(" ", "completed", goodbytes)
              delete ours[req_addr]
            }
            probe scsi.ioexecute {
              if (request_bufflen == 36) printdln(" ", "inquiry", data_direction_str, retries)
            }
            probe scsi.set_state {
              if (state_str == "OFFLINE") printdln(" ", old_state_str, state_str, old_state, state)
            }""", command,
                    "entry 8 0 RUNNING", "dispatch 0 0 0 TO_DEVICE 8192", "done 1 1",
                    "completed 8192", "dispatch 0 0 0 FROM_DEVICE 4096", "done 2 1",
                    "completed 4096", "inquiry FROM_DEVICE 3", "RUNNING OFFLINE 2 6",
                    "prepare 8 8 0 RUNNING")
