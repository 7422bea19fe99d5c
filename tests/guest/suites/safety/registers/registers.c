// SPDX-License-Identifier: GPL-2.0-or-later
/* Maps the page of device registers at `physical`: into the kernel, and through /proc/registers. */
#include <linux/io.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/sizes.h>

static unsigned long physical, mapped, linear;
module_param(physical, ulong, 0400);
module_param(mapped, ulong, 0400);
module_param(linear, ulong, 0400);

static int registers_mmap(struct file *file, struct vm_area_struct *area)
{
	return io_remap_pfn_range(area, area->vm_start, PHYS_PFN(physical), PAGE_SIZE,
				  pgprot_noncached(area->vm_page_prot));
}

static const struct proc_ops operations = { .proc_mmap = registers_mmap };

static int __init registers_start(void)
{
	mapped = (__force unsigned long)ioremap(physical, PAGE_SIZE);
	/* The PC's lowest megabyte is also in the linear map. */
	linear = physical < SZ_1M ? (unsigned long)phys_to_virt(physical) : mapped;
	return mapped && proc_create("registers", 0400, NULL, &operations) ? 0 : -ENOMEM;
}
module_init(registers_start);

static void __exit registers_stop(void)
{
	remove_proc_entry("registers", NULL);
	iounmap((__force void __iomem *)mapped);
}
module_exit(registers_stop);

MODULE_DESCRIPTION("Device memory for the tests of tapvm");
MODULE_LICENSE("GPL");
