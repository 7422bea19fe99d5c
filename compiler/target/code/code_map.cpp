// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/code/code_map.hpp"

#include <algorithm>
#include <iterator>

#include "compiler/target/model/symbol_table.hpp"

namespace tapvm::target {

std::optional<Range> CodeMap::symbol_range(Address address) {
  const std::optional<Symbol> symbol = binary_.symbols()->covering(address);
  if (!symbol || !symbol->is_code || symbol->size == 0) return std::nullopt;
  return Range{symbol->address, symbol->address + symbol->size};
}

const DescribedCode* CodeMap::described_at(Address address) {
  const auto start_of = [](const DescribedCode& code) { return code.range.begin; };
  if (!described_) {
    ElfFile& file = binary_.file();
    described_ = described_code(file, ".eh_frame", file);
    ElfFile& holder = binary_.debug_file() != nullptr ? *binary_.debug_file() : file;
    std::ranges::move(described_code(holder, ".debug_frame", file),
                      std::back_inserter(*described_));
    std::ranges::sort(*described_, {}, start_of);
  }
  const auto after = std::ranges::upper_bound(*described_, address, {}, start_of);
  if (after == described_->begin() || !std::prev(after)->range.contains(address)) return nullptr;
  return &*std::prev(after);
}

bool CodeMap::is_linkage_table(Address address) const {
  return std::ranges::any_of(binary_.file().sections(), [&](const Section& section) {
    return address - section.address < section.size &&
           (section.name.starts_with(".plt") || section.name == ".iplt");
  });
}

Branches CodeMap::decode(Range range) {
  const Architecture& architecture = binary_.file().architecture();
  const std::string_view code =
      binary_.file().bytes_at(range.begin).substr(0, range.end - range.begin);
  if (code.size() != range.end - range.begin) return std::nullopt;
  switch (architecture.instructions) {
    case InstructionSet::kX86:
      return x86_branches(code, range.begin, architecture.word_size);
    case InstructionSet::kArm:
      return binary_.why_unprobeable(range.begin) ? std::nullopt : arm_branches(code, range.begin);
    case InstructionSet::kArm64:
      return arm64_branches(code, range.begin);
    case InstructionSet::kRiscv:
      return riscv_branches(code, range.begin);
  }
  return std::nullopt;
}

// Not every compiler's unwind table follows the epilogues. Then a direct tail call passes for a
// continuation, which does no harm, but no other jump may be taken for a switch's or a loop's.
std::vector<bool> CodeMap::made_inside_frame(const std::vector<Branch>& branches, Address start) {
  std::vector<bool> is_inside(branches.size());
  const DescribedCode* described = described_at(start);
  if (described == nullptr) return is_inside;
  const Architecture& architecture = binary_.file().architecture();
  bool has_frame = false;
  bool follows_epilogues = false;
  described->each_rule([&](Range part, const UnwindRule& rule) {
    const bool is_bare = rule.frame.how == Recovery::kIs &&
                         rule.frame.offset == architecture.pushed_by_call &&
                         rule.frame.base == own_stack_pointer(architecture);
    has_frame = has_frame || !is_bare;
    for (auto at = std::ranges::lower_bound(branches, part.begin, {}, &Branch::address);
         at != branches.end() && at->address < part.end; ++at) {
      is_inside[at - branches.begin()] = !is_bare && at->kind != Branch::kReturn;
      follows_epilogues = follows_epilogues || (has_frame && is_bare);
    }
  });
  for (std::size_t i = 0; !follows_epilogues && i < branches.size(); ++i) {
    if (branches[i].kind != Branch::kJump || branches[i].target == start) is_inside[i] = false;
  }
  return is_inside;
}

const CodePiece* CodeMap::piece_at(Address address) {
  std::optional<Range> range = symbol_range(address);
  if (!range && !is_linkage_table(address) && described_at(address) != nullptr) {
    range = described_at(address)->range;
  }
  if (!range) return nullptr;
  const auto [found, is_new] = pieces_.try_emplace(range->begin);
  std::optional<CodePiece>& piece = found->second;
  if (const Branches branches = is_new ? decode(*range) : std::nullopt) {
    CodePiece& made = piece.emplace(CodePiece{*range, {}, {}});
    const std::vector<bool> is_inside = made_inside_frame(*branches, range->begin);
    for (std::size_t i = 0; i < branches->size(); ++i) {
      const Branch& branch = (*branches)[i];
      if (!is_inside[i]) {
        made.branches.push_back(branch);
      } else if (branch.kind == Branch::kJump) {
        made.continuations.push_back(branch.target);
      }
    }
  }
  return piece ? &*piece : nullptr;
}

Branches CodeMap::branches_of_symbol(Address address) {
  const std::optional<Range> range = symbol_range(address);
  return range && range->begin == address ? decode(*range) : std::nullopt;
}

std::vector<Address> CodeMap::cold_parts(Address address) {
  std::vector<Address> starts;
  // A C++ function is also there by its bare name, which many others may share.
  for (const Symbol& whole : binary_.symbols()->at(address)) {
    const std::vector<Symbol> parts = binary_.symbols()->starting_with(whole.name + ".cold");
    if (parts.size() == 1 && binary_.symbols()->unique(whole.name)) {
      starts.push_back(parts.front().address);
    }
  }
  return starts;
}

}  // namespace tapvm::target
