// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/sema/names/scopes.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/diagnostics/bpftrace.hpp"
#include "compiler/diagnostics/text.hpp"
#include "compiler/library/absent.hpp"
#include "compiler/sema/names/print_calls.hpp"
#include "compiler/sema/names/record_calls.hpp"

namespace tapvm {
namespace {

// Each suggestion looks at every function's name.
constexpr std::size_t kMaxSuggestions = 50;

}  // namespace

void Scopes::check_user_globals() {
  for (const Script* script : context_.library.user_scripts()) {
    for (const GlobalDecl& decl : script->globals) {
      for (const GlobalDecl* earlier : context_.library.globals(decl.name)) {
        if (earlier == &decl) break;
        const bool apart =
            earlier->location.file != script->file && (earlier->is_private || decl.is_private);
        if (apart || context_.sources.in_library(earlier->location)) continue;
        throw CompileError(decl.location, fmt::format("global '{}' is declared twice", decl.name))
            .note(earlier->location, "it was first declared here");
      }
    }
  }
}

const GlobalDecl* Scopes::global(const std::string& name, FileId from, bool sees_user_globals) {
  const GlobalDecl* users = nullptr;
  const GlobalDecl* librarys = nullptr;
  for (const GlobalDecl* decl : context_.library.globals(name)) {
    if (decl->location.file == from) return decl;
    const GlobalDecl*& first = context_.sources.in_library(decl->location) ? librarys : users;
    if (!decl->is_private && first == nullptr) first = decl;
  }
  return users != nullptr && sees_user_globals ? users : librarys;
}

const Overloads& Scopes::functions(const std::string& name, std::size_t arity, FileId from) {
  const auto [entry, added] = overloads_.try_emplace({name, arity, from});
  Overloads& found = entry->second;
  if (!added) return found;
  Overloads shared;
  for (const FunctionDecl* decl : context_.library.functions(name)) {
    if (decl->parameters.size() != arity) continue;
    if (!decl->is_private) shared.push_back(decl);
    if (decl->is_private && decl->location.file == from) found.push_back(decl);
  }
  if (found.empty()) found = std::move(shared);
  const auto rank = [&](const FunctionDecl* decl) {
    const bool in_library = context_.sources.in_library(decl->location);
    return std::pair(decl->priority.value_or(in_library ? 1 : 0), in_library);
  };
  std::stable_sort(found.begin(), found.end(),
                   [&](const FunctionDecl* a, const FunctionDecl* b) { return rank(a) < rank(b); });
  return found;
}

CompileError Scopes::explain_missing(const Expr& call) {
  const std::vector<const FunctionDecl*>& namesakes = context_.library.functions(call.text);
  if (!namesakes.empty()) {
    const FunctionDecl& decl = *namesakes.front();
    const std::string problem = decl.is_private && decl.location.file != call.location.file
                                    ? "is private to another file"
                                    : fmt::format("takes {} argument(s), not {}",
                                                  decl.parameters.size(), call.operands.size());
    return CompileError(call.location, fmt::format("function '{}' {}", call.text, problem))
        .note(decl.location, "it is defined here");
  }
  if (const auto reason = reason_for_absence(call.text + "()")) {
    return {call.location, fmt::format("there is no function '{}': {}", call.text, *reason)};
  }
  std::string hint = bpftrace_function_hint(call.text);
  if (hint.empty() && ++suggestions_ <= kMaxSuggestions) {
    std::vector<std::string> names = context_.library.names(NameKind::kFunction);
    for (std::string& name : print_function_names()) names.push_back(std::move(name));
    for (std::string& name : record_function_names()) names.push_back(std::move(name));
    hint = suggest(call.text, names);
    if (hint.empty()) hint = suggest(call.text, {"foreach", "if", "return", "while"});
  }
  return CompileError(call.location, fmt::format("unknown function '{}'", call.text))
      .hint(hint.empty() ? "tapvm --describe WORD searches the library" : hint);
}

}  // namespace tapvm
