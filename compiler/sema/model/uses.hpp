// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// Where a program reads and writes its variables.

#include <functional>
#include <vector>

#include "compiler/sema/model/program.hpp"

namespace tapvm {

// `n++` and `n += 2` are reads only where their value is used. `delete` is both.
struct Use {
  bool reads = false;
  bool writes = false;
};

void for_each_use(const Stmt& code, const std::function<void(const Expr& variable, Use)>& visit);

// By the index of the global.
std::vector<Use> global_uses(const Program& program);

// `P` is Program, const or not.
template <typename P, typename Visitor>
void for_each_body(P& program, const Visitor& visit) {
  for (auto& function : program.functions) visit(function.body);
  for (auto& handler : program.handlers) {
    visit(handler.body);
    visit(handler.entry);
  }
}

}  // namespace tapvm
