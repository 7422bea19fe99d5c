// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "compiler/regex/graph.hpp"

namespace tapvm::regex {

// A deterministic automaton that says whether a subject has a match anywhere.
struct Automaton {
  std::size_t state_count = 0;
  std::size_t class_count = 0;
  std::string class_of_byte;
  std::string rows;  // For each state: its flags, then its successor for each class.
};

// Nothing if it would be large, or slow to build.
std::optional<Automaton> determinize(const Graph& graph);

}  // namespace tapvm::regex
