# bytes sent over UDP, by process and port
global sent
probe kernel.function("udp_sendmsg") {
  sent[execname(), ntohs($sk->__sk_common->skc_dport)] += $len
}
probe end { foreach ([who, port] in sent-) printf("%s %d: %d\n", who, port, sent[who, port]) }
