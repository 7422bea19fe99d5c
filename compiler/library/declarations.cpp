// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/library/declarations.hpp"

namespace tapvm {

void Declarations::add(const Script& script) {
  for (const AliasDecl& alias : script.aliases) {
    for (const ProbePoint& name : alias.names) aliases[name.text()].push_back(&alias);
  }
  for (const FunctionDecl& function : script.functions) {
    functions[function.name].push_back(&function);
  }
  for (const GlobalDecl& global : script.globals) globals[global.name].push_back(&global);
}

}  // namespace tapvm
