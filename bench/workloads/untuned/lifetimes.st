# how long processes live
global born, lived
probe kernel.trace("sched_process_fork") { born[$child->pid] = gettimeofday_us() }
probe kernel.trace("sched_process_exit") {
  if (tid() in born) { lived <<< gettimeofday_us() - born[tid()]; delete born[tid()] }
}
probe end { print(@hist_log(lived)) }
