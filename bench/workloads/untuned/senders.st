# who sends IP packets, and by what path
global paths
probe kernel.function("ip_send_sk*").call { paths[execname(), backtrace()]++ }
probe end {
  foreach ([who, path] in paths-) { print_syms(path); printf("%s: %d\n", who, paths[who, path]) }
}
