# sizes of packets, by network device
global sizes
probe kernel.trace("net_dev_queue") { sizes[kernel_string($skb->dev->name)] <<< $skb->len }
probe end { foreach (device in sizes) { println(device); print(@hist_log(sizes[device])) } }
