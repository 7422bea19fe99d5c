// SPDX-License-Identifier: GPL-2.0-or-later
/* Names a program's code, so that native code and profiles can be tied to it. */
#include "bytecode/format/digest.h"
#include "bytecode/platform/port.h"

/* Stored profiles hold the digest, so this never changes. It guards against mistakes only. */
static u64 stir(u64 digest, u64 word)
{
	digest = (digest ^ word) * 0x9e3779b97f4a7c15ULL;
	return digest ^ digest >> 29;
}

static u64 stir_bytes(u64 digest, struct tvm_bytes bytes)
{
	u32 i;

	for (i = 0; i < bytes.size; i++)
		digest = stir(digest, (u8)bytes.data[i]);
	tvm_port_yield();
	return stir(digest, bytes.size);
}

static u64 stir_function(u64 digest, const struct tvm_function *function)
{
	digest = stir(digest, (u64)function->instruction_count << 32 | function->result);
	digest = stir(digest, (u64)function->int_parameters << 32 | function->string_parameters);
	digest = stir(digest, (u64)function->int_registers << 32 | function->string_registers);
	return stir(digest, (u64)function->read_locks << 32 | function->write_locks);
}

static u64 stir_global(u64 digest, const struct tvm_global *global)
{
	digest = stir(digest, (u64)global->type << 32 | global->flags);
	digest = stir(digest, (u64)global->lock << 32 | global->histogram);
	return stir(digest, (u64)global->key_count << 32 | global->string_keys);
}

/* How many strings there are up to the last that the code names. Options add theirs after it. */
static u32 strings_in_code(const struct tvm_image *image)
{
	u64 count = 0;
	u32 i;

	for (i = 0; i < image->operand_count; i++)
		if (image->operands[i].kind == TVM_OPERAND_STRING)
			count = max_t(u64, count, image->operands[i].value + 1);
	for (i = 0; i < image->instruction_count; i++) {
		const struct tvm_instruction *instruction = &image->instructions[i];
		const struct tvm_operand *format = tvm_operands(image, instruction);

		if (instruction->opcode == TVM_PRINT || instruction->opcode == TVM_FORMAT)
			count = max_t(u64, count, format[instruction->opcode == TVM_FORMAT].value + 1);
	}
	return min_t(u64, count, image->string_count);
}

bool tvm_is_embedded_c(const struct tvm_image *image, const struct tvm_setting *setting)
{
	const u32 prefix = sizeof(TVM_C_SETTING) - 1;

	return setting->key < image->string_count && setting->value < image->string_count &&
	       image->strings[setting->key].size >= prefix &&
	       !memcmp(image->strings[setting->key].data, TVM_C_SETTING, prefix);
}

u64 tvm_image_digest(const struct tvm_image *image)
{
	u64 digest = stir(image->function_count, image->site_count);
	u32 strings = strings_in_code(image);
	u32 i;

	for (i = 0; i < strings; i++)
		digest = stir_bytes(digest, image->strings[i]);
	for (i = 0; i < image->function_count; i++)
		digest = stir_function(digest, &image->functions[i]);
	for (i = 0; i < image->global_count; i++)
		digest = stir_global(digest, &image->globals[i]);
	for (i = 0; i < image->instruction_count; i++)
		digest = stir(digest, (u32)image->instructions[i].opcode << 16 |
				      image->instructions[i].operand_count);
	for (i = 0; i < image->operand_count; i++)
		digest = stir(stir(digest, image->operands[i].kind), image->operands[i].value);
	for (i = 0; i < image->guard_count; i++)
		digest = stir(stir(digest, (u64)image->guards[i].start << 32 | image->guards[i].end),
			      image->guards[i].target);
	for (i = 0; i < image->site_count; i++)
		digest = stir(digest, (u64)image->sites[i].handler << 32 | image->sites[i].entry_handler);
	for (i = 0; i < image->setting_count; i++)
		if (tvm_is_embedded_c(image, &image->settings[i]))
			digest = stir_bytes(digest, image->strings[image->settings[i].value]);
	return digest;
}
