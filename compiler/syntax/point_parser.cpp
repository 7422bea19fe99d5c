// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/syntax/point_parser.hpp"

#include <fmt/core.h>

#include <iterator>

#include "compiler/syntax/expression_parser.hpp"

namespace tapvm {
namespace {

using Points = std::vector<ProbePoint>;

bool is_name_part(const Token& token) {
  return token.kind == TokenKind::kWord || token.is("*");
}

void check_size(const ProbePoint& point) {
  std::size_t double_stars = 0;
  for (const Component& component : point.components) {
    for (std::size_t at = 0; (at = component.name.find("**", at)) != std::string::npos; at += 2) {
      ++double_stars;
    }
  }
  if (point.components.size() > limits::kComponents || double_stars > limits::kDoubleStars) {
    throw CompileError(point.location,
                       fmt::format("a probe point is limited to {} components and {} of '**'",
                                   limits::kComponents, limits::kDoubleStars));
  }
}

class PointParser {
 public:
  PointParser(Cursor& cursor, std::size_t budget)
      : cursor_(cursor), expressions_(cursor, nesting_), budget_(budget) {}

  Points list() {
    const Nesting::Level level(nesting_, cursor_.peek().location);
    Points all;
    do {
      Points some = point();
      check_count(all.size() + some.size());
      std::move(some.begin(), some.end(), std::back_inserter(all));
    } while (cursor_.accept(","));
    return all;
  }

 private:
  void check_count(std::uint64_t count) const {
    if (count <= budget_) return;
    throw CompileError(cursor_.peek().location,
                       fmt::format("more than the limit of {} probe points", limits::kProbePoints))
        .hint("a wildcard can name any number of sites");
  }

  Points point() {
    Points points = alternatives();
    while (cursor_.accept(".")) points = product(points, alternatives());
    const bool sufficient = cursor_.accept("!");
    const bool optional = sufficient || cursor_.accept("?");
    const Expr condition = cursor_.accept("if") ? expressions_.parenthesized() : Expr();
    for (ProbePoint& point : points) {
      point.sufficient = point.sufficient || sufficient;
      point.optional = point.optional || optional;
      if (!condition.present()) continue;
      if (point.condition.present()) {
        throw CompileError(condition.location, "this probe point already has a condition");
      }
      point.condition = condition;
    }
    return points;
  }

  Points alternatives() {
    if (!cursor_.accept("{")) return {single()};
    Points points = list();
    cursor_.expect("}");
    return points;
  }

  ProbePoint single() {
    if (!is_name_part(cursor_.peek())) throw unexpected(cursor_.peek(), "a probe point");
    Component component{{}, {}, cursor_.peek().location};
    // `sys*open` arrives as three tokens; `* if (x)` is told from `*if` by its space.
    do {
      component.name += cursor_.take().text;
    } while (!cursor_.peek().spaced &&
             (is_name_part(cursor_.peek()) || cursor_.peek().kind == TokenKind::kNumber));
    if (cursor_.accept("(")) {
      component.argument = expressions_.literal();
      cursor_.expect(")");
    }
    ProbePoint point;
    point.location = component.location;
    point.components.push_back(std::move(component));
    check_size(point);
    return point;
  }

  Points product(const Points& heads, const Points& tails) const {
    check_count(std::uint64_t{heads.size()} * tails.size());
    Points points;
    for (const ProbePoint& head : heads) {
      if (head.optional || head.condition.present()) {
        throw CompileError(head.location, "'?', '!' and 'if' must follow the last component");
      }
      for (const ProbePoint& tail : tails) {
        ProbePoint& point = points.emplace_back(tail);
        point.components.insert(point.components.begin(), head.components.begin(),
                                head.components.end());
        point.location = head.location;
        check_size(point);
      }
    }
    return points;
  }

  Cursor& cursor_;
  Nesting nesting_;
  ExpressionParser expressions_;
  std::size_t budget_;
};

}  // namespace

std::vector<ProbePoint> parse_probe_points(Cursor& cursor, std::size_t& budget) {
  Points points = PointParser(cursor, budget).list();
  budget -= points.size();
  return points;
}

}  // namespace tapvm
