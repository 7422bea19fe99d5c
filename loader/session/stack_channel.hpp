// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "kvm-module/tapvm.h"

namespace tapvm::loader {

// The module's calls about stacks, which kvm-module/tapvm.h explains. Any thread may make them.
class StackChannel {
 public:
  // `device` is negative if there is no module.
  StackChannel(int device, const tvm_parameters& in_force)
      : device_(device),
        string_size_(in_force.string_size),
        takes_tables_((in_force.flags & TVM_RUN_SUPPLIED_TABLES) != 0) {}

  bool takes_tables() const { return takes_tables_; }
  // Gives POLLRDBAND while there is a file to take.
  int descriptor() const { return device_; }

  std::optional<tapvm_met_file> take_met_file() const;
  // The file's number, if the module wants its table.
  std::optional<u32> offer_file(int descriptor) const;
  // False if there is no room for it.
  bool supply_table(u32 number, std::string_view table) const;
  // Nothing while it waits for a table.
  std::optional<std::string> completed_stack(u32 number) const;
  // NAME+0xOFFSET, or "".
  std::string kernel_symbol(std::uint64_t address) const;

 private:
  int device_;
  u32 string_size_;
  bool takes_tables_;
};

}  // namespace tapvm::loader
