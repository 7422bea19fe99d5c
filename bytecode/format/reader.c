// SPDX-License-Identifier: GPL-2.0-or-later
/* Decodes a .tvm file. Every byte of it is hostile until the verifier has spoken. */
#include "bytecode/format/layout.h"
#include "bytecode/format/refusal.h"

#define MAX_RECORDS	(1U << 22)
#define MAX_OPERANDS	(1U << 24)

struct reader {
	const u8 *start;
	const u8 *at;
	const u8 *end;
	struct tvm_image *image;
	struct tvm_refusal *refusal;
	bool failed;
};

/* Keeps the first fault. Reading may go on after one: it yields zeros. */
static bool fail(struct reader *reader, enum tvm_rule rule, const char *reason)
{
	if (!reader->failed) {
		tvm_refuse(reader->refusal, rule, "%s", reason);
		reader->refusal->offset = reader->at - reader->start;
	}
	reader->failed = true;
	return false;
}

static u64 read_number(struct reader *reader)
{
	u64 value = 0;
	u32 shift;

	for (shift = 0; shift < 64 && reader->at < reader->end; shift += 7) {
		u8 byte = *reader->at++;

		if (shift == 63 && byte > 1)
			break;
		value |= (u64)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return value;
	}
	fail(reader, TVM_RULE_ENCODING, "a number is cut short or too large");
	return 0;
}

static u32 read_up_to(struct reader *reader, u32 limit)
{
	u64 value = read_number(reader);

	if (value <= limit)
		return value;
	fail(reader, TVM_RULE_ENCODING, "a number is too large for its field");
	return 0;
}

static s64 read_signed(struct reader *reader)
{
	u64 value = read_number(reader);

	return value >> 1 ^ (0 - (value & 1));
}

static struct tvm_bytes read_bytes(struct reader *reader)
{
	struct tvm_bytes bytes;

	bytes.size = read_up_to(reader, ~0U);
	if (bytes.size > (size_t)(reader->end - reader->at)) {
		fail(reader, TVM_RULE_ENCODING, "a length runs past the end");
		bytes.size = 0;
	}
	bytes.data = (const char *)reader->at;
	reader->at += bytes.size;
	return bytes;
}

/* Until the image has room for operands, this only counts them. */
static void read_operand(struct reader *reader, char letter)
{
	struct tvm_image *image = reader->image;
	struct tvm_operand operand = { read_up_to(reader, ~0U), TVM_OPERAND_INDEX };

	if (tvm_is_value_operand(letter)) {
		operand.kind = operand.value & ((1 << TVM_OPERAND_KIND_BITS) - 1);
		operand.value >>= TVM_OPERAND_KIND_BITS;
		if (operand.kind == TVM_OPERAND_INT)
			operand.value = read_signed(reader);
	}
	if (image->operands)
		image->operands[image->operand_count] = operand;
	image->operand_count++;
}

static void read_instruction(struct reader *reader, struct tvm_instruction *instruction)
{
	const u8 *start = reader->at;
	u64 opcode = read_number(reader);
	const char *letter;

	if (opcode >= TVM_OPCODE_COUNT) {
		reader->at = start;
		fail(reader, TVM_RULE_OPCODE, "an opcode is unknown; a newer tapvm may know it");
		return;
	}
	instruction->opcode = opcode;
	instruction->file_offset = start - reader->start;
	instruction->first_operand = reader->image->operand_count;
	for (letter = tvm_opcodes[opcode].operands; *letter; letter++) {
		u32 count = *letter == '*' ? read_up_to(reader, TVM_MAX_ARGUMENTS) : 1;

		while (count--)
			read_operand(reader, *letter);
	}
	instruction->operand_count = reader->image->operand_count - instruction->first_operand;
}

static void read_field(struct reader *reader, enum tvm_field_type type, void *place)
{
	if (type == TVM_FIELD_U32)
		*(u32 *)place = read_up_to(reader, ~0U);
	else if (type == TVM_FIELD_S64)
		*(s64 *)place = read_signed(reader);
	else if (type == TVM_FIELD_BYTES)
		*(struct tvm_bytes *)place = read_bytes(reader);
	else
		read_instruction(reader, place);
}

static void read_records(struct reader *reader, const struct tvm_section *section)
{
	char *record = *tvm_section_records(reader->image, section);
	u32 count = *tvm_section_count(reader->image, section);
	const struct tvm_field *field;

	for (; count && !reader->failed; count--, record += section->record_size) {
		for (field = section->fields; field->type; field++)
			read_field(reader, field->type, record + field->offset);
		tvm_port_yield();
	}
}

static void *allocate(struct reader *reader, u32 count, size_t size)
{
	void *memory = tvm_port_alloc(count * size);

	if (!memory)
		fail(reader, TVM_RULE_MEMORY, "not enough memory to decode the program");
	return memory;
}

/* Reads the instructions again, now that the number of operands is known. */
static void read_operands(struct reader *reader, const struct tvm_section *section, const u8 *first)
{
	struct tvm_image *image = reader->image;

	if (image->operand_count > MAX_OPERANDS) {
		fail(reader, TVM_RULE_MEMORY, "the program has too many operands");
		return;
	}
	image->operands = allocate(reader, image->operand_count, sizeof(*image->operands));
	image->operand_count = 0;
	reader->at = first;
	read_records(reader, section);
}

static void read_section(struct reader *reader, const struct tvm_section *section)
{
	/* A record takes at least a byte, so a small file cannot ask for much memory. */
	u32 count = read_up_to(reader, min_t(size_t, reader->end - reader->at, MAX_RECORDS));
	char *records = allocate(reader, count, section->record_size);
	const u8 *first = reader->at;

	if (!records)
		return;
	*tvm_section_records(reader->image, section) = records;
	*tvm_section_count(reader->image, section) = count;
	read_records(reader, section);
	if (!reader->failed && section->fields[0].type == TVM_FIELD_INSTRUCTION)
		read_operands(reader, section, first);
	if (reader->at != reader->end)
		fail(reader, TVM_RULE_ENCODING, "a section has bytes left over");
}

static const struct tvm_section *find_section(u32 id)
{
	u32 i;

	for (i = 0; i < TVM_SECTION_COUNT; i++)
		if (tvm_sections[i].id == id)
			return &tvm_sections[i];
	return NULL;
}

static void read_sections(struct reader *reader)
{
	const u8 *file_end = reader->end;
	u32 last = 0;

	while (!reader->failed && reader->at < file_end) {
		u32 id = read_up_to(reader, ~0U);
		struct tvm_bytes body = read_bytes(reader);
		const struct tvm_section *section = find_section(id);

		if (id <= last) {
			fail(reader, TVM_RULE_ENCODING, "the sections are out of order");
		} else if (section) {
			reader->end = reader->at;
			reader->at = (const u8 *)body.data;
			read_section(reader, section);
			reader->end = file_end;
		} else if (id < TVM_FIRST_OPTIONAL_SECTION) {
			fail(reader, TVM_RULE_ENCODING,
			     "a section is unknown; a newer tapvm may know it");
		}
		last = id;
	}
}

static u32 header_word(const u8 *file, u32 index)
{
	return tvm_word_at((const char *)file + 4 * index);
}

static bool check_header(const u8 *file, size_t size, struct tvm_refusal *refusal)
{
	if (size < 4 || header_word(file, 0) != TVM_MAGIC)
		return tvm_refuse(refusal, TVM_RULE_MAGIC, "this is not a .tvm file");
	if (size < TVM_HEADER_SIZE)
		return tvm_refuse(refusal, TVM_RULE_CHECKSUM, "the file is truncated");
	if (!header_word(file, 1) || header_word(file, 1) > TVM_FORMAT_VERSION)
		return tvm_refuse(refusal, TVM_RULE_VERSION,
				  "the file has format version %u, and this tapvm reads up to %u",
				  header_word(file, 1), TVM_FORMAT_VERSION);
	if (size > TVM_MAX_FILE_SIZE)
		return tvm_refuse(refusal, TVM_RULE_MEMORY, "the file is over %u MiB",
				  TVM_MAX_FILE_SIZE >> 20);
	if (header_word(file, 2) != size)
		return tvm_refuse(refusal, TVM_RULE_CHECKSUM,
				  "the file is %s: it has %u bytes, and should have %u",
				  size < header_word(file, 2) ? "truncated" : "too long", (u32)size,
				  header_word(file, 2));
	if (header_word(file, 3) != tvm_crc32(file + TVM_HEADER_SIZE, size - TVM_HEADER_SIZE))
		return tvm_refuse(refusal, TVM_RULE_CHECKSUM,
				  "the file is corrupt: its checksum is wrong");
	return true;
}

bool tvm_image_read(struct tvm_image *image, const void *file, size_t size,
		    struct tvm_refusal *refusal)
{
	struct reader reader = { .start = file, .image = image, .refusal = refusal };

	memset(image, 0, sizeof(*image));
	if (!check_header(file, size, refusal)) {
		refusal->offset = 0;
		return false;
	}
	reader.at = reader.start + TVM_HEADER_SIZE;
	reader.end = reader.start + size;
	read_sections(&reader);
	return !reader.failed;
}

void tvm_image_release(struct tvm_image *image)
{
	u32 i;

	for (i = 0; i < TVM_SECTION_COUNT; i++)
		tvm_port_free(*tvm_section_records(image, &tvm_sections[i]));
	tvm_port_free(image->operands);
	memset(image, 0, sizeof(*image));
}
