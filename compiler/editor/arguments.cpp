// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/editor/arguments.hpp"

#include "compiler/target/model/symbol_table.hpp"
#include "compiler/target/object/object.hpp"
#include "compiler/target/program/binary.hpp"

namespace tapvm::editor {
namespace {

target::Object* object_of(target::Target& target, const Caret& caret) {
  if (caret.owner_kind == "module") return target.module(caret.owner);
  if (!caret.owner_kind.empty()) return &target.program(caret.owner);
  return caret.form.starts_with("process") ? &target.program(target.options().command)
                                           : &target.kernel();
}

// Symbols are far quicker to search than debug information.
std::vector<std::string> code_names(target::Object& object, const std::string& hidden,
                                    const std::string& word) {
  std::vector<std::string> names;
  for (const target::Symbol& symbol : object.symbols(hidden + word + '*')) {
    if (symbol.is_code) names.emplace_back(target::base_name(symbol.name).substr(hidden.size()));
  }
  return names;
}

}  // namespace

std::vector<std::string> argument_names(target::Target& target, const Caret& caret,
                                        const std::string& word) try {
  const std::string& component = caret.component;
  if (component == "module") return target.module_names(word + '*');
  target::Object* object = component == "process" ? nullptr : object_of(target, caret);
  if (object == nullptr) return {};
  if (component == "function" || component == "statement" || component == "callee") {
    return code_names(*object, "", word);
  }
  if (component == "trace" || component == "tracepoint")
    return code_names(*object, "__traceiter_", word);
  std::vector<std::string> names;
  if (component == "mark" && object->binary() != nullptr) {
    for (const target::Marker& marker : object->binary()->markers()) names.push_back(marker.name);
  }
  return names;
} catch (const target::Error&) {
  return {};
}

}  // namespace tapvm::editor
