// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/stacks/namer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "base/paths.hpp"
#include "bytecode/user/describe.h"
#include "loader/base/text.hpp"
#include "loader/events/frame_names.hpp"
#include "loader/program/drawn_text.hpp"

namespace tapvm::loader {

namespace {

constexpr std::size_t kMostRemembered = sizeof(long) == 8 ? 32768 : 2048;

tvm_bytes bytes_of(std::string_view text) {
  return {text.data(), static_cast<u32>(text.size())};
}

// So that it cannot pass for several words, or lines.
std::string as_one_word(std::string name) {
  std::ranges::replace(name, ' ', '_');
  return frame_named(name);
}

std::string_view cause_of(tvm_user_ending ending) {
  switch (ending) {
    case TVM_USER_NO_FILE:
      return " (no unwind table for this file)";
    case TVM_USER_NO_RULE:
      return " (no unwind rule covers this code)";
    case TVM_USER_UNREADABLE:
      return " (the return address cannot be read)";
    case TVM_USER_ASTRAY:
      return " (the return address is not in code)";
    case TVM_USER_TOO_DEEP:
      return " (deeper than MAXBACKTRACE)";
    case TVM_USER_TOO_SOON:
    case TVM_USER_POSTPONED:
      return " (its unwind table had not come yet)";
    default:
      return {};
  }
}

// The addresses of a backtrace's text; nothing stands for the mark of a cut.
std::vector<std::optional<std::uint64_t>> addresses_in(std::string_view text) {
  std::vector<std::optional<std::uint64_t>> addresses;
  for (const std::string& word : split(text, " ")) {
    addresses.emplace_back();
    if (!word.starts_with('.')) addresses.back() = std::strtoull(word.c_str(), nullptr, 16);
  }
  return addresses;
}

}  // namespace

Namer::Walk Namer::read(std::string_view placed) {
  tvm_placed_reader reader = tvm_open_placed(bytes_of(placed));
  std::optional<std::string> completed;
  if (reader.ending == TVM_USER_POSTPONED) completed = supplier_.completed_stack(reader.number);
  if (completed) reader = tvm_open_placed(bytes_of(*completed));
  Walk walk{{}, reader.ending};
  while (tvm_next_placed(&reader)) walk.frames.push_back(reader.frame);
  return walk;
}

void Namer::add_frames(KnownFile& file, const tvm_placed_frame& frame, bool is_caller,
                       Stack& stack) {
  if (file.made_code) {  // It can be replaced, so its names are not remembered.
    const std::uint64_t address = file.made_code_base | frame.offset;
    stack.add(stack.own(frame_named(file.symbol_at(frame.offset, is_caller).name)),
              {.file = "[made at run time]", .offset = address, .has_name = true});
    return;
  }
  if (by_place_.size() == kMostRemembered) by_place_.clear();
  const std::uint64_t key = std::uint64_t{frame.file} << 33 | std::uint64_t{frame.offset} << 1;
  std::vector<NamedFrame>& named = by_place_[key | (is_caller ? 1 : 0)];
  if (named.empty()) named = file.frames_at(frame.offset, is_caller, finds_lines_, texts_);
  for (const NamedFrame& each : named) stack.add(each.frame, each.place);
}

void Namer::add_user_frames(std::string_view placed, Stack& stack) {
  const Walk walk = read(placed);
  if (walk.ending != TVM_USER_WHOLE) stack.add(kCutFrame, {});
  for (std::size_t level = walk.frames.size(); level-- != 0;) {
    const tvm_placed_frame& frame = walk.frames[level];
    const std::size_t first = stack.frames.size();
    if (KnownFile* file = supplier_.file(frame.file)) {
      add_frames(*file, frame, level != 0, stack);
    } else {
      stack.add(kUnknownFrame, {});
    }
    if (frame.guessed) mark_as_guessed(stack, first);
  }
}

std::string Namer::word_for(const tvm_placed_frame& frame, bool is_caller) {
  const KnownFile* file = supplier_.file(frame.file);
  if (file == nullptr) return frame.file == 0 ? fmt::format("{:#x}", frame.address) : kUnknownFrame;
  const FoundSymbol symbol = file->symbol_at(frame.offset, is_caller);
  if (!symbol.name.empty()) return fmt::format("{}+{:#x}", as_one_word(symbol.name), symbol.offset);
  if (file->made_code) return fmt::format("{:#x}", file->made_code_base | frame.offset);
  return fmt::format("[{}+{:#x}]", as_one_word(std::string(base::file_name_of(file->path))),
                     frame.offset);
}

std::string Namer::line_for(const tvm_placed_frame& frame, bool is_caller, Layout layout) {
  constexpr u32 kBriefForm = TVM_WITH_NAME | TVM_WITH_OFFSET;
  constexpr u32 kFullForm = kBriefForm | TVM_WITH_SIZE | TVM_WITH_FILE | TVM_WITH_FOLDER;
  const KnownFile* file = supplier_.file(frame.file);
  tvm_file_facts facts{};
  if (file != nullptr) facts = {bytes_of(file->symbols.bytes), bytes_of(file->path)};
  std::string text = file != nullptr && file->made_code
                         ? word_for(frame, is_caller)
                         : printable(drawn_text([&](tvm_sink* sink) {
                             tvm_describe_frame(sink, &frame, facts, is_caller,
                                                layout == Layout::kBrief ? kBriefForm : kFullForm);
                           }));
  const std::string address = fmt::format("{:#x}", frame.address);
  if (layout != Layout::kBrief && !text.starts_with(address)) text.insert(0, address + " : ");
  return fmt::format(" {}{}\n", text, frame.guessed ? TVM_GUESSED_MARK : "");
}

std::string Namer::user_text(std::string_view placed, Layout layout) {
  const Walk walk = read(placed);
  std::string text;
  for (const tvm_placed_frame& frame : walk.frames) {
    const bool is_caller = &frame != walk.frames.data();
    if (layout == Layout::kWords) {
      text.append(word_for(frame, is_caller)).append(frame.guessed ? kGuessedSuffix : "") += ' ';
    } else {
      text += line_for(frame, is_caller, layout);
    }
  }
  if (walk.ending == TVM_USER_WHOLE) return text;
  if (layout == Layout::kWords) return text + "... ";
  return fmt::format("{} ...{}\n", text, layout == Layout::kStored ? "" : cause_of(walk.ending));
}

const Namer::KernelSymbol& Namer::kernel_symbol(std::uint64_t address) {
  if (by_kernel_address_.size() == kMostRemembered) by_kernel_address_.clear();
  const auto [known, is_new] = by_kernel_address_.try_emplace(address);
  if (is_new) {
    const std::string word = channel_.kernel_symbol(address);
    known->second = {texts_.kept(frame_named(word.substr(0, word.find('+'))).append(kKernelSuffix)),
                     word.empty() ? fmt::format("{:#x}", address) : word};
  }
  return known->second;
}

void Namer::add_kernel_frames(std::string_view addresses, Stack& stack) {
  const std::vector<std::optional<std::uint64_t>> all = addresses_in(addresses);
  for (auto address = all.rbegin(); address != all.rend(); ++address) {
    if (*address) {
      stack.add(kernel_symbol(**address).frame,
                {.file = kKernelFile, .offset = **address, .has_name = true});
    } else {
      stack.add(kCutFrame, {});
    }
  }
}

std::string Namer::kernel_words(std::string_view addresses) {
  std::string text;
  for (const std::optional<std::uint64_t>& address : addresses_in(addresses)) {
    text.append(address ? kernel_symbol(*address).word : "...") += ' ';
  }
  return text;
}

}  // namespace tapvm::loader
