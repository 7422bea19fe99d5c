// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "compiler/diagnostics/diagnostic.hpp"
#include "compiler/probes/points/callees.hpp"
#include "compiler/probes/points/pattern.hpp"
#include "compiler/target/object/object.hpp"

namespace tapvm::probes {

// Finds the code that a function or statement probe point means, in one object at a time.
class CodeSearch {
 public:
  explicit CodeSearch(const ProbePoint& point);

  // The forms of function and statement points that start with `head`.
  static void add_patterns(const std::string& head, std::vector<std::string>& patterns);

  // Each address once.
  std::vector<target::Site> find(target::Object& object);
  // These two are about what find() gave last.
  ScopePtr scope(target::Target& target, target::Object& object, const target::Site& site) const;
  std::set<std::string> jumped_to() const;
  // Of the functions of those sites, the ones that also have inlined copies.
  std::set<std::string> also_inlined(target::Object& object,
                                     const std::vector<target::Site>& sites) const;
  // Matching functions whose start is inlined, where no debug information says into what.
  std::set<std::string> split(target::Object& object) const;
  // How pp() shows a site: `.function("f@a.c:3")`.
  std::string text(const target::Site& site) const;
  // Why find() found nothing there.
  CompileError explain(target::Object& object) const;

  bool is_statement() const { return code_.name == "statement"; }

 private:
  bool has(std::string_view component) const { return point_.find(component) != nullptr; }
  bool is_for_callees() const { return has("callee") || has("callees"); }
  bool wants(const target::Site& site) const;
  std::vector<target::Site> search(target::Object& object, target::FunctionQuery query) const;
  std::vector<target::Site> at_address(target::Object& object) const;
  std::vector<target::Site> nearest(target::Object& object,
                                    const target::FunctionQuery& query) const;

  CompileError no_function(target::Object& object) const;
  CompileError no_line(target::Object& object) const;
  CompileError no_label(target::Object& object) const;
  CompileError no_callee(target::Object& object, const std::vector<target::Site>& callers) const;
  CompileError wrong_instance(const target::Site& site) const;

  const ProbePoint& point_;
  const Component& code_;
  std::optional<CodePattern> pattern_;  // Nothing if the point gives an address.
  std::optional<Callees> callees_;
};

}  // namespace tapvm::probes
