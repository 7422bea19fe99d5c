// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/sema/names/name_tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <unordered_map>

#include "bytecode/format/names.h"
#include "compiler/diagnostics/diagnostic.hpp"
#include "compiler/sema/model/uses.hpp"
#include "compiler/syntax/walk.hpp"

namespace tapvm {
namespace {

struct Constant {
  std::string_view name;
  std::uint32_t value;
  std::uint32_t mask;
};

bool takes_table(const Expr& expr) {
  return expr.kind == ExprKind::kIntrinsic &&
         (expr.index == TVM_INTRINSIC_name_of || expr.index == TVM_INTRINSIC_value_of ||
          expr.index == TVM_INTRINSIC_flag_names);
}

std::vector<Constant> parse_list(const Expr& list, bool flags) {
  const std::string& text = list.text;
  std::vector<Constant> constants;
  std::uint32_t next = flags ? 1 : 0;
  for (std::size_t at = 0; (at = text.find_first_not_of(' ', at)) != std::string::npos;) {
    const std::size_t end = std::min(text.find_first_of("= ", at), text.size());
    const std::string_view name = std::string_view(text).substr(at, end - at);
    at = end;
    const auto number_after = [&](char mark, std::uint32_t otherwise) {
      if (text[at] != mark || text[at + 1] == ' ') return otherwise;
      char* stop = nullptr;
      const long long number = std::strtoll(&text[at + 1], &stop, 0);
      if (stop != &text[at + 1]) at = static_cast<std::size_t>(stop - text.data());
      return static_cast<std::uint32_t>(number);
    };
    const std::uint32_t value = number_after('=', next);
    const std::uint32_t mask = number_after('/', flags && value != 0 ? value : ~0U);
    if (name.empty() || name.size() > TVM_NAMES_MAX_NAME || (at < text.size() && text[at] != ' ')) {
      throw CompileError(list.location, fmt::format("'{}' is malformed in a list of names", name))
          .hint("write NAME, NAME=VALUE or NAME=VALUE/MASK, with spaces between the items");
    }
    constants.push_back({name, value, mask});
    next = flags ? value << 1 : value + 1;
  }
  return constants;
}

std::string encode(const Expr& list, bool flags) {
  std::vector<Constant> constants = parse_list(list, flags);
  if (!flags) std::ranges::stable_sort(constants, {}, &Constant::value);
  std::string table;
  const auto append = [&](std::size_t word) {
    for (int shift = 0; shift < 32; shift += 8) table += static_cast<char>(word >> shift);
  };
  append(constants.size());
  std::size_t offset = TVM_NAMES_HEADER_SIZE + constants.size() * TVM_NAMES_ENTRY_SIZE;
  for (const Constant& constant : constants) {
    append(constant.value);
    append(constant.mask);
    append(offset | constant.name.size() << 16);
    offset += constant.name.size();
  }
  if (offset > TVM_NAMES_MAX_SIZE) {
    throw CompileError(list.location, "this list of names is too long").hint("split it");
  }
  for (const Constant& constant : constants) table += constant.name;
  return table;
}

}  // namespace

void adopt_name_list(Expr& intrinsic) {
  if (!takes_table(intrinsic)) return;
  Expr& list = intrinsic.operands.front();
  if (list.kind != ExprKind::kString) {
    throw CompileError(list.location, "a list of names must be a string literal");
  }
  list.kind = ExprKind::kNumber;
}

void build_name_tables(Program& program) {
  std::vector<std::string>& tables = program.name_tables;
  std::unordered_map<std::string, std::int64_t> numbers;
  for_each_body(program, [&](Body& body) {
    for_each_expr(body.code, [&](Expr& expr) {
      if (!takes_table(expr)) return;
      Expr& list = expr.operands.front();
      const auto [known, is_new] =
          numbers.try_emplace(encode(list, expr.index == TVM_INTRINSIC_flag_names), tables.size());
      if (is_new) tables.push_back(known->first);
      list.number = known->second;
    });
  });
}

}  // namespace tapvm
