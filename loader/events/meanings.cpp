// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/events/meanings.hpp"

#include <algorithm>
#include <cctype>

#include "bytecode/runtime/format.h"
#include "loader/events/migration.hpp"

namespace tapvm::loader {

namespace {

std::vector<bool> texts_among_arguments(std::string_view format) {
  std::vector<bool> is_text;
  const char* end = format.data() + format.size();
  tvm_piece piece{};
  for (const char* at = format.data(); at < end && tvm_format_next(&at, end, &piece) == nullptr;) {
    if (piece.conversion == 0) continue;
    if ((piece.flags & TVM_FORMAT_WIDTH_ARGUMENT) != 0) is_text.push_back(false);
    if ((piece.flags & TVM_FORMAT_PRECISION_ARGUMENT) != 0) is_text.push_back(false);
    is_text.push_back(std::string_view("sqmM").find(piece.conversion) != std::string_view::npos);
  }
  return is_text;
}

bool is_sound(const Meaning& meaning) {
  const std::vector<bool>& is_text = meaning.is_text;
  const auto is_word = [](std::string_view name) {
    return std::ranges::all_of(
        name, [](unsigned char byte) { return byte == '_' || std::isalnum(byte) != 0; });
  };
  const auto fits = [&](const Meaning::Field& field) {
    return field.argument < is_text.size() && is_word(field.name);
  };
  if (!std::ranges::all_of(meaning.fields, fits)) return false;
  const auto has_text = [&](const Meaning::Field& field) { return is_text[field.argument]; };
  if (meaning.is_of_global() && !std::ranges::all_of(meaning.fields, has_text)) return false;
  switch (meaning.kind) {
    case TVM_MEANS_GLOBAL:
      return !is_text.empty();
    case TVM_MEANS_AGGREGATE:
      return is_text.empty() || (is_text.size() >= kFigures &&
                                 std::count(is_text.end() - kFigures, is_text.end(), true) == 0);
    case TVM_MEANS_PART:
      return meaning.fields.size() <= 1 && is_word(meaning.name);
    case TVM_MEANS_STACK:
      return meaning.fields.size() == 4 && !has_text(meaning.fields[3]) &&
             std::all_of(meaning.fields.begin(), meaning.fields.end() - 1, has_text);
    case TVM_MEANS_USER_FRAMES:
      return meaning.fields.size() == 1 && has_text(meaning.fields[0]);
    default:
      return true;
  }
}

// An unread array does, if its values are numbers and some key is a string.
bool gives_stacks(const Meaning& meaning) {
  if (meaning.is_of_global()) {
    const std::vector<bool>& is_text = meaning.is_text;
    return std::find(is_text.begin(), is_text.end(), true) != is_text.end() && !is_text.back();
  }
  return meaning.kind == TVM_MEANS_STACK;
}

}  // namespace

Meanings::Meanings(const Program& program) {
  if (!program.settings().contains(TVM_MEANINGS_SETTING)) {
    // Its print_folded() gives only text, so that is read for stacks beside any array.
    for (const ShownGlobal& global : globals_shown_without_meanings(program)) {
      by_format_[global.format] = {global.kind, global.name,
                                   texts_among_arguments(program.text(global.format))};
    }
    return;
  }
  Meaning* last = nullptr;
  for (const tvm_meaning& record :
       std::span(program.image().meanings, program.image().meaning_count)) {
    if (record.kind == TVM_MEANS_FIELD) {
      if (last != nullptr) last->fields.push_back({program.text(record.name), record.subject});
    } else if (record.kind >= TVM_MEANING_KINDS || by_format_.contains(record.subject)) {
      last = nullptr;  // A later release's is shown as its text.
    } else {
      last = &by_format_[record.subject];
      *last = {static_cast<tvm_meaning_kind>(record.kind), program.text(record.name),
               texts_among_arguments(program.text(record.subject))};
    }
  }
  for (const auto& [format, meaning] : by_format_) {
    if (!is_sound(meaning)) {
      throw Failure(program.name() + " describes its output wrongly", "compile the script again");
    }
    give_stacks_ |= gives_stacks(meaning);
  }
}

}  // namespace tapvm::loader
