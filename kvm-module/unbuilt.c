// SPDX-License-Identifier: GPL-2.0-or-later
/* What DKMS installs for a kernel that the module did not build for. dkms.mk says why. */
#include <linux/module.h>

static int __init refuse(void)
{
	pr_err("tapvm: the module did not build for this kernel; DKMS's make.log says why\n");
	return -EOPNOTSUPP;
}
module_init(refuse);

MODULE_DESCRIPTION("Says that tapvm did not build for this kernel");
MODULE_LICENSE("GPL");
