// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/sema/names/resolver.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "bytecode/isa/isa.h"
#include "compiler/sema/elision/elide.hpp"
#include "compiler/sema/names/name_tables.hpp"
#include "compiler/sema/names/print_calls.hpp"
#include "compiler/sema/names/record_calls.hpp"
#include "compiler/syntax/build.hpp"
#include "compiler/syntax/embedded_c.hpp"
#include "compiler/syntax/failure.hpp"
#include "compiler/syntax/walk.hpp"

namespace tapvm {
namespace {

constexpr std::string_view kIntrinsicPrefix = "__tvm_";

bool resolve_intrinsic(Expr& call) {
  if (!call.text.starts_with(kIntrinsicPrefix)) return false;
  const std::string_view name = std::string_view(call.text).substr(kIntrinsicPrefix.size());
  for (std::uint32_t i = 0; i < TVM_INTRINSIC_COUNT; ++i) {
    if (tvm_intrinsics[i].name != name) continue;
    const std::size_t arity = std::string_view(tvm_intrinsics[i].arguments).size();
    if (arity != call.operands.size() && c_form(call) == CForm::kNone) {
      throw CompileError(call.location, fmt::format("intrinsic '{}' takes {} argument(s), not {}",
                                                    name, arity, call.operands.size()));
    }
    call.kind = ExprKind::kIntrinsic;
    call.index = i;
    adopt_name_list(call);
    return true;
  }
  return false;
}

Expr local_variable(const Body& body, std::size_t index) {
  Expr variable = build::variable(body.locals[index].name, body.locals[index].location);
  variable.scope = Scope::kLocal;
  variable.index = static_cast<std::uint32_t>(index);
  return variable;
}

}  // namespace

class Resolver::BodyResolver {
 public:
  // The built-in tapset's own code must not have its locals taken over by a user's globals. An
  // alias is different: it sets variables for the user.
  BodyResolver(Resolver& resolver, Body& body)
      : resolver_(resolver),
        context_(resolver.context_),
        body_(body),
        sees_user_globals_(!context_.library.is_builtin(body.code.location.file)) {
    for (std::uint32_t i = 0; i < body.locals.size(); ++i) locals_.emplace(body.locals[i].name, i);
  }

  void run() {
    for_each_expr(body_.code, [this](Expr& expr) { resolve(expr); });
  }

 private:
  void resolve(Expr& expr) {
    if (expr.scope != Scope::kUnresolved) return;
    if (expr.kind == ExprKind::kVariable) resolve_variable(expr);
    if (expr.kind == ExprKind::kCall) resolve_call(expr);
    if (is_store(expr) && expr.operands[0].kind == ExprKind::kLoad) {
      expr = make_failure(CompileError(expr.location, "this cannot be assigned to"), true);
    }
  }

  void resolve_variable(Expr& variable) {
    const bool must_be_global = std::exchange(variable.number, 0) == kMustBeGlobal;
    const auto local = locals_.find(variable.text);
    if (local == locals_.end() || must_be_global) {
      const FileId file = variable.location.file;
      if (const GlobalDecl* decl =
              resolver_.scopes_.global(variable.text, file, sees_user_globals_)) {
        warn_if_captured(variable, *decl);
        variable.scope = Scope::kGlobal;
        variable.index = resolver_.global_index(*decl);
        return;
      }
    }
    if (must_be_global) {
      context_.diagnostics.error(
          variable.location,
          fmt::format("'{}' in a probe condition is not a global", variable.text),
          fmt::format("declare it: global {}", variable.text));
    }
    const auto [entry, added] = locals_.try_emplace(variable.text, body_.locals.size());
    if (added) body_.locals.push_back({variable.text, variable.location, Type::kUnknown});
    variable.scope = Scope::kLocal;
    variable.index = entry->second;
  }

  void warn_if_captured(const Expr& variable, const GlobalDecl& decl) const {
    if (!context_.library.is_builtin(variable.location.file) ||
        context_.sources.in_library(decl.location)) {
      return;
    }
    context_.diagnostics.add(
        {Severity::kWarning,
         decl.location,
         fmt::format("a probe alias also uses a variable named '{}'", decl.name),
         {"rename the global unless the alias is meant to set it"},
         {{variable.location, "the alias uses it here"}}});
  }

  void resolve_call(Expr& call) {
    const Location location = call.location;
    try {
      if (resolve_print_call(call) || resolve_intrinsic(call)) return;
      const Overloads& overloads =
          resolver_.scopes_.functions(call.text, call.operands.size(), location.file);
      if (overloads.empty() && resolve_record_call(call)) return;
      if (overloads.empty()) throw resolver_.scopes_.explain_missing(call);
      call.scope = Scope::kGlobal;
      call.index = resolver_.function_index(overloads, 0);
    } catch (const CompileError& error) {
      call = make_failure(error, true);
    }
  }

  Resolver& resolver_;
  const SemaContext& context_;
  Body& body_;
  bool sees_user_globals_;
  std::unordered_map<std::string, std::uint32_t> locals_;
};

void Resolver::add_user_globals() {
  scopes_.check_user_globals();
  for (const Script* script : context_.library.user_scripts()) {
    for (const GlobalDecl& decl : script->globals) global_index(decl);
  }
}

void Resolver::resolve(Body& body) {
  BodyResolver(*this, body).run();
  finish_functions();
}

std::uint32_t Resolver::resolve(const FunctionDecl& decl) {
  const Overloads& overloads = scopes_.functions(decl.name, decl.parameters.size(),
                                                 decl.is_private ? decl.location.file : kNoFile);
  const auto position = std::find(overloads.begin(), overloads.end(), &decl) - overloads.begin();
  const std::uint32_t index = function_index(overloads, static_cast<std::size_t>(position));
  finish_functions();
  return index;
}

std::uint32_t Resolver::clone(std::uint32_t function) {
  program_.functions.push_back(program_.functions[function]);
  traits_.push_back({traits_[function].effect, false});
  return static_cast<std::uint32_t>(traits_.size() - 1);
}

std::uint32_t Resolver::global_index(const GlobalDecl& decl) {
  const auto [entry, added] = globals_.try_emplace(&decl, program_.globals.size());
  if (added) {
    Global& global = program_.globals.emplace_back();
    global.name = decl.name;
    global.location = decl.location;
    global.size = decl.size;
    global.wraps = decl.wraps;
    global.initial = decl.initial;
    global.is_private = decl.is_private || scopes_.global(decl.name, kNoFile, true) != &decl;
  }
  return entry->second;
}

std::uint32_t Resolver::function_index(const Overloads& overloads, std::size_t position) {
  const FunctionDecl& decl = *overloads[position];
  const auto [entry, added] = functions_.try_emplace(&decl, program_.functions.size());
  if (added) {
    const auto arity = static_cast<std::uint32_t>(decl.parameters.size());
    program_.functions.push_back({decl.name, decl.location, decl.result, arity, {}});
    pending_.push_back({entry->second, &overloads, position});
  }
  return entry->second;
}

void Resolver::resolve_function(const Pending& pending) {
  const FunctionDecl& decl = *(*pending.overloads)[pending.position];
  Body body{{}, decl.body};
  for (const Parameter& parameter : decl.parameters) {
    body.locals.push_back({parameter.name, parameter.location, parameter.type});
  }
  lower_next(body, pending);
  BodyResolver(*this, body).run();
  program_.functions[pending.index].body = std::move(body);
}

// `next` passes the arguments, as they came in, to the following overload.
void Resolver::lower_next(Body& body, const Pending& pending) {
  std::vector<Stmt*> nexts;
  for_each_stmt(body.code, [&](Stmt& stmt) {
    if (stmt.kind == StmtKind::kNext) nexts.push_back(&stmt);
  });
  if (nexts.empty()) return;

  std::vector<Stmt> code;
  Expr call = build::call("__tvm_error", build::list(build::string("all functions exhausted")));
  const bool last = pending.position + 1 == pending.overloads->size();
  if (!last) {
    call = build::call(program_.functions[pending.index].name, {});
    call.scope = Scope::kGlobal;
    call.index = function_index(*pending.overloads, pending.position + 1);
    for (std::size_t i = 0, arity = body.locals.size(); i < arity; ++i) {
      body.locals.push_back({fmt::format("__argument{}", i + 1), body.locals[i].location, {}});
      call.operands.push_back(local_variable(body, arity + i));
      code.push_back(build::evaluate(build::assign(call.operands.back(), local_variable(body, i))));
    }
  }
  for (Stmt* next : nexts) {
    call.location = next->location;
    next->kind = last ? StmtKind::kExpression : StmtKind::kReturn;
    next->expressions = build::list(call);
  }
  const Location location = body.code.location;
  code.push_back(std::move(body.code));
  body.code = build::block(std::move(code), location);
}

void Resolver::finish_functions() {
  const std::size_t first = traits_.size();
  while (!pending_.empty()) {
    const Pending pending = pending_.back();
    pending_.pop_back();
    resolve_function(pending);
  }
  extend_traits(traits_, program_.functions, context_.sources);
  for (Function& function : std::span(program_.functions).subspan(first)) {
    elide(function.body,
          {.context = context_, .traits = traits_, .warn = true, .is_function = true});
  }
}

}  // namespace tapvm
