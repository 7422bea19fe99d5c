// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/model/debug_info.hpp"

namespace tapvm::target {

const Program* program_at(const LocationList& list, Address address, bool earliest) {
  if (!list.everywhere.empty()) return &list.everywhere;
  for (const LocationEntry& entry : list.entries) {
    const bool is_instant = entry.range.begin == address && entry.range.end == address;
    if (entry.range.contains(address) || (earliest && is_instant)) return &entry.program;
  }
  return nullptr;
}

}  // namespace tapvm::target
