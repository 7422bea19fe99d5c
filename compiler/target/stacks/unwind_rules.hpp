// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// One form for what .eh_frame, .debug_frame and .ARM.exidx say about leaving a frame.

#include <endian.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

#include "bytecode/format/user_table.h"
#include "compiler/target/files/elf_file.hpp"
#include "compiler/target/model/debug_info.hpp"
#include "compiler/target/stacks/user_symbols.hpp"

namespace tapvm::target {

/// How to get one of the caller's registers.
struct Recovery {
  enum How : std::uint8_t {
    kLost = TVM_UNWIND_LOST,
    kIs = TVM_UNWIND_IS,
    kAt = TVM_UNWIND_AT,
    kUnchanged,
  };

  How how = kUnchanged;
  std::uint8_t base = TVM_UNWIND_FRAME;
  std::int32_t offset = 0;
};

struct UnwindRule {
  /// DWARF's canonical frame address: the stack pointer before the call.
  Recovery frame{Recovery::kLost};
  std::array<Recovery, TVM_UNWIND_REGISTERS> registers{};
  /// The register that is the return address. Where that is lost, the code has no caller.
  std::uint8_t return_register = 0;
  bool is_signal = false;
  bool is_only_for_calls = false;
};

/// The rules of one file. Where ranges overlap, those of an earlier layer hold.
class UnwindRules {
 public:
  struct Span {
    Address begin = 0;
    Address end = 0;
    std::uint32_t rule = 0;  ///< The number of its first word.
  };

  explicit UnwindRules(unsigned stack_pointer) : stack_pointer_(stack_pointer) {}

  void add(Address begin, Address end, const UnwindRule& rule);
  void end_layer();

  [[nodiscard]] std::uint8_t stack_pointer() const {
    return static_cast<std::uint8_t>(stack_pointer_);
  }
  /// Sorted and apart.
  [[nodiscard]] const std::vector<Span>& spans() const { return spans_; }
  /// The part TVM_USER_RULES.
  [[nodiscard]] const std::string& words() const { return words_; }

 private:
  struct WordsHash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  /// The result lasts until the next call.
  [[nodiscard]] std::string_view encode(const UnwindRule& rule);

  unsigned stack_pointer_;
  std::vector<Span> spans_;
  std::vector<Span> layer_;
  std::string words_ = std::string(4, '\0');
  std::unordered_map<std::string, std::uint32_t, WordsHash, std::equal_to<>> numbers_;
  std::array<std::uint32_t, 1 + 2 * TVM_UNWIND_SLOTS> encoded_{};
};

/// The number that the program's own tables give it.
inline unsigned own_stack_pointer(const Architecture& machine) {
  if (machine.kernel_numbers.empty()) return machine.stack_pointer;
  return static_cast<unsigned>(std::ranges::find(machine.kernel_numbers, machine.stack_pointer) -
                               machine.kernel_numbers.begin());
}

using RuleVisitor = std::function<void(Range, const UnwindRule&)>;

/// A function, or a part of one that lies apart. Its rules are worked out when they are asked for.
struct DescribedCode {
  Range range;
  std::function<void(const RuleVisitor&)> each_rule;
};

/// From ".eh_frame" or ".debug_frame" of `holder`, which is `file` or its debug file.
/// Throws an Error if the section is damaged.
std::vector<DescribedCode> described_code(ElfFile& holder, std::string_view name, ElfFile& file);
/// Adds a layer from the same.
void read_call_frames(ElfFile& holder, std::string_view name, ElfFile& file, UnwindRules& rules);
/// Adds layers from .ARM.exidx.
void read_arm_tables(ElfFile& file, const std::vector<ProgramSymbol>& symbols, UnwindRules& rules);
/// Adds a layer for the vDSO's return from a signal, where its own table will not do.
void add_signal_returns(ElfFile& file, UnwindRules& rules);
/// Adds a layer for the PLT, and the code in which a process starts.
void add_undescribed_code(ElfFile& file, const std::vector<ProgramSymbol>& symbols,
                          UnwindRules& rules);
/// Adds a layer by which an ARM function with no table can be left while it is the innermost.
void follow_bare_arm_functions(ElfFile& file, const std::vector<ProgramSymbol>& symbols,
                               UnwindRules& rules);
/// Adds rules for the instructions of an ARM function. `at_calls` is its rule from .ARM.exidx,
/// which does not hold in prologues and epilogues.
void follow_arm_code(std::string_view code, Address start, const UnwindRule& at_calls,
                     UnwindRules& rules);
/// The same for ARM or Thumb code that has no symbols, in which each function has that rule.
void follow_unnamed_code(std::string_view code, Address start, const UnwindRule& at_calls,
                         UnwindRules& rules);

inline constexpr std::uint8_t kArmSp = 13;
inline constexpr std::uint8_t kArmLr = 14;
inline constexpr std::uint8_t kArmPc = 15;
/// That of ARM code which has not touched the stack.
inline constexpr UnwindRule kArmLeafRule{.frame = {Recovery::kIs, kArmSp, 0},
                                         .return_register = kArmLr};

inline void append_word(std::string& bytes, std::uint32_t word) {
  word = htole32(word);
  bytes.append(reinterpret_cast<const char*>(&word), sizeof word);
}

}  // namespace tapvm::target
