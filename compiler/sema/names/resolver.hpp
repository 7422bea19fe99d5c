// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// Binds names to locals, globals and functions, and brings the last two into the program as they
// are first named.

#include <cstdint>
#include <map>
#include <vector>

#include "compiler/sema/elision/effects.hpp"
#include "compiler/sema/model/program.hpp"
#include "compiler/sema/names/scopes.hpp"

namespace tapvm {

class Resolver {
 public:
  Resolver(const SemaContext& context, Program& program)
      : context_(context), program_(program), scopes_(context) {}

  // Enters the user's globals, in the order of their declarations.
  void add_user_globals();

  // Resolves what is still unresolved in `body`, which must not lie in the program, and every
  // function that it may reach. The unused code of those functions is gone afterwards.
  void resolve(Body& body);
  // The same, for a function that nothing calls.
  std::uint32_t resolve(const FunctionDecl& decl);

  // Adds a copy of a function, to be fitted to one site.
  std::uint32_t clone(std::uint32_t function);

  const std::vector<FunctionTraits>& traits() const { return traits_; }

 private:
  struct Pending {
    std::uint32_t index;
    const Overloads* overloads;
    std::size_t position;
  };
  class BodyResolver;

  std::uint32_t global_index(const GlobalDecl& decl);
  std::uint32_t function_index(const Overloads& overloads, std::size_t position);
  void resolve_function(const Pending& pending);
  void lower_next(Body& body, const Pending& pending);
  void finish_functions();

  const SemaContext& context_;
  Program& program_;
  Scopes scopes_;
  std::map<const GlobalDecl*, std::uint32_t> globals_;
  std::map<const FunctionDecl*, std::uint32_t> functions_;
  std::vector<Pending> pending_;
  std::vector<FunctionTraits> traits_;  // Of the functions that are finished.
};

}  // namespace tapvm
