// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/editor/arguments.hpp"

#include "base/paths.hpp"
#include "compiler/target/model/symbol_table.hpp"
#include "compiler/target/names/cxx_names.hpp"
#include "compiler/target/object/object.hpp"
#include "compiler/target/program/binary.hpp"

namespace tapvm::editor {
namespace {

target::Object* object_of(target::Target& target, const Caret& caret) {
  const auto given = [&](const char* component, const std::string& otherwise) {
    const auto found = caret.arguments.find(component);
    return found != caret.arguments.end() ? found->second : otherwise;
  };
  if (caret.arguments.contains("module")) return target.module(given("module", {}));
  if (!caret.form.starts_with("process")) return &target.kernel();
  target::Object& program = target.program(given("process", target.options().command));
  const std::string library = given("library", {});
  if (library.empty()) return &program;
  for (target::Object* loaded : target.libraries_of(program)) {
    if (base::file_name_of(loaded->name()).starts_with(library + '.')) return loaded;
  }
  return target.find_library(program, library);
}

// Symbols are far quicker to search than debug information.
std::vector<std::string> code_names(target::Object& object, const std::string& hidden,
                                    const std::string& word) {
  std::vector<std::string> names;
  for (const target::Symbol& symbol : object.symbols(hidden + word + '*')) {
    if (symbol.is_code && !target::is_mangled(symbol.name))
      names.emplace_back(target::base_name(symbol.name).substr(hidden.size()));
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
