// SPDX-License-Identifier: GPL-2.0-or-later
// A program's symbols, from its own tables and that of its debug file.
#include <set>
#include <utility>

#include "compiler/target/files/elf_file.hpp"
#include "compiler/target/program/binary.hpp"
#include "compiler/target/program/cxx_names.hpp"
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
  const auto read = [&](ElfFile& file, const char* table_name) {
    const Section* table = file.find_section(table_name);
    if (table == nullptr) return;
    for (const auto& [versioned, symbol] : file.symbols_in(*table)) {
      const std::string_view name = versioned.substr(0, versioned.find('@'));
      const unsigned type = GELF_ST_TYPE(symbol.st_info);
      if (symbol.st_shndx >= file.sections().size() || name.empty()) continue;
      const std::uint64_t flags = file.sections()[symbol.st_shndx].flags;
      if ((flags & SHF_ALLOC) == 0) continue;
      if (type == STT_GNU_IFUNC) indirect_functions_.emplace(name);
      if (type != STT_FUNC && type != STT_OBJECT) continue;
      const bool is_code = type == STT_FUNC && (flags & SHF_EXECINSTR) != 0;
      const Address thumb_bit =
          is_code && file.architecture().elf_machine == EM_ARM ? symbol.st_value % 2 : 0;
      if (thumb_bit != 0) thumb_functions_.insert(symbol.st_value - 1);
      gatherer.add(name, {.address = symbol.st_value - thumb_bit,
                          .size = static_cast<std::uint32_t>(symbol.st_size),
                          .is_code = is_code,
                          .is_global = GELF_ST_BIND(symbol.st_info) != STB_LOCAL});
    }
  };
  read(*file_, ".dynsym");
  read(debug_file_ && debug_file_->symbol_count() != 0 ? *debug_file_ : *file_, ".symtab");
  symbols_ = std::move(gatherer).finish();
}

const std::shared_ptr<SymbolTable>& Binary::symbols() {
  if (!symbols_) read_symbols();
  return symbols_;
}

bool Binary::is_indirect(const std::string& name) {
  if (!symbols_) read_symbols();
  return indirect_functions_.contains(name);
}

}  // namespace tapvm::target
