// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/sema/inspect.hpp"

#include <algorithm>

#include "compiler/sema/listing.hpp"
#include "compiler/sema/points/compose.hpp"
#include "compiler/sema/targets/expander.hpp"
#include "compiler/syntax/walk.hpp"

namespace tapvm {
namespace {

// A wildcard can give thousands, and somebody is waiting.
std::vector<Derivation> first_sites(const ProbeDecl& probe, const SemaContext& context) {
  constexpr std::size_t kMost = 8;
  std::vector<Derivation> derivations = PointExpander(context).expand(probe);
  derivations.resize(std::min(derivations.size(), kMost));
  for (Derivation& each : derivations) each.sites.resize(std::min(each.sites.size(), kMost));
  return derivations;
}

}  // namespace

std::vector<TypedName> point_names(const SemaContext& context) {
  std::vector<TypedName> names;
  for (std::string& alias : context.library.names(NameKind::kAlias))
    names.push_back({std::move(alias), {}});
  for (const auto& provider : context.providers.probes) {
    for (std::string& form : provider->patterns()) names.push_back({std::move(form), {}});
  }
  return names;
}

std::vector<TypedName> variable_names(const ProbeDecl& probe, const SemaContext& context) {
  const PointVariables points =
      variables_of_points(probe, first_sites(probe, context), true, context);
  std::vector<TypedName> names;
  for (const std::string& variable :
       points.empty() ? std::vector<std::string>() : points.begin()->second) {
    const auto has_it = [&](const auto& point) {
      return std::ranges::count(point.second, variable) != 0;
    };
    if (!std::ranges::all_of(points, has_it)) continue;
    const std::size_t colon = variable.find(':');
    names.push_back({variable.substr(0, colon), variable.substr(colon + 1)});
  }
  return names;
}

std::vector<TypedName> member_names(const ProbeDecl& probe, const SemaContext& context) {
  Program program;
  Resolver resolver(context, program);
  TargetExpander targets(context, resolver, program);
  for (const Derivation& derivation : first_sites(probe, context)) {
    Body body{{}, compose_handler(probe, derivation, context.library)};
    resolver.resolve(body);
    targets.expand_handler(body, derivation.sites.front().scope.get());
    std::vector<TypedName> names;
    for_each_stmt(body.code, [&](const Stmt& stmt) {
      const auto last_two =
          std::span(probe.body.body).last(std::min<std::size_t>(probe.body.body.size(), 2));
      if (stmt.kind != StmtKind::kExpression || stmt.expressions[0].debug_type == nullptr ||
          std::ranges::count(last_two, stmt.location, &Stmt::location) == 0) {
        return;
      }
      if (auto more = stmt.expressions[0].debug_type->members(); !more.empty())
        names = std::move(more);
    });
    if (!names.empty()) return names;
  }
  return {};
}

}  // namespace tapvm
