// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// The ways out of a stretch of machine code, for each instruction set.

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "compiler/target/model/debug_info.hpp"

namespace tapvm::target {

struct Branch {
  enum Kind : std::uint8_t { kJump, kIndirectJump, kReturn };

  Kind kind = kJump;
  Address address = 0;
  Address target = 0;
  /// The next instruction, if a breakpoint here is hit even when the branch is not taken; else 0.
  Address untaken = 0;
  /// As in struct tvm_exit.
  std::uint16_t pops = 0;
  std::uint32_t rise = 0;
  /// False between an exclusive load and its store, which would then fail for ever.
  bool takes_breakpoint = true;
};

/// Every return and indirect jump, and the jumps that leave the code or go to its start. There is
/// no list if the bytes are not clearly one function's instructions, or if they run on past the
/// end.
using Branches = std::optional<std::vector<Branch>>;

[[nodiscard]] Branches x86_branches(std::string_view code, Address start, unsigned word_size);
[[nodiscard]] Branches arm_branches(std::string_view code, Address start);
[[nodiscard]] Branches arm64_branches(std::string_view code, Address start);
[[nodiscard]] Branches riscv_branches(std::string_view code, Address start);

/// Gathers a list, as the instructions are met in order.
class BranchList {
 public:
  BranchList(std::string_view code, Address start) : range_{start, start + code.size()} {}

  void add(Branch branch, bool is_conditional) {
    branch.takes_breakpoint = branch.takes_breakpoint && !(is_exclusive_ && is_conditional);
    if (branch.kind != Branch::kJump || branch.target == range_.begin ||
        !range_.contains(branch.target)) {
      branches_.push_back(branch);
    }
    if (!is_conditional) is_exclusive_ = false;
    runs_on_ = is_conditional;
  }

  /// For any other instruction but padding. A call, like a trap, may be the end.
  void pass(bool may_be_last) { runs_on_ = !may_be_last; }
  void set_exclusive(bool is_exclusive) { is_exclusive_ = is_exclusive; }

  [[nodiscard]] const Range& range() const { return range_; }
  [[nodiscard]] Branches finish() && {
    return runs_on_ ? std::nullopt : Branches(std::move(branches_));
  }

 private:
  Range range_;
  std::vector<Branch> branches_;
  bool runs_on_ = true;
  bool is_exclusive_ = false;
};

}  // namespace tapvm::target
