# bytes asked for, by process and file descriptor
global asked
probe syscall.read { if (fd > 2) asked[execname(), fd] <<< count }
probe end { foreach ([who, fd] in asked) printf("%s %d: %d\n", who, fd, @sum(asked[who, fd])) }
