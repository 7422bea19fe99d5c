#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Gives the guest what load.sh works on.
set -eu

modprobe -a sd_mod dummy
modprobe scsi_debug dev_size_mb=16
until [ -b /dev/sda ]; do sleep 0.1; done
mkfs.ext4 -q -F /dev/sda
mkdir -p /mnt/disk
mount -t ext4 /dev/sda /mnt/disk

echo 4 >/proc/sys/vm/nr_hugepages
mount -t cgroup2 none /sys/fs/cgroup
echo +memory >/sys/fs/cgroup/cgroup.subtree_control
mkdir /sys/fs/cgroup/small
echo 4M >/sys/fs/cgroup/small/memory.high

./nfs.sh start
