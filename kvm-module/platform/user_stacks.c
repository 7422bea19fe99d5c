// SPDX-License-Identifier: GPL-2.0-or-later
/* The port's view of the current task in user space: its registers, mappings and return probes. */
#include <linux/mm.h>
#include <linux/ptrace.h>
#include <linux/sched/task_stack.h>
#include <linux/uprobes.h>

#include "bytecode/runtime/state.h"
#include "kvm-module/platform/arch.h"
#include "kvm-module/platform/mappings.h"

static const struct tapvm_user_abi native_abi = TAPVM_NATIVE_ABI, narrow_abi = TAPVM_NARROW_ABI;
static const u8 narrow_registers[] = TAPVM_NARROW_REGISTERS;

#ifdef CONFIG_UPROBES
/* The return address that a return probe took from the frame that starts at `stack`, or 0. */
static unsigned long replaced_address(unsigned long stack)
{
	struct return_instance *next = current->utask ? current->utask->return_instances : NULL;
	unsigned long address, at;
	u32 i;

	/* The hit may have interrupted the freeing of one. */
	for (i = 0; next && i < MAX_URETPROBE_DEPTH && tapvm_peek(at, next->stack); i++) {
		if (at == stack && tapvm_peek(address, next->orig_ret_vaddr))
			return address;
		if (!tapvm_peek(next, next->next))
			break;
	}
	return 0;
}

/* Uprobes have a page in the process: the trampoline, then copies of the probed instructions. */
static unsigned long outside_uprobes(unsigned long address, unsigned long stack)
{
	const struct uprobe_task *task = current->utask;
	struct tapvm_mapping mapping;
	char name[sizeof("[uprobes]")];

	if (!task)
		return address;
	if (task->active_uprobe && address - task->xol_vaddr < UPROBE_XOL_SLOT_BYTES)
		return task->vaddr + (address - task->xol_vaddr);
	if (!task->return_instances || !tapvm_find_mapping(address, &mapping) || !mapping.special ||
	    !tapvm_peek(name, *mapping.special) || memcmp(name, "[uprobes]", sizeof(name)))
		return address;
	return replaced_address(stack) ?: address;
}
#else
#define outside_uprobes(address, stack) (address)
#endif

unsigned long tvm_port_user_return(unsigned long address, unsigned long stack, u32 word_size)
{
	unsigned long mask = ~(word_size == sizeof(long) ? native_abi.tag : narrow_abi.tag);

	return outside_uprobes(address & mask, stack - TAPVM_CALL_PUSHES(word_size)) & mask;
}

bool tvm_port_user_registers(const struct tvm_thread *thread, struct tvm_user_registers *registers)
{
	struct pt_regs *regs = thread ? (struct pt_regs *)&thread->user_registers : task_pt_regs(current);
	bool narrow = tapvm_is_narrow(regs);
	const struct tapvm_user_abi *abi = narrow ? &narrow_abi : &native_abi;
	u32 i;

	registers->pc = 0;
	/* Until an exec has loaded the new program, the registers are those of the old one. */
	if (!tapvm_address_space(thread) || !READ_ONCE(tapvm_address_space(thread)->start_code) ||
	    current->flags & PF_IO_WORKER)
		return true;
	registers->known = 0;
	for (i = 0; i < (narrow ? ARRAY_SIZE(narrow_registers) : ARRAY_SIZE(registers->values)); i++) {
		int offset = tvm_port_register_offset(narrow ? narrow_registers[i] : i, false);
		unsigned long value;

		if (offset < 0)
			continue;
		value = *(unsigned long *)((char *)regs + offset);
		registers->values[i] = narrow ? (u32)value : value;
		registers->known |= 1U << i;
	}
	registers->word_size = narrow ? sizeof(u32) : sizeof(long);
	registers->stack_pointer = abi->stack_pointer;
	registers->frame_pointer = abi->frame_pointer;
	registers->words_below = abi->words_below;
	registers->record_tops_frame = abi->record_tops_frame;
	registers->pc = tvm_port_user_return(instruction_pointer(regs),
					     registers->values[abi->stack_pointer],
					     registers->word_size);
	registers->helper_return =
		registers->word_size == sizeof(u32) ? tapvm_leave_helper(thread, registers) : 0;
	return true;
}

static bool find_copied_mapping(const struct tapvm_stack_copy *copy, unsigned long address,
				struct tvm_user_mapping *result)
{
	u32 i;

	for (i = 0; i < copy->mapping_count; i++) {
		if (address >= copy->mappings[i].start && address < copy->mappings[i].end) {
			*result = copy->mappings[i];
			return true;
		}
	}
	return false;
}

/* What a JIT maps twice has a file, but one that holds no program. */
static bool is_made_code(const struct tapvm_mapping *mapping)
{
	return mapping->flags & VM_EXEC && !mapping->special &&
	       (!mapping->inode || mapping->flags & VM_SHARED);
}

bool tvm_port_user_mapping(const struct tvm_thread *thread, unsigned long address,
			   struct tvm_user_mapping *result)
{
	struct tapvm_mapping mapping;

	if (thread && thread->copy)
		return find_copied_mapping(thread->copy, address, result);
	if (!tapvm_find_mapping_of(tapvm_address_space(thread), address, &mapping))
		return false;
	*result = (struct tvm_user_mapping){
		.start = mapping.start,
		.end = mapping.end,
		.executable = mapping.flags & VM_EXEC,
	};
	if (is_made_code(&mapping)) {
		const struct task_struct *task = thread ? thread->task : current;
		u64 process = tvm_mix(task->tgid, (unsigned long)tapvm_address_space(thread));

		result->offset = mapping.start;
		result->key = tvm_mix(process, upper_32_bits(mapping.start));
		return true;
	}
	if (!mapping.inode) {
		result->name = (unsigned long)mapping.special;
		/* The vDSO of 32-bit tasks has the same name. */
		result->key = tvm_mix(!upper_32_bits(mapping.start), result->name);
		return true;
	}
	result->offset = mapping.offset;
	result->file = mapping.inode;
	result->key = tapvm_key_of_inode(mapping.inode);
	return tapvm_peek(result->name, mapping.dentry->d_name.name);
}
