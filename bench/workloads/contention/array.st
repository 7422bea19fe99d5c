# add to one element of an array
global a
probe TEST { a[pid()]++ }
