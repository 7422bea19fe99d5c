// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/sema/types/inference.hpp"

#include <fmt/core.h>

#include "bytecode/isa/isa.h"
#include "compiler/sema/names/print_calls.hpp"
#include "compiler/sema/types/unifier.hpp"
#include "compiler/syntax/embedded_c.hpp"
#include "compiler/syntax/operators.hpp"
#include "compiler/syntax/walk.hpp"

namespace tapvm {
namespace {

const char* way_to_string(const Expr& number) {
  const auto space = number.debug_type != nullptr ? number.debug_type->text_space() : std::nullopt;
  if (space == Space::kUser) return "this is the address of a text: user_string() reads it";
  if (space == Space::kKernel) {
    return "this is the address of a text: kernel_string() reads it, or user_string() if the "
           "kernel got it from a process";
  }
  if (number.kind == ExprKind::kNumber) return "sprint() turns a long into a string";
  return "user_string() or kernel_string() reads the text at an address, and sprint() writes a "
         "number in digits";
}

using Term = Unifier::Term;

Type letter_type(char letter) {
  if (letter == '\0') return Type::kVoid;
  return letter == 's' ? Type::kString : Type::kLong;
}

std::string describe(const Expr& expr) {
  if (expr.kind == ExprKind::kVariable) return fmt::format("'{}'", expr.text);
  if (expr.kind == ExprKind::kElement)
    return fmt::format("an element of '{}'", expr.operands[0].text);
  if (expr.kind == ExprKind::kCall) return fmt::format("the result of '{}'", expr.text);
  return "this";
}

std::string_view article(Type type) {
  if (type == Type::kVoid) return "no value";
  if (type == Type::kStats) return "an aggregate";
  return type == Type::kString ? "a string" : "a long";
}

class Inference {
 public:
  Inference(Program& program, Diagnostics& diagnostics)
      : program_(program), diagnostics_(diagnostics) {
    for (Global& global : program.globals) {
      globals_.push_back(declare(global.type, global.location));
      for (Type& key : global.keys) declare(key, {});
      if (global.initial.present()) expect(global.initial, globals_.back());
    }
    for (Function& function : program.functions) {
      functions_.push_back(declare(function.result, function.location));
      declare_locals(function.body);
    }
  }

  void function(std::size_t index) {
    result_ = functions_[index];
    locals_ = result_ + 1;
    body(program_.functions[index].body);
  }

  void handler(Handler& handler) {
    locals_ = declare_locals(handler.body);
    body(handler.body);
  }

  void finish() {
    for (const auto& [type, term] : slots_) *type = unifier_.type(term);
  }

 private:
  // Terms that are declared one after another have consecutive numbers.
  Term declare(Type& type, Location origin) {
    return slots_.emplace_back(&type, unifier_.add(type, origin)).second;
  }

  Term declare_locals(Body& body) {
    const Term first =
        body.locals.empty() ? 0 : declare(body.locals[0].type, body.locals[0].location);
    for (std::size_t i = 1; i < body.locals.size(); ++i) {
      declare(body.locals[i].type, body.locals[i].location);
    }
    return first;
  }

  void mismatch(const Expr& expr, Term found, Type wanted, Location wanted_because) {
    Diagnostic error{Severity::kError,
                     expr.location,
                     fmt::format("type mismatch: {} is {}, where {} is needed", describe(expr),
                                 article(unifier_.type(found)), article(wanted)),
                     {},
                     {}};
    error.hints.emplace_back(wanted == Type::kString
                                 ? way_to_string(expr)
                                 : "strtol() turns a string into a long; '.' joins strings");
    const auto explain = [&](Location origin, Type type) {
      if (!origin.known() || origin == expr.location) return;
      error.notes.push_back({origin, fmt::format("the type {} comes from here", spelling(type))});
    };
    explain(unifier_.origin(found), unifier_.type(found));
    explain(wanted_because, wanted);
    diagnostics_.add(std::move(error));
  }

  void expect(Expr& expr, Term wanted) {
    const Term found = infer(expr);
    if (unifier_.unify(found, wanted)) return;
    mismatch(expr, found, unifier_.type(wanted), unifier_.origin(wanted));
  }

  Term expect(Expr& expr, Type wanted) {
    const Term found = infer(expr);
    if (expr.present() && !unifier_.unify(found, wanted, expr.location)) {
      mismatch(expr, found, wanted, {});
    }
    return found;
  }

  void body(Body& code) {
    for_each_stmt(code.code, [this](Stmt& stmt) { statement(stmt); });
  }

  void statement(Stmt& stmt) {
    if (stmt.kind == StmtKind::kForeach) return foreach (stmt.expressions);
    for (std::size_t i = 0; i < stmt.expressions.size(); ++i) {
      Expr& part = stmt.expressions[i];
      if (!part.present() || is_discarded(stmt, i) || stmt.kind == StmtKind::kDelete) {
        infer(part);
      } else if (stmt.kind == StmtKind::kReturn) {
        expect(part, result_);
      } else {
        expect(part, stmt.kind == StmtKind::kTry ? Type::kString : Type::kLong);
      }
    }
  }

  void foreach (std::vector<Expr>& parts) {
    Expr& source = parts[kForeachSource];
    const Term held = infer(source);
    expect(parts[kForeachLimit], Type::kLong);
    const std::span<Expr> keys = std::span(parts).subspan(kForeachKeys);
    if (source.kind == ExprKind::kHistogram) {
      expect(parts[kForeachValue], Type::kLong);
      expect(keys[0], Type::kLong);
      return;
    }
    parts[kForeachValue].present() ? expect(parts[kForeachValue], held)
                                   : void(infer(parts[kForeachValue]));
    expect_keys(variable_of(source), keys);
  }

  void expect_keys(const Expr& array, std::span<Expr> keys) {
    // Listings infer what they can of code whose shapes are wrong.
    const bool fits =
        array.scope == Scope::kGlobal && program_.globals[array.index].keys.size() == keys.size();
    for (Term i = 0; i < keys.size(); ++i) {
      if (fits && keys[i].present()) {
        expect(keys[i], globals_[array.index] + 1 + i);
      } else {
        infer(keys[i]);
      }
    }
  }

  Term infer(Expr& expr) { return slots_.emplace_back(&expr.type, term_of(expr)).second; }

  Term fixed(const Expr& expr, Type type) { return unifier_.add(type, expr.location); }

  Term all_of_type(Expr& expr, Type type) {
    for (Expr& operand : expr.operands) expect(operand, type);
    return fixed(expr, type);
  }

  Term any_operands(Expr& expr, Type result) {
    for (Expr& operand : expr.operands) infer(operand);
    return fixed(expr, result);
  }

  Term alike(Expr& first, Expr& second) {
    const Term term = infer(first);
    expect(second, term);
    return term;
  }

  Term term_of(Expr& expr) {
    std::vector<Expr>& in = expr.operands;
    switch (expr.kind) {
      case ExprKind::kVariable:
        return expr.scope == Scope::kLocal ? locals_ + expr.index : globals_[expr.index];
      case ExprKind::kElement:
      case ExprKind::kContains: {
        const Term held = infer(in[0]);
        expect_keys(in[0], std::span(in).subspan(1));
        return expr.kind == ExprKind::kElement ? held : fixed(expr, Type::kLong);
      }
      case ExprKind::kBinary:
      case ExprKind::kAssign:
        return operation(expr);
      case ExprKind::kTernary:
        expect(in[0], Type::kLong);
        return alike(in[1], in[2]);
      case ExprKind::kSample:
      case ExprKind::kBucket:
        infer(in[0]);
        return expect(in[1], Type::kLong);
      case ExprKind::kMatch:
        all_of_type(expr, Type::kString);
        return fixed(expr, Type::kLong);
      case ExprKind::kSequence:
      case ExprKind::kEntry:
        for (Expr& step : std::span(in).first(in.size() - 1)) infer(step);
        return infer(in.back());
      case ExprKind::kCall:
        for (Term i = 0; i < in.size(); ++i) expect(in[i], functions_[expr.index] + 1 + i);
        return functions_[expr.index];
      case ExprKind::kIntrinsic:
        return intrinsic(expr);
      case ExprKind::kPrint:
      case ExprKind::kSprint:
        return print(expr);
      case ExprKind::kString:
        return fixed(expr, Type::kString);
      case ExprKind::kAbsent:
      case ExprKind::kHistogram:
        return any_operands(expr, Type::kVoid);
      case ExprKind::kExtract:
      case ExprKind::kAddress:
        return any_operands(expr, Type::kLong);
      default:
        return expr.kind < ExprKind::kEntry ? all_of_type(expr, Type::kLong)
                                            : any_operands(expr, Type::kUnknown);
    }
  }

  Term operation(Expr& expr) {
    if (expr.op == Op::kConcatenate) return all_of_type(expr, Type::kString);
    if (expr.op != Op::kNone && !is_comparison(expr.op)) return all_of_type(expr, Type::kLong);
    const Term operands = alike(expr.operands[0], expr.operands[1]);
    return expr.op == Op::kNone ? operands : fixed(expr, Type::kLong);
  }

  Term intrinsic(Expr& call) {
    if (const CForm form = c_form(call); form != CForm::kNone) {
      if (form == CForm::kFunction) return any_operands(call, Type::kUnknown);
      return any_operands(call, form == CForm::kStringExpression ? Type::kString : Type::kLong);
    }
    const tvm_intrinsic_info& info = tvm_intrinsics[call.index];
    for (std::size_t i = 0; i < call.operands.size(); ++i) {
      expect(call.operands[i], letter_type(info.arguments[i]));
    }
    const Type result = letter_type(info.result[0]);
    return fixed(call, result == Type::kVoid ? Type::kUnknown : result);
  }

  // Where its value is used, a kPrint yields 0.
  Term print(Expr& call) {
    const Type result = call.kind == ExprKind::kSprint ? Type::kString : Type::kLong;
    if (call.text.empty()) return any_operands(call, result);
    const std::vector<Type> types = format_arguments(call.text);
    const std::size_t first = has_meaning(call) ? 1 : 0;
    for (std::size_t i = 0; i < call.operands.size(); ++i) {
      if (i >= first && i - first < types.size()) {
        expect(call.operands[i], types[i - first]);
      } else {
        infer(call.operands[i]);
      }
    }
    return fixed(call, result);
  }

  Program& program_;
  Diagnostics& diagnostics_;
  Unifier unifier_;
  std::vector<std::pair<Type*, Term>> slots_;  // Where each answer goes.
  std::vector<Term> globals_;                  // The value; the keys follow it.
  std::vector<Term> functions_;                // The result; the locals follow it.
  Term result_ = 0;
  Term locals_ = 0;
};

}  // namespace

void infer_types(Program& program, const SourceManager& sources, Diagnostics& diagnostics) {
  Inference inference(program, diagnostics);
  // A conflict is reported where it is met, so the library goes first.
  for (const bool library : {true, false}) {
    for (std::size_t i = 0; i < program.functions.size(); ++i) {
      if (sources.in_library(program.functions[i].location) == library) inference.function(i);
    }
    for (Handler& handler : program.handlers) {
      if (sources.in_library(handler.location) == library) inference.handler(handler);
    }
  }
  inference.finish();
}

}  // namespace tapvm
