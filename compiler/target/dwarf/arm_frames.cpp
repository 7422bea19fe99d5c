// SPDX-License-Identifier: GPL-2.0-or-later
// In a function without a frame pointer, the slots that GCC's variable tracking derives from
// instructions are too low by twice the distance from its argument pointer to the frame's base.
// That distance is 4 in ARM code and 0 in Thumb, plus any argument registers that the prologue
// saves. Fixed slots, and the places where arguments arrive, are right.
#include "compiler/target/dwarf/arm_frames.hpp"

#include <algorithm>

namespace tapvm::target {
namespace {

constexpr std::int64_t kStackPointer = 13;
constexpr std::uint64_t kWord = 4;
constexpr std::uint64_t kArgumentRegisterBytes = 16;
constexpr std::int64_t kArmSkew = 8;
/// The one release whose error has been measured.
constexpr std::string_view kKnownVersion = " 12.";

struct Skew {
  std::optional<std::int64_t> bytes;  ///< Nothing if it is not known.
  /// Some arguments lie so high that a misplaced slot of theirs looks like a true one of another.
  bool confuses_arguments = true;
};

bool has_frame_pointer(const Frame& frame) {
  return std::ranges::any_of(frame.address.entries, [](const LocationEntry& row) {
    return !row.program.empty() && row.program.front().operand != kStackPointer;
  });
}

Skew skew_of(const Frame& frame, std::string_view producer) {
  bool may_save_registers = frame.is_variadic;
  std::uint64_t argument_bytes = 0;
  for (const Block& block : frame.blocks) {
    for (const Local& local : block.locals) {
      if (block.scope != 0 || !local.is_parameter) continue;
      const std::uint64_t size = local.type.size();
      // One that is wider than a word may be preceded by padding.
      argument_bytes += size <= kWord ? kWord : size + kWord;
      const bool is_record = !local.type.resolved()->members.empty();
      may_save_registers = may_save_registers || (is_record && size > kWord);
    }
  }
  const auto says = [&](std::string_view word) {
    return producer.find(word) != std::string_view::npos;
  };
  if (may_save_registers) return {};
  if (says(" -mthumb ")) return {0, false};
  if (!says(" -marm") || !says(kKnownVersion)) return {};
  return {kArmSkew, argument_bytes > kArgumentRegisterBytes + kArmSkew};
}

/// False if the program cannot be trusted.
bool mend(Program& program, const Skew& skew) {
  for (Operation& operation : program) {
    if (operation.code != Operation::kFrameOffset) continue;
    if (!skew.bytes || (operation.operand >= 0 && skew.confuses_arguments)) return false;
    if (operation.operand < 0) operation.operand += *skew.bytes;
  }
  return true;
}

}  // namespace

void mend_arm_frame(Dwarf_Die function, Address entry, Frame& frame) {
  const std::string_view producer = producer_of(function);
  if (!producer.starts_with("GNU") || has_frame_pointer(frame)) return;
  const Skew skew = skew_of(frame, producer);
  for (Block& block : frame.blocks) {
    for (Local& local : block.locals) {
      Program& everywhere = local.locations.everywhere;
      const bool is_computed =
          !everywhere.empty() && everywhere.back().code == Operation::kStackValue;
      if (is_computed && !mend(everywhere, skew)) everywhere.clear();

      std::vector<LocationEntry> kept;
      for (LocationEntry& each : local.locations.entries) {
        const bool is_arrival = block.scope == 0 && local.is_parameter && each.range.begin == entry;
        if (is_arrival || mend(each.program, skew)) kept.push_back(std::move(each));
      }
      local.locations.entries = std::move(kept);
    }
  }
}

}  // namespace tapvm::target
