// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/sema/targets/enum_names.hpp"

#include <fmt/core.h>

#include "bytecode/format/names.h"
#include "compiler/syntax/build.hpp"
#include "compiler/syntax/walk.hpp"

namespace tapvm {
namespace {

// Keeps the tree shallow, however many there are.
Expr first_that_is_named(std::span<Expr> texts, Temporaries& temporaries) {
  if (texts.size() == 1) return std::move(texts.front());
  const Expr text = temporaries.make();
  const std::size_t half = texts.size() / 2;
  Expr first = build::assign(text, first_that_is_named(texts.first(half), temporaries));
  return build::ternary(build::binary(Op::kNotEqual, std::move(first), build::string("")), text,
                        first_that_is_named(texts.subspan(half), temporaries));
}

// Each gives the value's name, or "". A table holds only short names of 32-bit values.
std::vector<Expr> look_ups(const std::map<std::int64_t, std::string>& names, const Expr& value) {
  constexpr std::size_t kMostInTable =
      (TVM_NAMES_MAX_SIZE - TVM_NAMES_HEADER_SIZE) / (TVM_NAMES_ENTRY_SIZE + TVM_NAMES_MAX_NAME);
  std::vector<Expr> texts;
  std::vector<std::string> tables;
  const auto add_if_equal = [&](Expr other, Expr text) {
    texts.push_back(build::ternary(build::binary(Op::kEqual, value, std::move(other)),
                                   std::move(text), build::string("")));
  };
  std::size_t tabled = 0;
  for (const auto& [number, name] : names) {
    if (number != static_cast<std::int32_t>(number) || name.size() > TVM_NAMES_MAX_NAME) {
      add_if_equal(build::number(number), build::string(name));
      continue;
    }
    if (tabled++ % kMostInTable == 0) tables.emplace_back();
    tables.back() += fmt::format("{}={} ", name, number);
  }
  for (std::string& table : tables) {
    Expr low_half = build::binary(Op::kShiftLeft, value, build::number(32));
    add_if_equal(build::binary(Op::kShiftRight, std::move(low_half), build::number(32)),
                 build::call("__tvm_name_of", build::list(build::string(std::move(table)), value)));
  }
  return texts;
}

}  // namespace

Expr expand_enum_name(Expr naming, Temporaries& temporaries) {
  const bool is_type_given = naming.operands.size() > 1;
  const Expr& typed = naming.operands.back();
  std::map<std::int64_t, std::string> names;
  if (typed.debug_type != nullptr) names = typed.debug_type->enumerators(is_type_given);
  if (names.empty() && is_type_given) {
    throw CompileError(typed.location, "this type is not an enumeration");
  }
  if (names.empty()) {
    throw CompileError(typed.location, "this value is not known to be of an enumeration")
        .hint(R"(name its type: @enumname(VALUE, "enum NAME"))");
  }
  const Expr value = temporaries.make();
  std::vector<Expr> texts = look_ups(names, value);
  texts.push_back(build::sprintf("%d", build::list(value)));
  Expr code = build::sequence(build::list(build::assign(value, std::move(naming.operands[0])),
                                          first_that_is_named(texts, temporaries)));
  for_each_expr(code, [&](Expr& expr) {
    if (!expr.location.known()) expr.location = naming.location;
  });
  return code;
}

}  // namespace tapvm
