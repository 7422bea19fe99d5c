// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/probes/values/trace_scope.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "compiler/diagnostics/text.hpp"
#include "compiler/probes/values/access.hpp"
#include "compiler/probes/values/lower.hpp"
#include "compiler/probes/values/pretty.hpp"
#include "compiler/syntax/build.hpp"
#include "compiler/syntax/walk.hpp"

namespace tapvm::probes {
namespace {

using target::Expression;
using target::Piece;
using target::Variable;

// The module copies a callback's argument registers and stack slots, less the first, into one row
// of words. This restates a parameter's place in that row, with "register" N standing for word N.
class WordRow {
 public:
  explicit WordRow(const target::Architecture& architecture) : architecture_(architecture) {}

  target::Location locate(const Variable& parameter) const {
    if (parameter.location.is_gone()) return parameter.location;
    target::Location result;
    for (const Piece& piece : parameter.location.pieces) {
      if (!add(piece, piece.size != 0 ? piece.size : parameter.type.size(), result.pieces)) {
        return target::Location::gone("it is not among the argument words that a probe keeps");
      }
    }
    if (result.pieces.size() == 1) result.pieces[0].size = 0;
    return result;
  }

 private:
  bool add(const Piece& piece, std::uint64_t size, std::vector<Piece>& pieces) const {
    const auto add_word = [&](Piece::Kind kind, std::optional<unsigned> word, std::uint64_t bytes) {
      if (!word || *word >= TVM_MAX_EVENT_WORDS) return false;
      pieces.push_back({kind, Expression::reg(*word), bytes});
      return true;
    };
    const std::optional<unsigned> slot =
        piece.kind == Piece::Kind::Memory ? slot_at(piece.expression) : std::nullopt;
    // Otherwise a word holds the bytes, or the address of a large structure's copy.
    if (!slot) return add_word(piece.kind, word_of(piece.expression), size);
    const std::uint64_t width = architecture_.word_size;
    for (unsigned word = 0; word * width < size; ++word) {
      if (!add_word(Piece::Kind::Value, *slot + word, std::min(width, size - word * width))) {
        return false;
      }
    }
    return true;
  }

  std::optional<unsigned> word_of(const Expression& value) const {
    if (value.op == Expression::Op::Load) return slot_at(value.operands[0]);
    const auto registers = architecture_.convention.argument_registers.subspan(1);
    const auto found = std::find(registers.begin(), registers.end(), value.value);
    if (value.op != Expression::Op::Register || found == registers.end()) return std::nullopt;
    return static_cast<unsigned>(found - registers.begin());
  }

  std::optional<unsigned> slot_at(const Expression& address) const {
    const bool is_sum =
        address.op == Expression::Op::Add && address.operands[1].op == Expression::Op::Constant;
    const target::CallingConvention& rules = architecture_.convention;
    const std::int64_t offset =
        (is_sum ? address.operands[1].value : 0) - rules.stack_arguments_offset;
    const Expression& base = is_sum ? address.operands[0] : address;
    if (base != Expression::reg(architecture_.stack_pointer) || offset < 0) return std::nullopt;
    return static_cast<unsigned>(rules.argument_registers.size() - 1) +
           static_cast<unsigned>(offset / architecture_.word_size);
  }

  const target::Architecture& architecture_;
};

// For the tapset, where it knows a prototype that the target may not describe: `$__word0` to
// `$__word9` are the words themselves.
std::optional<unsigned> raw_word(std::string_view name) {
  constexpr std::string_view kPrefix = "$__word";
  if (name.size() != kPrefix.size() + 1 || !name.starts_with(kPrefix)) return std::nullopt;
  if (name.back() < '0' || name.back() > '9') return std::nullopt;
  return static_cast<unsigned>(name.back() - '0');
}

class TraceScope final : public TargetScope {
 public:
  TraceScope(target::Target& target, target::Object& object, target::Tracepoint tracepoint,
             bool numbered)
      : target_(target),
        object_(object),
        tracepoint_(std::move(tracepoint)),
        is_numbered_(numbered) {}

  Expr expand(const TargetExpression& expression, Temporaries& temporaries) const override {
    if (expression.root != TargetExpression::Root::kVariable) {
      return make_symbol_scope(target_, &object_, false)->expand(expression, temporaries);
    }
    Expr value = context_variable(expression, temporaries);
    for_each_expr(value, [&](Expr& word) {
      if (word.kind != ExprKind::kRegister) return;
      words_ = std::max(words_, word.number + 1);
      DebugTypePtr type = std::move(word.debug_type);
      word = event_word(word.number);
      word.debug_type = std::move(type);
    });
    return value;
  }

  std::vector<std::string> variables() const override {
    std::vector<std::string> lines;
    if (!object_.has_types()) return lines;
    for (const Variable& argument : arguments()) {
      if (!argument.location.is_gone()) lines.push_back(listed(argument));
    }
    return lines;
  }

  void complete(Site& site) const override { site.amount = words_; }

 private:
  Expr context_variable(const TargetExpression& expression, Temporaries& temporaries) const {
    const std::string& name = expression.name;
    Reader reader(object_.architecture().word_size, temporaries);
    if (const std::optional<unsigned> word = raw_word(name)) {
      require_bare(expression);
      return build::register_value(*word);
    }
    if (!name.starts_with("$$")) return evaluate(reader, find(name), expression);

    require_bare(expression);
    if (name == "$$name") return build::string(tracepoint_.name);
    if (name == "$$system") return build::string(system());
    if (name == "$$parms" || name == "$$vars") {
      return pretty_list(reader, arguments(), expression.pretty, Space::kKernel);
    }
    throw CompileError(fmt::format("a tracepoint has no {}", name))
        .hint("it has $$name, $$system, $$parms and $$vars");
  }

  std::string system() const {
    if (is_numbered_) return {};
    if (std::string known = system_of(target_, tracepoint_); !known.empty()) return known;
    if (!object_.has_debug_info()) throw object_.missing("naming a tracepoint's system");
    throw CompileError(fmt::format("the system of tracepoint '{}' is not known", tracepoint_.name));
  }

  Place find(const std::string& written) const {
    std::vector<std::string> names;
    std::string all;
    for (const Variable& argument : arguments()) {
      names.push_back("$" + argument.name);
      if (names.back() == written) return Place::of(argument, written, Space::kKernel);
      all += " " + names.back();
    }
    throw CompileError(fmt::format("tracepoint '{}' has no {}", tracepoint_.name, written))
        .hint(all.empty() ? "it has no arguments" : "it has" + all)
        .hint(suggest(written, names));
  }

  const std::vector<Variable>& arguments() const {
    if (!arguments_) {
      arguments_ = object_.tracepoint_parameters(tracepoint_.name);
      const WordRow row(object_.architecture());
      unsigned number = 0;
      for (Variable& argument : *arguments_) {
        argument.location = row.locate(argument);
        if (is_numbered_) argument.name = fmt::format("arg{}", ++number);
      }
    }
    return *arguments_;
  }

  target::Target& target_;
  target::Object& object_;
  target::Tracepoint tracepoint_;
  bool is_numbered_;
  mutable std::optional<std::vector<Variable>> arguments_;
  mutable std::int64_t words_ = 0;
};

}  // namespace

ScopePtr make_trace_scope(target::Target& target, target::Object& object,
                          target::Tracepoint tracepoint, bool numbered) {
  return std::make_shared<TraceScope>(target, object, std::move(tracepoint), numbered);
}

std::string system_of(target::Target& target, const target::Tracepoint& tracepoint) {
  if (!tracepoint.system.empty()) return tracepoint.system;
  const auto known = target.trace_systems().find(tracepoint.name);
  return known == target.trace_systems().end() ? "" : known->second;
}

}  // namespace tapvm::probes
