# SPDX-License-Identifier: GPL-2.0-or-later
"""The nfs and nfsd aliases, between the guest's own server and client."""

from .base import NfsCase

# Where ports and the like would differ from run to run, the scripts check the form.
SERVER = """
    @define who %( (client_ip =~ "^127[.]0[.]0[.]1:[0-9]+$" ? name : "bad " . client_ip) %)
    probe nfsd.proc.entries { printdln(" ", @who, version, proto, uid, gid, argstr) }
    probe nfsd.proc.write { println("stable ", stable) }
    probe nfsd.proc4.remove { println("in ", d_name(fh->fh_dentry)) }
    probe nfsd.proc.lookup.return { printdln(" ", name, filename, retstr) }
    probe nfsd.lookup, nfsd.read, nfsd.write, nfsd.rename, nfsd.unlink {
        printdln(" ", @who, fh =~ "^[0-9]+: 0100[0-9a-f]+$", argstr)
    }
    probe nfsd.commit { printdln(" ", name, flag) }
    probe nfsd.open { printf("%s %o\\n", name, type) }
    probe nfsd.create {
        printf("%s %s %d %o %o\\n", name, filename, filelen, type, iap_mode & 0777)
    }
    probe nfsd.unlink.return {
        printdln(" ", name, ip_ntop(addr_from_rqst(@entry($rqstp))), retstr)
    }
    probe nfsd.dispatch { printdln(" ", name, prog, version, proc, proto) }
"""
CLIENT = """
    probe nfs.proc.entries { printdln(" ", name, version, server_ip, prot, argstr) }
    probe nfs.proc.read_done, nfs.proc.write_done { printdln(" ", name, count) }
    probe nfs.proc.create { printf("%s %s %o\\n", name, filename, mode & 0777) }
    probe nfs.fop.entries {
        printdln(" ", name, parent_name, file_name, devname == sprintf("0:%d", MINOR(dev)))
    }
    probe nfs.fop.read_iter, nfs.fop.write_iter { printdln(" ", name, count, pos, i_size) }
    probe nfs.fop.read_iter.return { printdln(" ", name, retstr) }
    probe nfs.fop.llseek { printdln(" ", name, offset, whence_str) }
    probe nfs.fop.fsync { printdln(" ", name, ndirty) }
    probe nfs.aop.write_begin, nfs.aop.write_end { printdln(" ", name, page_index, offset, to) }
    probe nfs.aop.readpages, nfs.aop.writepages { printdln(" ", name, rsize, wsize, i_size) }
"""


class Nfs(NfsCase):
    def test_server_and_client(self):
        self.guest.check("./nfs.sh start")
        self.addCleanup(self.guest.check, "./nfs.sh stop")
        lines = set(self.trace(SERVER + CLIENT, "./nfs.sh use 3; ./nfs.sh use 4"))
        # Later kernels write in folios of several pages.
        expected = f"""
            nfsd.proc4.remove 4 6 0 0 second
            in folder4
            stable 0
            nfsd.lookup 1 greeting
            nfsd.write 1 32768,0
            nfsd.write 1 7232,32768
            nfsd.read 1 4096,0
            nfsd.rename 1 first,second
            nfsd.unlink 1 second
            nfsd.unlink.return 127.0.0.1 NFS_OK
            nfsd.commit 1
            nfsd.open 100000
            nfsd.dispatch 100003 3 7 6
            nfsd.dispatch 100003 4 1 6
            nfsd.proc3.lookup 3 6 0 0 greeting
            nfsd.proc3.lookup.return greeting NFS_OK
            nfsd.proc3.lookup.return second NFSERR_NOENT
            nfsd.proc4.lookup.return second NFSERR_NOENT
            nfs.proc.create first 666
            nfs.proc.read_done 6
            nfs.proc.write_done 7232
            nfs.fop.write_iter 40000 0 0
            nfs.fop.read_iter 100 2 6
            nfs.fop.read_iter.return 4
            nfs.fop.llseek 2 SEEK_CUR
            nfs.fop.fsync {10 if self.kernel.version <= (6, 1) else 3}
            nfs.aop.write_begin 9 0 3136
            nfs.aop.write_end 9 0 3136
            nfs.aop.readpages 65536 32768 6
            nfs.aop.writepages 65536 32768 40000
        """ + "".join(f"""
            nfsd.proc{version}.create {version} 6 0 0 folder{version}
            nfsd.proc{version}.create {version} 6 0 0 first
            nfsd.proc{version}.write {version} 6 0 0 7232,32768
            nfsd.proc{version}.commit {version} 6 0 0 0,0
            nfsd.proc{version}.read {version} 6 0 0 4096,0
            nfsd.proc{version}.rename {version} 6 0 0 first,second
            nfsd.proc{version}.remove {version} 6 0 0 greeting
            nfsd.create folder{version} 7 40000 755
            nfs.proc.lookup {version} 127.0.0.1 6 second
            nfs.proc.write_setup {version} 127.0.0.1 6 7232,32768
            nfs.proc.commit_setup {version} 127.0.0.1 6 0,0
            nfs.proc.commit_done {version} 127.0.0.1 6 0
            nfs.proc.read_setup {version} 127.0.0.1 6 4096,0
            nfs.proc.rename_setup {version} 127.0.0.1 6 first,second
            nfs.proc.rename_done {version} 127.0.0.1 6 0
            nfs.proc.remove {version} 127.0.0.1 6 second
            nfs.proc.release {version} 127.0.0.1 6 greeting
            nfs.fop.flush folder{version} first 1
            nfs.fop.release folder{version} greeting 1
        """ for version in (3, 4))
        missing = set(filter(None, map(str.strip, expected.splitlines()))) - lines
        self.assertEqual(missing, set(), "\n".join(sorted(lines)))
        self.assertEqual([line for line in lines if line.startswith("nfs.proc.create 4 ")], [])

    def test_each_version_makes_and_opens_each_file_once(self):
        self.guest.check("./nfs.sh start")
        self.addCleanup(self.guest.check, "./nfs.sh stop")
        script = """
            probe nfs.proc.create { printf("%s %s %o\\n", name, filename, mode & 0600) }
            probe nfs.proc.open, nfs.fop.open { printdln(" ", name, filename) }
            probe nfs.proc.create.return, nfs.proc.open.return, nfs.fop.open.return {
                printdln(" ", name, retstr)
            }
        """
        opened = ["nfs.fop.open new", "nfs.fop.open.return 0", "nfs.proc.open new",
                  "nfs.proc.open.return 0"]
        for version in (3, 4):
            file = f"/mnt/nfs{version}/new"
            self.assertCountEqual(self.trace(script, f"true > {file}; true < {file}; rm {file}"),
                                  ["nfs.proc.create new 600", "nfs.proc.create.return 0"]
                                  + 2 * opened, version)
