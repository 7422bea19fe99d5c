# SPDX-License-Identifier: GPL-2.0-or-later
"""The sunrpc aliases, and the rarer ones of NFS, between the guest's own server and client."""

from .base import NfsCase

RPC = """
    probe sunrpc.clnt.{create_client, clone_client} {
        printdln(" ", name, servername, progname, prog, vers, prot, port, authflavor)
    }
    probe sunrpc.clnt.bind_new_program {
        printdln(" ", name, old_progname, old_prog, old_vers, progname, prog, vers)
    }
    probe sunrpc.clnt.call_sync {
        printdln(" ", name, progname, vers, proc, procname, dead, get_ip_from_client($clnt),
                 get_prot_from_client($clnt), port_from_clnt($clnt), proc_from_msg($msg))
    }
    probe sunrpc.clnt.call_sync.return { printdln(" ", name, procname, retstr) }
    probe sunrpc.clnt.call_async { printdln(" ", name, progname, procname) }
    probe sunrpc.clnt.restart_call { printdln(" ", name, servername, prog) }
    probe sunrpc.clnt.shutdown_client.return {
        printdln(" ", name, progname, vers, retstr, tasks, clones > 0, rpccnt >= om_ops,
                 om_ops > 0 && om_ntrans >= om_ops, om_bytes_sent > 40000, om_bytes_recv > 0,
                 om_execute >= om_rtt + om_queue)
    }
    probe sunrpc.sched.entry { printdln(" ", name, prog, vers, prot) }
    probe sunrpc.sched.delay { printdln(" ", name, delay / HZ()) }
    global sent
    probe sunrpc.sched.execute.return { printdln(" ", name, prog, retstr) }
    probe sunrpc.sched.new_task { sent[xid] = 1 }
    probe sunrpc.sched.release_task {
        printdln(" ", "task", get_ip($task), get_prot($task), tasks_from_clnt($task->tk_client) > 0)
    }
    probe sunrpc.svc.create { printdln(" ", name, progname, prog, pg_nvers, bufsize > 0) }
    probe sunrpc.svc.register { printdln(" ", name, sv_name, prog, prot, port > 0) }
    probe sunrpc.svc.recv { printdln(" ", name, sv_name, sv_prog) }
    probe sunrpc.svc.destroy.return {
        printdln(" ", name, sv_name, sv_prog, rpccnt > 0, rpcbadauth)
    }
    global arrived
    probe sunrpc.svc.process {
        arrived[tid()] = argstr
        printdln(" ", name, sv_name, ip_ntop(peer_ip), rq_prog, rq_vers, rq_proc, rq_prot,
                 sv_nrthreads, rq_xid in sent)
    }
    probe sunrpc.svc.{authorise, send} {
        if (sv_name == "nfsd") printdln(" ", name, arrived[tid()] == argstr ? "agrees" : "differs")
    }
    probe sunrpc.svc.drop { printdln(" ", name, sv_name, rq_xid) }
"""
NFS = """
    probe nfs.{proc3, proc4}.{lookup, create, remove, rename, write, commit} {
        printdln(" ", name, version, argstr)
    }
    probe nfs.{proc3, proc4}.read_setup.return { printdln(" ", name, retstr) }
    probe nfs.{proc3, proc4}.read_done.return { printdln(" ", name, count, retstr) }
    probe nfs.aop.{readahead, read_pages_ahead} { printdln(" ", name, i_size) }
    probe nfs.aop.set_page_dirty { printdln(" ", name, page_index, page_flag != 0) }
    probe nfs.aop.return { println(name) }
    probe nfs.fop.sendfile { printdln(" ", name, filename, count, ppos) }
    probe nfs.fop.fsync {
        inode = $file->f_inode
        printdln(" ", "inode", &NFS_I(inode)->vfs_inode == inode, NFS_SERVER(inode)->wsize,
                 NFS_PROTO(inode)->version)
    }
    probe nfsd.createv3 { printdln(" ", name, filename, nfs3_cmode(createmode), truncp) }
    probe nfsd.createv3.return { printdln(" ", name, filename, retstr) }
    probe nfsd.close { printdln(" ", name, filename) }
"""
SENDFILE = """import os
os.sendfile(os.open("/dev/null", os.O_WRONLY), os.open("/mnt/nfs3/sent", os.O_RDONLY), 1, 3)"""
# The server asks its client to try again later. Its signal to give up the lease ends this program.
LEASE = """import fcntl, os, signal
fcntl.fcntl(os.open("/srv/export/leased", os.O_RDONLY), fcntl.F_SETLEASE, fcntl.F_RDLCK)
print(flush=True)
signal.pause()"""
# After its record mark come the id 7 and two more words, and then this call breaks off.
SHORT_CALL = r"\x80\0\0\x0c\7\0\0\0\0\0\0\0\0\0\0\2"
SCENE = f"""
    ./nfs.sh start; ./nfs.sh use 3; ./nfs.sh use 4
    echo hello > /mnt/nfs3/sent
    python3 -c '{SENDFILE}'
    exec 3> /dev/tcp/127.0.0.1/2049
    printf '{SHORT_CALL}' >&3
    echo hello > /srv/export/leased
    python3 -c '{LEASE}' | {{ read; echo more >> /mnt/nfs3/leased; }}
    mkdir -p /mnt/other
    for options in vers=3,nolock,mountport=111 vers=4.0,clientaddr=127.0.0.1; do
        mount -i -t nfs -o addr=127.0.0.1,port=2049,nosharecache,$options 127.0.0.1:/ /mnt/other
        cat /mnt/other/sent > /dev/null
        umount /mnt/other
    done
    ./nfs.sh stop
"""


class Rpc(NfsCase):
    def test_from_start_to_stop(self):
        self.guest.write("scene.sh", SCENE)
        lines = set(self.trace(RPC + NFS, "bash -e scene.sh"))
        expected = """
            sunrpc.clnt.create_client 127.0.0.1 mount 100005 3 6 111 1
            sunrpc.clnt.bind_new_program nfs 100003 3 nfsacl 100227 3
            sunrpc.clnt.call_sync nfs 3 9 MKDIR 0 127.0.0.1 6 2049 9
            sunrpc.clnt.call_sync.return LOOKUP -2
            sunrpc.clnt.call_async nfs4_cb CB_NULL
            sunrpc.clnt.restart_call 127.0.0.1 100003
            sunrpc.sched.delay 5
            sunrpc.sched.execute.return 100003 N/A
            task 127.0.0.1 6 1
            sunrpc.svc.create nfsd 100003 5 1
            sunrpc.svc.register lockd 100021 6 1
            sunrpc.svc.recv nfsd 100003
            sunrpc.svc.process nfsd 127.0.0.1 100003 3 9 6 2 1
            sunrpc.svc.process nfsd 127.0.0.1 100003 4 1 6 2 1
            sunrpc.svc.authorise agrees
            sunrpc.svc.send agrees
            sunrpc.svc.process nfsd 127.0.0.1 0 0 0 6 2 0
            sunrpc.svc.drop nfsd 7
            sunrpc.svc.destroy.return nfsd 100003 1 0
            nfs.aop.readahead 6
            nfs.aop.read_pages_ahead 6
            nfs.aop.set_page_dirty 0 1
            nfs.aop.write_end.return
            nfs.fop.sendfile sent 3 1
            nfsd.createv3 sent UNCHECKED 0
            nfsd.createv3 first UNCHECKED 1
            nfsd.createv3.return first NFS_OK
            nfsd.close second
        """ + "".join(f"""
            sunrpc.clnt.create_client 127.0.0.1 nfs 100003 {version} 6 2049 1
            sunrpc.clnt.clone_client 127.0.0.1 nfs 100003 {version} 6 2049 1
            sunrpc.clnt.shutdown_client.return nfs {version} N/A 0 1 1 1 1 1 1
            sunrpc.sched.new_task 100003 {version} 6
            sunrpc.sched.execute 100003 {version} 6
            sunrpc.sched.release_task 100003 {version} 6
            inode 1 32768 {version}
            nfs.proc{version}.lookup {version} second
            nfs.proc{version}.create {version} first
            nfs.proc{version}.remove {version} greeting
            nfs.proc{version}.rename {version} first,second
            nfs.proc{version}.write {version} 7232,32768
            nfs.proc{version}.commit {version} 0,0
            nfs.proc{version}.read_setup.return N/A
            nfs.proc{version}.read_done.return 6 0
        """ for version in (3, 4))
        missing = set(filter(None, map(str.strip, expected.splitlines()))) - lines
        self.assertEqual(missing, set(), "\n".join(sorted(lines)))
        self.assertEqual([line for line in lines if line.endswith("differs")], [])
