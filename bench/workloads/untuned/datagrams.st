# a line for each datagram that a process asks for
probe kernel.function("udp_recvmsg") {
  printf("%d %-16s port %d, %d bytes\n", gettimeofday_us(), execname(),
         $sk->__sk_common->skc_num, $len)
}
