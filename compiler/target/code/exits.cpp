// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/code/exits.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "compiler/target/files/elf_symbols.hpp"
#include "compiler/target/model/symbol_table.hpp"

namespace tapvm::target {
namespace {

// Each callee's returns get breakpoints, which all its other callers pay for too.
constexpr std::size_t kMostCalleePieces = 8;
constexpr std::size_t kMostPieces = 64;

/// On x86-64, Go's assembly may use the goroutine's register for other things, but not its slot in
/// thread-local storage. That ends at the thread pointer, and a library's is placed as it loads.
std::int32_t goroutine_place(ElfFile& file) {
  const std::uint16_t machine = file.architecture().elf_machine;
  if (machine == EM_386) return TVM_GOROUTINE_NONE;
  GElf_Ehdr header{};
  gelf_getehdr(file.handle(), &header);
  if (machine != EM_X86_64 ||
      (header.e_type == ET_DYN && file.find_section(".interp") == nullptr)) {
    return TVM_GOROUTINE_REGISTER;
  }
  std::uint64_t size = 0;
  GElf_Phdr segment;
  for (int i = 0; gelf_getphdr(file.handle(), i, &segment) != nullptr; ++i) {
    const std::uint64_t alignment = std::max<std::uint64_t>(segment.p_align, 1);
    if (segment.p_type == PT_TLS) size = (segment.p_memsz + alignment - 1) / alignment * alignment;
  }
  if (size != 0) {
    const ElfSymbols symbols(file, ".symtab");
    for (std::size_t i = 0; i < symbols.size(); ++i) {
      const ElfSymbol symbol = symbols.at(i);
      if (std::string_view(symbol.name) == "runtime.tlsg")
        return static_cast<std::int32_t>(symbol.value - size);
    }
  }
  return size > 8 ? TVM_GOROUTINE_REGISTER : -8;
}

Exit exit_by(const Branch& branch, tvm_exit_role role) {
  return {branch.address, role, branch.pops, branch.rise, branch.takes_breakpoint};
}

void add_loop(const Branch& branch, std::vector<Exit>& exits) {
  exits.push_back(exit_by(branch, TVM_EXIT_LOOPS));
  if (branch.untaken != 0) exits.push_back({branch.untaken, TVM_EXIT_STAYS});
}

/// Follows one function through its cold parts and the functions that it calls in its tail.
class ExitSearch {
 public:
  ExitSearch(CodeMap& map, Address entry) : map_(map), entry_(entry) {}

  std::optional<std::vector<Exit>> run() && {
    std::vector<Address> starts = map_.cold_parts(entry_);
    starts.push_back(entry_);
    if (!gather(std::move(starts), pieces_)) return std::nullopt;
    const std::size_t own = pieces_.size();
    for (std::size_t i = 0; i < pieces_.size(); ++i) {
      for (const Branch& branch : pieces_[i]->branches) add(branch, i < own, own);
    }
    // Tail calls matter only if some other code can end the call. Many go to a path that aborts.
    if (!is_reentered_ && !has_any_of({TVM_EXIT_ENDS, TVM_EXIT_LEAVES})) {
      std::erase_if(exits_, [](const Exit& exit) {
        return exit.role == TVM_EXIT_JUMPS || exit.role == TVM_EXIT_PASSES ||
               exit.role == TVM_EXIT_ENTERS;
      });
    }
    return std::move(exits_);
  }

 private:
  /// Adds the pieces at those addresses, with all that continue them. False if one is not known.
  bool gather(std::vector<Address> pending, std::vector<const CodePiece*>& pieces) {
    while (!pending.empty()) {
      const CodePiece* piece = map_.piece_at(pending.back());
      pending.pop_back();
      if (piece == nullptr || pieces.size() > kMostPieces) return false;
      if (std::ranges::find(pieces, piece) != pieces.end()) continue;
      pieces.push_back(piece);
      pending.insert(pending.end(), piece->continuations.begin(), piece->continuations.end());
    }
    return true;
  }

  bool follow(Address target, std::size_t own) {
    std::vector<const CodePiece*> more = pieces_;
    if (!gather({target}, more) || more.size() > own + kMostCalleePieces) return false;
    pieces_ = std::move(more);
    return true;
  }

  void add(const Branch& branch, bool is_own, std::size_t own) {
    const auto holds_target = [&](const CodePiece* piece) {
      return piece->range.contains(branch.target);
    };
    if (branch.kind == Branch::kReturn) {
      exits_.push_back(exit_by(branch, is_own ? TVM_EXIT_RETURNS : TVM_EXIT_ENDS));
    } else if (branch.kind == Branch::kJump && branch.target == entry_) {
      is_reentered_ = is_reentered_ || !is_own;
      is_own ? add_loop(branch, exits_) : exits_.push_back(exit_by(branch, TVM_EXIT_PASSES));
    } else if (branch.kind != Branch::kJump ||
               std::ranges::none_of(std::span(pieces_).first(own), holds_target)) {
      exits_.push_back(exit_by(branch, is_own ? TVM_EXIT_JUMPS : TVM_EXIT_PASSES));
      if (branch.kind != Branch::kJump || !follow(branch.target, own)) {
        exits_.push_back(exit_by(branch, TVM_EXIT_LEAVES));
      } else if (map_.piece_at(branch.target)->range.begin == branch.target) {
        // This tells the call from a later one of the same callee, if an exception abandons it.
        exits_.push_back({branch.target, TVM_EXIT_ENTERS});
      }
    }
  }

  bool has_any_of(std::initializer_list<tvm_exit_role> roles) const {
    return std::ranges::find_first_of(exits_, roles, {}, &Exit::role) != exits_.end();
  }

  CodeMap& map_;
  Address entry_;
  std::vector<const CodePiece*> pieces_;  ///< The function's own come first.
  std::vector<Exit> exits_;
  bool is_reentered_ = false;
};

}  // namespace

ExitFinder::ExitFinder(Binary& binary)
    : binary_(binary),
      map_(binary),
      is_go_(binary.has_go_runtime()),
      goroutine_(is_go_ ? goroutine_place(binary.file()) : TVM_GOROUTINE_NONE) {}

std::string ExitFinder::encode(const std::vector<Exit>& exits) {
  std::string table;
  append_word(table, static_cast<std::uint32_t>(goroutine_));
  for (const Exit& exit : exits) {
    const std::uint64_t offset = binary_.file_offset(exit.address).value_or(UINT64_MAX);
    if (offset > UINT32_MAX || !exit.takes_breakpoint || binary_.why_unprobeable(exit.address)) {
      return {};
    }
    append_word(table, static_cast<std::uint32_t>(offset));
    append_word(table, exit.role | std::uint32_t{exit.pops} << 16);
    append_word(table, exit.rise);
  }
  return table;
}

std::string ExitFinder::for_entries(Address entry) {
  std::vector<Exit> exits;
  for (const Branch& branch : map_.branches_of_symbol(entry).value_or(std::vector<Branch>{})) {
    if (branch.kind == Branch::kJump && branch.target == entry) {
      add_loop(branch, exits);
    }
  }
  return exits.empty() ? std::string() : encode(exits);
}

std::string ExitFinder::for_returns(Address entry) {
  if (is_go_ && goroutine_ == TVM_GOROUTINE_NONE) return {};
  const std::optional<std::vector<Exit>> exits = ExitSearch(map_, entry).run();
  return exits ? encode(*exits) : std::string();
}

}  // namespace tapvm::target
