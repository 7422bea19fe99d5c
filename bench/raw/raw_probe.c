// SPDX-License-Identifier: GPL-2.0-or-later
/* The least that a probe can cost: a kprobe, and on request a kretprobe, with empty handlers. */
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/sched.h>
#include <linux/timekeeping.h>

static char *symbol;
module_param(symbol, charp, 0);
static bool returns;
module_param(returns, bool, 0);

static int on_entry(struct kprobe *probe, struct pt_regs *regs)
{
	{
#include "handler.inc"
	}
	return 0;
}

static int on_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	return 0;
}

static struct kprobe entry_probe = { .pre_handler = on_entry };
static struct kretprobe return_probe = { .handler = on_return };

static int __init raw_probe_init(void)
{
	int error;

	entry_probe.symbol_name = symbol;
	return_probe.kp.symbol_name = symbol;
	error = register_kprobe(&entry_probe);
	if (error || !returns)
		return error;
	error = register_kretprobe(&return_probe);
	if (error)
		unregister_kprobe(&entry_probe);
	return error;
}
module_init(raw_probe_init);

static void __exit raw_probe_exit(void)
{
	if (returns)
		unregister_kretprobe(&return_probe);
	unregister_kprobe(&entry_probe);
}
module_exit(raw_probe_exit);

MODULE_DESCRIPTION("Empty probes, as a baseline for tapvm's benchmarks");
MODULE_LICENSE("GPL");
