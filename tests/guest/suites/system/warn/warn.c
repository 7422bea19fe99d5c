// SPDX-License-Identifier: GPL-2.0-or-later
/* Makes the kernel warn, to show that the harness notices. */
#include <linux/module.h>

static int __init warn_init(void)
{
	WARN(1, "as the test asked");
	return 0;
}
module_init(warn_init);

MODULE_DESCRIPTION("Warns on loading");
MODULE_LICENSE("GPL");
