// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/shapes.h>

section(".modinfo") const char information[] = "license=GPL\0name=my_module";
struct local { int padding; struct record *record; } module_state;

opaque unsigned int module_work(struct local *local, long long amount)
{
	everywhere(6);
	return local->padding + amount;
}

section(".init.text") int module_start(void) { return sink; }

static const char str__lone__trace_system_name[] __attribute__((used)) = "lone";

opaque int __traceiter_tock(void *data) { return !data; }
