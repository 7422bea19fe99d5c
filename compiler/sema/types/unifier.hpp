// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <vector>

#include "compiler/syntax/tree.hpp"

namespace tapvm {

// Sets of things that must have the same type.
class Unifier {
 public:
  using Term = std::uint32_t;

  // `origin` is what gave it its type, if it has one.
  Term add(Type type = Type::kUnknown, Location origin = {});

  // False, and nothing changes, if the two have different types.
  bool unify(Term a, Term b);
  bool unify(Term term, Type type, Location origin);

  Type type(Term term) { return sets_[root(term)].type; }
  Location origin(Term term) { return sets_[root(term)].origin; }

 private:
  struct Set {
    Term parent;
    Type type;
    Location origin;
  };

  Term root(Term term);

  std::vector<Set> sets_;
};

}  // namespace tapvm
