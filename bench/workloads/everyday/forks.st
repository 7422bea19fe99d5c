# who starts processes
global children
probe kernel.trace("sched_process_fork") { children[execname(), $parent->tgid]++ }
probe end { foreach ([who, id] in children-) printf("%s %d: %d\n", who, id, children[who, id]) }
