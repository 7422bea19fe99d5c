// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "compiler/syntax/script.hpp"

namespace tapvm {

// The declarations of some scripts, by name. It points into the scripts.
class Declarations {
 public:
  template <typename Decl>
  using Table = std::map<std::string, std::vector<const Decl*>, std::less<>>;

  void add(const Script& script);

  Table<AliasDecl> aliases;
  Table<FunctionDecl> functions;
  Table<GlobalDecl> globals;
};

}  // namespace tapvm
