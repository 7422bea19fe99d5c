// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// Replaces target expressions by what they mean at a site, and with them @defined and the branches
// that it rules out.

#include <cstdint>
#include <map>
#include <unordered_map>
#include <vector>

#include "compiler/sema/names/resolver.hpp"

namespace tapvm {

class TargetExpander {
 public:
  TargetExpander(const SemaContext& context, Resolver& resolver, Program& program)
      : context_(context), resolver_(resolver), program_(program) {}

  // Whether `code` could come out differently from site to site.
  bool depends_on_site(const Stmt& code) const;

  // `scope` is null at a site without context variables. The result is resolved, but may hold code
  // that is now unused.
  void expand_handler(Body& body, const TargetScope* scope);

  // For a function that is not contextual. Does nothing the second time.
  void expand_function(std::uint32_t function);

 private:
  class BodyExpander;
  struct FunctionState {
    bool expanded = false;
    DebugTypePtr result;
  };

  FunctionState& state(std::uint32_t function);
  void expand_function(std::uint32_t function, const TargetScope* scope);
  // The function to call in place of `function` from code in `scope`.
  std::uint32_t callee_for(std::uint32_t function, const TargetScope* scope);

  const SemaContext& context_;
  Resolver& resolver_;
  Program& program_;
  std::vector<FunctionState> states_;
  // Copies of contextual functions: those for the present site, and all by the hash of their code.
  std::map<std::pair<std::uint32_t, const TargetScope*>, std::uint32_t> site_copies_;
  std::unordered_multimap<std::size_t, std::uint32_t> all_copies_;
  std::shared_ptr<const TargetScope> entry_scope_;  // Of the present site, once it is needed.
  std::size_t depth_ = 0;                           // Of recursion, through bodies and calls.
};

}  // namespace tapvm
