// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// Which declaration a name means, seen from a given file.

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "compiler/sema/model/context.hpp"

namespace tapvm {

using Overloads = std::vector<const FunctionDecl*>;

class Scopes {
 public:
  explicit Scopes(const SemaContext& context) : context_(context) {}

  // Reports globals that the user's scripts declare twice.
  void check_user_globals();

  // The file's own, else the user's, else the library's; null if there is none.
  const GlobalDecl* global(const std::string& name, FileId from, bool sees_user_globals);

  // In the order in which they are tried. A file's private functions hide all others.
  const Overloads& functions(const std::string& name, std::size_t arity, FileId from);

  // Why `call` has no function.
  CompileError explain_missing(const Expr& call);

 private:
  const SemaContext& context_;
  std::map<std::tuple<std::string, std::size_t, FileId>, Overloads> overloads_;
  std::size_t suggestions_ = 0;
};

}  // namespace tapvm
