// SPDX-License-Identifier: GPL-2.0-or-later
/* Built as libwork.so, and with -Dwork=plug as libplugin.so. */
#ifdef OTHER
int padding(int n) { return n * n * n + 11; }
#endif

static __attribute__((noipa)) int hidden(int n) { return n + 2; }

int work(int n) { return hidden(n) + 1; }
