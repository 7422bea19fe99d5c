// SPDX-License-Identifier: GPL-2.0-or-later
/* The port's allocations and copies. */
#include <linux/mm.h>
#include <linux/random.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>

#include "bytecode/platform/port.h"
#include "kvm-module/platform/untouched.h"

void *tvm_port_alloc(size_t size)
{
	return kvzalloc(max_t(size_t, size, 1), GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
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

static bool is_page_array(unsigned long address)
{
#if defined(CONFIG_SPARSEMEM_VMEMMAP)
	return address >= (unsigned long)pfn_to_page(0) &&
	       pfn_valid(page_to_pfn((struct page *)address));
#else
	return false;
#endif
}

/*
 * The kernel's fault-safe copy will read device registers, which can have effects or, on ARM,
 * raise an abort that nothing handles.
 */
static bool is_ordinary_memory(unsigned long address)
{
	const void *place = (const void *)address;
	struct page *page;

	if (virt_addr_valid(place))
		return true;
	if (!is_vmalloc_addr(place) && (address < MODULES_VADDR || address >= MODULES_END))
		return is_page_array(address);
	page = vmalloc_to_page(place);
	return page && pfn_valid(page_to_pfn(page));
}

static bool read_kernel(void *to, unsigned long address, u32 size)
{
	unsigned long last = address + size - 1;

	return is_ordinary_memory(address) &&
	       (!((address ^ last) & PAGE_MASK) || is_ordinary_memory(last)) &&
	       !copy_from_kernel_nofault(to, (const void *)address, size);
}

static bool read_user(void *to, unsigned long address, u32 size)
{
	/* A kernel thread runs on whatever address space was there before. */
	return current->mm && !(current->flags & PF_KTHREAD) &&
	       (!copy_from_user_nofault(to, (const void __user *)address, size) ||
		tapvm_read_untouched(to, address, size));
}

bool tvm_port_read(void *to, s64 address, u32 size, bool user)
{
	/* On a 32-bit machine an address may have come through a signed type or an unsigned one. */
	if (address != (long)address && address != (unsigned long)address)
		return false;
	return user ? read_user(to, address, size) : read_kernel(to, address, size);
}
