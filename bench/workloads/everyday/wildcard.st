# calls of a family of functions, by process
global calls
probe kernel.function("vfs_read*").call, kernel.function("vfs_write*").call {
  calls[execname(), ppfunc()]++
}
probe end { foreach ([who, name] in calls-) printf("%s %s: %d\n", who, name, calls[who, name]) }
