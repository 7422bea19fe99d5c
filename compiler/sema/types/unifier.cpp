// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/sema/types/unifier.hpp"

namespace tapvm {

Unifier::Term Unifier::add(Type type, Location origin) {
  const auto term = static_cast<Term>(sets_.size());
  sets_.push_back({term, type, origin});
  return term;
}

bool Unifier::unify(Term a, Term b) {
  a = root(a);
  b = root(b);
  if (sets_[a].type == Type::kUnknown) {
    sets_[a].parent = b;
  } else if (sets_[b].type == Type::kUnknown) {
    sets_[b].parent = a;
  }
  // Two sets that have their types stay apart, and so each keeps its origin.
  return type(a) == type(b);
}

bool Unifier::unify(Term term, Type type, Location origin) {
  Set& set = sets_[root(term)];
  if (set.type == Type::kUnknown) set = {set.parent, type, origin};
  return set.type == type;
}

Unifier::Term Unifier::root(Term term) {
  while (sets_[term].parent != term) term = sets_[term].parent = sets_[sets_[term].parent].parent;
  return term;
}

}  // namespace tapvm
