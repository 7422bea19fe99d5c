// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/sema/targets/expander.hpp"

#include <fmt/core.h>

#include <optional>

#include "bytecode/isa/arithmetic.h"
#include "compiler/sema/elision/elide.hpp"
#include "compiler/sema/targets/chain.hpp"
#include "compiler/sema/targets/enum_names.hpp"
#include "compiler/syntax/build.hpp"
#include "compiler/syntax/failure.hpp"
#include "compiler/syntax/limits.hpp"
#include "compiler/syntax/walk.hpp"

namespace tapvm {
namespace {

bool needs_expansion(const Expr& expr) {
  return expr.kind >= ExprKind::kEntry && expr.kind != ExprKind::kFailure;
}

// Known even if the expression has more to do than yield it.
std::optional<bool> truth(const Expr& expr) {
  const Expr& last = expr.kind == ExprKind::kSequence ? expr.operands.back() : expr;
  if (last.kind != ExprKind::kNumber) return {};
  return last.number != 0;
}

// `value`, after whatever a condition of known truth has to do.
Expr after(Expr condition, Expr value) {
  if (condition.kind == ExprKind::kNumber) return value;
  const Location location = condition.location;
  const DebugTypePtr type = value.debug_type;
  Expr both = build::sequence(build::list(std::move(condition), std::move(value)));
  both.location = location;
  both.debug_type = type;
  return both;
}

void fold(Expr& expr) {
  const std::vector<Expr>& in = expr.operands;
  if (in.empty() || in.front().kind != ExprKind::kNumber || in.back().kind != ExprKind::kNumber) {
    return;
  }
  const std::int64_t first = in.front().number;
  if (expr.op == Op::kNegate) {
    expr = build::number(tvm_sub(0, first), expr.location);
  } else if (expr.op == Op::kNot) {
    expr = build::number(first == 0 ? 1 : 0, expr.location);
  } else if (expr.op == Op::kEqual || expr.op == Op::kNotEqual) {
    const bool holds = (first == in.back().number) == (expr.op == Op::kEqual);
    expr = build::number(holds ? 1 : 0, expr.location);
  }
}

}  // namespace

// The C type of a place that several values flow into. Values without one, such as 0, do not count.
struct JoinedType {
  DebugTypePtr type;
  bool mixed = false;

  void join(const DebugTypePtr& other) {
    if (other == nullptr || mixed) return;
    mixed = type != nullptr && !type->same_as(*other);
    type = mixed ? nullptr : other;
  }
};

class TargetExpander::BodyExpander : Temporaries {
 public:
  BodyExpander(TargetExpander& owner, Body& body, const TargetScope* scope, bool is_function)
      : owner_(owner), body_(body), scope_(scope), is_function_(is_function) {}

  // Returns the C type of the function's result.
  DebugTypePtr run() {
    expand(body_.code);
    owner_.resolver_.resolve(body_);
    return result_.type;
  }

 private:
  struct LocalState {
    JoinedType joined;
    bool assigned = false;
    bool followed = false;  // `->` has relied on its type.
  };

  // Types flow through calls, so the recursion spans several bodies.
  class Level {
   public:
    Level(std::size_t& depth, Location location) : depth_(++depth) {
      if (depth_ <= 3 * limits::kNesting) return;
      throw CompileError(location, "functions that use target expressions are nested too deeply");
    }
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;
    ~Level() { --depth_; }

   private:
    std::size_t& depth_;
  };

  Expr make() override {
    Expr variable = build::variable(fmt::format("__temporary{}", body_.locals.size()));
    variable.scope = Scope::kLocal;
    variable.index = static_cast<std::uint32_t>(body_.locals.size());
    body_.locals.push_back({variable.text, body_.code.location, Type::kUnknown});
    return variable;
  }

  void expand(Stmt& stmt) {
    const Level level(owner_.depth_, stmt.location);
    std::vector<Expr>& parts = stmt.expressions;
    // A loop's step comes after its body, which may be what gives a variable its type.
    const std::size_t early = stmt.kind == StmtKind::kLoop ? 2 : parts.size();
    for (Expr& part : std::span(parts).first(early)) expand(part);
    if (stmt.kind == StmtKind::kIf && truth(parts[0])) {
      Stmt chosen = std::move(stmt.body[*truth(parts[0]) ? 0 : 1]);
      expand(chosen);
      stmt = build::block(build::list(build::evaluate(std::move(parts[0])), std::move(chosen)));
      return;
    }
    for (Stmt& inner : stmt.body) expand(inner);
    for (Expr& part : std::span(parts).subspan(early)) expand(part);
    if (stmt.kind == StmtKind::kReturn) result_.join(parts[0].debug_type);
  }

  void expand(Expr& expr) {
    const Level level(owner_.depth_, expr.location);
    if (is_target_chain(expr)) return expand_target(expr);
    if (is_store(expr) && is_target_chain(expr.operands[0])) return expand_target_store(expr);
    if (expr.kind == ExprKind::kDefined) return expand_defined(expr);
    if (expr.kind == ExprKind::kEntry) return expand_entry(expr);
    if (expr.kind == ExprKind::kEnumName) return expand_naming(expr);
    if (expr.kind == ExprKind::kTernary) return expand_ternary(expr);
    if (expr.op == Op::kAnd || expr.op == Op::kOr) return expand_logical(expr);
    for (Expr& operand : expr.operands) expand(operand);
    if (expr.kind == ExprKind::kFailure) {
      ++failures_;
    } else if (expr.kind == ExprKind::kProbeWrite) {
      expr = build::number(expr.number, expr.location);
    } else if (expr.kind == ExprKind::kCall) {
      expr.index = owner_.callee_for(expr.index, scope_);
      expr.debug_type = owner_.state(expr.index).result;
    } else if (is_local(expr)) {
      expr.debug_type = locals_[expr.index].joined.type;
    } else if (expr.kind == ExprKind::kAssign && expr.op == Op::kNone) {
      note_assignment(expr);
    } else {
      fold(expr);
    }
  }

  void note_assignment(Expr& assignment) {
    assignment.debug_type = assignment.operands[1].debug_type;
    const Expr& place = assignment.operands[0];
    if (!is_local(place)) return;
    LocalState& local = locals_[place.index];
    local.assigned = true;
    local.joined.join(assignment.debug_type);
    if (local.joined.mixed && local.followed) {
      fail(assignment,
           CompileError(assignment.location,
                        fmt::format("'{}' is given pointers to different C types", place.text))
               .hint("use a variable for each type, or @cast where it is followed"));
    }
  }

  void fail(Expr& expr, const CompileError& error) {
    expr = make_failure(error, false);
    ++failures_;
  }

  // Expands the ordinary expressions within a chain; returns one that failed, or null.
  Expr* expand_within(Expr& chain) {
    Expr* failed = nullptr;
    for (Expr& part : chain.operands) {
      const bool is_base = &part == chain.operands.data() && chain.kind != ExprKind::kCast;
      const bool is_link = is_base && is_target_chain(part) && part.kind != ExprKind::kAddressOf;
      if (!is_link) expand(part);
      if (is_base && is_local(part)) locals_[part.index].followed = true;
      Expr* inner = is_link ? expand_within(part) : &part;
      if (inner != nullptr && inner->kind == ExprKind::kFailure) failed = inner;
    }
    return failed;
  }

  void expand_target(Expr& chain) {
    if (Expr* failed = expand_within(chain)) return replace_by_part(chain, *failed);
    const SemaContext& context = owner_.context_;
    const bool forgiving = context.options.skip_bad_variables && testing_ == 0;
    const bool is_text = chain.kind == ExprKind::kPretty || chain.text.starts_with("$$");
    const Location location = chain.location;
    try {
      chain = expand_chain(std::move(chain), scope_, context.providers.global_scope.get(), *this);
      if (context.options.skip_bad_variables) forgive_faults(chain);
    } catch (const CompileError& error) {
      if (!forgiving) return fail(chain, error);
      context.diagnostics.warning(
          error.diagnostic().location,
          fmt::format("{}; taken as {} for --skip-badvars", error.what(), is_text ? "\"\"" : "0"));
      chain = is_text ? build::string("", location) : build::number(0, location);
    }
  }

  // A failure here acts, so that the store is never dropped as unused.
  void expand_target_store(Expr& store) {
    if (store.operands.size() > 1) expand(store.operands[1]);
    if (const Expr* failed = expand_within(store.operands[0])) {
      Expr failure = *failed;
      failure.number = 1;
      store = std::move(failure);
      return;
    }
    try {
      store = expand_store(std::move(store), scope_, owner_.context_.providers.global_scope.get(),
                           *this);
    } catch (const CompileError& error) {
      store = make_failure(error, true);
      ++failures_;
    }
  }

  void expand_naming(Expr& naming) {
    for (Expr& part : naming.operands) {
      expand(part);
      if (part.kind == ExprKind::kFailure) return replace_by_part(naming, part);
    }
    try {
      naming = ask_at(naming.location, [&] { return expand_enum_name(naming, *this); });
    } catch (const CompileError& error) {
      fail(naming, error);
    }
  }

  void expand_defined(Expr& test) {
    Expr& subject = test.operands[0];
    const std::size_t before = failures_;
    ++testing_;
    expand(subject);
    --testing_;
    const bool defined = std::exchange(failures_, before) == before &&
                         (!is_local(subject) || locals_[subject.index].assigned);
    if (test.operands.size() == 1) {
      test = build::number(defined ? 1 : 0, test.location);
      return;
    }
    replace_by_part(test, test.operands[defined ? 0 : 1]);
    if (!defined) expand(test);
  }

  void expand_entry(Expr& entry) {
    std::shared_ptr<const TargetScope>& at_entry = owner_.entry_scope_;
    const bool in_site_scope = scope_ != nullptr && scope_ != at_entry.get() && !is_function_;
    if (in_site_scope && at_entry == nullptr) {
      at_entry = ask_at(entry.location, [&] { return scope_->at_entry(); });
    }
    if (!in_site_scope || at_entry == nullptr) {
      return fail(entry, CompileError(entry.location,
                                      "@entry works only in the handler of a return probe"));
    }
    const TargetScope* outer = std::exchange(scope_, at_entry.get());
    expand(entry.operands[0]);
    scope_ = outer;
    entry.debug_type = entry.operands[0].debug_type;
  }

  void expand_ternary(Expr& choice) {
    std::vector<Expr>& parts = choice.operands;
    expand(parts[0]);
    if (const std::optional<bool> known = truth(parts[0])) {
      Expr& chosen = parts[*known ? 1 : 2];
      expand(chosen);
      choice = after(std::move(parts[0]), std::move(chosen));
      return;
    }
    JoinedType joined;
    for (Expr& branch : std::span(parts).subspan(1)) {
      expand(branch);
      joined.join(branch.debug_type);
    }
    choice.debug_type = joined.type;
  }

  void expand_logical(Expr& logical) {
    const bool decisive = logical.op == Op::kOr;
    const Expr decided = build::number(decisive ? 1 : 0, logical.location);
    Expr& left = logical.operands[0];
    Expr& right = logical.operands[1];
    expand(left);
    if (truth(left) != decisive) expand(right);
    if (truth(left) == decisive || (right.kind == ExprKind::kNumber && truth(right) == decisive)) {
      logical = after(std::move(left), decided);
    } else if (left.kind == ExprKind::kNumber && truth(right)) {
      const bool value = *truth(right);
      logical = after(std::move(right), build::number(value ? 1 : 0, logical.location));
    }
  }

  TargetExpander& owner_;
  Body& body_;
  const TargetScope* scope_;
  bool is_function_;
  std::unordered_map<std::uint32_t, LocalState> locals_;
  JoinedType result_;
  std::size_t failures_ = 0;
  std::size_t testing_ = 0;  // How many @defined lie around the present node.
};

bool TargetExpander::depends_on_site(const Stmt& code) const {
  bool found = false;
  for_each_expr(code, [&](const Expr& expr) {
    found = found || needs_expansion(expr) ||
            (expr.kind == ExprKind::kCall && resolver_.traits()[expr.index].contextual);
  });
  return found;
}

void TargetExpander::expand_handler(Body& body, const TargetScope* scope) {
  site_copies_.clear();
  entry_scope_.reset();
  BodyExpander(*this, body, scope, false).run();
}

void TargetExpander::expand_function(std::uint32_t function) {
  expand_function(function, nullptr);
}

TargetExpander::FunctionState& TargetExpander::state(std::uint32_t function) {
  states_.resize(program_.functions.size());
  return states_[function];
}

void TargetExpander::expand_function(std::uint32_t function, const TargetScope* scope) {
  if (std::exchange(state(function).expanded, true)) return;
  // Expansion adds functions, which moves the others.
  Body body = std::move(program_.functions[function].body);
  if (depends_on_site(body.code)) {
    DebugTypePtr result = BodyExpander(*this, body, scope, true).run();
    state(function).result = std::move(result);
    elide(body, {.context = context_, .traits = resolver_.traits(), .is_function = true});
  } else if (depth_ > 0) {
    // It may pass on the typed result of another function.
    Body copy = body;
    DebugTypePtr result = BodyExpander(*this, copy, scope, true).run();
    state(function).result = std::move(result);
  } else {
    state(function).expanded = false;
  }
  program_.functions[function].body = std::move(body);
}

std::uint32_t TargetExpander::callee_for(std::uint32_t function, const TargetScope* scope) {
  if (!resolver_.traits()[function].contextual) {
    expand_function(function);
    return function;
  }
  const auto [entry, added] = site_copies_.try_emplace({function, scope});
  if (!added) return entry->second;
  const std::uint32_t copy = entry->second = resolver_.clone(function);
  expand_function(copy, scope);

  Body& body = program_.functions[copy].body;
  const std::size_t hash = hash_code(body.code);
  for (auto [at, end] = all_copies_.equal_range(hash); at != end; ++at) {
    const Function& earlier = program_.functions[at->second];
    if (earlier.location == program_.functions[copy].location &&
        same_code(earlier.body.code, body.code)) {
      body = {};
      state(at->second).result = state(copy).result;
      return entry->second = at->second;
    }
  }
  all_copies_.emplace(hash, copy);
  return copy;
}

}  // namespace tapvm
