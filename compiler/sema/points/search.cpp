// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/sema/points/search.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/paths.hpp"
#include "compiler/diagnostics/text.hpp"
#include "compiler/syntax/build.hpp"

namespace tapvm {
namespace {

// Returns, and the library's other spellings of a point, would only repeat what is listed.
bool is_worth_listing(std::string_view alias) {
  constexpr std::string_view kRepeats[] = {"_", "dw_", "nd_", "nd1_", "nd2_", "tp_"};
  return !alias.ends_with(".return") &&
         std::ranges::none_of(kRepeats, [&](auto start) { return alias.starts_with(start); });
}

class NameSearch {
 public:
  NameSearch(const ProbePoint& word, const SemaContext& context)
      : word_(word),
        context_{context.sources, context.library, context.providers, ignored_, context.options},
        points_(context_) {}

  std::vector<Derivation> run(const SearchReach& reach) && {
    add(word_.components);
    if (!has_wildcard(pattern()) &&
        (!found_.empty() || !context_.library.aliases(pattern()).empty()))
      return {};
    add_aliases();
    add({part("kernel"), named("function")});
    add({part("kernel"), named("trace")});
    for (const std::string& module : reach.modules()) {
      add({part("module", build::string(module)), named("function")});
      add({part("module", build::string(module)), named("trace")});
    }
    if (reach.has_program) {
      add({part("process"), named("function")});
      add({part("process"), named("mark")});
      add({part("process"), part("library", build::string("*")), named("function")});
      add({part("process"), part("library", build::string("*")), named("mark")});
    }
    if (found_.empty()) throw nothing_found();
    return std::move(found_);
  }

 private:
  const std::string& pattern() const { return word_.components.front().name; }
  Component part(std::string name, Expr argument = {}) const {
    return {std::move(name), std::move(argument), word_.location};
  }
  Component named(std::string kind) const {
    return part(std::move(kind), build::string(pattern()));
  }

  CompileError nothing_found() {
    CompileError error(
        word_.location,
        fmt::format("no probe point, function or tracepoint is called '{}'", pattern()));
    // Points that must resolve say what is spelt alike.
    const std::size_t before = ignored_.all().size();
    points_.expand({{{word_.components, false, false, {}, word_.location},
                     {{part("kernel"), named("function")}, false, false, {}, word_.location}},
                    {},
                    {}});
    for (const Diagnostic& said : std::span(ignored_.all()).subspan(before)) {
      if (!said.hints.empty() && said.hints.front().ends_with('?'))
        error = std::move(error).hint(said.hints.front());
    }
    return std::move(error).hint(fmt::format("a structure's members are listed by -L 'struct {}'",
                                             has_wildcard(pattern()) ? "NAME" : pattern()));
  }

  void add_aliases() {
    for (const std::string& alias : context_.library.names(NameKind::kAlias)) {
      const std::vector<std::string> names = base::split_at(alias, '.');
      const auto is_sought = [&](const std::string& name) {
        return wildcard_match(pattern(), name);
      };
      if (!is_worth_listing(alias) || std::ranges::none_of(names, is_sought)) continue;
      std::vector<Component> components;
      components.reserve(names.size());
      for (const std::string& name : names) components.push_back(part(name));
      add(std::move(components));
    }
  }

  // As an optional point, since most will come to nothing.
  void add(std::vector<Component> components) {
    const ProbeDecl probe{{{std::move(components), true, false, {}, word_.location}}, {}, {}};
    for (Derivation& derivation : points_.expand(probe)) {
      for (ResolvedSite& found : derivation.sites) {
        if (found.site.name.ends_with('?')) found.site.name.pop_back();
      }
      found_.push_back(std::move(derivation));
    }
  }

  const ProbePoint& word_;
  Diagnostics ignored_;  // Warnings about hits are for whoever goes on to probe.
  SemaContext context_;
  PointExpander points_;
  std::vector<Derivation> found_;
};

}  // namespace

std::vector<Derivation> search_by_name(const ProbeDecl& probe, const SearchReach& reach,
                                       const SemaContext& context) {
  const ProbePoint& point = probe.points.front();
  const Component& word = point.components.front();
  // These two wildcards are for listing probe points, rather than for finding one.
  if (probe.points.size() != 1 || point.components.size() != 1 || word.argument.present() ||
      word.name == "*" || word.name.find("**") != std::string::npos) {
    return {};
  }
  return NameSearch(point, context).run(reach);
}

}  // namespace tapvm
