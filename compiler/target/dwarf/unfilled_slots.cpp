// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/dwarf/unfilled_slots.hpp"

#include <algorithm>
#include <set>

#include "compiler/target/dwarf/stack_uses.hpp"

namespace tapvm::target {
namespace {

bool is_slot(const Program& program) {
  return program.size() == 1 && program.front().code == Operation::kFrameOffset;
}

/// How far above the use's register the frame's base is, if that register is what locates it.
std::optional<std::int64_t> base_distance(const Frame& frame, const StackUse& use) {
  const Program* base = program_at(frame.base, use.instruction.begin, false);
  if (base != nullptr && base->size() == 1 && base->front().code == Operation::kFrameAddress) {
    base = program_at(frame.address, use.instruction.begin, false);
  }
  if (base == nullptr || base->empty() || base->size() > 2 || base->front().operand != use.base) {
    return std::nullopt;
  }
  return base->size() == 2 ? base->back().operand : 0;
}

class SlotFinder {
 public:
  SlotFinder(ElfFile& file, const Routine& routine, const Frame& frame) {
    for (const Range& range : routine.ranges) {
      for (StackUse use : stack_uses(file, range)) {
        const std::optional<std::int64_t> distance = base_distance(frame, use);
        if (!distance) continue;
        use.offset -= *distance;
        uses_.push_back(use);
      }
    }
  }

  /// If the first use of a slot within some code is a store, the instructions that lead up to it,
  /// and to the stores that then fill the rest. Otherwise empty.
  [[nodiscard]] Range unfilled(std::int64_t start, std::uint64_t size,
                               const std::vector<Range>& within) const {
    const std::int64_t end = start + static_cast<std::int64_t>(size);
    std::set<std::int64_t> filled;
    Range gap;
    for (const StackUse& use : uses_) {
      const auto width = static_cast<std::int64_t>(std::max<std::uint64_t>(use.stored, 1));
      if (use.offset >= end || use.offset + width <= start) continue;
      if (gap.end != 0 && use.run_start != gap.begin) break;
      const bool is_within = std::ranges::any_of(within, [&](const Range& range) {
        return range.begin < use.instruction.end && use.run_start < range.end;
      });
      if (!is_within) continue;
      // An address is often worked out before the stores, for the call that follows them.
      if (gap.end == 0) gap = {use.run_start, use.run_start};
      if (use.stored != 0 && filled.insert(use.offset).second) gap.end = use.instruction.end;
    }
    return gap;
  }

 private:
  std::vector<StackUse> uses_;  // With offsets from the frame's base.
};

void add_without(std::vector<LocationEntry>& entries, const LocationEntry& entry,
                 const Range& gap) {
  const Range& range = entry.range;
  if (gap.begin == gap.end || gap.end <= range.begin || gap.begin > range.end) {
    return entries.push_back(entry);
  }
  if (range.begin < gap.begin) entries.push_back({{range.begin, gap.begin}, entry.program});
  if (gap.end < range.end) entries.push_back({{gap.end, range.end}, entry.program});
}

}  // namespace

void hide_unfilled_slots(ElfFile& file, const DwarfRoutine& routine, Frame& frame) {
  const std::vector<Range>& all = routine.routine.ranges;
  if (frame.base.empty() ||
      producer_of(routine.dies.front()).find(" -mthumb ") != std::string::npos) {
    return;
  }
  std::optional<SlotFinder> finder;
  const bool is_from_caller = !frame.base.everywhere.empty() &&
                              frame.base.everywhere.front().code == Operation::kFrameAddress;
  for (Block& block : frame.blocks) {
    for (Local& local : block.locals) {
      const auto gap_of = [&](const Program& program, const std::vector<Range>& within) {
        // The caller has filled what lies in its own frame.
        if (!is_slot(program) || (is_from_caller && program.front().operand >= 0)) return Range{};
        if (!finder) finder.emplace(file, routine.routine, frame);
        return finder->unfilled(program.front().operand, local.type.size(), within);
      };
      LocationList& list = local.locations;
      std::vector<LocationEntry> entries;
      for (const LocationEntry& entry : list.entries) {
        add_without(entries, entry, gap_of(entry.program, all));
      }
      if (is_slot(list.everywhere)) {
        // Variables of scopes that never overlap share slots.
        const Range gap =
            gap_of(list.everywhere,
                   block.ranges.empty() ? ranges_of(routine.dies[block.scope]) : block.ranges);
        if (gap.begin != gap.end) {
          for (const Range& range : all) add_without(entries, {range, list.everywhere}, gap);
          list.everywhere.clear();
        }
      }
      list.entries = std::move(entries);
    }
  }
}

}  // namespace tapvm::target
