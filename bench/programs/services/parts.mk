# SPDX-License-Identifier: GPL-2.0-or-later
all: $(PARTS)

$(PARTS):
	echo 'int part$@(int n) { int s = 0; while (n--) s += n * $@; return s; }' >part$@.c
	gcc -O2 -c part$@.c
	rm part$@.c part$@.o
