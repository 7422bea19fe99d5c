// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The mapping, the file and the page can all go at any time. So each is read by fault-safe copies,
 * and the bytes are believed only if the page holds that part of that file before and after.
 */
#include <linux/pagemap.h>
#include <linux/uaccess.h>

#include "bytecode/platform/port.h"
#include "kvm-module/platform/compat.h"
#include "kvm-module/platform/device_memory.h"
#include "kvm-module/platform/mappings.h"
#include "kvm-module/platform/untouched.h"

#define DEEPEST_INDEX DIV_ROUND_UP(BITS_PER_LONG, XA_CHUNK_SHIFT)

static bool has_no_entry(unsigned long address)
{
	unsigned long flags;
	bool has_none;

	local_irq_save(flags);
	has_none = tapvm_ask_tables(current->mm, address, TAPVM_HAS_NO_ENTRY);
	local_irq_restore(flags);
	return has_none;
}

/* A private mapping that was ever written to may have its own copy of the page, in swap. */
static bool mirrors_its_file(const struct tapvm_mapping *mapping, unsigned long address)
{
	struct anon_vma *copies;
	umode_t mode;

	return mapping->inode && (mapping->flags & (VM_READ | VM_HUGETLB | VM_IO | VM_PFNMAP)) == VM_READ &&
	       tapvm_peek(mode, mapping->inode->i_mode) && S_ISREG(mode) &&
	       tapvm_peek(copies, mapping->area->anon_vma) &&
	       (!copies || !(mapping->flags & (VM_WRITE | VM_ACCOUNT)) ||
		has_no_entry(address));
}

static struct tapvm_folio *guess_folio(struct address_space *cache, pgoff_t index)
{
	void *entry;
	u32 depth;

	if (!tapvm_peek(entry, cache->i_pages.xa_head))
		return NULL;
	for (depth = 0; depth < DEEPEST_INDEX && xa_is_node(entry); depth++) {
		struct xa_node *node = xa_to_node(entry);
		u8 shift;

		if (!tapvm_peek(shift, node->shift) || shift >= BITS_PER_LONG ||
		    !tapvm_peek(entry, node->slots[index >> shift & XA_CHUNK_MASK]) ||
		    (xa_is_sibling(entry) && !tapvm_peek(entry, node->slots[xa_to_sibling(entry)])))
			return NULL;
	}
	return xa_is_internal(entry) || xa_is_value(entry) ? NULL : entry;
}

/* The page of a folio that now holds that part of the file, or NULL. */
static struct page *page_holding(struct tapvm_folio *folio, struct address_space *cache,
				 pgoff_t index)
{
	struct address_space *owner;
	unsigned long flags;
	pgoff_t first;

	if (!folio || !tapvm_peek(owner, folio->mapping) || owner != cache ||
	    !tapvm_peek(flags, folio->flags) || !(flags & BIT(PG_uptodate)) ||
	    !tapvm_peek(first, folio->index) || !pfn_valid(folio_pfn(folio)))
		return NULL;
	/* Only a folio of several pages has more to it than its first page's record. */
	if (index != first && (!(flags & BIT(PG_head)) || index - first >= folio_nr_pages(folio)))
		return NULL;
	return pfn_to_page(folio_pfn(folio) + (index - first));
}

bool tapvm_copy_from_page(void *to, struct page *page, u32 offset, u32 size)
{
	/* By the page, ARM would take kmap_lock, which the probed code may hold. */
	char *mapped = PageHighMem(page) ? kmap_local_pfn(page_to_pfn(page)) : page_address(page);
	/* Any user can have a page taken out of the kernel's map, with memfd_secret(). */
	bool is_read = !copy_from_kernel_nofault(to, mapped + offset, size);

	if (PageHighMem(page))
		kunmap_local(mapped);
	return is_read;
}

bool tapvm_read_untouched(void *to, unsigned long address, u32 size)
{
	struct tapvm_mapping mapping;
	struct address_space *cache;
	struct tapvm_folio *folio;
	struct page *page;
	pgoff_t index;

	if (!tapvm_find_mapping(address, &mapping) || !mirrors_its_file(&mapping, address) ||
	    !tapvm_peek(cache, mapping.inode->i_mapping))
		return false;
	index = (mapping.offset + (address - mapping.start)) >> PAGE_SHIFT;
	folio = guess_folio(cache, index);
	page = page_holding(folio, cache, index);
	/* The bytes are read between the two looks at the page. */
	smp_rmb();
	if (!page || !tapvm_copy_from_page(to, page, offset_in_page(address), size))
		return false;
	/* Likewise. */
	smp_rmb();
	return page == page_holding(folio, cache, index);
}
