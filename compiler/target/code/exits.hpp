// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "bytecode/format/exits.h"
#include "compiler/target/code/code_map.hpp"

namespace tapvm::target {

struct Exit {
  Address address = 0;
  tvm_exit_role role = TVM_EXIT_RETURNS;
  std::uint16_t pops = 0;
  std::uint32_t rise = 0;
  bool takes_breakpoint = true;
};

/// Makes the tables of bytecode/format/exits.h for the functions of one file.
class ExitFinder {
 public:
  explicit ExitFinder(Binary& binary);

  /// Empty unless the function jumps back to its first instruction.
  [[nodiscard]] std::string for_entries(Address entry);
  /// Empty if some exit is not known, or cannot be probed.
  [[nodiscard]] std::string for_returns(Address entry);
  /// Then a return cannot be followed without a table.
  [[nodiscard]] bool stack_can_move() const { return is_go_; }

 private:
  [[nodiscard]] std::string encode(const std::vector<Exit>& exits);

  Binary& binary_;
  CodeMap map_;
  bool is_go_;
  std::int32_t goroutine_;
};

}  // namespace tapvm::target
