// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <vector>

#include "bytecode/runtime/regex_table.h"
#include "compiler/regex/pattern.hpp"

namespace tapvm::regex {

struct Node {
  tvm_regex_node_kind kind = TVM_REGEX_MATCH;
  unsigned argument = 0;
  unsigned next = 0;
};

// A nondeterministic automaton, which starts at node 0.
struct Graph {
  std::vector<Node> nodes;
  std::vector<ByteSet> sets;

  bool consumes(const Node& node, unsigned byte) const {
    return node.kind == TVM_REGEX_SET ? sets[node.argument][byte]
                                      : node.kind == TVM_REGEX_BYTE && node.argument == byte;
  }
};

Graph build_graph(const Pattern& pattern, Location location);

}  // namespace tapvm::regex
