// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A pretend kernel, which answers alike in every run and cannot be harmed. It is linked before
 * platform/hosted, which supplies whatever is not here.
 */
#include "bytecode/intrinsics/guru.h"
#include "tests/fuzz/machine/port.h"

#define PAGE_BYTES	4096
/* A page of return addresses. */
#define USER_STACK	0x100000
#define CLOCK_STEP_NS	1000000

static u64 clock_ns;

void fuzz_reset_clock(void)
{
	clock_ns = 0;
}

u64 tvm_port_local_ns(void)
{
	return clock_ns += CLOCK_STEP_NS;
}

u64 tvm_port_seed(void)
{
	return 1;
}

void cpu_relax(void)
{
}

s64 tvm_port_pid(void)
{
	return 7;
}

s64 tvm_port_tid(void)
{
	return 8;
}

bool tvm_port_fact(enum tvm_fact fact, s64 *value)
{
	if (fact == TVM_FACT_CYCLES)
		return false;
	*value = fact;
	return true;
}

bool tvm_port_look_up(enum tvm_lookup lookup, s64 key, s64 *value)
{
	if (key < 0 || key > 3)
		return false;
	*value = lookup + key;
	return true;
}

/* It has no NUL, as while a task is being renamed. */
void tvm_port_task_name(char name[TVM_TASK_NAME_SIZE])
{
	memset(name, 'n', TVM_TASK_NAME_SIZE);
}

void tvm_port_parent_name(char name[TVM_TASK_NAME_SIZE])
{
	memcpy(name, "parent\0leftover!", TVM_TASK_NAME_SIZE);
}

/* Pages take turns: text that never ends, any bytes, UTF-16 text, and a hole. */
static int byte_at(u64 address)
{
	if (address - USER_STACK < PAGE_BYTES)
		return address % 8 < 2 ? tvm_mix(0, address) & 0x5f : 0;
	switch (address / PAGE_BYTES % 4) {
	case 0:
		return 'a' + address % 26;
	case 1:
		return tvm_mix(0, address) & 0xff;
	case 2:
		return address % 2 ? (address % 64 < 32 ? 0 : 0xd8 + address % 8) : 'A';
	default:
		return -1;
	}
}

bool tvm_port_read(void *to, s64 address, u32 size, bool user)
{
	u32 i;

	FUZZ_REQUIRE(size <= TVM_READ_BLOCK);
	for (i = 0; i < size; i++) {
		int byte = byte_at((u64)address + i);

		if (byte < 0)
			return false;
		((u8 *)to)[i] = byte;
	}
	return true;
}

bool tvm_port_write(const void *from, s64 address, u32 size, bool user)
{
	volatile char last = 0;

	FUZZ_REQUIRE(size <= TVM_READ_BLOCK);
	while (size--)
		last = ((const char *)from)[size];
	(void)last;
	return byte_at(address) >= 0;
}

int tvm_port_act(enum tvm_deed deed, int number, const char *text)
{
	if (deed == TVM_DEED_DELAY) {
		FUZZ_REQUIRE(number > 0 && number <= 1000);
		/* Time runs fast, so that a long delay soon meets the deadline. */
		clock_ns += 100 * CLOCK_STEP_NS;
	}
	return text && !strlen(text) ? -1 : 0;
}

int tvm_port_register_offset(s64 number, bool returning)
{
	if (number == FUZZ_REGISTERS)
		return TVM_REGISTER_PC;
	return (u64)number < FUZZ_REGISTERS ? (int)(number * sizeof(long)) : TVM_REGISTER_MISSING;
}

unsigned long tvm_port_instruction_pointer(void *registers)
{
	return ((unsigned long *)registers)[0];
}

bool tvm_port_user_mode(void *registers)
{
	return ((unsigned long *)registers)[1] & 1;
}

bool tvm_port_symbol(s64 address, char text[TVM_SYMBOL_SIZE])
{
	memset(text, 's', TVM_SYMBOL_SIZE);
	text[(u64)address % TVM_SYMBOL_SIZE] = 0;
	return true;
}

int tvm_port_backtrace(void *registers, unsigned long start, bool returning, unsigned long *frames,
		       u32 room)
{
	u32 i;

	for (i = 0; i < room; i++)
		frames[i] = start - i;
	return room;
}

bool tvm_port_read_packet(void *to, s64 packet, u32 offset, u32 size)
{
	memset(to, offset, size);
	return packet & 1;
}

bool tvm_port_float_word(u32 index, u64 *word)
{
	*word = index;
	return index < 32;
}

long tvm_port_file_base(unsigned long file)
{
	return (long)(file % 3) - 1;
}

u32 tvm_port_sleeper_stack(s64 tid, unsigned long *frames, u32 room)
{
	return 0;
}

struct tvm_thread *tvm_port_hold_thread(s64 tid, unsigned long *frames, u32 room, u32 *count)
{
	return NULL;
}

void tvm_port_release_thread(struct tvm_thread *thread)
{
}

bool tvm_port_read_thread(const struct tvm_thread *thread, void *to, unsigned long address, u32 size)
{
	return tvm_port_read(to, address, size, true);
}

bool tvm_port_user_registers(const struct tvm_thread *thread, struct tvm_user_registers *registers)
{
	u64 choice = tvm_mix(0, tvm_port_local_ns());
	u32 i;

	*registers = (struct tvm_user_registers){
		.pc = choice % 8 ? (choice >> 8) % (2 * PAGE_BYTES) : 0,
		.helper_return = choice % 7 ? 0 : 100,
		.known = choice % 5 ? ~0U : 0x80,
		.word_size = choice % 3 ? 8 : 4,
		.stack_pointer = 7,
		.frame_pointer = 6,
	};
	for (i = 0; i < ARRAY_SIZE(registers->values); i++)
		registers->values[i] = USER_STACK + 64 * i;
	return true;
}

/* Pages take turns: the first file, the second, zeroed data or a vDSO, and a hole. */
bool tvm_port_user_mapping(const struct tvm_thread *thread, unsigned long address,
			   struct tvm_user_mapping *mapping)
{
	unsigned long page = address / PAGE_BYTES;
	bool named = page % 8 != 2;

	if (page % 4 == 3)
		return false;
	*mapping = (struct tvm_user_mapping){
		.start = page * PAGE_BYTES,
		.end = page * PAGE_BYTES + PAGE_BYTES,
		.file = page % 4 < 2 ? FUZZ_FILE(page % 4) : NULL,
		.name = named ? 1 + page % 2 * PAGE_BYTES : 0,
		.executable = named,
	};
	return true;
}
