# add to a counter and use its value, which takes a lock
global n, last
probe TEST { last = ++n }
probe end { println(last) }
