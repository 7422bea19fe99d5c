# reads by process and file name
global reads
probe kernel.function("vfs_read") {
  reads[execname(), kernel_string($file->f_path->dentry->d_name->name)]++
}
probe end { foreach ([who, file] in reads-) printf("%s %s: %d\n", who, file, reads[who, file]) }
