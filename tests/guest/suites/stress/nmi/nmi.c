// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Loading this on CPU 0 sends CPU 1 `count` NMIs, each of which calls nmi_sample() once. They stand
 * in for a hardware counter's, which the emulator lacks.
 */
#include <linux/delay.h>
#include <linux/module.h>
#include <asm/apic.h>
#include <asm/nmi.h>

#define VICTIM 1

static unsigned int count;
module_param(count, uint, 0);

static atomic_t pending;

static __attribute__((noipa)) int nmi_sample(void)
{
	return NMI_HANDLED;
}

static int on_nmi(unsigned int type, struct pt_regs *regs)
{
	return smp_processor_id() == VICTIM && atomic_xchg(&pending, 0) ? nmi_sample() : NMI_DONE;
}

static int __init nmi_start(void)
{
	int error = register_nmi_handler(NMI_LOCAL, on_nmi, 0, "tapvm-test");

	if (error)
		return error;
	while (count--) {
		atomic_set(&pending, 1);
		preempt_disable();
		apic->send_IPI_mask(cpumask_of(VICTIM), NMI_VECTOR);
		preempt_enable();
		do
			usleep_range(500, 1000);
		while (atomic_read(&pending));
	}
	unregister_nmi_handler(NMI_LOCAL, "tapvm-test");
	return 0;
}
module_init(nmi_start);

static void __exit nmi_stop(void)
{
}
module_exit(nmi_stop);

MODULE_DESCRIPTION("NMIs for the tests of tapvm");
MODULE_LICENSE("GPL");
