/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TAPVM_MEMORY_H
#define TAPVM_MEMORY_H

#include <linux/types.h>

/* The bytes that scripts may still take, which leaves the machine enough to go on with. */
u64 tapvm_spare_memory(void);

void tapvm_memory_init(void);

#endif
