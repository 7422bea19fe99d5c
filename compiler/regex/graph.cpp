// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/regex/graph.hpp"

#include <algorithm>
#include <utility>

#include "compiler/diagnostics/diagnostic.hpp"

namespace tapvm::regex {
namespace {

// Repeating an empty term adds no nodes, so the work needs a bound of its own.
constexpr int kMostTermsVisited = 100000;

// Builds from the end of the pattern: each step takes the node to go on to, and gives its own
// first.
class Builder {
 public:
  explicit Builder(Location location) : location_(location) {}

  Graph build(const Term& whole) && {
    add(TVM_REGEX_OPEN, 0, 0);
    const unsigned first = term(whole.parts[0], add(TVM_REGEX_MATCH, 0, 0));
    graph_.nodes[0].next = first;
    return std::move(graph_);
  }

 private:
  [[noreturn]] void refuse() const {
    throw CompileError(location_, "this regular expression is too large")
        .hint("lower its repeat counts, or split it into several");
  }

  unsigned add(tvm_regex_node_kind kind, unsigned argument, unsigned next) {
    if (graph_.nodes.size() == TVM_REGEX_MAX_NODES) refuse();
    graph_.nodes.push_back({kind, argument, next});
    return static_cast<unsigned>(graph_.nodes.size() - 1);
  }

  unsigned fork(unsigned preferred, unsigned other) {
    return add(TVM_REGEX_FORK, other, preferred);
  }

  unsigned term(const Term& term, unsigned next) {
    if (++visited_ > kMostTermsVisited) refuse();
    switch (term.kind) {
      case Term::Kind::kBytes:
        return bytes(term.bytes, next);
      case Term::Kind::kSequence:
        for (auto part = term.parts.rbegin(); part != term.parts.rend(); ++part) {
          next = this->term(*part, next);
        }
        return next;
      case Term::Kind::kChoice:
        return choice(term.parts, next);
      case Term::Kind::kRepeat:
        return repeat(term, next);
      case Term::Kind::kGroup:
        return add(TVM_REGEX_OPEN, term.group,
                   this->term(term.parts[0], add(TVM_REGEX_CLOSE, term.group, next)));
      default:
        return add(term.kind == Term::Kind::kStart ? TVM_REGEX_AT_START : TVM_REGEX_AT_END, 0,
                   next);
    }
  }

  unsigned bytes(const ByteSet& set, unsigned next) {
    if (set.count() == 1) {
      unsigned byte = 0;
      while (!set[byte]) ++byte;
      return add(TVM_REGEX_BYTE, byte, next);
    }
    const auto index = static_cast<unsigned>(
        std::find(graph_.sets.begin(), graph_.sets.end(), set) - graph_.sets.begin());
    if (index == graph_.sets.size()) graph_.sets.push_back(set);
    return add(TVM_REGEX_SET, index, next);
  }

  unsigned choice(const std::vector<Term>& options, unsigned next) {
    unsigned first = term(options.back(), next);
    for (auto option = options.rbegin() + 1; option != options.rend(); ++option) {
      first = fork(term(*option, next), first);
    }
    return first;
  }

  unsigned repeat(const Term& repeat, unsigned next) {
    const Term& body = repeat.parts[0];
    unsigned first = next;
    unsigned required = repeat.least;
    if (repeat.most == kUnbounded) {
      const unsigned again = fork(0, next);
      first = term(body, again);
      graph_.nodes[again].next = first;
      if (required == 0) return fork(first, next);
      --required;
    } else {
      for (unsigned extra = required; extra < repeat.most; ++extra) {
        first = fork(term(body, first), next);
      }
    }
    for (; required > 0; --required) first = term(body, first);
    return first;
  }

  Location location_;
  Graph graph_;
  int visited_ = 0;
};

}  // namespace

Graph build_graph(const Pattern& pattern, Location location) {
  return Builder(location).build(pattern.whole);
}

}  // namespace tapvm::regex
