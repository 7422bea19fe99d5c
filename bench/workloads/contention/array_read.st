# add to one element of an array and use its value, which takes a lock
global a, last
probe TEST { last = ++a[pid()] }
probe end { println(last) }
