// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/sema/points/expander.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "compiler/sema/points/mismatch.hpp"
#include "compiler/sema/points/pattern.hpp"
#include "compiler/syntax/limits.hpp"

namespace tapvm {
namespace {

// A fault of the aliases themselves, which no `?` excuses.
struct Runaway {
  CompileError error;
};

// What every name that matches `components` starts with.
std::string literal_prefix(std::span<const Component> components) {
  const std::string name = dotted_name(components);
  return name.substr(0, name.find('*'));
}

bool same_event(const Site& a, const Site& b) {
  return a.kind == b.kind && a.amount == b.amount && a.spread == b.spread;
}

// Whether they came through the same aliases, but for the innermost.
bool are_siblings(const Derivation& a, const Derivation& b) {
  return !a.aliases.empty() && a.aliases.size() == b.aliases.size() &&
         a.aliases.back() != b.aliases.back() &&
         std::equal(a.aliases.begin(), a.aliases.end() - 1, b.aliases.begin());
}

void drop_yielding_sites(std::vector<Derivation>& all) {
  for (Derivation& derivation : all) {
    std::erase_if(derivation.sites, [&](const ResolvedSite& mine) {
      return mine.yields && std::ranges::any_of(all, [&](const Derivation& other) {
               return are_siblings(derivation, other) &&
                      std::ranges::any_of(other.sites, [&](const ResolvedSite& theirs) {
                        return same_event(mine.site, theirs.site);
                      });
             });
    });
  }
  std::erase_if(all, [](const Derivation& derivation) { return derivation.sites.empty(); });
}

std::vector<ResolvedSite> sites_of(ProbeProvider& provider, const ProbePoint& point,
                                   const SemaContext& context) {
  constexpr std::size_t kSampled = 32;
  constexpr std::size_t kMostKept = 64;
  SampledSites* sampled = context.options.sampled;
  // The scopes of other points may not outlive their providers.
  if (sampled == nullptr ||
      (point.find("function") == nullptr && point.find("statement") == nullptr &&
       point.find("trace") == nullptr)) {
    return provider.resolve(point, context.diagnostics);
  }
  if (const auto kept = sampled->find(point.text()); kept != sampled->end()) return kept->second;
  Diagnostics warnings;
  std::vector<ResolvedSite> sites = provider.resolve(point, warnings);
  if (sites.size() <= kSampled) {
    for (const Diagnostic& warning : warnings.all()) context.diagnostics.add(warning);
    return sites;
  }
  if (sampled->size() == kMostKept) sampled->clear();
  return (*sampled)[point.text()] = {sites.begin(), sites.begin() + kSampled};
}

}  // namespace

// What a point inherits from those that led to it.
struct PointExpander::Path {
  Derivation derivation;
  std::string name;  // For pn(); empty until an alias is met.
  bool optional = false;
};

// Keeps the first reason why some part of a point came to nothing.
class PointExpander::Refusals {
 public:
  // Runs one part. Its refusal is kept if it is `excused`, and otherwise passed on.
  template <typename Part>
  void attempt(bool excused, const Part& part) {
    if (!excused) return part();
    try {
      part();
    } catch (const CompileError& error) {
      if (!first) first = error;
    }
  }

  std::optional<CompileError> first;
  bool matched = false;
};

PointExpander::PointExpander(const SemaContext& context) : context_(context) {
  for (const auto& provider : context.providers.probes) {
    for (std::string& text : provider->patterns())
      forms_.push_back({std::move(text), provider.get(), {}});
  }
}

std::vector<Derivation> PointExpander::expand(const ProbeDecl& probe) {
  for (const ProbePoint& point : probe.points) {
    const std::size_t before = found_.size();
    try {
      expand_point(point, {{point.location, {}, {}, {}}, {}, false}, {});
    } catch (const Runaway& runaway) {
      throw runaway.error;
    } catch (const CompileError& error) {
      Diagnostic diagnostic = error.diagnostic();
      if (context_.sources.in_library(diagnostic.location) &&
          diagnostic.location.file != point.location.file) {
        diagnostic.notes.push_back({point.location, "needed by this probe point"});
      }
      if (!point.optional) context_.diagnostics.add(diagnostic);
      if (!first_skipped_) first_skipped_ = std::move(diagnostic);
    }
    if (point.sufficient && found_.size() > before) break;
  }
  drop_yielding_sites(found_);
  return std::exchange(found_, {});
}

// Throws unless it finds at least one site.
void PointExpander::expand_point(const ProbePoint& point, Path path,
                                 std::span<const Component> suffix) {
  if (++steps_ > 2 * limits::kProbePoints) {
    throw Runaway{{path.derivation.location,
                   fmt::format("aliases expand to more than the limit of {} probe points",
                               limits::kProbePoints)}};
  }
  path.optional = path.optional || point.optional;
  if (point.condition.present()) path.derivation.conditions.push_back(&point.condition);
  ProbePoint whole{point.components, path.optional, point.sufficient, {}, point.location};
  if (!whole.location.known()) whole.location = path.derivation.location;
  whole.components.insert(whole.components.end(), suffix.begin(), suffix.end());

  const std::size_t before = found_.size();
  Refusals refusals;
  expand_aliases(whole, path, refusals);
  expand_builtin(whole, path, refusals);
  if (found_.size() > before) return;
  if (refusals.first) throw *refusals.first;
  if (!refusals.matched) throw mismatch(whole);
  throw CompileError(point.location, fmt::format("nothing matches '{}'", whole.text()));
}

void PointExpander::expand_builtin(const ProbePoint& point, const Path& path, Refusals& refusals) {
  const std::string prefix = literal_prefix(std::span(point.components).first(1));
  const bool wild = has_wildcard(point.components);
  for (Form& form : forms_) {
    if (!form.text.starts_with(prefix)) continue;
    // "process.*" is the older spelling of "kprocess.*", and takes in no user-space probe.
    if (form.text.starts_with("process.") && point.components.size() > 1 &&
        has_wildcard(std::span(point.components).subspan(1, 1))) {
      continue;
    }
    if (form.pattern.empty()) form.pattern = parse_pattern(form.text);
    auto components = match_pattern(point.components, form.pattern);
    if (!components) continue;
    refusals.matched = true;
    const ProbePoint exact{std::move(*components), point.optional || wild,
                           point.sufficient,       {},
                           point.location,         context_.sources.in_library(point.location)};
    refusals.attempt(wild, [&] {
      Derivation derivation = path.derivation;
      derivation.sites =
          ask_at(point.location, [&] { return sites_of(*form.provider, exact, context_); });
      for (ResolvedSite& found : derivation.sites) {
        found.site.name = path.name.empty() ? found.site.point : path.name;
        if ((found.site.flags & TVM_SITE_SELECTS) == 0) continue;
        found.site.flags |= (resolutions_ + 1) << TVM_SITE_ORIGIN_SHIFT;
        if (point.optional && !point.sufficient) found.site.flags |= TVM_SITE_OPTIONAL;
      }
      ++resolutions_;
      if (!derivation.sites.empty()) found_.push_back(std::move(derivation));
    });
  }
}

// An alias takes a suffix only where no longer name continues it.
std::vector<PointExpander::AliasMatch> PointExpander::match_aliases(const ProbePoint& point) {
  const std::span<const Component> all = point.components;
  std::vector<AliasMatch> matches;
  std::set<std::string> continued;
  const auto has_argument = [](const Component& part) { return part.argument.present(); };
  auto length =
      static_cast<std::size_t>(std::find_if(all.begin(), all.end(), has_argument) - all.begin());
  for (; length > 0; --length) {
    const std::span<const Component> head = all.first(length);
    const bool wild = has_wildcard(head);
    const std::string prefix = literal_prefix(head);
    const std::size_t longer = matches.size();
    for (std::string& name :
         wild ? context_.library.names(NameKind::kAlias, prefix) : std::vector{prefix}) {
      if (continued.contains(name) || (wild && !match_pattern(head, parse_pattern(name))) ||
          context_.library.aliases(name).empty()) {
        continue;
      }
      matches.push_back({std::move(name), length});
    }
    for (const AliasMatch& match : std::span(matches).subspan(longer)) {
      for (std::size_t dot = 0; dot != std::string::npos;) {
        dot = match.name.find('.', dot + 1);
        continued.insert(match.name.substr(0, dot));
      }
    }
  }
  return matches;
}

void PointExpander::expand_aliases(const ProbePoint& point, const Path& path, Refusals& refusals) {
  const bool wild = has_wildcard(point.components);
  for (const AliasMatch& match : match_aliases(point)) {
    const std::span<const Component> suffix = std::span(point.components).subspan(match.length);
    refusals.matched = true;
    Path inner = path;
    if (inner.name.empty()) {
      const ProbePoint tail{{suffix.begin(), suffix.end()}};
      inner.name = suffix.empty() ? match.name : match.name + '.' + tail.text();
    }
    // Of the aliases that a wildcard finds, not all need take the suffix.
    inner.optional = inner.optional || (wild && !suffix.empty());
    // A copy: expanding one may load further files.
    const std::vector<const AliasDecl*> aliases = context_.library.aliases(match.name);
    for (const AliasDecl* alias : aliases) expand_alias(*alias, point, inner, suffix, refusals);
  }
}

void PointExpander::expand_alias(const AliasDecl& alias, const ProbePoint& use, Path path,
                                 std::span<const Component> suffix, Refusals& refusals) {
  std::vector<const AliasDecl*>& chain = path.derivation.aliases;
  if (std::find(chain.begin(), chain.end(), &alias) != chain.end()) {
    throw Runaway{{use.location, fmt::format("alias '{}' expands to itself", use.text())}};
  }
  if (chain.size() == limits::kExpansionDepth) {
    throw Runaway{{use.location, fmt::format("aliases are nested deeper than the limit of {}",
                                             limits::kExpansionDepth)}};
  }
  chain.push_back(&alias);
  for (const ProbePoint& point : alias.points) {
    const std::size_t before = found_.size();
    try {
      refusals.attempt(path.optional || point.optional, [&] { expand_point(point, path, suffix); });
    } catch (const CompileError&) {
      const std::span<const ProbePoint> tried(alias.points.data(), &point + 1);
      if (tried.size() == 1 || context_.sources.in_library(point.location) ||
          !std::ranges::all_of(tried.first(tried.size() - 1), &ProbePoint::sufficient)) {
        throw;
      }
      throw nearest_miss(tried, path, suffix);
    }
    if (point.sufficient && found_.size() > before) break;
  }
}

// All of these have failed. The one that got furthest is what the user meant.
CompileError PointExpander::nearest_miss(std::span<const ProbePoint> alternatives, const Path& path,
                                         std::span<const Component> suffix) {
  std::vector<CompileError> errors;
  for (ProbePoint point : alternatives) {
    point.optional = false;  // Only then is the reason worked out.
    point.condition = {};
    try {
      expand_point(point, path, suffix);
    } catch (const CompileError& error) {
      errors.push_back(error);
    }
  }
  std::ranges::stable_sort(errors, {}, &CompileError::miss);
  CompileError nearest = errors.front();
  for (const CompileError& other : std::span(errors).subspan(1)) {
    if (other.miss() != Miss::kNoSuchCode || nearest.miss() != Miss::kNoSuchCode) break;
    const Diagnostic& said = other.diagnostic();
    nearest = std::move(nearest).note(said.location, said.message);
    if (!said.hints.empty()) nearest = std::move(nearest).hint(said.hints.front());
  }
  return nearest;
}

CompileError PointExpander::mismatch(const ProbePoint& point) const {
  std::vector<std::string> forms;
  // Nobody will read the advice on any further optional point.
  if (point.optional ? !first_skipped_ : !context_.diagnostics.full(Severity::kError)) {
    forms = context_.library.names(NameKind::kAlias);
    for (const Form& form : forms_) forms.push_back(form.text);
  }
  return explain_mismatch(point, forms);
}

}  // namespace tapvm
