// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The kernel's own ways to find a mapping do not suit a hit. Releasing mmap_lock can wake a task,
 * and so take a lock that the probed code holds, and PREEMPT_RT forbids even trying it with
 * interrupts off. mas_walk() needs no lock, but spins until a writer is done, which the hit may
 * have interrupted. So this reads the tree by fault-safe copies, once, and believes the result only
 * if it is a mapping of this address in this address space.
 */
#include <linux/fs.h>
#include <linux/mm.h>

#include "bytecode/runtime/state.h"
#include "kvm-module/platform/compat.h"
#include "kvm-module/platform/mappings.h"

#define MOST_MAPPINGS	2048

#if TAPVM_HAS(MAPLE_TREE)
#define DEEPEST_TREE	12

/* Lowers `last` to the last address of the mapping, or of the gap. */
static struct vm_area_struct *guess_area(struct mm_struct *mm, unsigned long address,
					 unsigned long *last)
{
	unsigned long entry = (unsigned long)rcu_access_pointer(mm->mm_mt.ma_root);
	u32 depth;

	for (depth = 0; depth < DEEPEST_TREE; depth++) {
		struct maple_node *node = (struct maple_node *)(entry & ~MAPLE_NODE_MASK);
		enum maple_type type = entry >> MAPLE_NODE_TYPE_SHIFT & MAPLE_NODE_TYPE_MASK;
		bool has_gaps = type == maple_arange_64;
		u32 count = has_gaps ? ARRAY_SIZE(node->ma64.pivot) : ARRAY_SIZE(node->mr64.pivot);
		unsigned long pivots[ARRAY_SIZE(node->mr64.pivot)];
		u32 slot = 0;

		BUILD_BUG_ON(offsetof(typeof(*node), ma64.pivot) != offsetof(typeof(*node), mr64.pivot));
		if (!tapvm_peek(pivots, node->mr64.pivot))
			return NULL;
		/* A pivot is the last address of its slot. Unused ones are 0. */
		while (slot < count && pivots[slot] && pivots[slot] < address)
			slot++;
		if (slot < count && pivots[slot])
			*last = pivots[slot];
		if (!tapvm_peek(entry, (has_gaps ? node->ma64.slot : node->mr64.slot)[slot]))
			return NULL;
		if (type == maple_leaf_64)
			return (struct vm_area_struct *)entry;
	}
	return NULL;
}
#else
#define DEEPEST_TREE	48

/* The same for a red-black tree. */
static struct vm_area_struct *guess_area(struct mm_struct *mm, unsigned long address,
					 unsigned long *last)
{
	struct rb_node *node = READ_ONCE(mm->mm_rb.rb_node);
	u32 depth;

	for (depth = 0; node && depth < DEEPEST_TREE; depth++) {
		struct vm_area_struct *area = rb_entry(node, struct vm_area_struct, vm_rb);
		unsigned long start, end;

		if (!tapvm_peek(start, area->vm_start) || !tapvm_peek(end, area->vm_end))
			return NULL;
		if (address < end)
			*last = (address < start ? start : end) - 1;
		if (start <= address && address < end)
			return area;
		if (!tapvm_peek(node, *(address < start ? &node->rb_left : &node->rb_right)))
			return NULL;
	}
	return NULL;
}
#endif

static const char *special_name(struct vm_area_struct *area)
{
	struct vm_special_mapping *special;
	const char *name;
	char first;

	if (tapvm_peek(special, area->vm_private_data) && special && tapvm_peek(name, special->name) &&
	    tapvm_peek(first, *name) && first == '[')
		return name;
	return NULL;
}

static bool find_mapping(struct mm_struct *mm, unsigned long address, struct tapvm_mapping *mapping,
			 unsigned long *last)
{
	struct vm_area_struct *area = mm ? guess_area(mm, address, last) : NULL;
	struct mm_struct *owner;
	unsigned long page;
	struct file *file;

	*mapping = (struct tapvm_mapping){ .area = area };
	if (!area || !tapvm_peek(mapping->start, area->vm_start) ||
	    !tapvm_peek(mapping->end, area->vm_end) || !tapvm_peek(page, area->vm_pgoff) ||
	    !tapvm_peek(mapping->flags, area->vm_flags) || !tapvm_peek(file, area->vm_file) ||
	    !tapvm_peek(owner, area->vm_mm))
		return false;
	if (owner != mm || address < mapping->start || address >= mapping->end)
		return false;
	if (!file) {
		mapping->special = special_name(area);
		return true;
	}
	mapping->offset = (u64)page << PAGE_SHIFT;
	return tapvm_peek(mapping->inode, file->f_inode) &&
	       tapvm_peek(mapping->dentry, file->f_path.dentry);
}

bool tapvm_find_mapping_of(struct mm_struct *mm, unsigned long address,
			   struct tapvm_mapping *mapping)
{
	unsigned long last;

	return find_mapping(mm, address, mapping, &last);
}

u64 tapvm_key_of_inode(const struct inode *inode)
{
	typeof(inode->TAPVM_CHANGE_NS + 0) nanoseconds;
	const struct super_block *system;
	typeof(inode->i_ino + 0) number;
	time64_t seconds;
	u32 generation;
	loff_t size;

	if (!tapvm_peek(system, inode->i_sb) || !tapvm_peek(number, inode->i_ino) ||
	    !tapvm_peek(generation, inode->i_generation) || !tapvm_peek(size, inode->i_size) ||
	    !tapvm_peek(seconds, inode->TAPVM_CHANGE_SECONDS) ||
	    !tapvm_peek(nanoseconds, inode->TAPVM_CHANGE_NS))
		return 0;
	/* A later kernel keeps a flag above the nanoseconds, which stat() sets. */
	nanoseconds &= roundup_pow_of_two(NSEC_PER_SEC) - 1;
	return tvm_mix(tvm_mix(tvm_mix(tvm_mix(generation, (unsigned long)system), number), size),
		       seconds << 32 | nanoseconds);
}

long tvm_port_file_base(unsigned long file)
{
	struct tapvm_mapping mapping;
	unsigned long address = 0, base = 0;
	u32 count;

	for (count = 0; count < MOST_MAPPINGS; count++) {
		unsigned long last = ULONG_MAX;

		/* The process may have mapped the file as data too, but then no code follows. */
		if (find_mapping(tapvm_address_space(NULL), address, &mapping, &last) && file &&
		    (unsigned long)mapping.inode == file) {
			bool is_code = mapping.flags & VM_EXEC;

			/* A small file's code may share its first page with its headers. */
			if (!mapping.offset && !(is_code && base && mapping.start == base + PAGE_SIZE))
				base = mapping.start;
			if (is_code && base)
				return base;
		}
		if (last == ULONG_MAX)
			return 0;
		address = last + 1;
	}
	return -1;
}
