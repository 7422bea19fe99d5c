/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a function's first instruction calls. On entry the stack holds the address of the function's
 * body, and above it that of its caller. Each builds a struct tapvm_direct_frame below those two.
 */
#include <linux/linkage.h>
#include <asm/nospec-branch.h>
#include <asm/processor-flags.h>
#include <asm/ptrace-abi.h>
#include <asm/segment.h>
#include <asm/unwind_hints.h>

#include "kvm-module/platform/arch/x86_trampolines.h"

#define WHOLE_FRAME	(FRAME_SIZE + TAPVM_WRAP_SIZE)
/* Within a struct tapvm_wrap. */
#define TICKET		0
#define RECORD		8
#define FLAGS		(TAPVM_WRAP_SIZE - 8)
#define BODY		TAPVM_WRAP_SIZE
#define CALLER		(TAPVM_WRAP_SIZE + 8)

.macro begin
	UNWIND_HINT_FUNC
	ANNOTATE_NOENDBR
#ifdef CALL_DEPTH_ACCOUNT
	CALL_DEPTH_ACCOUNT
#endif
.endm

.macro each_argument action, saved
	.if \saved > 0; \action %rdi, RDI; .endif
	.if \saved > 1; \action %rsi, RSI; .endif
	.if \saved > 2; \action %rdx, RDX; .endif
	.if \saved > 3; \action %rcx, RCX; .endif
	.if \saved > 4; \action %r8, R8; .endif
	.if \saved > 5; \action %r9, R9; .endif
	.if \saved > 6; \action %rax, RAX; .endif
.endm

.macro save register, offset
	movq \register, \offset(%rsp)
.endm

.macro restore register, offset
	movq \offset(%rsp), \register
.endm

/* Xen's paravirtual guests have no direct calls, so the hooks for them need not be passed. */
.macro call_masked callback, flags
#ifdef CONFIG_TRACE_IRQFLAGS
	call \callback
#else
	cli
	call \callback
	testb $(X86_EFLAGS_IF >> 8), \flags + 1(%rsp)
	jz 1f
	sti
1:
#endif
.endm

.macro trampoline callback, saved, wraps=0, sleeps=0
	pushfq
	subq $(WHOLE_FRAME - 8), %rsp
	each_argument save, \saved
	.if \saved == TAPVM_SAVE_FRAME
	leaq FRAME_SIZE + CALLER(%rsp), %rax
	movq %rax, RSP(%rsp)
	movq %rbp, RBP(%rsp)
	movq $__KERNEL_CS, CS(%rsp)
	.endif
	movq %rsp, %rdi
	.if \sleeps
	call \callback
	.else
	call_masked \callback, (FRAME_SIZE+FLAGS)
	.endif
	each_argument restore, \saved
	.if \wraps
	cmpq $0, FRAME_SIZE + TICKET(%rsp)
	jnz .Lwrap
	.endif
	addq $WHOLE_FRAME, %rsp
	UNWIND_HINT_FUNC
	RET
.endm

	.text

.irp saved, 0, 1, 2, 3, 4, 5, 6, 7
SYM_CODE_START_LOCAL(tapvm_entry_\saved)
	begin
	trampoline tapvm_on_entry, \saved
SYM_CODE_END(tapvm_entry_\saved)

SYM_CODE_START_LOCAL(tapvm_wrap_\saved)
	begin
	trampoline tapvm_on_call, \saved, wraps=1
SYM_CODE_END(tapvm_wrap_\saved)
.endr

SYM_CODE_START(tapvm_leaving_trampoline)
	begin
	cmpq tapvm_seen_mark(%rip), %r10
	jne tapvm_wrap_7
	xorl %r10d, %r10d
	RET
SYM_CODE_END(tapvm_leaving_trampoline)

SYM_CODE_START(tapvm_bpf_trampoline)
	begin
	trampoline tapvm_on_bpf_link, TAPVM_SAVE_FRAME, sleeps=1
SYM_CODE_END(tapvm_bpf_trampoline)

/* Calls the body, with only the struct tapvm_wrap left on the stack. */
SYM_CODE_START_LOCAL(tapvm_wrapped_call)
.Lwrap:
	UNWIND_HINT type=UNWIND_HINT_TYPE_CALL sp_reg=ORC_REG_SP sp_offset=WHOLE_FRAME+8
	addq $FRAME_SIZE, %rsp
#ifdef CONFIG_UNWINDER_FRAME_POINTER
	movq CALLER(%rsp), %r11
	movq %rbp, RECORD(%rsp)
	movq %r11, RECORD + 8(%rsp)
	leaq RECORD(%rsp), %rbp
#endif
	movq BODY(%rsp), %r11
	/* A backtrace from the body goes on at the caller, or it would show the function twice. */
	UNWIND_HINT type=UNWIND_HINT_TYPE_CALL sp_reg=ORC_REG_SP sp_offset=CALLER+8
	call tapvm_jump_to_body
SYM_INNER_LABEL(tapvm_wrap_return, SYM_L_GLOBAL)
	ANNOTATE_NOENDBR
	/* First, so that no stack holds this address beside a ticket once its call has returned. */
	pushfq
#ifdef CONFIG_UNWINDER_FRAME_POINTER
	/* Unless unwrap.c has put it back, which it can do just before the instruction above. */
	leaq 8 + RECORD(%rsp), %r11
	cmpq %r11, %rbp
	cmoveq (%r11), %rbp
#endif
	subq $(FRAME_SIZE - 8), %rsp
	movq %rax, RAX(%rsp)
	movq %rbp, RBP(%rsp)
	movq %rsp, %rdi
	call_masked tapvm_on_return, (FRAME_SIZE-8)
	movq RAX(%rsp), %rax
	/* Two calls came here. A return to a bare return keeps the CPU's predictions of later ones. */
	movq $__fentry__, FRAME_SIZE + BODY(%rsp)
	addq $WHOLE_FRAME, %rsp
	UNWIND_HINT_FUNC
	RET
SYM_CODE_END(tapvm_wrapped_call)

/* A body does not start with the mark that an indirect jump may need, but a return needs none. */
SYM_CODE_START_LOCAL(tapvm_jump_to_body)
	UNWIND_HINT_FUNC
#ifdef CONFIG_X86_KERNEL_IBT
	call tapvm_return_to_body
	int3
	RET
#else
	JMP_NOSPEC r11
#endif
SYM_CODE_END(tapvm_jump_to_body)

#ifdef CONFIG_X86_KERNEL_IBT
SYM_CODE_START_LOCAL(tapvm_return_to_body)
	UNWIND_HINT_FUNC
	movq %r11, (%rsp)
	RET
SYM_CODE_END(tapvm_return_to_body)
#endif

	.section .rodata
	.balign 8

.irp kind, entry, wrap
SYM_DATA_START(tapvm_\kind\()_trampolines)
	.irp saved, 0, 1, 2, 3, 4, 5, 6, 7
	.quad tapvm_\kind\()_\saved
	.endr
SYM_DATA_END(tapvm_\kind\()_trampolines)
.endr
