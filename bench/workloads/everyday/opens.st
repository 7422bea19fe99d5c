# a line for each file that is opened
probe syscall.openat { printf("%s(%d) %s %x\n", execname(), pid(), filename, flags) }
