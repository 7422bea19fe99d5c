// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/indexer/indexer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "compiler/target/dwarf/dwarf_code.hpp"
#include "compiler/target/index/keys.hpp"
#include "compiler/target/index/records.hpp"
#include "compiler/target/indexer/type_pool.hpp"
#include "compiler/target/search/finder.hpp"
#include "compiler/target/symbols/readers.hpp"
#include "compiler/target/symbols/symbol_list.hpp"

namespace tapvm::target {
namespace {

/// libdw keeps all that it has decoded, so it is started afresh after this much.
constexpr std::uint64_t kBytesPerBatch = std::uint64_t{8} << 20;

std::string_view as_text(const std::vector<std::uint8_t>& bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// Gathers the records of the kernel or of one module.
class ObjectIndexer {
 public:
  ObjectIndexer(std::uint32_t number, std::shared_ptr<ElfFile> elf, TypePool& pool)
      : number_(number), elf_(std::move(elf)), symbols_(read_elf_symbols(elf_)), pool_(pool) {}

  /// `advance` is told the share of the DWARF that has been read.
  Records run(const std::function<void(double)>& advance) {
    add_symbols();
    const auto size = static_cast<double>(elf_->contents(".debug_info").size());
    std::vector<Dwarf_Off> units;
    DwarfFile(elf_).each_unit([&](Dwarf_Die unit) {
      units.push_back(dwarf_dieoffset(&unit));
      return true;
    });
    for (auto next = units.begin(); next != units.end();) {
      const auto file = std::make_shared<DwarfFile>(elf_);
      for (const Dwarf_Off start = *next; next != units.end() && *next - start < kBytesPerBatch;) {
        advance(static_cast<double>(*next) / size);
        Dwarf_Die unit;
        if (dwarf_offdie(file->handle(), *next++, &unit) != nullptr) add_unit(file, unit);
      }
    }
    add_lists();
    return std::move(records_);
  }

 private:
  struct Values {
    std::set<std::int64_t> values;
    bool is_public = false;
  };

  void append(Table table, std::string_view key, const ByteWriter& value) {
    records_[make_key(number_, table, key)] += value.bytes();
  }

  void replace(Table table, std::string_view key, const ByteWriter& value) {
    records_[make_key(number_, table, key)] = value.bytes();
  }

  void add_symbols() {
    for (const Symbol& symbol : symbols_->starting_with("")) {
      ByteWriter out;
      write_symbol(out, symbol);
      replace(Table::SymbolsByAddress, descending(symbol.address) + symbol.name, out);
      append(Table::SymbolsByName, symbol.name,
             ByteWriter().number(symbol.address).raw(out.bytes()));
      if (!symbol.is_code) wanted_externals_.insert(symbol.name);
    }
    ByteWriter out;
    for (const ForbiddenRange& range : symbols_->forbidden()) write_forbidden(out, range);
    replace(Table::Forbidden, {}, out);
  }

  void add_unit(const std::shared_ptr<DwarfFile>& file, Dwarf_Die unit) {
    DwarfTypes types(file);
    TypePool::Unit numbers(pool_, types);
    const TypeNumbering number = [&](Type type) { return numbers.number(type); };
    each_child(unit, [&](Dwarf_Die die, int tag) {
      if (tag == DW_TAG_variable) return add_global(types, die, number);
      if (tag == DW_TAG_enumeration_type) add_enumerators(types, die);
      add_type_name(types, die, number);
    });
    for (const DwarfRoutine& routine : read_routines(*file, *symbols_, unit)) {
      add_routine(types, routine, number);
    }
  }

  void add_type_name(DwarfTypes& types, Dwarf_Die die, const TypeNumbering& number) {
    const TypeKind kind = type_kind_of(die);
    if (kind == TypeKind::Unsupported || name_of(die).empty() || has(die, DW_AT_declaration))
      return;
    auto& known = type_names_[static_cast<char>(kind) + std::string(name_of(die))];
    if (!known.empty() && known.back() % 2 != 0) return;
    const bool is_public = is_public_definition(types.file(), die);
    const std::uint64_t value = 2 * number(types.type_at(die)) + (is_public ? 1 : 0);
    if (is_public) known.clear();
    if (std::find(known.begin(), known.end(), value) == known.end()) known.push_back(value);
  }

  void add_enumerators(DwarfTypes& types, Dwarf_Die die) {
    const bool is_public = is_public_definition(types.file(), die);
    for (const Enumerator& each : types.type_at(die)->enumerators) {
      Values& known = enumerators_[each.name];
      if (known.is_public) continue;
      if (is_public) known = {{}, true};
      known.values.insert(each.value);
    }
  }

  void add_global(DwarfTypes& types, Dwarf_Die die, const TypeNumbering& number) {
    const std::string name(name_of(die));
    if (is_noise(name) || (is_external(die) && !wanted_externals_.contains(name))) return;
    const std::optional<Global> global = read_global(types, die);
    if (!global) return;
    ByteWriter out;
    write_global(out, *global, number);
    if (!global->is_external) return append(Table::Globals, name, out);
    externals_[name] = out;
    if (is_complete(*global)) wanted_externals_.erase(name);
  }

  void add_routine(DwarfTypes& types, const DwarfRoutine& source, const TypeNumbering& number) {
    const Routine& routine = source.routine;
    const Address entry = routine.entry();
    for (const Scope& scope : routine.scopes) {
      functions_[scope.name + '\0' + scope.declared.file].insert(entry);
    }
    for (const Range& range : routine.ranges) {
      replace(Table::Ranges, descending(range.begin),
              ByteWriter().number(range.end - range.begin).difference(entry - range.begin));
    }
    ByteWriter outline;
    ByteWriter frame;
    ByteWriter statements;
    write_routine(outline, routine);
    write_frame(frame, read_frame(types, source), routine, number);
    write_statements(statements, read_statements(types.file(), source), routine);
    replace(Table::Routines, ascending(entry), outline);
    replace(Table::Frames, ascending(entry), frame);
    replace(Table::Statements, ascending(entry), statements);
  }

  /// Adds what had to be gathered from all units first.
  void add_lists() {
    for (const auto& [key, entries] : functions_) {
      ByteWriter out;
      Address last = 0;
      for (const Address entry : entries) out.number(entry - std::exchange(last, entry));
      replace(Table::Functions, key, out);
    }
    for (const auto& [key, values] : type_names_) {
      for (const std::uint64_t value : values) {
        append(Table::TypeNames, key, ByteWriter().number(value));
      }
    }
    for (const auto& [name, known] : enumerators_) {
      for (const std::int64_t value : known.values) {
        append(Table::Enumerators, name,
               ByteWriter().difference(static_cast<std::uint64_t>(value)));
      }
    }
    for (const auto& [name, record] : externals_) append(Table::Globals, name, record);
  }

  std::uint32_t number_;
  std::shared_ptr<ElfFile> elf_;
  std::shared_ptr<SymbolTable> symbols_;
  TypePool& pool_;
  Records records_;
  std::unordered_map<std::string, std::set<Address>> functions_;
  /// Twice the type's number, plus one if it is public.
  std::unordered_map<std::string, std::vector<std::uint64_t>> type_names_;
  std::unordered_map<std::string, Values> enumerators_;
  std::set<std::string> wanted_externals_;
  std::map<std::string, ByteWriter> externals_;
};

Records describe_kernel(Installation& kernel) {
  Records records;
  ByteWriter out;
  out.text(kernel.release()).text(kernel.architecture().name).text(as_text(kernel.build_id()));
  records[make_key(kSharedObject, Table::Kernel)] = out.bytes();
  if (const std::optional<std::string>& config = kernel.config()) {
    records[make_key(kSharedObject, Table::Config)] = *config;
  }
  return records;
}

}  // namespace

void write_index(Finder& finder, const std::string& path, const Progress& progress) {
  // Progress is in thousandths of a module, and the kernel counts for about what it costs.
  constexpr std::uint64_t kModuleWork = 1000;
  constexpr std::uint64_t kKernelWork = 300 * kModuleWork;

  std::shared_ptr<ElfFile> image = finder.require_dwarf({});
  std::vector<std::string> names = finder.module_names();
  names.insert(names.begin(), std::string());
  const std::uint64_t total = kKernelWork + (names.size() - 1) * kModuleWork;

  StoreWriter writer(path);
  Records shared = describe_kernel(finder.installation());
  TypePool pool;
  std::uint32_t number = kSharedObject;
  std::uint64_t done = 0;
  std::vector<std::string> left_out;
  for (const std::string& name : names) {
    const std::uint64_t work = name.empty() ? kKernelWork : kModuleWork;
    const std::uint64_t start = std::exchange(done, done + work);
    const std::shared_ptr<ElfFile> elf = name.empty() ? std::move(image) : finder.find_dwarf(name);
    if (!elf) {
      left_out.push_back(name);
      continue;
    }
    writer.add(ObjectIndexer(++number, elf, pool).run([&](double share) {
      const auto part = static_cast<std::uint64_t>(share * static_cast<double>(work));
      if (progress) progress(start + part, total, name.empty() ? "kernel" : name);
    }));
    shared[make_key(kSharedObject, Table::Objects, name)] =
        ByteWriter().number(number).text(as_text(elf->build_id())).bytes();
  }
  pool.add_to(shared);
  writer.add(shared);
  writer.finish();
  if (progress) progress(total, total, "done");
  if (!left_out.empty()) {
    finder.installation().warn(
        fmt::format("the index leaves out modules without DWARF: {}, such as '{}'", left_out.size(),
                    left_out.front()));
  }
}

}  // namespace tapvm::target
