// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "compiler/target/code/branches.hpp"
#include "compiler/target/program/binary.hpp"
#include "compiler/target/stacks/unwind_rules.hpp"

namespace tapvm::target {

/// A function, or a part of one that the compiler has moved away.
struct CodePiece {
  Range range;
  /// Without the jumps of switches, where those can be told.
  std::vector<Branch> branches;
  /// Where jumps go that are made with the frame in place, and so are no tail calls.
  std::vector<Address> continuations;
};

/// The pieces of a program's code, each read once.
class CodeMap {
 public:
  explicit CodeMap(Binary& binary) : binary_(binary) {}

  /// Null if its bounds or its instructions are not known.
  [[nodiscard]] const CodePiece* piece_at(Address address);
  /// Of the function whose symbol is at that address. It needs no unwind tables.
  [[nodiscard]] Branches branches_of_symbol(Address address);
  /// Where the parts start that are named after the function at that address.
  [[nodiscard]] std::vector<Address> cold_parts(Address address);

 private:
  [[nodiscard]] std::optional<Range> symbol_range(Address address);
  [[nodiscard]] const DescribedCode* described_at(Address address);
  [[nodiscard]] bool is_linkage_table(Address address) const;
  [[nodiscard]] Branches decode(Range range);
  [[nodiscard]] std::vector<bool> made_inside_frame(const std::vector<Branch>& branches,
                                                    Address start);

  Binary& binary_;
  std::optional<std::vector<DescribedCode>> described_;  ///< By address.
  std::map<Address, std::optional<CodePiece>> pieces_;
};

}  // namespace tapvm::target
