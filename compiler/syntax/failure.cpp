// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/syntax/failure.hpp"

#include "compiler/syntax/build.hpp"

namespace tapvm {

// The hints and notes are kString operands; `number` is 1 on a note.
Expr make_failure(const CompileError& error, bool acts) {
  const Diagnostic& diagnostic = error.diagnostic();
  Expr failure = build::named(ExprKind::kFailure, diagnostic.message, diagnostic.location);
  failure.number = acts ? 1 : 0;
  for (const std::string& hint : diagnostic.hints) failure.operands.push_back(build::string(hint));
  for (const Note& note : diagnostic.notes) {
    failure.operands.emplace_back(build::string(note.message, note.location)).number = 1;
  }
  return failure;
}

bool failure_acts(const Expr& failure) {
  return failure.number != 0;
}

Diagnostic failure_diagnostic(const Expr& failure) {
  Diagnostic diagnostic{Severity::kError, failure.location, failure.text, {}, {}};
  for (const Expr& detail : failure.operands) {
    if (detail.number == 0) {
      diagnostic.hints.push_back(detail.text);
    } else {
      diagnostic.notes.push_back({detail.location, detail.text});
    }
  }
  return diagnostic;
}

}  // namespace tapvm
