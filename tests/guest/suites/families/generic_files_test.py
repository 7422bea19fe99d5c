# SPDX-License-Identifier: GPL-2.0-or-later
"""The generic aliases, and those of the page cache."""

import struct

from tests.guest.harness.suite import needing

from .base import FamilyCase

LOOP = "/dev/loop6"
FILE = "/tmp/top/file"


def fat_image():
    """An empty FAT12 of 1 MB, since the guests have no program that makes one."""
    boot = struct.pack("<3s8sHBHBHHBH", b"\xeb\x3c\x90", b"tapvm", 512, 4, 1, 1, 64, 2048, 0xf8, 2)
    return (boot.ljust(510, b"\0") + b"\x55\xaa" + b"\xf8\xff\xff").ljust(1 << 20, b"\0")


class GenericFiles(FamilyCase):
    needs = ("CONFIG_BLK_DEV_LOOP", "CONFIG_TRACEPOINTS")

    def attach(self, image):
        self.guest.write("disk", image)
        self.guest.check(f"{'' if self.is_device else 'modprobe loop && '}losetup {LOOP} disk")
        self.addCleanup(self.guest.check, f"losetup -d {LOOP}; rm disk")

    def mount(self, kind):
        self.guest.check(f"mkdir -p /tmp/top && mount -t {kind} {LOOP} /tmp/top")
        self.addCleanup(self.guest.check, "umount /tmp/top")

    @needing("CONFIG_X86", "CONFIG_MSDOS_FS")
    def test_each_operation(self):
        self.attach(fat_image())
        self.guest.check("modprobe -a msdos nls_cp437")
        self.mount("msdos")
        self.expect("""
            @define ours %( (@known && devname == "loop6" && MAJOR(dev) == 7) %)
            probe generic.fop.llseek, generic.fop.llseek.return {
              if (@ours) printdln(" ", name, pathname, offset, whence_str, maxbyte, retstr)
            }
            probe generic.fop.mmap {
              if (@ours) printdln(" ", name, @in_hex(vm_start), vm_end - vm_start, vm_flags & 0xf)
            }
            probe generic.fop.*_iter, generic.fop.*_iter.return {
              if (@ours && buf) printdln(" ", name, count, pos, size, user_string_n(buf, 1), retstr)
            }
            probe generic.fop.splice_*, generic.fop.splice_*.return {
              if (@ours) printdln(" ", name, dev_major, dev_minor, len, size, units, retstr)
            }
            probe generic.aop.writepages { if (@ours) printdln(" ", name, size > 0, units) }
            probe vfs.do_sync_*, vfs.do_sync_*.return {
              if (@known && (@ours || pathname == sprintf("/proc/%d/mem", pid())))
                printdln(" ", pn(), len, size)
            }
            probe vfs.__add_to_page_cache, vfs.add_to_page_cache.return, vfs.do_mpage_readpage,
                  vfs.__set_page_dirty_buffers, vfs.remove_from_page_cache.return {
              if (@ours) printdln(" ", pn(), index, size, retstr)
            }""", f"./known operations {FILE}",
                    "generic_file_write_iter 77 0 77 w ", "generic_file_write_iter 77 0 77 w 77",
                    "vfs.do_sync_write 77 77", "vfs.do_sync_write.return 77 77",
                    "vfs.__add_to_page_cache 0 1 ", "vfs.add_to_page_cache.return 0 1 0",
                    "mpage_writepages 1 pages", "vfs.remove_from_page_cache.return 0 1 N/A",
                    f"generic_file_llseek {FILE} -7 SEEK_END {2**32 - 1} ",
                    f"generic_file_llseek {FILE} -7 SEEK_END {2**32 - 1} 70",
                    "vfs.do_mpage_readpage 0 1 ",
                    "generic_file_read_iter 99 70 99 w ", "generic_file_read_iter 99 70 7 w 7",
                    "vfs.do_sync_read 99 99", "vfs.do_sync_read.return 99 7",
                    "generic_file_mmap 50000000 4096 11", "vfs.__set_page_dirty_buffers 0 1 ",
                    "generic_file_splice_read 7 6 500 500 bytes ",
                    "generic_file_splice_read 7 6 500 77 bytes 77",
                    "generic_file_splice_write 7 6 30 30 bytes ",
                    "generic_file_splice_write 7 6 30 30 bytes 30")

    def test_opening_and_reading_from_the_disk(self):
        self.attach(bytes(1 << 20))
        self.guest.check(f"mke2fs {LOOP}")
        self.mount("ext2")
        inode = self.guest.check(f"echo hello > {FILE} && sync && stat -c %i {FILE} && "
                                 "echo 1 > /proc/sys/vm/drop_caches").out.strip()
        self.expect("""
            probe generic.fop.open.return {
              if (devname == "loop6") printdln(" ", name, filename, ino, flag & 3, size, retstr)
            }
            probe vfs.do_mpage_readpage { if (devname == "loop6") printdln(" ", ino, index, size) }
            """, f"read line < {FILE}", f"generic_file_open file {inode} 0 6 0", f"{inode} 0 1")

    @needing("CONFIG_X86", "CONFIG_COMPACTION")
    def test_pages_with_buffers_move(self):
        self.attach(b"")
        self.guest.check(f"truncate -s 32M disk && losetup -c {LOOP}")
        # Compaction moves pages up, and the first ones may be at the top already. It frees pages at
        # the bottom, which the next round then gets. Large folios would find no room.
        self.expect("""probe vfs.buffer_migrate_page.return {
                         if (nrpages >= 2048) printdln(" ", name, index < nrpages, size)
                       }""", f"""exec 3> {LOOP}
                                 for round in 1 2 3 4; do
                                   dd if=/dev/zero bs=4k count=2048 status=none >&3
                                   sync
                                   echo 1 > /proc/sys/vm/compact_memory
                                 done""", "vfs.buffer_migrate_page 1 1")
