// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "compiler/probes/values/scope.hpp"

namespace tapvm::probes {

// What `.callee` and `.callees` reach from some functions of one object.
class Callees {
 public:
  // `point` has one of the two components.
  Callees(const ProbePoint& point, target::Object& object,
          const std::vector<target::Site>& callers);

  std::vector<target::Site> sites() const;
  // Those that a caller jumps to as its last act, which leaves no trace of it on the stack.
  const std::set<std::string>& jumped_to() const { return jumped_to_; }
  // Adds to a site's scope the test that leaves the handler unless the call came the right way.
  ScopePtr guarded(const target::Site& site, ScopePtr scope, bool returns) const;

  // The return addresses on the stack, from the outermost.
  using Way = std::vector<target::Address>;

 private:
  struct Reached {
    target::Site site;
    std::set<Way> ways{};
  };

  void walk(const target::Site& caller, const Way& way, std::int64_t depth);

  target::Object* object_;
  // What `.callee` names. An inlined function can start where another does.
  std::optional<std::set<std::pair<target::Address, std::string>>> named_;
  std::map<target::Address, Reached> reached_;
  std::set<std::string> jumped_to_;
  std::size_t steps_ = 0;
};

}  // namespace tapvm::probes
