// SPDX-License-Identifier: GPL-2.0-or-later
/* The port's allocations and copies. */
#include <linux/delay.h>
#include <linux/mm.h>
#include <linux/random.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "bytecode/runtime/text.h"
#include "kvm-module/platform/device_memory.h"
#include "kvm-module/platform/memory.h"
#include "kvm-module/platform/threads.h"
#include "kvm-module/platform/untouched.h"

#define CLEAN_UP_MILLISECONDS 100

u64 tapvm_spare_memory(void)
{
	u64 available = (u64)si_mem_available() * PAGE_SIZE;
	u64 kept = min_t(u64, (u64)totalram_pages() * PAGE_SIZE / 16, SZ_32M);

	return available - min(available, kept);
}

/* Failing is better than waking the OOM killer, of the machine or of the caller's cgroup. */
void *tvm_port_alloc(size_t size)
{
	void *memory;

	if (size > PAGE_SIZE && size > tapvm_spare_memory())
		return NULL;
	memory = kvzalloc(max_t(size_t, size, 1), GFP_KERNEL_ACCOUNT | __GFP_RETRY_MAYFAIL | __GFP_NOWARN);
	/* Recent kernels leave a worker to free the part that was got, which has filled the cgroup. */
	if (!memory && size > PAGE_SIZE)
		msleep(CLEAN_UP_MILLISECONDS);
	return memory;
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

struct tapvm_range tapvm_linear_memory __ro_after_init;

void tapvm_memory_init(void)
{
	tapvm_linear_memory.start = PAGE_OFFSET + TAPVM_LEGACY_RANGE_END;
	tapvm_linear_memory.size = (unsigned long)high_memory - sizeof(u64) - tapvm_linear_memory.start;
}

static bool is_known_memory(unsigned long address)
{
	return address - tapvm_linear_memory.start < tapvm_linear_memory.size ||
	       address - (unsigned long)current->stack < THREAD_SIZE || tapvm_is_kernel_memory(address);
}

static bool read_kernel(void *to, unsigned long address, u32 size)
{
	unsigned long last = address + size - 1;

	if (!is_known_memory(address) || ((address ^ last) & PAGE_MASK && !is_known_memory(last)))
		return false;
	if (size == sizeof(long) && IS_ALIGNED(address | (unsigned long)to, sizeof(long)))
		return tapvm_load(to, address, sizeof(long));
	return !copy_from_kernel_nofault(to, (const void *)address, size);
}

/* With interrupts off: whether a load from that page reaches the current task's own memory. */
static __always_inline bool can_load_from_user(unsigned long address)
{
	struct mm_struct *mm = tapvm_address_space(NULL);

#ifdef CONFIG_X86
	/* Not so in the midst of a task switch, or while the kernel patches its own code. */
	if (mm && __va(read_cr3_pa()) != mm->pgd)
		return false;
#endif
	return mm && tapvm_ask_tables(mm, address, TAPVM_IS_MEMORY);
}

/* Loads words within one page, perhaps only up to one with a NUL. Returns a length, or -1. */
static __always_inline int load_from_user(void *to, unsigned long address, u32 size, bool is_string)
{
	const char __user *from = (const char __user *)address;
	unsigned long word, flags;
	int done = -1;

	local_irq_save(flags);
	pagefault_disable();
	if (!can_load_from_user(address) || !user_read_access_begin(from, size))
		goto out;
	for (done = 0; done + sizeof(word) <= size; done += sizeof(word)) {
		unsafe_get_user(word, (const unsigned long __user *)(from + done), fault);
		__builtin_memcpy(to + done, &word, sizeof(word));
		if (is_string && tvm_mark_zero(word)) {
			done += tvm_first_marked(tvm_mark_zero(word));
			break;
		}
	}
	for (; !is_string && done < size; done++)
		unsafe_get_user(((char *)to)[done], from + done, fault);
	user_read_access_end();
	goto out;
fault:
	user_read_access_end();
	done = -1;
out:
	pagefault_enable();
	local_irq_restore(flags);
	return done;
}

static u32 left_in_page(unsigned long address)
{
	return PAGE_SIZE - offset_in_page(address);
}

int tvm_port_peek_user_string(char *to, s64 address, u32 room)
{
	u32 reach = round_down(left_in_page(address), sizeof(long));
	int size;

	if (!tapvm_is_address(address) || !IS_ENABLED(CONFIG_HAVE_EFFICIENT_UNALIGNED_ACCESS))
		return -1;
	address = tapvm_untagged(address);
	size = load_from_user(to, address, min_t(u32, round_up(room, sizeof(long)), reach), true);
	return size == reach && size < room ? -1 : size;
}

static bool read_user(void *to, unsigned long address, u32 size)
{
	u32 part;

	if (!tapvm_address_space(NULL))
		return false;
	for (; size; size -= part, address += part, to += part) {
		part = min(size, left_in_page(address));
		if (load_from_user(to, address, part, false) < 0 &&
		    !tapvm_read_untouched(to, address, part))
			return false;
	}
	return true;
}

bool tvm_port_read(void *to, s64 address, u32 size, bool user)
{
	if (!tapvm_is_address(address))
		return false;
	return user ? read_user(to, tapvm_untagged(address), size) :
		      read_kernel(to, address, size);
}
