// SPDX-License-Identifier: GPL-2.0-or-later
// A program's symbols, from its own tables and that of its debug file.
#include <algorithm>
#include <set>
#include <utility>

#include "compiler/target/files/elf_file.hpp"
#include "compiler/target/names/cxx_names.hpp"
#include "compiler/target/names/rust_names.hpp"
#include "compiler/target/program/binary.hpp"
#include "compiler/target/symbols/program_symbols.hpp"
#include "compiler/target/symbols/symbol_list.hpp"

namespace tapvm::target {
namespace {

class SymbolGatherer {
 public:
  void add(std::string_view name, const SymbolList::Entry& entry) {
    if (!seen_.emplace(entry.address, name).second) return;
    append(name, entry);
    const std::string_view mangled = base_name(name);
    const std::string qualified = qualified_name(mangled);
    if (qualified.empty()) return;
    const std::string suffix(name.substr(mangled.size()));
    append(qualified + suffix, entry);
    const std::string bare(last_component(qualified));
    if (bare != qualified) append(bare + suffix, entry);
  }

  std::shared_ptr<SymbolTable> finish() && {
    return std::make_shared<SymbolList>(std::move(entries_), *names_, names_, nullptr, false);
  }

 private:
  void append(std::string_view name, SymbolList::Entry entry) {
    entry.name = static_cast<std::uint32_t>(names_->size());
    entries_.push_back(entry);
    names_->append(name).push_back('\0');
  }

  std::set<std::pair<Address, std::string_view>> seen_;
  std::vector<SymbolList::Entry> entries_;
  std::shared_ptr<std::string> names_ = std::make_shared<std::string>();
};

}  // namespace

void Binary::read_symbols() {
  SymbolGatherer gatherer;
  const auto read = [&](ElfFile& file, const char* table) {
    for (const ProgramSymbol& symbol : read_program_symbols(file, table)) {
      if (symbol.is_indirect) {
        indirect_functions_.emplace(symbol.name);
        continue;
      }
      if (symbol.is_thumb) thumb_functions_.insert(symbol.address);
      gatherer.add(symbol.name, {.address = symbol.address,
                                 .size = symbol.size,
                                 .is_code = symbol.is_function,
                                 .is_global = !symbol.is_local});
    }
  };
  read(*file_, ".dynsym");
  read(debug_file_ && debug_file_->has_symbols() ? *debug_file_ : *file_, ".symtab");
  symbols_ = std::move(gatherer).finish();
}

const std::shared_ptr<SymbolTable>& Binary::symbols() {
  if (!symbols_) read_symbols();
  return symbols_;
}

bool Binary::has_go_runtime() {
  return !symbols()->starting_with("runtime.morestack").empty();
}

bool Binary::has_c_convention(Address entry) {
  // A Go name has its package in front; the C functions of such a program have none.
  return std::ranges::none_of(symbols()->at(entry), [&](const Symbol& symbol) {
    return !rust_path(symbol.name).empty() ||
           (symbol.name.find('.') != std::string::npos && has_go_runtime());
  });
}

bool Binary::is_indirect(const std::string& name) {
  if (!symbols_) read_symbols();
  return indirect_functions_.contains(name);
}

}  // namespace tapvm::target
