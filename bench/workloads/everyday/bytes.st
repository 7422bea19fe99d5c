# bytes read, by process
global bytes
probe syscall.read.return { if (retval > 0) bytes[execname()] += retval }
probe end { foreach (who in bytes-) printf("%s: %d\n", who, bytes[who]) }
