# sizes of one process's reads
global sizes
probe kernel.function("vfs_read") { if (pid() == target()) sizes <<< $count }
probe end { print(@hist_log(sizes)) }
