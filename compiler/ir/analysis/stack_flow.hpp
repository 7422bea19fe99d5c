// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// Follows backtraces through a module, to find what can hold them packed.

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "compiler/ir/analysis/call_graph.hpp"
#include "compiler/ir/ir.hpp"

namespace tapvm::ir {

// The intrinsic that gives packed what an instruction gives as text, if there is one.
std::optional<std::uint32_t> packing_intrinsic(const Instruction& instruction);

// Whether any of the module's code has such an instruction.
bool takes_backtrace(const Module& module);

// Something that a string is put in or comes from.
struct Holder {
  enum class Kind : std::uint8_t {
    kText,       // Whatever makes or reads text. So is a scalar global, which -G can set.
    kBacktrace,  // The intrinsics that can give either form.
    kEmpty,      // "", which is the same in both.
    kRegister,   // Of the function `owner`.
    kResult,
    kKey,  // Of the array `owner`.
    kElement,
    kEntrySlot,  // Of the handler `owner`.
  };

  Kind kind = Kind::kText;
  std::uint32_t owner = 0;
  std::uint32_t index = 0;

  // NOLINTNEXTLINE(modernize-use-nullptr): Clang 14 takes the generated 0 for a pointer.
  auto operator<=>(const Holder&) const = default;
};

class StackFlow {
 public:
  StackFlow(const Module& module, const CallGraph& graph);

  // What holds a string operand of a function.
  Holder holder(std::uint32_t function, Operand operand) const;
  // Where an instruction's string result comes from.
  Holder source(std::uint32_t function, const Instruction& instruction) const;
  // Where the string that is its operand number `which` goes.
  Holder destination(std::uint32_t function, const Instruction& instruction,
                     std::size_t which) const;

  // Those that only backtraces and "" reach, and that store them or lead to one that does.
  const std::set<Holder>& packed() const { return packed_; }

  using Edges = std::map<Holder, std::vector<Holder>>;
  // Those that are pending, and all that they lead to.
  static std::set<Holder> reach(const Edges& edges, std::vector<Holder> pending);

 private:
  Holder entry_slot(std::uint32_t function, const Instruction& instruction) const;

  const Module& module_;
  std::map<std::uint32_t, std::uint32_t> handler_of_entry_;
  std::set<Holder> packed_;
};

}  // namespace tapvm::ir
