// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// How sema asks about the world outside the script: which sites a probe point names, and what a
// target expression means at one. Each question is refused by throwing CompileError, which sema
// reports, or swallows for `?`, @defined, --skip-badvars and unused code.

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "compiler/diagnostics/diagnostic.hpp"
#include "compiler/sema/model/site.hpp"
#include "compiler/syntax/script.hpp"

namespace tapvm {

// `->member`, or `[index]` when `member` is empty.
struct Accessor {
  std::string member;
  Expr index;
  Location location;
};

struct Assignment;

// A whole chain such as `&@cast(p, "file")->f_path->dentry` or `$argv[1]$`. The expressions inside
// it are already expanded; the replacement must evaluate each just once (see Temporaries).
struct TargetExpression {
  enum class Root : std::uint8_t {
    kVariable,    // `name` as written: "$file", "$return", "$$parms".
    kCast,        // @cast(base, name, module)
    kVar,         // @var(name, module)
    kValue,       // `base` has the debug type that an earlier replacement gave it.
    kConstant,    // @const(name)
    kEnumerator,  // @enum(name)
  };

  Root root = Root::kVariable;
  std::string name;
  std::string module;  // "" when the script gives none.
  Expr base;
  std::vector<Accessor> path;
  bool address_of = false;
  unsigned pretty = 0;               // How many `$` follow.
  Assignment* assignment = nullptr;  // Set while TargetScope::store() has it expanded.
  Location location;
};

class Temporaries {
 public:
  virtual ~Temporaries() = default;
  // A fresh local variable, to assign inside a kSequence and then read any number of times.
  virtual Expr make() = 0;
};

// The script variables that a handler mentions, or for a listing all there could be.
struct Wanted {
  bool all = false;
  std::set<std::string, std::less<>> names;

  bool has(std::string_view name) const { return all || names.contains(name); }
  bool is_empty() const { return !all && names.empty(); }
};

// What is to be stored in a place. Whoever turns it into code says so.
struct Assignment {
  Op op;
  Expr value;
  Temporaries& temporaries;
  bool is_done = false;
};

// Gives target expressions their meaning at one site, or outside any.
class TargetScope {
 public:
  virtual ~TargetScope() = default;

  // The replacement: ordinary nodes and primitives, made with syntax/build.hpp. It may call tapset
  // functions and contain kEntry. Set debug_type on its root if it is a pointer or an enumeration.
  virtual Expr expand(const TargetExpression& expression, Temporaries& temporaries) const = 0;

  // Likewise for `place op= value`, where `op` is kNone for a plain `=`. It yields the new value.
  virtual Expr store(const TargetExpression& place, Op op, Expr value,
                     Temporaries& temporaries) const;

  // What to use inside @entry(); null unless this is the scope of a return probe.
  virtual std::shared_ptr<const TargetScope> at_entry() const { return nullptr; }

  // Code that sets script variables before any alias does. The scope of a point's first site
  // answers for all of its sites.
  virtual std::vector<Stmt> prologue(const Wanted&) const { return {}; }

  // For -L: "$file:struct file*", ...
  virtual std::vector<std::string> variables() const { return {}; }

  // Records in the site what the handler's expressions turned out to need from it.
  virtual void complete(Site&) const {}
};

struct ResolvedSite {
  Site site;
  // Null where there are no context variables. A wildcard can give tens of thousands of sites and
  // most scripts ask nothing of them, so a scope does its look-ups only when asked.
  std::shared_ptr<const TargetScope> scope;
  // Left out if the same declaration reaches the event under another name too.
  bool yields = false;
};

// For an editor, which cannot wait: by the text of a wildcard in code, the first few of its sites.
using SampledSites = std::map<std::string, std::vector<ResolvedSite>>;

// One family of probe points. Making one, and patterns(), must not touch the target.
class ProbeProvider {
 public:
  virtual ~ProbeProvider() = default;

  // Every form it takes, as --dump-probe-types lists them:
  // "kernel.function(string).return.maxactive(number)".
  virtual std::vector<std::string> patterns() const = 0;

  // `point` has the form of one of the patterns. Finding no site is an error that says why.
  virtual std::vector<ResolvedSite> resolve(const ProbePoint& point, Diagnostics& warnings) = 0;
};

struct Providers {
  std::vector<std::unique_ptr<ProbeProvider>> probes;
  // For @cast, @var, @const and `->` in functions, and at sites without a scope of their own.
  std::shared_ptr<const TargetScope> global_scope;
};

}  // namespace tapvm
