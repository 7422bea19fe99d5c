// SPDX-License-Identifier: GPL-2.0-or-later
#include <fmt/core.h>

#include <set>

#include "bytecode/isa/isa.h"
#include "compiler/sema/guru/guru.hpp"
#include "compiler/sema/model/uses.hpp"
#include "compiler/syntax/embedded_c.hpp"
#include "compiler/syntax/walk.hpp"

namespace tapvm {
namespace {

class GuruSearch {
 public:
  GuruSearch(const Program& program, const SemaContext& context)
      : program_(program), context_(context), library_guru_(program.functions.size()) {}

  void run() {
    for (const Script* script : context_.library.user_scripts()) {
      for (const Expr& block : script->embedded_c) refuse(block.location, "embedded C");
    }
    while (mark_library_functions()) {
    }
    // Only an alias or a probe of the library's leaves no place in the user's text to point at.
    for (const bool in_library : {false, true}) {
      if (!reported_.empty() && in_library) return;
      for_each_body(program_, [&](const Body& body) {
        for_each_expr(body.code, [&](const Expr& expr) {
          if (is_guru(expr) && context_.sources.in_library(expr.location) == in_library) {
            refuse(expr.location, describe(expr));
          }
        });
      });
    }
  }

 private:
  bool is_guru(const Expr& expr) const {
    if (expr.kind == ExprKind::kCall) return library_guru_[expr.index];
    return expr.kind == ExprKind::kIntrinsic &&
           (tvm_intrinsics[expr.index].flags & TVM_FX_GURU) != 0;
  }

  bool mark_library_functions() {
    bool marked = false;
    for (std::size_t i = 0; i < program_.functions.size(); ++i) {
      const Function& function = program_.functions[i];
      if (library_guru_[i] || !context_.sources.in_library(function.location)) continue;
      for_each_expr(function.body.code, [&](const Expr& expr) {
        if (is_guru(expr)) library_guru_[i] = marked = true;
      });
    }
    return marked;
  }

  static std::string describe(const Expr& expr) {
    if (c_form(expr) != CForm::kNone) return "embedded C";
    if (expr.kind == ExprKind::kCall) return fmt::format("the function '{}'", expr.text);
    return "changing the traced program";
  }

  void refuse(Location location, std::string_view what) {
    if (!reported_.emplace(location.file, location.offset).second) return;
    context_.diagnostics.error(location, fmt::format("{} needs guru mode", what),
                               "add -g if you trust the script: it can then crash the machine");
  }

  const Program& program_;
  const SemaContext& context_;
  std::vector<bool> library_guru_;
  std::set<std::pair<FileId, std::uint32_t>> reported_;
};

}  // namespace

void refuse_guru_code(const Program& program, const SemaContext& context) {
  GuruSearch(program, context).run();
}

}  // namespace tapvm
