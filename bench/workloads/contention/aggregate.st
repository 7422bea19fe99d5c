# add a sample to an aggregate
global s
probe TEST { s <<< tid() }
probe end { println(@count(s)) }
