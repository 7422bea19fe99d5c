// SPDX-License-Identifier: GPL-2.0-or-later
/* checkpatch-ignore: AVOID_EXTERNS */
/*
 * Under CFI, a call by pointer traps unless the word before its target is the hash of the expected
 * type. Each tracepoint expects a type of its own, so a callback is reached through a stub that is
 * given that hash. A stub stays as it is until the module is unloaded.
 */
#include <linux/bitfield.h>
#include <linux/mutex.h>
#include <linux/stringify.h>
#include <linux/tracepoint.h>
#include <linux/vmalloc.h>

#include "kvm-module/platform/arch.h"

/* A distribution's kernel and all its modules have under a thousand types, and each takes one or two. */
#define STUBS		2048
#define LONGEST_ITERATOR 64

struct stub {
	u32 hash;
	u32 code[4];
};

extern const struct stub tapvm_stubs[STUBS];
extern void *tapvm_stub_targets[STUBS];
void *tapvm_stub_targets[STUBS] __used;
static DEFINE_MUTEX(stubs_lock);

asm(".pushsection .text\n"
	".balign 4\n"
	".globl tapvm_stubs\n"
	"tapvm_stubs:\n"
	".set .Lindex, 0\n"
	".rept " __stringify(STUBS) "\n"
	"	.word 0\n"
	"	hint #34\n"	/* bti c */
	"	adrp x16, tapvm_stub_targets + 8 * .Lindex\n"
	"	ldr x16, [x16, :lo12:tapvm_stub_targets + 8 * .Lindex]\n"
	"	br x16\n"
	"	.set .Lindex, .Lindex + 1\n"
	".endr\n"
	".popsection");

/* The check is `ldur wA, [xN, #-4]`, then two `movk` that put the hash in another register. */
static bool find_hash(const u32 *code, u32 *hash)
{
	u32 words[3], i;

	for (i = 0; i < LONGEST_ITERATOR && !copy_from_kernel_nofault(words, code + i, sizeof(words)); i++) {
		if ((words[0] & ~0x3ff) == 0xb85fc000 && words[1] >> 21 == 0x394 && words[2] >> 21 == 0x395) {
			*hash = FIELD_GET(GENMASK(20, 5), words[1]) | FIELD_GET(GENMASK(20, 5), words[2]) << 16;
			return true;
		}
	}
	return false;
}

/* The module's code is read-only, so this writes through a second mapping of the page. */
static bool set_hash(const struct stub *stub, u32 hash)
{
	struct page *page = vmalloc_to_page(&stub->hash);
	void *writable = vmap(&page, 1, VM_MAP, PAGE_KERNEL);

	if (!writable)
		return false;
	*(u32 *)(writable + offset_in_page(&stub->hash)) = hash;
	vunmap(writable);
	return true;
}

void *tapvm_typed_callback(struct tracepoint *tracepoint, void *callback)
{
	void *typed = ERR_PTR(-ENOMEM);
	u32 hash, i;

	if (!find_hash(tracepoint->iterator, &hash))
		return ERR_PTR(-EOPNOTSUPP);
	mutex_lock(&stubs_lock);
	for (i = 0; i < STUBS; i++) {
		if (!tapvm_stub_targets[i] && set_hash(&tapvm_stubs[i], hash))
			tapvm_stub_targets[i] = callback;
		if (tapvm_stub_targets[i] == callback && READ_ONCE(tapvm_stubs[i].hash) == hash)
			typed = (void *)tapvm_stubs[i].code;
		if (!tapvm_stub_targets[i] || !IS_ERR(typed))
			break;
	}
	mutex_unlock(&stubs_lock);
	return typed;
}
