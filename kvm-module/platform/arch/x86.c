// SPDX-License-Identifier: GPL-2.0-or-later
#include <asm/vdso.h>

#include "bytecode/platform/port.h"
#include "kvm-module/platform/arch.h"
#include "kvm-module/platform/mappings.h"

#ifndef CONFIG_X86_64
#error "tapvm supports only 64-bit x86 kernels"
#endif

#define AT(field) offsetof(struct pt_regs, field)

int tvm_port_register_offset(s64 number, bool returning)
{
	static const u8 general[] = {
		AT(ax), AT(dx), AT(cx), AT(bx), AT(si), AT(di), AT(bp), AT(sp),
		AT(r8), AT(r9), AT(r10), AT(r11), AT(r12), AT(r13), AT(r14), AT(r15),
	};

	switch (number) {
	case 0 ... ARRAY_SIZE(general) - 1:
		return general[number];
	case 16:
		return TVM_REGISTER_PC;
	case 49:
		return AT(flags);
	case 51:
		return AT(cs);
	case 52:
		return AT(ss);
	case TAPVM_REGISTER_SYSCALL:
		return AT(orig_ax);
	default:
		return TVM_REGISTER_MISSING;
	}
}

/* A 32-bit task makes its system calls in the vDSO, whose file few machines have. */
unsigned long tapvm_leave_helper(const struct tvm_thread *thread,
				 struct tvm_user_registers *registers)
{
	const mm_context_t *context = &tapvm_address_space(thread)->context;
	unsigned long *stack = &registers->values[registers->stack_pointer];
	struct { u32 bp, dx, cx, caller; } pushed;

	if (!context->vdso_image ||
	    registers->pc != (unsigned long)context->vdso + context->vdso_image->sym_int80_landing_pad ||
	    !tvm_port_read_thread(thread, &pushed, *stack, sizeof(pushed)))
		return 0;
	registers->values[registers->frame_pointer] = pushed.bp;
	*stack += sizeof(pushed);
	return pushed.caller;
}

static void *past(void *code, const char *instruction, size_t size)
{
	return memcmp(code, instruction, size) ? code : code + size;
}

/* The code starts with no-ops for tracers and tail calls, which nothing here uses. */
void *tapvm_jit_entry(void *code)
{
#ifdef CONFIG_X86_KERNEL_IBT
	/* Such a CPU lets a call land only on the mark before them. */
	if (cpu_feature_enabled(X86_FEATURE_IBT))
		return code;
	if (*(u32 *)code == gen_endbr())
		code += ENDBR_INSN_SIZE;
#endif
	return past(past(code, "\x0f\x1f\x44\0\0", 5), "\x0f\x1f\0", 3);
}
