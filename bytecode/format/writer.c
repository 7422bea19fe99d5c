// SPDX-License-Identifier: GPL-2.0-or-later
/* Encodes a .tvm file. It checks nothing, so that tests can write files that must be refused. */
#include "bytecode/format/layout.h"
#include "bytecode/platform/port.h"

/* Counts every byte, and stores those that fit. */
struct writer {
	const struct tvm_image *image;
	u8 *buffer;
	size_t room;
	size_t size;
};

static void write_byte(struct writer *writer, u8 byte)
{
	if (writer->size < writer->room)
		writer->buffer[writer->size] = byte;
	writer->size++;
}

static void write_number(struct writer *writer, u64 value)
{
	for (; value >= 0x80; value >>= 7)
		write_byte(writer, value | 0x80);
	write_byte(writer, value);
}

static void write_signed(struct writer *writer, s64 value)
{
	write_number(writer, (u64)value << 1 ^ (u64)(value >> 63));
}

static void write_bytes(struct writer *writer, const struct tvm_bytes *bytes)
{
	u32 i;

	write_number(writer, bytes->size);
	for (i = 0; i < bytes->size; i++)
		write_byte(writer, bytes->data[i]);
}

static void write_operand(struct writer *writer, char letter, const struct tvm_operand *operand)
{
	if (!tvm_is_value_operand(letter)) {
		write_number(writer, operand->value);
	} else if (operand->kind == TVM_OPERAND_INT) {
		write_number(writer, TVM_OPERAND_INT);
		write_signed(writer, operand->value);
	} else {
		write_number(writer, (u64)operand->value << TVM_OPERAND_KIND_BITS | operand->kind);
	}
}

static void write_instruction(struct writer *writer, const struct tvm_instruction *instruction)
{
	const struct tvm_operand *operand = tvm_operands(writer->image, instruction);
	const char *letter = "";
	u32 left = instruction->operand_count;

	write_number(writer, instruction->opcode);
	if (instruction->opcode < TVM_OPCODE_COUNT)
		letter = tvm_opcodes[instruction->opcode].operands;
	for (; *letter && *letter != '*' && left; letter++, left--)
		write_operand(writer, *letter, operand++);
	if (*letter != '*')
		return;
	write_number(writer, left);
	while (left--)
		write_operand(writer, '*', operand++);
}

static void write_field(struct writer *writer, enum tvm_field_type type, const void *place)
{
	if (type == TVM_FIELD_U32)
		write_number(writer, *(const u32 *)place);
	else if (type == TVM_FIELD_S64)
		write_signed(writer, *(const s64 *)place);
	else if (type == TVM_FIELD_BYTES)
		write_bytes(writer, place);
	else
		write_instruction(writer, place);
}

static void write_records(struct writer *writer, const struct tvm_section *section)
{
	const char *record = *tvm_section_records(writer->image, section);
	u32 count = *tvm_section_count(writer->image, section);
	const struct tvm_field *field;

	write_number(writer, count);
	for (; count; count--, record += section->record_size)
		for (field = section->fields; field->type; field++)
			write_field(writer, field->type, record + field->offset);
}

static void write_header(struct writer *file)
{
	const u32 words[] = {
		TVM_MAGIC, TVM_FORMAT_VERSION, file->size,
		tvm_crc32(file->buffer + TVM_HEADER_SIZE, file->size - TVM_HEADER_SIZE),
	};
	u32 i;

	for (i = 0; i < TVM_HEADER_SIZE; i++)
		file->buffer[i] = words[i / 4] >> i % 4 * 8;
}

size_t tvm_image_write(const struct tvm_image *image, void *buffer, size_t room)
{
	struct writer file = { image, buffer, room, TVM_HEADER_SIZE };
	const struct tvm_section *section;

	for (section = tvm_sections; section < tvm_sections + TVM_SECTION_COUNT; section++) {
		struct writer measure = { .image = image };

		if (!*tvm_section_count(image, section))
			continue;
		write_records(&measure, section);
		write_number(&file, section->id);
		write_number(&file, measure.size);
		write_records(&file, section);
	}
	if (file.size <= room)
		write_header(&file);
	return file.size;
}
