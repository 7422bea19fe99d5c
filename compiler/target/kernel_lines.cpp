// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/kernel_lines.hpp"

#include "bytecode/format/image.h"
#include "compiler/target/model/provider.hpp"
#include "compiler/target/object/object.hpp"
#include "compiler/target/stacks/user_table.hpp"

namespace tapvm::target {

std::string kernel_line_table(Target& target) {
  Object& kernel = target.kernel();
  const std::vector<Symbol> anchor = kernel.symbols(TVM_KERNEL_ANCHOR);
  if (kernel.source() == Source::Dwarf && !anchor.empty()) {
    kernel.provider().is_layout_used = true;
    return make_kernel_lines(*kernel.provider().debug_info, anchor.front().address,
                             kernel.architecture().word_size);
  }
  if (target.options().warn) {
    target.options().warn(
        "only the kernel's DWARF has its source lines, so the script will give addresses instead; "
        "compile with --facts=dwarf on a machine that has it");
  }
  return {};
}

}  // namespace tapvm::target
