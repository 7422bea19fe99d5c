// SPDX-License-Identifier: GPL-2.0-or-later
#include "kvm-module/hits/hit.h"

DEFINE_PER_CPU(long, tapvm_guard);

void tapvm_guard_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		per_cpu(tapvm_guard, cpu) = cpu;
}
