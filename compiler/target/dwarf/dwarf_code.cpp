// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/dwarf/dwarf_code.hpp"

#include <elf.h>

#include <algorithm>
#include <set>
#include <utility>

#include "compiler/target/dwarf/line_rows.hpp"
#include "compiler/target/names/cxx_names.hpp"

namespace tapvm::target {
namespace {

// A landing pad and two instructions for ftrace to patch.
constexpr Address kLongestUndescribedEntry = 12;

/// GCC describes a function only from past its patchable entry.
Address true_entry(DwarfFile& file, SymbolTable& symbols, Address described) {
  const KernelTraits* kernel = file.elf().architecture().kernel;
  if (!file.is_program() && (kernel == nullptr || !kernel->has_patchable_entries)) return described;
  const std::optional<Symbol> symbol = symbols.covering(described);
  return symbol && symbol->is_code && described - symbol->address <= kLongestUndescribedEntry
             ? symbol->address
             : described;
}

/// Whether GCC made the unit when linking, from the code of several files.
bool is_merged(Dwarf_Die unit) {
  return name_of(unit) == "<artificial>";
}

/// The file that an entry was compiled from. dwz may leave only the one that declares it.
std::string source_file(DwarfFile& file, Dwarf_Die die) {
  const Dwarf_Die unit = source_unit_of(die);
  return is_merged(unit) ? file.declared(die).file : file.unit_name(unit);
}

Scope read_scope(DwarfFile& file, Dwarf_Die die, Address entry) {
  return {std::string(source_name_of(die)), file.declared(die), entry, is_external(die), true};
}

/// 0 if the entry does not say.
Address entry_of(Dwarf_Die die) {
  Dwarf_Addr entry = 0;
  if (dwarf_entrypc(&die, &entry) == 0) return entry;
  const std::vector<Range> ranges = ranges_of(die);
  return ranges.empty() ? 0 : ranges.front().begin;
}

/// GCC splits the tail off a function, and may then inline it back as a call from the function to
/// itself, placed at the function's own declaration.
bool is_rejoined_tail(Dwarf_Die die, Dwarf_Die parent) {
  return origin_of(die).addr == origin_of(parent).addr &&
         number_of(die, DW_AT_call_line) == number_of(die, DW_AT_decl_line) &&
         number_of(die, DW_AT_call_column) == number_of(die, DW_AT_decl_column);
}

void add_inlined(DwarfFile& file, Dwarf_Die parent, Dwarf_Die function, unsigned depth,
                 DwarfRoutine& result) {
  if (depth > kMaxNesting) return;
  each_child(parent, [&](Dwarf_Die die, int tag) {
    if (tag == DW_TAG_lexical_block) add_inlined(file, die, function, depth + 1, result);
    if (tag != DW_TAG_inlined_subroutine) return;
    Routine& routine = result.routine;
    Scope& scope = routine.scopes.emplace_back(read_scope(file, die, entry_of(die)));
    scope.is_call = contains(routine.ranges, scope.entry) && !is_rejoined_tail(die, function);
    if (!contains(routine.ranges, scope.entry)) scope.entry = routine.entry();
    result.dies.push_back(die);
    add_inlined(file, die, die, depth + 1, result);
  });
}

/// GCC says nothing about the code of a function that it found identical to another. Its symbol
/// still tells where that is, and the convention where its parameters are.
void add_folded(DwarfFile& file, SymbolTable& symbols, Dwarf_Die unit,
                const std::vector<Dwarf_Die>& without_code, std::vector<DwarfRoutine>& routines) {
  const auto symbol_of = [](Dwarf_Die die) {
    const std::string_view mangled = linkage_name_of(die);
    return mangled.empty() ? name_of(die) : mangled;
  };
  std::set<std::string_view> names;
  std::set<Address> entries;
  for (const DwarfRoutine& each : routines) {
    names.insert(symbol_of(each.dies.front()));
    entries.insert(each.routine.entry());
  }
  for (const Dwarf_Die& die : without_code) {
    const std::string_view name = symbol_of(die);
    if (name.empty() || !names.insert(name).second) continue;
    for (const Symbol& symbol : symbols.named(name)) {
      if (!symbol.is_code || entries.contains(symbol.address) ||
          dwarf_haspc(&unit, symbol.address) <= 0) {
        continue;
      }
      entries.insert(symbol.address);
      const Range range{symbol.address, symbol.address + symbol.size};
      routines.push_back(
          {{file.unit_name(unit), {range}, {read_scope(file, die, range.begin)}}, {die}});
    }
  }
}

/// The routine, with each function that a qualified or mangled name matches called by that name.
Routine with_cxx_names(DwarfFile& file, const DwarfRoutine& read, const Pattern& name) {
  const Pattern last(last_component(name.text()));
  Routine routine = read.routine;
  for (std::size_t i = 0; i < routine.scopes.size(); ++i) {
    std::string& own = routine.scopes[i].name;
    if (is_mangled(name.text())) {
      if (name.matches(linkage_name_of(read.dies[i]))) own = linkage_name_of(read.dies[i]);
    } else if (!last.is_literal() || last.matches(own)) {
      own = file.qualified_name(read.dies[i]);
    }
  }
  return routine;
}

/// `name` may have some or all of its namespaces and classes before it.
bool is_variable_called(DwarfFile& file, Dwarf_Die die, std::string_view name) {
  const std::string_view bare = last_component(name);
  return tag_of(die) == DW_TAG_variable && name_of(die) == bare &&
         (bare == name || ends_with_name(file.qualified_name(die), name));
}

}  // namespace

std::vector<DwarfRoutine> read_routines(DwarfFile& file, SymbolTable& symbols, Dwarf_Die unit) {
  std::vector<DwarfRoutine> routines;
  if (dwarf_srclang(&unit) == DW_LANG_Mips_Assembler) return routines;
  std::vector<Dwarf_Die> without_code;
  const auto add = [&](Dwarf_Die die, int tag) {
    if (tag != DW_TAG_subprogram || has(die, DW_AT_declaration)) return;
    if (!has_code(die)) {
      if (!has(die, DW_AT_inline) || is_external(die)) without_code.push_back(die);
      return;
    }
    std::vector<Range> ranges = ranges_of(die);
    if (ranges.empty() || is_discarded(ranges.front())) return;
    ranges.front().begin = true_entry(file, symbols, ranges.front().begin);
    const Scope own = read_scope(file, die, ranges.front().begin);
    routines.push_back({{source_file(file, die), std::move(ranges), {own}}, {die}});
    add_inlined(file, die, die, 0, routines.back());
    add_repeated_entries(file, routines.back());
  };
  // Methods and lambdas may be defined inside their types, and those inside functions.
  if (file.is_program()) {
    each_descendant(unit, add);
  } else {
    each_declared(unit, add);
  }
  add_folded(file, symbols, unit, without_code, routines);
  return routines;
}

std::optional<Global> read_global(DwarfTypes& types, Dwarf_Die die) {
  Global global{std::string(name_of(die)), {}, types.type_of(die), is_external(die), {}};
  if (global.is_external && !types.file().is_program()) return global;
  global.location = locations_of(die, DW_AT_location).everywhere;
  if (global.location.empty()) return std::nullopt;
  global.unit = source_file(types.file(), die);
  return global;
}

bool is_complete(const Global& global) {
  const TypeInfo& type = global.type.stripped().info();
  return type.kind != TypeKind::Array || type.count != 0;
}

DwarfCode::DwarfCode(std::shared_ptr<DwarfTypes> types, std::shared_ptr<SymbolTable> symbols)
    : types_(std::move(types)), symbols_(std::move(symbols)), file_(types_->file()) {}

std::shared_ptr<const DwarfCode::Unit> DwarfCode::read_unit(Dwarf_Die die) {
  if (recent_ && recent_->identity == die.cu) return recent_;
  if (const auto known = kept_.find(die.cu); known != kept_.end()) return recent_ = known->second;
  auto unit = std::make_shared<Unit>(Unit{die.cu, read_routines(file_, *symbols_, die), {}});
  for (const DwarfRoutine& each : unit->routines) {
    for (const Range& range : each.routine.ranges) unit->by_end.try_emplace(range.end, &each);
  }
  return recent_ = std::move(unit);
}

void DwarfCode::each_routine(const Pattern& name, const Pattern* file, const Visitor& visit) {
  const auto is_definition = [&](Dwarf_Die die) {
    // A method's definition takes its name from the declaration.
    return tag_of(die) == DW_TAG_subprogram &&
           (!has(die, DW_AT_declaration) || has(die, DW_AT_linkage_name) ||
            has(die, DW_AT_object_pointer)) &&
           name.matches(name_of(die));
  };
  const bool is_cxx = is_mangled(name.text()) || last_component(name.text()) != name.text();
  file_.each_unit_defining(is_cxx ? Pattern("*") : name, is_definition, [&](Dwarf_Die unit) {
    if (file != nullptr && !file_.uses_file(unit, *file)) return true;
    const std::shared_ptr<const Unit> read = read_unit(unit);
    for (const DwarfRoutine& each : read->routines) {
      if (is_cxx) {
        visit(with_cxx_names(file_, each, name));
      } else {
        visit(each.routine);
      }
    }
    return true;
  });
}

const DwarfRoutine* DwarfCode::find(Address address) {
  const auto in_recent = [&]() -> const DwarfRoutine* {
    if (!recent_) return nullptr;
    const auto next = recent_->by_end.upper_bound(address);
    const bool is_inside =
        next != recent_->by_end.end() && contains(next->second->routine.ranges, address);
    return is_inside ? next->second : nullptr;
  };
  if (const DwarfRoutine* found = in_recent()) return found;
  std::optional<Dwarf_Die> unit = file_.unit_at(address);
  for (Address ahead = 4; !unit && ahead <= kLongestUndescribedEntry; ahead += 4) {
    unit = file_.unit_at(address + ahead);
  }
  if (!unit) return nullptr;
  read_unit(*unit);
  // The linker interleaves the code of a program's units, so each is asked about again and again.
  if (file_.is_program()) kept_.try_emplace(unit->cu, recent_);
  return in_recent();
}

std::optional<Routine> DwarfCode::routine_at(Address address) {
  const DwarfRoutine* found = find(address);
  return found != nullptr ? std::optional(found->routine) : std::nullopt;
}

Frame DwarfCode::frame(const Routine& routine) {
  const DwarfRoutine* found = find(routine.entry());
  return found != nullptr ? read_frame(*types_, *found) : Frame{};
}

std::vector<Statement> DwarfCode::statements(const Routine& routine) {
  const DwarfRoutine* found = find(routine.entry());
  return found != nullptr ? read_statements(file_, *found) : std::vector<Statement>{};
}

std::vector<Call> DwarfCode::calls(const Routine& routine, std::uint32_t scope) {
  const DwarfRoutine* found = find(routine.entry());
  return found != nullptr ? read_calls(*found, scope) : std::vector<Call>{};
}

void DwarfCode::each_line(const LineVisitor& visit) {
  file_.each_unit([&](Dwarf_Die unit) {
    each_row(file_, unit, visit);
    return true;
  });
}

std::vector<Global> DwarfCode::globals(std::string_view name, bool external_only) {
  const std::pair key(std::string(name), external_only);
  if (const auto known = globals_.find(key); known != globals_.end()) return known->second;
  return globals_[key] = search_globals(name, external_only);
}

std::vector<Global> DwarfCode::search_globals(std::string_view name, bool external_only) {
  std::vector<Global> found;
  std::optional<Global> external;
  const auto has_external = [&] { return external && is_complete(*external); };
  const auto is_wanted = [&](Dwarf_Die die) {
    if (!is_variable_called(file_, die, name)) return false;
    return is_external(die) ? !has_external() : !external_only;
  };
  // Before DWARF 5, a class declares a static variable as a member.
  const auto may_be_wanted = [&](Dwarf_Die die) {
    return is_wanted(die) || (tag_of(die) == DW_TAG_member && has(die, DW_AT_declaration));
  };
  file_.each_unit_defining(
      Pattern::literal(last_component(name)), may_be_wanted, [&](Dwarf_Die unit) {
        each_declared(unit, [&](Dwarf_Die die, int) {
          std::optional<Global> global = is_wanted(die) ? read_global(*types_, die) : std::nullopt;
          if (global && global->is_external) external = global;
          if (global && !global->is_external) found.push_back(*global);
        });
        return !external_only || !has_external();
      });
  if (external) found.push_back(*external);
  return found;
}

std::optional<Global> DwarfCode::static_beside(const Routine& routine, std::uint32_t scope,
                                               std::string_view name) {
  const DwarfRoutine* read = find(routine.entry());
  if (read == nullptr) return std::nullopt;
  const Dwarf_Die function = read->dies.at(scope);
  const Dwarf_Die source = source_unit_of(function);
  std::optional<Global> found;
  bool is_declared = false;
  each_declared(source, [&](Dwarf_Die die, int tag) {
    if (found || tag != DW_TAG_variable || name_of(die) != name || is_external(die)) return;
    is_declared = true;
    found = read_global(*types_, die);
  });
  if (!is_merged(source) && (found || !is_declared)) return found;
  // After link-time optimization, another unit says where a file's variable is.
  for (const Global& global : globals(name, false)) {
    if (!global.is_external && global.unit == source_file(file_, function)) return global;
  }
  return std::nullopt;
}

}  // namespace tapvm::target
