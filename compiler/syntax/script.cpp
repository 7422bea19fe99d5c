// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/syntax/script.hpp"

#include "compiler/diagnostics/text.hpp"

namespace tapvm {

const Component* ProbePoint::find(std::string_view name) const {
  for (const Component& component : components) {
    if (component.name == name) return &component;
  }
  return nullptr;
}

std::string ProbePoint::text() const {
  std::string text;
  for (const Component& component : components) {
    if (!text.empty()) text += '.';
    text += component.name;
    const Expr& argument = component.argument;
    if (argument.kind == ExprKind::kNumber) text += '(' + std::to_string(argument.number) + ')';
    if (argument.kind == ExprKind::kString) text += '(' + quote(argument.text) + ')';
  }
  return text;
}

}  // namespace tapvm
