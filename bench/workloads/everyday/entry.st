# how long reads take
global took
probe kernel.function("vfs_read").return {
  if (execname() == "driver") took <<< gettimeofday_ns() - @entry(gettimeofday_ns())
}
probe end { print(@hist_log(took)) }
