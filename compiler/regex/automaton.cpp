// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/regex/automaton.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace tapvm::regex {
namespace {

constexpr std::size_t kLargestTable = 8192;
constexpr std::size_t kMostNodesVisited = 200000;

using NodeSet = std::vector<unsigned>;

class SubsetBuilder {
 public:
  explicit SubsetBuilder(const Graph& graph) : graph_(graph), stamps_(graph.nodes.size()) {}

  std::optional<Automaton> build() && {
    find_classes();
    // The first state is kept apart from its like, since only there does `^` hold.
    states_.push_back(closure({0}, true, false));
    for (std::size_t state = 0; state < states_.size(); ++state) {
      add_row(state);
      if (states_.size() > TVM_REGEX_MAX_STATES || automaton_.rows.size() > kLargestTable ||
          work_ > kMostNodesVisited) {
        return std::nullopt;
      }
    }
    automaton_.state_count = states_.size();
    automaton_.class_count = examples_.size();
    return std::move(automaton_);
  }

 private:
  // Bytes that no node tells apart share a class.
  void find_classes() {
    ByteSet named;
    for (const Node& node : graph_.nodes) {
      if (node.kind == TVM_REGEX_BYTE) named.set(node.argument);
    }
    std::map<std::string, std::size_t> classes;
    for (unsigned byte = 0; byte < TVM_REGEX_BYTES; ++byte) {
      std::string traits(named[byte] ? 1 : 0, static_cast<char>(byte));
      for (const ByteSet& set : graph_.sets) traits += set[byte] ? '1' : '0';
      const auto [known, is_new] = classes.try_emplace(std::move(traits), examples_.size());
      if (is_new) examples_.push_back(byte);
      automaton_.class_of_byte += static_cast<char>(known->second);
    }
  }

  // The nodes at which paths from `pending` come to wait for a byte or for the end, or match.
  NodeSet closure(NodeSet pending, bool at_start, bool at_end) {
    NodeSet waiting;
    ++stamp_;
    while (!pending.empty()) {
      const unsigned index = pending.back();
      pending.pop_back();
      ++work_;
      if (std::exchange(stamps_[index], stamp_) == stamp_) continue;
      const Node& node = graph_.nodes[index];
      if (node.kind == TVM_REGEX_FORK) pending.push_back(node.argument);
      if (node.kind == TVM_REGEX_AT_START && !at_start) continue;
      const bool waits = node.kind <= TVM_REGEX_SET || (node.kind == TVM_REGEX_AT_END && !at_end);
      if (waits) {
        waiting.push_back(index);
      } else {
        pending.push_back(node.next);
      }
    }
    std::sort(waiting.begin(), waiting.end());
    return waiting;
  }

  bool has_match(const NodeSet& nodes) const {
    return std::any_of(nodes.begin(), nodes.end(),
                       [&](unsigned index) { return graph_.nodes[index].kind == TVM_REGEX_MATCH; });
  }

  void add_row(std::size_t state) {
    const NodeSet nodes = states_[state];
    const bool settled = nodes.empty() || has_match(nodes);
    const bool accepts = has_match(closure(nodes, state == 0, true));
    automaton_.rows +=
        static_cast<char>((settled ? TVM_REGEX_SETTLED : 0) | (accepts ? TVM_REGEX_ACCEPTS : 0));
    for (const unsigned byte : examples_) {
      automaton_.rows += static_cast<char>(settled ? state : successor(nodes, byte));
    }
  }

  std::size_t successor(const NodeSet& nodes, unsigned byte) {
    NodeSet moved{0};  // A match may start at any byte.
    work_ += nodes.size();
    for (const unsigned index : nodes) {
      if (graph_.consumes(graph_.nodes[index], byte)) moved.push_back(graph_.nodes[index].next);
    }
    const auto [known, is_new] =
        numbers_.try_emplace(closure(std::move(moved), false, false), states_.size());
    if (is_new) states_.push_back(known->first);
    return known->second;
  }

  const Graph& graph_;
  Automaton automaton_;
  std::vector<unsigned> examples_;  // A byte of each class.
  std::vector<NodeSet> states_;
  std::map<NodeSet, std::size_t> numbers_;
  std::vector<unsigned> stamps_;
  unsigned stamp_ = 0;
  std::size_t work_ = 0;
};

}  // namespace

std::optional<Automaton> determinize(const Graph& graph) {
  return SubsetBuilder(graph).build();
}

}  // namespace tapvm::regex
