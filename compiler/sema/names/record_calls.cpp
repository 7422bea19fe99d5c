// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/sema/names/record_calls.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "compiler/diagnostics/diagnostic.hpp"
#include "compiler/sema/names/print_calls.hpp"
#include "compiler/syntax/record_functions.hpp"

namespace tapvm {
namespace {

std::string record_usage(const Expr& call) {
  return call.text == "print_record"
             ? R"(write print_record("open", "pid", pid(), "path", path))"
             : R"(write printf_record("open", "%d opens\n", pid(), "pid", pid(), "path", path))";
}

const Expr& literal_at(const Expr& call, std::size_t at, std::string_view what) {
  const bool is_given = at < call.operands.size();
  if (is_given && call.operands[at].kind == ExprKind::kString) return call.operands[at];
  throw CompileError(is_given ? call.operands[at].location : call.location,
                     fmt::format("{} needs {} here, as a string literal", call.text, what))
      .hint(record_usage(call));
}

// So that it needs no quotes, in a line of text or to jq.
void require_word(const Expr& name) {
  const auto fits = [](char byte) {
    return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') || byte == '_' ||
           (byte >= '0' && byte <= '9');
  };
  if (!name.text.empty() && name.text[0] > '9' && std::ranges::all_of(name.text, fits)) return;
  throw CompileError(name.location, "this cannot name a record or a field")
      .hint("use letters, digits and underscores, and start with no digit");
}

void check_fields(const Expr& call, std::size_t first) {
  std::set<std::string_view> names;
  for (std::size_t at = first; at < call.operands.size(); at += 2) {
    const Expr& name = literal_at(call, at, "the name of a field");
    require_word(name);
    if (name.text.ends_with("_base64")) {
      throw CompileError(name.location, "JSON keeps the names that end in _base64 for exact bytes")
          .hint("rename the field");
    }
    if (!names.insert(name.text).second) {
      throw CompileError(name.location, fmt::format("there is a field '{}' already", name.text))
          .hint("rename one of them");
    }
    if (at + 1 == call.operands.size()) {
      throw CompileError(name.location, fmt::format("the field '{}' has no value", name.text))
          .hint(record_usage(call));
    }
  }
}

// Leaves the format's arguments after the record's name, and returns how many they are.
std::size_t take_record_format(Expr& call, std::string& format) {
  const Expr& literal = literal_at(call, 1, "a format");
  std::size_t wanted = 0;
  try {
    wanted = format_arguments(literal.text).size();
  } catch (CompileError& error) {
    throw std::move(error).or_at(literal.location);
  }
  if (wanted + 2 > call.operands.size()) {
    throw CompileError(call.location,
                       fmt::format("the format takes {} value(s), but {} gives it {}", wanted,
                                   call.text, call.operands.size() - 2))
        .hint(record_usage(call));
  }
  format = literal.text;
  call.operands.erase(call.operands.begin() + 1);
  return wanted;
}

}  // namespace

std::vector<std::string> record_function_names() {
  std::vector<std::string> names;
  for (const RecordFunction& function : kRecordFunctions) {
    if (!function.name.starts_with('_')) names.emplace_back(function.name);
  }
  return names;
}

bool resolve_record_call(Expr& call) {
  const auto* function = std::ranges::find(kRecordFunctions, call.text, &RecordFunction::name);
  if (function == std::end(kRecordFunctions)) return false;
  const bool is_plain = function->kind == TVM_MEANS_PLAIN_RECORD;
  require_word(literal_at(call, 0, "the record's name"));
  std::string format;
  const std::size_t shown = is_plain ? 0 : take_record_format(call, format);
  // A field that the text does not show may take two of the instruction's arguments.
  const std::size_t room = TVM_MAX_ARGUMENTS - std::min<std::size_t>(shown, TVM_MAX_ARGUMENTS);
  const std::size_t fields = (call.operands.size() - 1 - shown) / 2;
  if (shown > TVM_MAX_ARGUMENTS || fields > (is_plain ? room : room / 2)) {
    throw CompileError(call.location,
                       fmt::format("a record has room for {} values{}", TVM_MAX_ARGUMENTS,
                                   is_plain ? "" : ", where each field counts as two"))
        .hint("print several records");
  }
  check_fields(call, 1 + shown);
  call.number = function->kind;
  call.kind = ExprKind::kPrint;
  call.text = std::move(format);
  return true;
}

}  // namespace tapvm
