// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/emit/image.hpp"

#include <fmt/core.h>

#include "bytecode/verifier/verifier.h"
#include "compiler/diagnostics/diagnostic.hpp"

namespace tapvm::emission {
namespace {

template <typename Record>
void attach(std::vector<Record>& records, Record*& first, u32& count) {
  first = records.data();
  count = static_cast<u32>(records.size());
}

tvm_bytes bytes_of(std::string_view text) {
  return {text.data(), static_cast<u32>(text.size())};
}

constexpr char kSplit[] = "split it into several scripts";

[[noreturn]] void refuse_size(const std::string& reason, const char* hint = kSplit) {
  throw CompileError("the script is too large: " + reason).hint(hint);
}

[[noreturn]] void report(const Image& image, const tvm_refusal& refusal) {
  if (refusal.rule == TVM_RULE_MEMORY) refuse_size(refusal.reason);
  const bool located = refusal.instruction < image.origins.size();
  throw CompileError(
      located ? image.origins[refusal.instruction] : Location{},
      fmt::format("internal error: the verifier refuses the compiled script: {}", refusal.reason))
      .hint("please report this with the script; compiling with -u may avoid it");
}

}  // namespace

std::vector<std::uint8_t> write_verified(Image& image) {
  std::vector<tvm_bytes> strings;
  for (std::uint32_t id = 0; id < image.strings.size(); ++id) {
    strings.push_back(bytes_of(image.strings[id]));
  }
  std::vector<tvm_table> tables;
  for (const std::string& names : image.name_tables) {
    tables.push_back({TVM_TABLE_NAMES, bytes_of(names)});
  }
  for (std::uint32_t id = 0; id < image.regex_tables.size(); ++id) {
    tables.push_back({TVM_TABLE_REGEX, bytes_of(image.regex_tables[id])});
  }
  for (std::uint32_t id = 0; id < image.exit_tables.size(); ++id) {
    tables.push_back({TVM_TABLE_EXITS, bytes_of(image.exit_tables[id])});
  }
  for (const std::string& table : image.user_tables) {
    tables.push_back({TVM_TABLE_USER_FILE, bytes_of(table)});
  }
  if (!image.kernel_lines.empty())
    tables.push_back({TVM_TABLE_KERNEL_LINES, bytes_of(image.kernel_lines)});

  tvm_image view{};
  attach(strings, view.strings, view.string_count);
  attach(tables, view.tables, view.table_count);
  attach(image.globals, view.globals, view.global_count);
  attach(image.functions, view.functions, view.function_count);
  attach(image.instructions, view.instructions, view.instruction_count);
  attach(image.operands, view.operands, view.operand_count);
  attach(image.guards, view.guards, view.guard_count);
  attach(image.sites, view.sites, view.site_count);
  attach(image.addresses, view.addresses, view.address_count);
  attach(image.settings, view.settings, view.setting_count);
  attach(image.locations, view.locations, view.location_count);
  attach(image.meanings, view.meanings, view.meaning_count);

  tvm_refusal refusal{};
  if (!tvm_verify(&view, &refusal)) report(image, refusal);
  const std::size_t size = tvm_image_write(&view, nullptr, 0);
  if (size > TVM_MAX_FILE_SIZE) {
    refuse_size(fmt::format("its bytecode is over {} MB", TVM_MAX_FILE_SIZE >> 20),
                image.user_tables.empty() ? kSplit : "name fewer files with -d and --ldd");
  }
  std::vector<std::uint8_t> file(size);
  tvm_image_write(&view, file.data(), file.size());
  return file;
}

}  // namespace tapvm::emission
