// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/stacks/known_file.hpp"

#include <algorithm>

#include "bytecode/format/user_table.h"
#include "compiler/target/names/cxx_names.hpp"
#include "loader/events/frame_names.hpp"

namespace tapvm::loader {

void mark_as_guessed(Stack& stack, std::size_t frame) {
  stack.frames[frame] = stack.own(std::string(stack.frames[frame]).append(kGuessedSuffix));
}

FoundSymbol KnownFile::symbol_at(std::uint32_t offset, bool is_caller) const {
  if (made_code) {
    const std::uint64_t address = made_code_base | offset;
    const auto function = made_code->function_at(address - (is_caller ? 1 : 0));
    return function ? FoundSymbol{std::string(function->name), address - function->start}
                    : FoundSymbol();
  }
  if (symbols.bytes.empty()) return {};
  const tvm_bytes table{symbols.bytes.data(), static_cast<u32>(symbols.bytes.size())};
  const tvm_bytes symbol = tvm_user_symbol(table, offset, is_caller);
  if (symbol.size == 0) return {};
  return {target::readable_name(tvm_user_string(table, tvm_user_word(symbol, 2)).data),
          offset - tvm_user_word(symbol, 0)};
}

std::vector<NamedFrame> KnownFile::frames_at(std::uint32_t offset, bool is_caller, bool with_lines,
                                             Texts& texts) {
  const std::string name = symbol_at(offset, is_caller).name;
  // A caller is still in its call, which ends where it will go on.
  offset -= is_caller ? 1 : 0;
  std::vector<target::SourceFrame> calls = debug_info.frames_at(offset, with_lines);
  calls.resize(std::max<std::size_t>(calls.size(), 1));
  std::vector<NamedFrame> frames;
  for (const target::SourceFrame& call : calls) {
    const bool is_inlined = !frames.empty();
    const bool has_name = is_inlined || !name.empty();
    frames.push_back(
        {texts.kept(has_name ? frame_named(is_inlined ? call.function : name)
                             : frame_of_file(path)),
         {path, build_id, offset, texts.kept(call.source), call.line, has_name, is_inlined}});
  }
  return frames;
}

}  // namespace tapvm::loader
