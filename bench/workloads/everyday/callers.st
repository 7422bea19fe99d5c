# the paths through the kernel that open files
global paths
probe kernel.function("vfs_open") { if (pid() == target()) paths[backtrace()] <<< 1 }
probe end {
  foreach (path in paths- limit 10) { print_syms(path); printf("calls: %d\n", @count(paths[path])) }
}
