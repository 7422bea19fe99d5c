// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// From the probe points of a declaration, through aliases and wildcards, to sites.

#include <optional>
#include <vector>

#include "compiler/sema/model/context.hpp"

namespace tapvm {

// One way from a probe declaration down to a built-in probe point.
struct Derivation {
  Location location;                      // Of the point in the declaration.
  std::vector<const AliasDecl*> aliases;  // The outermost first.
  std::vector<const Expr*> conditions;
  std::vector<ResolvedSite> sites;
};

class PointExpander {
 public:
  explicit PointExpander(const SemaContext& context);

  // Reports the points that must resolve and do not.
  std::vector<Derivation> expand(const ProbeDecl& probe);

  // Why the first optional point that came to nothing did so.
  const std::optional<Diagnostic>& first_skipped() const { return first_skipped_; }

 private:
  struct Form {
    std::string text;
    ProbeProvider* provider;
    std::vector<Component> pattern;  // Parsed when it is first needed.
  };
  struct AliasMatch {
    std::string name;
    std::size_t length;  // The components of the point that it covers; the rest are a suffix.
  };
  struct Path;
  class Refusals;

  void expand_point(const ProbePoint& point, Path path, std::span<const Component> suffix);
  void expand_builtin(const ProbePoint& point, const Path& path, Refusals& refusals);
  void expand_aliases(const ProbePoint& point, const Path& path, Refusals& refusals);
  void expand_alias(const AliasDecl& alias, const ProbePoint& use, Path path,
                    std::span<const Component> suffix, Refusals& refusals);
  std::vector<AliasMatch> match_aliases(const ProbePoint& point);
  CompileError nearest_miss(std::span<const ProbePoint> alternatives, const Path& path,
                            std::span<const Component> suffix);
  CompileError mismatch(const ProbePoint& point) const;

  const SemaContext& context_;
  std::vector<Form> forms_;
  std::vector<Derivation> found_;
  std::uint32_t resolutions_ = 0;
  std::size_t steps_ = 0;
  std::optional<Diagnostic> first_skipped_;
};

}  // namespace tapvm
