// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "compiler/probes/values/scope.hpp"

namespace tapvm::probes {

// A context variable that has no C type.
struct PlainVariable {
  std::string name;  // With its `$`.
  // Throws if the value cannot be had.
  std::function<Expr()> value;
};

struct PlainContext {
  std::vector<PlainVariable> variables{};
  std::vector<std::pair<std::string, std::string>> texts{};  // Such as $$name.
  // Answers @cast, @var and @const, and if `has_more` for other variables too.
  ScopePtr outer{};
  bool has_more = false;
  ScopePtr entry{};  // Of a return probe.
};

ScopePtr make_plain_scope(PlainContext context);

}  // namespace tapvm::probes
