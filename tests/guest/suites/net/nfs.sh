#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# The guest's own NFS server, which exports /srv/export to /mnt/nfs3 and /mnt/nfs4.
# Usage: nfs.sh start|stop, or nfs.sh use 3|4
set -eu
export=/srv/export

start_server() {
	modprobe -a nfsd nfsv3 nfsv4
	mkdir -p $export /var/lib/nfs/v4recovery
	mount -t tmpfs none $export
	mount -t nfsd none /proc/fs/nfsd
	# These caches are filled as mountd would. The export is read-write, with fsid=0.
	never=2147483647
	echo "nfsd 127.0.0.1 $never guest" >/proc/net/rpc/auth.unix.ip/channel
	echo "guest $export $never $((0x2400)) 65534 65534 0" >/proc/net/rpc/nfsd.export/channel
	printf '%s\n' "guest 1 \\x00000000 $never $export" >/proc/net/rpc/nfsd.fh/channel
	handle=$({ echo "guest $export 64" >&3; cat <&3; } 3<>/proc/fs/nfsd/filehandle)
	"$(dirname "$0")/nfs_daemon" "$handle" >/run/nfs_daemon.pid
	echo 10 >/proc/fs/nfsd/nfsv4gracetime
	echo "tcp 2049" >/proc/fs/nfsd/portlist
	echo 2 >/proc/fs/nfsd/threads
	# A kernel that cannot track its clients refuses this, and waits out the shortest period.
	echo Y >/proc/fs/nfsd/v4_end_grace 2>/dev/null || sleep 11
}

mount_export() {
	mkdir -p /mnt/nfs3 /mnt/nfs4
	options=addr=127.0.0.1,port=2049,proto=tcp,rsize=65536,wsize=32768
	mount -i -t nfs -o $options,vers=3,nolock,noacl,mountport=111 127.0.0.1:$export /mnt/nfs3
	mount -i -t nfs -o $options,vers=4.1,clientaddr=127.0.0.1 127.0.0.1:/ /mnt/nfs4
}

use() {
	cd "/mnt/nfs$1"
	mkdir "folder$1"
	cd "folder$1"
	# Too large for one request, so that it has to be committed.
	dd if=/dev/zero of=first bs=40000 count=1 conv=fsync status=none
	mv first second
	echo hello >"$export/folder$1/greeting"
	dd if=greeting of=/dev/null bs=100 skip=2 count=1 iflag=skip_bytes status=none
	rm second greeting
	cd ..
	rmdir "folder$1"
}

stop() {
	umount /mnt/nfs3 /mnt/nfs4
	echo 0 >/proc/fs/nfsd/threads
	umount -l /proc/fs/nfsd $export
	kill "$(cat /run/nfs_daemon.pid)"
}

case $1 in
start) start_server; mount_export ;;
use) use "$2" ;;
stop) stop ;;
esac
