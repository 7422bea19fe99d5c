# add to a counter
global n
probe TEST { n++ }
