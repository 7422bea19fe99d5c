/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The instructions of a program on either side of a return address, which `code` points to. These look
 * at TAPVM_CODE_AROUND bytes of it each way.
 */
#ifndef TAPVM_USER_CALL_SITES_H
#define TAPVM_USER_CALL_SITES_H

#include "kvm-module/platform/arch.h"

/* Bit N is set if a call can start N bytes earlier. Read backwards, x86 code may allow several. */
u32 tapvm_call_sizes(const u8 *code, bool is_64_bit);
#if TAPVM_CALLS_VARY
/* At a function's entry: where there are several, the one that leads here. Otherwise 0. */
u8 tapvm_proven_call_size(struct pt_regs *regs, unsigned long return_address);
/* Whether the kernel can step over a call of the current task's. */
bool tapvm_can_probe_calls(void);
#else
#define tapvm_proven_call_size(regs, return_address) 0
#define tapvm_can_probe_calls() true
#endif

/*
 * How far past the address a breakpoint can go, though the kernel may yet refuse it. -ENOENT if
 * the call never returns, and -EINVAL if there is no such place.
 */
int tapvm_room_for_breakpoint(const u8 *code);

#endif
