// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/sema/elision/unread_globals.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "bytecode/format/image.h"
#include "compiler/sema/elision/elide.hpp"
#include "compiler/sema/elision/prune.hpp"
#include "compiler/sema/model/uses.hpp"
#include "compiler/syntax/build.hpp"
#include "compiler/syntax/operators.hpp"
#include "compiler/syntax/walk.hpp"

namespace tapvm {
namespace {

using build::list;

// Dropping one global can leave another unread. What is left after this many rounds does no harm.
constexpr int kMaxRounds = 4;

Expr typed(Type type, Expr expr) {
  expr.type = type;
  return expr;
}

// Writes the handler that prints one global.
class Display {
 public:
  Display(const Global& global, std::uint32_t index)
      : global_(global), place_(variable(global.name, global.type, Scope::kGlobal, index)) {}

  Body body() {
    body_.code = global_.keys.empty() ? scalar() : array();
    const auto locate = [&](auto& node) { node.location = global_.location; };
    for_each_expr(body_.code, locate);
    for_each_stmt(body_.code, locate);
    return std::move(body_);
  }

 private:
  static Expr variable(std::string name, Type type, Scope scope, std::size_t index) {
    Expr result = typed(type, build::variable(std::move(name)));
    result.scope = scope;
    result.index = static_cast<std::uint32_t>(index);
    return result;
  }

  static std::string_view conversion(Type type) { return type == Type::kString ? "\"%s\"" : "%d"; }

  Stmt print(std::string format, std::vector<Expr> arguments) const {
    arguments.insert(arguments.begin(), typed(Type::kString, build::string(global_.name)));
    Expr call = typed(Type::kVoid, build::node(ExprKind::kPrint, std::move(arguments)));
    call.number = global_.type == Type::kStats ? TVM_MEANS_AGGREGATE : TVM_MEANS_GLOBAL;
    call.text = std::move(format);
    return build::evaluate(std::move(call));
  }

  Expr extract(Extractor extractor) const {
    Expr result = typed(Type::kLong, build::node(ExprKind::kExtract, list(place_)));
    result.extractor = extractor;
    return result;
  }

  // One line: the label, whose conversions take `arguments`, then the value.
  Stmt line(std::string label, std::vector<Expr> arguments) const {
    if (global_.type != Type::kStats) {
      arguments.push_back(place_);
      return print(fmt::format("{}={}\n", label, conversion(global_.type)), std::move(arguments));
    }
    for (const Extractor extractor : {Extractor::kCount, Extractor::kMin, Extractor::kMax,
                                      Extractor::kSum, Extractor::kAverage}) {
      label += fmt::format(" {}=%d", spelling(extractor));
      arguments.push_back(extract(extractor));
    }
    return print(label + '\n', std::move(arguments));
  }

  Stmt scalar() const {
    if (global_.type != Type::kStats) return line(global_.name, {});
    return build::branch(extract(Extractor::kCount), line(global_.name, {}),
                         print(global_.name + " @count=0x0\n", {}));
  }

  Stmt array() {
    const Expr absent = typed(Type::kVoid, {});
    std::vector<Expr> head = list(place_, absent, absent);
    std::vector<Expr> keys;
    std::string label = global_.name;
    for (const Type type : global_.keys) {
      label += fmt::format("{}{}", keys.empty() ? '[' : ',', conversion(type));
      body_.locals.push_back({fmt::format("__key{}", keys.size() + 1), global_.location, type});
      keys.push_back(variable(body_.locals.back().name, type, Scope::kLocal, keys.size()));
    }
    head.insert(head.end(), keys.begin(), keys.end());
    place_ = typed(global_.type, build::node(ExprKind::kElement, list(place_)));
    place_.operands.insert(place_.operands.end(), keys.begin(), keys.end());
    Stmt loop = build::statement(StmtKind::kForeach, std::move(head),
                                 list(line(label + ']', std::move(keys))));
    loop.sort.direction = -1;
    return loop;
  }

  const Global& global_;
  Expr place_;
  Body body_;
};

}  // namespace

void drop_unread_library_globals(Program& program, const SemaContext& context) {
  for (int round = 0; round < kMaxRounds; ++round) {
    std::erase_if(program.handlers, [&](const Handler& handler) {
      return handler.body.code.empty() && context.sources.in_library(handler.location);
    });
    prune_program(program, context.sources);

    const std::vector<Use> uses = global_uses(program);
    std::vector<bool> unread(uses.size());
    for (std::size_t i = 0; i < uses.size(); ++i) {
      unread[i] = !uses[i].reads && context.sources.in_library(program.globals[i].location);
    }
    if (round + 1 == kMaxRounds || std::find(unread.begin(), unread.end(), true) == unread.end()) {
      return;
    }
    std::vector<FunctionTraits> traits;
    extend_traits(traits, program.functions, context.sources);
    ElisionRules rules{.context = context, .traits = traits, .unread_globals = &unread};
    for (Handler& handler : program.handlers) elide(handler.body, rules);
    rules.is_function = true;
    for (Function& function : program.functions) elide(function.body, rules);
  }
}

void print_unread_user_globals(Program& program, const SourceManager& sources) {
  const std::vector<Use> uses = global_uses(program);
  for (std::uint32_t i = 0; i < uses.size(); ++i) {
    const Global& global = program.globals[i];
    if (uses[i].reads || !uses[i].writes || sources.in_library(global.location)) continue;
    const Site end{.kind = SiteKind::kEnd, .point = "end", .name = "end"};
    program.handlers.push_back({global.location, Display(global, i).body(), {end}, {}, {}});
  }
}

}  // namespace tapvm
