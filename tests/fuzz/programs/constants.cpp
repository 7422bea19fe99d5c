// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/fuzz/programs/constants.hpp"

#include <vector>

#include "bytecode/format/names.h"
#include "bytecode/format/user_table.h"
#include "bytecode/runtime/regex_table.h"

namespace tapvm::fuzz {
namespace {

void append(std::string& bytes, uint64_t value, size_t size) {
  bytes.append(size, '\0');
  set_number(bytes, bytes.size() - size, value, size);
}

// Entries that start with a place within one page, in order. Their other words are small.
std::string random_entries(Random& random, uint32_t words, uint32_t bound) {
  std::string entries;
  for (uint32_t place = 0, left = random.of({0, 1, 2, 6}); left > 0; left--) {
    append(entries, place, 4);
    for (uint32_t word = 1; word < words; word++) {
      append(entries, random.percent(70) ? random.below(bound) : random_integer(random), 4);
    }
    place += random.below(1000);
  }
  return entries;
}

// Word 1 starts a rule that finds a caller, unless the further steps spoil it.
std::string random_unwind_rules(Random& random) {
  constexpr uint32_t kStackPointer = 7;
  const uint32_t further = random.of({0, 0, 1, 4});
  std::string rules;
  const auto step = [&](uint32_t target, uint32_t base, uint32_t how, int64_t offset) {
    append(rules, target | base << 8 | how << 16, 4);
    append(rules, offset, 4);
  };
  append(rules, 0, 4);
  append(rules, (3 + further) | random.of({0, 0, 0, TVM_UNWIND_SIGNAL, TVM_UNWIND_OUTERMOST}), 4);
  step(TVM_UNWIND_FRAME, kStackPointer, TVM_UNWIND_IS, random.of({0, 8, 16}));
  step(kStackPointer, TVM_UNWIND_FRAME, TVM_UNWIND_IS, 0);
  step(TVM_UNWIND_PC, TVM_UNWIND_FRAME, TVM_UNWIND_AT, -8);
  for (uint32_t i = 0; i < further; i++) {
    step(random.below(TVM_UNWIND_SLOTS + 2), random.below(TVM_UNWIND_SLOTS + 2), random.below(4),
         random_integer(random));
  }
  return rules;
}

}  // namespace

int64_t random_integer(Random& random) {
  if (random.percent(50)) return random.below(random.of({2, 5, 9, 40}));
  if (random.percent(10)) return static_cast<int64_t>(random.bits());
  const int bits = random.of({0, 3, 4, 5, 6, 7, 8, 9, 10, 12, 13, 14, 16, 31, 32, 63});
  const uint64_t near = (uint64_t{1} << bits) + random.below(5) - 2;
  return static_cast<int64_t>(random.percent(25) ? 0 - near : near);
}

std::string random_text(Random& random) {
  const std::string piece =
      random.of({"a", "ab", "a,b ", "-12", "0x1f", "\n\"\\", "\xc3\xa9", "\xf0\x9f\x98", "\xff\1"});
  const size_t size = random.of({0, 1, 2, 3, 7, 8, 14, 15, 16, 22, 23, 63, 127, 520});
  std::string text;
  while (text.size() < size) text += piece;
  return text.substr(0, size);
}

std::string random_format(Random& random) {
  std::string format;
  for (uint32_t left = random.of({1, 1, 2, 3, 8}); left > 0; left--) {
    format += random.of({"", "", " ", "%%", "text\n"});
    format += '%';
    if (random.percent(50)) {
      format += random.of({"", "", "-", "+", " ", "0", "#", "-#"});
      format += random.of({"", "", "*", "1", "2", "4", "17", "600", "99999"});
      format += random.of({"", "", ".*", ".0", ".1", ".8", ".70", ".9000"});
    }
    format += random.of({'d', 'd', 's', 's', 'b', 'c', 'm', 'M', 'o', 'p', 'q', 'u', 'x', 'X'});
  }
  return format;
}

std::string random_regex_table(Random& random) {
  const uint32_t groups = 1 + random.below(3);
  const uint32_t nodes = 1 + random.below(random.of({4, 12, 60}));
  const uint32_t states = random.of({0, 0, 1, 4});
  const uint32_t classes = 1 + random.below(3);
  std::string table;
  for (const uint32_t field : {u32{TVM_REGEX_VERSION}, groups, nodes, 1U, states, classes}) {
    append(table, field, 2);
  }
  for (uint32_t node = 0; node < nodes; node++) {
    const uint32_t kind = random.below(TVM_REGEX_NODE_KINDS);
    uint32_t argument = random.below(kind == TVM_REGEX_FORK ? nodes : groups + 1);
    if (kind == TVM_REGEX_SET) argument = 0;
    if (kind == TVM_REGEX_BYTE) argument += 'a';
    append(table, kind, 2);
    append(table, argument, 2);
    append(table, random.percent(70) ? (node + 1) % nodes : random.below(nodes), 2);
  }
  table.append(TVM_REGEX_SET_SIZE, random.of({'\xff', '\x55'}));
  for (uint32_t byte = 0; states != 0 && byte < TVM_REGEX_BYTES; byte++) {
    append(table, byte % classes, 1);
  }
  for (uint32_t state = 0; state < states; state++) {
    append(table, random.below(4), 1);
    for (uint32_t i = 0; i < classes; i++) append(table, random.below(states), 1);
  }
  return table;
}

std::string random_names_table(Random& random) {
  const uint32_t count = random.of({0, 1, 2, 9});
  const std::string names = count == 0 ? "" : random_text(random).substr(0, TVM_NAMES_MAX_NAME);
  std::string table;
  append(table, count, TVM_NAMES_HEADER_SIZE);
  for (uint32_t entry = 0; entry < count; entry++) {
    const uint32_t start = random.below(names.size());
    append(table, random_integer(random), 4);
    append(table, random_integer(random), 4);
    append(table, TVM_NAMES_HEADER_SIZE + count * TVM_NAMES_ENTRY_SIZE + start, 2);
    append(table, names.size() - start, 2);
  }
  return table + names;
}

std::string random_user_table(Random& random) {
  const std::string path = random.of({"[vdso]", "[vdso]", "a/b", "", "/absent"});
  const std::vector<std::string> parts{
      random.percent(70) ? "" : random_text(random),
      path + '\0' + random_text(random) + '\0',
      random_entries(random, TVM_USER_SYMBOL_WORDS, 12),
      random_entries(random, TVM_USER_LINE_WORDS, 12),
      random_entries(random, TVM_USER_ROW_WORDS, 2),
      random_unwind_rules(random),
  };
  std::string header;
  std::string body;
  append(header, TVM_USER_TABLE_VERSION, 4);
  append(header, random.of({8, 8, 4}), 4);
  append(header, random.of({0, 8192}), 4);
  append(header, random_integer(random), 4);
  for (const std::string& part : parts) {
    append(header, 4 * size_t{TVM_USER_FIELDS} + body.size(), 4);
    append(header, part.size(), 4);
    body += part;
  }
  return header + body;
}

}  // namespace tapvm::fuzz
