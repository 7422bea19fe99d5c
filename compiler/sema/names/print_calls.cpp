// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/sema/names/print_calls.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "bytecode/runtime/format.h"
#include "compiler/diagnostics/diagnostic.hpp"
#include "compiler/syntax/build.hpp"
#include "compiler/syntax/walk.hpp"

namespace tapvm {
namespace {

// Each has a twin that starts with `s` and yields the string.
constexpr std::string_view kPrintFunctions[] = {"print", "println", "printd", "printdln", "printf"};

Expr take_literal(Expr& call, std::string_view what) {
  if (call.operands.empty() || call.operands.front().kind != ExprKind::kString) {
    throw CompileError(call.operands.empty() ? call.location : call.operands.front().location,
                       fmt::format("the {} of {} must be a string literal", what, call.text));
  }
  Expr literal = std::move(call.operands.front());
  call.operands.erase(call.operands.begin());
  return literal;
}

std::string take_format(Expr& call) {
  const Expr format = take_literal(call, "format");
  std::size_t wanted = 0;
  try {
    wanted = format_arguments(format.text).size();
  } catch (CompileError& error) {
    throw std::move(error).or_at(format.location);
  }
  if (wanted != call.operands.size()) {
    throw CompileError(call.location,
                       fmt::format("the format takes {} value(s), but {} gives it {}", wanted,
                                   call.text, call.operands.size()));
  }
  return format.text;
}

void arrange_values(Expr& call, bool delimited, bool newline) {
  const Expr delimiter = delimited ? take_literal(call, "delimiter") : Expr();
  if (call.operands.empty() && (delimited || !newline)) {
    throw CompileError(call.location, fmt::format("{} needs something to print", call.text));
  }
  // A histogram ends in a newline of its own.
  if (call.operands.size() == 1 && call.operands[0].kind == ExprKind::kHistogram) return;
  std::vector<Expr> values;
  for (Expr& value : call.operands) {
    if (delimited && !values.empty()) values.push_back(delimiter);
    values.push_back(std::move(value));
  }
  if (newline) values.push_back(build::string("\n", call.location));
  call.operands = std::move(values);
}

}  // namespace

std::vector<std::string> print_function_names() {
  std::vector<std::string> names;
  for (const std::string_view name : kPrintFunctions) {
    names.emplace_back(name);
    names.push_back('s' + std::string(name));
  }
  return names;
}

bool resolve_print_call(Expr& call) {
  const bool to_string = call.text.starts_with('s');
  const auto* name = std::find(std::begin(kPrintFunctions), std::end(kPrintFunctions),
                               std::string_view(call.text).substr(to_string ? 1 : 0));
  if (name == std::end(kPrintFunctions)) return false;
  std::string format;
  if (*name == "printf") {
    format = take_format(call);
  } else {
    arrange_values(call, name->starts_with("printd"), name->ends_with("ln"));
  }
  call.kind = to_string ? ExprKind::kSprint : ExprKind::kPrint;
  call.text = std::move(format);
  return true;
}

std::vector<Type> format_arguments(const std::string& format) {
  std::vector<Type> types;
  const char* end = format.data() + format.size();
  for (const char* at = format.data(); at < end;) {
    tvm_piece piece{};
    const char* fault = tvm_format_next(&at, end, &piece);
    if (fault != nullptr || piece.conversion == 'q') {
      throw CompileError(
          fmt::format("invalid format: {}", fault != nullptr ? fault : "unknown conversion"))
          .hint(
              "the conversions are %d %i %u %x %X %o %p %c %s %b %m %M, and %% for a percent sign");
    }
    if (piece.conversion == 0) continue;
    if ((piece.flags & TVM_FORMAT_WIDTH_ARGUMENT) != 0) types.push_back(Type::kLong);
    if ((piece.flags & TVM_FORMAT_PRECISION_ARGUMENT) != 0) types.push_back(Type::kLong);
    types.push_back(piece.conversion == 's' ? Type::kString : Type::kLong);
  }
  return types;
}

void write_format(Expr& print) {
  if (!print.text.empty() || prints_histogram(print) || has_meaning(print)) return;
  std::vector<Expr> arguments;
  for (Expr& value : print.operands) {
    if (value.kind == ExprKind::kString && value.text.find('%') == std::string::npos) {
      print.text += value.text;
    } else {
      print.text += value.type == Type::kString ? "%s" : "%d";
      arguments.push_back(std::move(value));
    }
  }
  print.operands = std::move(arguments);
}

}  // namespace tapvm
