// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/sema/types/shapes.hpp"

#include <fmt/core.h>

#include <optional>

#include "bytecode/format/image.h"
#include "compiler/diagnostics/text.hpp"
#include "compiler/sema/model/uses.hpp"
#include "compiler/syntax/walk.hpp"

namespace tapvm {
namespace {

constexpr std::int64_t kMaxVarianceShift = 62;

// What a use takes a variable to hold.
enum class Content : std::uint8_t { kEither, kValue, kAggregate };

// The first use settles a property; each later one must agree.
template <typename Value>
struct Settled {
  std::optional<Value> value;
  Location location;

  bool agrees(const Value& wanted, Location use) {
    if (!value) *this = {wanted, use};
    return *value == wanted;
  }
};

struct Shape {
  Settled<std::size_t> keys;
  Settled<Content> content;
  Settled<Histogram> histogram;
  bool keeps_variance = false;
};

std::string describe_keys(std::size_t keys) {
  return keys == 0 ? "a scalar" : fmt::format("an array with {} key{}", keys, keys == 1 ? "" : "s");
}

Histogram histogram_of(const Expr& expr) {
  const std::vector<Expr>& in = expr.operands;
  if (in.size() == 1) return {};
  const Histogram linear{true, in[1].number, in[2].number, in[3].number};
  if (linear.step <= 0 || linear.high < linear.low) {
    throw CompileError(expr.location, "@hist_linear needs low <= high, and a step above 0");
  }
  const std::uint64_t span =
      static_cast<std::uint64_t>(linear.high) - static_cast<std::uint64_t>(linear.low);
  // Two more buckets count what is out of range.
  if (span / static_cast<std::uint64_t>(linear.step) >= TVM_MAX_BUCKETS - 2) {
    throw CompileError(
        expr.location,
        fmt::format("this histogram has more than the limit of {} buckets", TVM_MAX_BUCKETS - 2))
        .hint("use a larger step, or @hist_log");
  }
  return linear;
}

class ShapeFinder {
 public:
  explicit ShapeFinder(std::vector<Global>& globals) : globals_(globals), shapes_(globals.size()) {
    for (std::size_t i = 0; i < globals.size(); ++i) {
      if (!globals[i].initial.present()) continue;
      shapes_[i].keys = {0, globals[i].location};
      shapes_[i].content = {Content::kValue, globals[i].location};
    }
  }

  // Without its inner statements.
  void statement(const Stmt& stmt) {
    if (stmt.kind == StmtKind::kForeach) return foreach (stmt);
    for (const Expr& part : stmt.expressions) {
      if (stmt.kind != StmtKind::kDelete) {
        if (part.present()) value(part);
      } else if (part.kind != ExprKind::kVariable) {
        place(part, Content::kEither, true);
      }
    }
  }

  void apply(std::size_t index) {
    Global& global = globals_[index];
    const Shape& shape = shapes_[index];
    const bool sized = global.size != 0 || global.wraps;
    if (sized && shape.keys.value == 0U) {
      throw CompileError(
          shape.keys.location,
          fmt::format("'{}' is declared as an array, but has no keys here", global.name))
          .note(global.location, "it is declared here");
    }
    global.keys.resize(shape.keys.value.value_or(sized ? 1 : 0));
    if (shape.content.value == Content::kAggregate) global.type = Type::kStats;
    global.histogram = shape.histogram.value;
    global.keeps_variance = shape.keeps_variance;
  }

 private:
  void foreach (const Stmt& loop) {
    const std::span<const Expr> parts = loop.expressions;
    const Expr& source = parts[kForeachSource];
    const std::size_t keys = parts.size() - kForeachKeys;
    for (const Expr& part : parts.subspan(kForeachLimit)) {
      if (part.present()) value(part);
    }
    if (source.kind == ExprKind::kHistogram) {
      if (keys != 1)
        throw CompileError(loop.location, "a histogram has one key: the bucket number");
      return histogram(source);
    }
    if (parts[kForeachValue].present()) use(variable_of(source), keys, Content::kValue);
    const bool by_figure = loop.sort.extractor != Extractor::kCount;
    use(variable_of(source), keys, by_figure ? Content::kAggregate : Content::kEither);
    if (source.kind == ExprKind::kElement) place(source, Content::kEither, true);
    if (loop.sort.extractor == Extractor::kVariance) {
      shapes_[variable_of(source).index].keeps_variance = true;
    }
  }

  void value(const Expr& expr) {
    std::span<const Expr> values = expr.operands;
    switch (expr.kind) {
      case ExprKind::kAbsent:
        throw CompileError(expr.location, "'*' can be a key only in 'foreach', 'delete' and 'in'");
      case ExprKind::kHistogram:
        throw CompileError(expr.location, "a histogram is not a value")
            .hint("print it on its own, index it with [BUCKET], or go through it with foreach");
      case ExprKind::kVariable:
      case ExprKind::kElement:
        return place(expr, Content::kValue, false);
      case ExprKind::kContains:
        return element(expr, Content::kEither, true);
      case ExprKind::kExtract:
        return extract(expr);
      case ExprKind::kBucket:
        histogram(values[0]);
        return value(values[1]);
      case ExprKind::kPrint:
      case ExprKind::kSprint:
        if (prints_histogram(expr)) return histogram(values[0]);
        break;
      default:
        break;
    }
    if (is_store(expr)) {
      place(values[0], expr.kind == ExprKind::kSample ? Content::kAggregate : Content::kValue,
            false);
      values = values.subspan(1);
    }
    for (const Expr& operand : values) value(operand);
  }

  void place(const Expr& expr, Content content, bool sliced) {
    if (expr.kind == ExprKind::kVariable) return use(expr, 0, content);
    if (expr.kind == ExprKind::kElement) return element(expr, content, sliced);
    throw CompileError(expr.location, "expected a variable or an array element");
  }

  void element(const Expr& expr, Content content, bool sliced) {
    use(expr.operands[0], expr.keys().size(), content);
    for (const Expr& key : expr.keys()) {
      if (key.present() || !sliced) value(key);
    }
  }

  void use(const Expr& variable, std::size_t keys, Content content) {
    if (variable.scope == Scope::kLocal) {
      if (keys == 0 && content != Content::kAggregate) return;
      throw CompileError(variable.location,
                         fmt::format("'{}' is used as {}, but is not a global", variable.text,
                                     keys == 0 ? "an aggregate" : "an array"))
          .hint(suggest_global(variable.text));
    }
    if (keys > TVM_MAX_KEYS) {
      throw CompileError(variable.location,
                         fmt::format("an array can have at most {} keys", TVM_MAX_KEYS));
    }
    Shape& shape = shapes_[variable.index];
    if (!shape.keys.agrees(keys, variable.location)) {
      throw CompileError(variable.location,
                         fmt::format("'{}' is used here as {}", variable.text, describe_keys(keys)))
          .note(shape.keys.location, "but here as " + describe_keys(*shape.keys.value));
    }
    if (content != Content::kEither && !shape.content.agrees(content, variable.location)) {
      const bool aggregate = content == Content::kAggregate;
      throw CompileError(variable.location,
                         fmt::format("'{}' is used here as {}", variable.text,
                                     aggregate ? "an aggregate" : "a plain value"))
          .hint("add to an aggregate with <<<, and read it with @count, @sum, @avg and their kin")
          .note(shape.content.location,
                aggregate ? "but here as a plain value" : "but here as an aggregate");
    }
  }

  std::string suggest_global(const std::string& name) const {
    std::vector<std::string> names;
    for (const Global& global : globals_) names.push_back(global.name);
    const std::string similar = suggest(name, names);
    return similar.empty() ? "declare it outside any probe or function: global " + name : similar;
  }

  void extract(const Expr& expr) {
    place(expr.operands[0], Content::kAggregate, false);
    if (expr.extractor != Extractor::kVariance) return;
    if (expr.number < 0 || expr.number > kMaxVarianceShift) {
      throw CompileError(expr.location, fmt::format("the shift of @variance must be from 0 to {}",
                                                    kMaxVarianceShift));
    }
    shapes_[variable_of(expr).index].keeps_variance = true;
  }

  void histogram(const Expr& expr) {
    place(expr.operands[0], Content::kAggregate, false);
    Settled<Histogram>& kept = shapes_[variable_of(expr).index].histogram;
    if (!kept.agrees(histogram_of(expr), expr.location)) {
      throw CompileError(expr.location, "an aggregate can have only one kind of histogram")
          .hint("collect the values in a second aggregate as well")
          .note(kept.location, "it has another here");
    }
  }

  std::vector<Global>& globals_;
  std::vector<Shape> shapes_;
};

}  // namespace

void settle_shapes(Program& program, Diagnostics& diagnostics) {
  ShapeFinder finder(program.globals);
  const auto reporting = [&](const auto& step) {
    try {
      if (!diagnostics.full(Severity::kError)) step();
    } catch (const CompileError& error) {
      diagnostics.add(error.diagnostic());
    }
  };
  for_each_body(program, [&](const Body& body) {
    for_each_stmt(body.code, [&](const Stmt& stmt) { reporting([&] { finder.statement(stmt); }); });
  });
  for (std::size_t i = 0; i < program.globals.size(); ++i) reporting([&] { finder.apply(i); });
}

}  // namespace tapvm
