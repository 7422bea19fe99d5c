// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/probes/values/access.hpp"

#include <fmt/core.h>

#include <utility>

#include "compiler/probes/values/pretty.hpp"
#include "compiler/probes/values/store.hpp"

namespace tapvm::probes {
namespace {

Place follow(Reader& reader, Place place, const std::vector<Accessor>& path) {
  for (const Accessor& step : path) {
    try {
      place = step.member.empty() ? reader.element(std::move(place), step.index)
                                  : reader.member(std::move(place), step.member);
    } catch (const CompileError& error) {
      CompileError located(step.location, error.what());
      for (const std::string& hint : error.diagnostic().hints) {
        located = std::move(located).hint(hint);
      }
      throw located;
    }
  }
  return place;
}

}  // namespace

Expr evaluate(Reader& reader, Place root, const TargetExpression& expression) {
  Place place = follow(reader, std::move(root), expression.path);
  if (expression.assignment != nullptr && expression.pretty == 0 && !expression.address_of) {
    return store(reader, std::move(place), *expression.assignment);
  }
  if (expression.pretty == 0) {
    return reader.finish(expression.address_of ? reader.address(std::move(place))
                                               : reader.value(std::move(place)));
  }
  if (expression.address_of) throw CompileError("a pretty-printed value has no address");
  return reader.finish(pretty(reader, std::move(place), expression.pretty > 1));
}

void require_bare(const TargetExpression& expression) {
  if (expression.address_of || !expression.path.empty()) {
    throw CompileError(fmt::format("{} has no members and no address", expression.name));
  }
}

std::string listed(const target::Variable& variable) {
  return fmt::format("${}:{}", variable.name, variable.type.spelling());
}

}  // namespace tapvm::probes
