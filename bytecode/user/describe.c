// SPDX-License-Identifier: GPL-2.0-or-later
#include "bytecode/format/user_table.h"
#include "bytecode/runtime/print.h"
#include "bytecode/user/describe.h"

static void write_number(struct tvm_sink *sink, const char *before, u32 number)
{
	tvm_sink_text(sink, before);
	tvm_sink_address(sink, number);
}

static void write_file(struct tvm_sink *sink, struct tvm_file_facts file, bool with_folder)
{
	struct tvm_bytes path = file.table.size ? tvm_user_path(file.table) : file.name;
	u32 start;

	for (start = with_folder ? 0 : path.size; start && path.data[start - 1] != '/'; start--)
		;
	tvm_sink_write(sink, path.data + start, path.size - start);
}

void tvm_describe_frame(struct tvm_sink *sink, const struct tvm_placed_frame *frame,
			struct tvm_file_facts file, bool is_caller, u32 form)
{
	bool has_file = form & TVM_WITH_FILE && (file.table.size || file.name.size);
	struct tvm_bytes symbol = { NULL, 0 };

	if (file.table.size)
		symbol = tvm_user_symbol(file.table, frame->offset, is_caller);
	if (!(form & TVM_WITH_NAME)) {
		if (has_file)
			write_file(sink, file, form & TVM_WITH_FOLDER);
		return;
	}
	if (symbol.size) {
		tvm_sink_text(sink, tvm_user_string(file.table, tvm_user_word(symbol, 2)).data);
		if (form & TVM_WITH_OFFSET)
			write_number(sink, "+", frame->offset - tvm_user_word(symbol, 0));
		if (form & TVM_WITH_SIZE)
			write_number(sink, "/", tvm_user_word(symbol, 1));
	} else {
		tvm_sink_address(sink, frame->address);
	}
	if (has_file) {
		tvm_sink_text(sink, " [");
		write_file(sink, file, form & TVM_WITH_FOLDER);
		if (!symbol.size)
			write_number(sink, "+", frame->offset);
		tvm_sink_text(sink, "]");
	}
}
