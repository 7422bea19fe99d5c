/* SPDX-License-Identifier: GPL-2.0-or-later */
/* checkpatch-ignore: USE_LOCKDEP */
/*
 * Tells memory from devices. The kernel's fault-safe copies will read a device's registers, which
 * can have effects or, on ARM, raise an abort that nothing handles. pfn_valid() alone does not
 * tell: it also holds for holes that lie next to memory.
 */
#ifndef TAPVM_DEVICE_MEMORY_H
#define TAPVM_DEVICE_MEMORY_H

#include <linux/highmem.h>
#include <linux/mm.h>
#include <linux/vmalloc.h>

#include "kvm-module/platform/arch.h"

static inline bool is_page_array(unsigned long address)
{
#if defined(CONFIG_SPARSEMEM_VMEMMAP)
	return address >= (unsigned long)pfn_to_page(0) &&
	       pfn_valid(page_to_pfn((struct page *)address));
#else
	return false;
#endif
}

static inline bool tapvm_is_kernel_memory(unsigned long address)
{
	const void *place = (const void *)address;
	struct page *page;

	if (virt_addr_valid(place))
		return is_linear_memory(address);
	if (!is_vmalloc_addr(place) && !tapvm_is_among_modules(address))
		return is_page_array(address);
	page = vmalloc_to_page(place);
	return page && pfn_valid(page_to_pfn(page)) && is_mapped_memory(address, page);
}

static __always_inline pte_t entry_under(pmd_t pmd, unsigned long address)
{
	pte_t *table, entry;

	if (!IS_ENABLED(CONFIG_HIGHPTE) || !PageHighMem(pmd_page(pmd)))
		return ptep_get(pte_offset_kernel(&pmd, address));
	/* By the page, ARM would take kmap_lock, which the probed code may hold. */
	table = kmap_local_pfn(page_to_pfn(pmd_page(pmd)));
	entry = ptep_get(table + pte_index(address));
	kunmap_local(table);
	return entry;
}

/* While it holds a table's lock, the kernel may clear an entry that it is only changing. */
static inline bool is_unlocked(struct mm_struct *mm, pmd_t pmd)
{
	spinlock_t *lock = pte_lockptr(mm, &pmd);
	bool is_free;
	int word;

	/* After the first look at the entry. The copy fails if the table has just been freed. */
	smp_rmb();
	is_free = !copy_from_kernel_nofault(&word, lock, sizeof(word)) && !spin_is_locked(lock);
	/* Before the second. */
	smp_rmb();
	return is_free;
}

enum tapvm_question { TAPVM_IS_MEMORY, TAPVM_HAS_NO_ENTRY };

static __always_inline bool ask_under(pmd_t pmd, struct mm_struct *mm, unsigned long address,
				      enum tapvm_question question)
{
	pte_t entry;

	if (!pmd_present(pmd))
		return question == TAPVM_HAS_NO_ENTRY && pmd_none(pmd);
	if (pmd_leaf(pmd))
		return question == TAPVM_IS_MEMORY && is_user_memory(__pte(pmd_val(pmd)));
	entry = entry_under(pmd, address);
	if (question == TAPVM_IS_MEMORY)
		return pte_present(entry) && is_user_memory(entry);
	return pte_none(entry) && is_unlocked(mm, pmd) && pte_none(entry_under(pmd, address));
}

/*
 * Asks the page tables about an address. Interrupts must be off, which keeps page tables from being
 * freed. Each entry is read once, as another thread may clear it. SMP ARM without LPAE frees a table
 * regardless, but only once it is unlinked: what is read is still memory, nothing in it is followed,
 * and the copy then faults.
 */
static __always_inline bool tapvm_ask_tables(struct mm_struct *mm, unsigned long address,
					     enum tapvm_question question)
{
#if CONFIG_PGTABLE_LEVELS > 2
	pgd_t *pgdp = pgd_offset(mm, address), pgd = READ_ONCE(*pgdp);
	p4d_t *p4dp, p4d;
	pud_t *pudp, pud;

	if (pgd_none(pgd))
		return question == TAPVM_HAS_NO_ENTRY;
	p4dp = p4d_offset_lockless(pgdp, pgd, address);
	p4d = READ_ONCE(*p4dp);
	if (p4d_none(p4d))
		return question == TAPVM_HAS_NO_ENTRY;
	pudp = pud_offset_lockless(p4dp, p4d, address);
	pud = READ_ONCE(*pudp);
	if (!pud_present(pud))
		return question == TAPVM_HAS_NO_ENTRY && pud_none(pud);
	if (pud_leaf(pud))
		return question == TAPVM_IS_MEMORY && is_user_memory(__pte(pud_val(pud)));
	return ask_under(READ_ONCE(*pmd_offset_lockless(pudp, pud, address)), mm, address, question);
#else
	return ask_under(READ_ONCE(*pmd_off(mm, address)), mm, address, question);
#endif
}

#endif
