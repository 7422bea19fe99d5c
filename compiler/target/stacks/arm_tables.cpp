// SPDX-License-Identifier: GPL-2.0-or-later
// The unwind tables of ARM's exception handling ABI: .ARM.exidx and .ARM.extab.
#include <algorithm>

#include "compiler/target/stacks/cursor.hpp"
#include "compiler/target/stacks/thumb_code.hpp"
#include "compiler/target/stacks/unwind_rules.hpp"

namespace tapvm::target {
namespace {

constexpr std::uint64_t kCannotUnwind = 1;
constexpr std::uint64_t kCompactModel = 0x80000000;
constexpr std::uint8_t kFinish = 0xb0;

Address relative_address(Address place, std::uint64_t word) {
  return (place + Cursor::extended(word, 31)) & UINT32_MAX;
}

/// The instructions of an entry whose data starts at `in`. Each word holds its first byte highest.
std::string instructions_at(Cursor in) {
  std::uint64_t word = in.fixed(4);
  std::uint64_t more = 0;
  int bytes = 3;
  if ((word & kCompactModel) == 0) {
    // GCC's own personality routines are followed by the same instructions.
    word = in.fixed(4);
    more = word >> 24;
  } else if ((word >> 24 & 0x0f) != 0) {
    more = word >> 16 & 0xff;
    bytes = 2;
  }
  std::string instructions;
  for (; !in.overrun(); word = in.fixed(4), bytes = 4) {
    while (bytes-- > 0) instructions += static_cast<char>(word >> 8 * bytes);
    if (more-- == 0) return instructions;
  }
  return {};
}

/// The bytes that an instruction adds to the stack pointer, without restoring a core register.
std::optional<std::uint64_t> bytes_skipped(std::uint8_t opcode, Cursor& in) {
  if (opcode < 0x80) return (opcode < 0x40 ? 4 : -4) * ((opcode & 0x3f) + 1);
  if (opcode == 0xb2) return 0x204 + 4 * in.number();
  const unsigned padding = opcode < 0xc0 ? 4 : 0;
  if (opcode == 0xb3 || opcode == 0xc8 || opcode == 0xc9) return (in.byte() & 15) * 8 + 8 + padding;
  if (opcode >> 3 == 0xb8 >> 3 || opcode >> 3 == 0xd0 >> 3) return (opcode & 7) * 8 + 8 + padding;
  return std::nullopt;
}

/// The core registers that an instruction pops; 0 if it is no such instruction.
unsigned registers_popped(std::uint8_t opcode, Cursor& in) {
  if (opcode >> 4 == 0x8) return ((opcode & 15U) << 8 | in.byte()) << 4;
  if (opcode >> 4 == 0xa) return ((2U << (opcode & 7)) - 1) << 4 | (opcode >> 3 & 1U) << kArmLr;
  return opcode == 0xb1 ? in.byte() & 15U : 0;
}

UnwindRule rule_of(std::string_view instructions) {
  if (instructions.empty()) return {};
  UnwindRule rule = kArmLeafRule;
  Recovery& top = rule.frame;
  for (Cursor in(instructions); !in.empty();) {
    const std::uint8_t opcode = in.byte();
    if (opcode == kFinish) break;
    if (rule.registers[kArmSp].how != Recovery::kUnchanged) return {};
    if (opcode >> 4 == 0x9) {
      top = {Recovery::kIs, static_cast<std::uint8_t>(opcode & 15)};
      if (rule.registers[top.base].how != Recovery::kUnchanged) return {};
    } else if (const std::optional<std::uint64_t> bytes = bytes_skipped(opcode, in)) {
      top.offset = static_cast<std::int32_t>(top.offset + *bytes);
    } else if (const unsigned popped = registers_popped(opcode, in); popped != 0) {
      for (unsigned number = 0; number <= kArmPc; ++number) {
        if ((popped >> number & 1) == 0) continue;
        rule.registers[number] = {Recovery::kAt, top.base, top.offset};
        top.offset = static_cast<std::int32_t>(top.offset + std::int64_t{4});
      }
    } else {
      return {};
    }
  }
  // Only a signal's frame holds the program counter as well as the link register.
  rule.is_signal = rule.registers[kArmPc].how != Recovery::kUnchanged;
  if (rule.is_signal) rule.return_register = kArmPc;
  return rule;
}

/// Calls `visit` with each range of code and its rule, in order.
template <typename Visitor>
void each_arm_entry(ElfFile& file, const Visitor& visit) {
  const Section* index = file.find_section(".ARM.exidx");
  if (index == nullptr) return;
  for (Cursor in(file.contents(*index), index->address); !in.empty();) {
    const Address place = in.address();
    const Address begin = relative_address(place, in.fixed(4)) & ~Address{1};
    Cursor data = in.take(4);
    const std::uint64_t word = Cursor(data).fixed(4);
    if (word == kCannotUnwind || in.overrun()) continue;
    if ((word & kCompactModel) == 0)
      data = Cursor(file.bytes_at(relative_address(place + 4, word)));
    Address end = begin + file.bytes_at(begin).size();
    if (!in.empty()) end = std::min(end, relative_address(place + 8, Cursor(in).fixed(4)));
    visit(Range{begin, end}, rule_of(instructions_at(data)));
  }
}

bool starts_function(const ProgramSymbol& symbol) {
  return symbol.is_function && symbol.name.find(".cold") == std::string::npos;
}

std::string_view code_of(ElfFile& file, const ProgramSymbol& symbol) {
  return file.bytes_at(symbol.address).substr(0, symbol.size);
}

}  // namespace

void read_arm_tables(ElfFile& file, const std::vector<ProgramSymbol>& symbols, UnwindRules& rules) {
  std::vector<std::pair<Range, UnwindRule>> entries;
  auto symbol = symbols.begin();
  each_arm_entry(file, [&](Range code, const UnwindRule& rule) {
    entries.emplace_back(code, rule);
    if (rule.is_signal || rule.frame.how == Recovery::kLost) return;
    const auto follow_up_to = [&](Address end) {
      if (end <= code.begin) return;
      follow_unnamed_code(file.bytes_at(code.begin).substr(0, end - code.begin), code.begin, rule,
                          rules);
    };
    for (; symbol != symbols.end() && symbol->address < code.end; ++symbol) {
      if (symbol->address < code.begin || !starts_function(*symbol)) continue;
      follow_up_to(symbol->address);
      const auto follow = symbol->is_thumb ? follow_thumb_code : follow_arm_code;
      follow(code_of(file, *symbol), symbol->address, rule, rules);
      code.begin = symbol->address + symbol->size;
    }
    follow_up_to(code.end);
  });
  rules.end_layer();
  for (auto& [code, rule] : entries) {
    rule.is_only_for_calls =
        !rule.is_signal && (rule.frame.base != kArmSp || rule.frame.offset != 0);
    rules.add(code.begin, code.end, rule);
  }
  rules.end_layer();
}

void follow_bare_arm_functions(ElfFile& file, const std::vector<ProgramSymbol>& symbols,
                               UnwindRules& rules) {
  auto span = rules.spans().begin();
  for (const ProgramSymbol& symbol : symbols) {
    while (span != rules.spans().end() && span->end <= symbol.address) ++span;
    if (!starts_function(symbol) ||
        (span != rules.spans().end() && span->begin <= symbol.address)) {
      continue;
    }
    if (symbol.is_thumb) {
      rules.add(symbol.address, symbol.address + 2, kArmLeafRule);
    } else {
      follow_arm_code(code_of(file, symbol), symbol.address, {}, rules);
    }
  }
  rules.end_layer();
}

}  // namespace tapvm::target
