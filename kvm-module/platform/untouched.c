// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/highmem.h>
#include <linux/mm.h>
#include <linux/pagemap.h>
#include <linux/uaccess.h>

#include "kvm-module/platform/untouched.h"

DEFINE_PER_CPU(bool, tapvm_holds_no_lock);

/* A private mapping that was ever written to may have its own copy of a page, in swap. */
static bool mirrors_its_file(const struct vm_area_struct *area)
{
	return area && area->vm_file && S_ISREG(file_inode(area->vm_file)->i_mode) &&
	       (area->vm_flags & (VM_READ | VM_HUGETLB)) == VM_READ &&
	       (!area->anon_vma || !(area->vm_flags & (VM_WRITE | VM_ACCOUNT)));
}

bool tapvm_read_untouched(void *to, unsigned long address, u32 size)
{
	struct mm_struct *mm = current->mm;
	struct vm_area_struct *area;
	struct page *page = NULL;
	bool is_read;
	char *mapped;

	/* A real-time kernel forbids even trying the lock with interrupts off. */
	if (IS_ENABLED(CONFIG_PREEMPT_RT) || !raw_cpu_read(tapvm_holds_no_lock) || in_nmi() ||
	    offset_in_page(address) + size > PAGE_SIZE || !mmap_read_trylock(mm))
		return false;
	area = vma_lookup(mm, address);
	if (mirrors_its_file(area))
		page = find_get_page(area->vm_file->f_mapping,
				     area->vm_pgoff + ((address - area->vm_start) >> PAGE_SHIFT));
	mmap_read_unlock(mm);
	if (!page)
		return false;
	/* Any user can have a page taken out of the kernel's map, with memfd_secret(). */
	mapped = kmap_local_page(page);
	is_read = PageUptodate(page) &&
		  !copy_from_kernel_nofault(to, mapped + offset_in_page(address), size);
	kunmap_local(mapped);
	put_page(page);
	return is_read;
}
