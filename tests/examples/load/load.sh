#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# A little of everything that the examples watch. It starts when its input ends.
set -eu
read -r _ || true
usual=$PATH
PATH=$PWD:/opt/busybox:$PATH
cd /mnt/disk

# Fill the disk, with too little memory to cache it.
sh -c 'echo $$ >/sys/fs/cgroup/small/cgroup.procs; exec dd if=/dev/zero of=full bs=256k' \
	2>/dev/null || true
sync
rm full
dd if=/dev/sda of=/dev/null count=1 iflag=direct 2>/dev/null
cat /proc/iomem /proc/self/status /proc/sys/vm/dirty_ratio >/dev/null
rmmod dummy
/usr/sbin/modprobe dummy
sockets udp 127.0.0.1 127.0.0.1
sockets pressure
sockets trouble
for use in manage misdeliver bridge; do tap $use; done
PATH=$usual /work/nfs.sh use 4
pages
exec calls
