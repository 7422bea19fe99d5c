// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/regex/regex.hpp"

#include <initializer_list>

#include "compiler/regex/automaton.hpp"

namespace tapvm::regex {
namespace {

void put_numbers(std::string& table, std::initializer_list<std::size_t> numbers) {
  for (const std::size_t number : numbers) {
    table += static_cast<char>(number & 0xff);
    table += static_cast<char>(number >> 8);
  }
}

void put_set(std::string& table, const ByteSet& set) {
  for (std::size_t first = 0; first < set.size(); first += 8) {
    table += static_cast<char>((set >> first & ByteSet(0xff)).to_ulong());
  }
}

}  // namespace

std::string compile(std::string_view text, Location location) {
  const Pattern pattern = parse(text, location);
  const Graph graph = build_graph(pattern, location);
  const Automaton automaton = determinize(graph).value_or(Automaton{});

  std::string table;
  put_numbers(table, {TVM_REGEX_VERSION, pattern.group_count, graph.nodes.size(), graph.sets.size(),
                      automaton.state_count, automaton.class_count});
  for (const Node& node : graph.nodes) put_numbers(table, {node.kind, node.argument, node.next});
  for (const ByteSet& set : graph.sets) put_set(table, set);
  return table + automaton.class_of_byte + automaton.rows;
}

}  // namespace tapvm::regex
