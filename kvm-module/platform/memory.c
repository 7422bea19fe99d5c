// SPDX-License-Identifier: GPL-2.0-or-later
/* The port's allocations and copies. */
#include <linux/mm.h>
#include <linux/random.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "bytecode/platform/port.h"
#include "kvm-module/platform/device_memory.h"
#include "kvm-module/platform/memory.h"
#include "kvm-module/platform/untouched.h"

u64 tapvm_spare_memory(void)
{
	u64 available = (u64)si_mem_available() * PAGE_SIZE;
	u64 kept = min_t(u64, (u64)totalram_pages() * PAGE_SIZE / 16, SZ_32M);

	return available - min(available, kept);
}

/* Failing is better than waking the OOM killer, of the machine or of the caller's cgroup. */
void *tvm_port_alloc(size_t size)
{
	if (size > PAGE_SIZE && size > tapvm_spare_memory())
		return NULL;
	return kvzalloc(max_t(size_t, size, 1),
			GFP_KERNEL_ACCOUNT | __GFP_RETRY_MAYFAIL | __GFP_NOWARN);
}

void tvm_port_free(const void *memory)
{
	kvfree(memory);
}

u64 tvm_port_seed(void)
{
	return get_random_u64();
}

void tvm_port_yield(void)
{
	cond_resched();
}

bool tvm_port_copy_out(void *to, const void *from, size_t size)
{
	return !copy_to_user((void __force __user *)to, from, size);
}

static bool read_kernel(void *to, unsigned long address, u32 size)
{
	unsigned long last = address + size - 1;

	return tapvm_is_kernel_memory(address) &&
	       (!((address ^ last) & PAGE_MASK) || tapvm_is_kernel_memory(last)) &&
	       !copy_from_kernel_nofault(to, (const void *)address, size);
}

static bool read_user(void *to, unsigned long address, u32 size)
{
	unsigned long last = address + size - 1, flags;
	struct mm_struct *mm = current->mm;
	bool copied = false;

	/* A kernel thread runs on whatever address space was there before. */
	if (!mm || current->flags & PF_KTHREAD)
		return false;
	local_irq_save(flags);
	for (; tapvm_is_user_memory(mm, last); last = address) {
		if (!((address ^ last) & PAGE_MASK)) {
			copied = !copy_from_user_nofault(to, (const void __user *)address, size);
			break;
		}
	}
	local_irq_restore(flags);
	return copied || tapvm_read_untouched(to, address, size);
}

bool tvm_port_read(void *to, s64 address, u32 size, bool user)
{
	/* On a 32-bit machine an address may have come through a signed type or an unsigned one. */
	if (address != (long)address && address != (unsigned long)address)
		return false;
	return user ? read_user(to, address, size) : read_kernel(to, address, size);
}
