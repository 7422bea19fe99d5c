// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/index/indexed_object.hpp"

#include <set>
#include <utility>

#include "compiler/target/index/records.hpp"

namespace tapvm::target {

IndexedObject::IndexedObject(std::shared_ptr<Store> store, std::uint32_t number, unsigned word_size)
    : TypeTable(word_size), store_(std::move(store)), number_(number) {}

std::string IndexedObject::record(Table table, std::string_view key) {
  return store_->find(make_key(number_, table, key)).value_or("");
}

template <typename Reader>
auto IndexedObject::items(Table table, std::string_view key, Reader read_item) {
  const std::string bytes = record(table, key);
  ByteReader in = store_->reader(bytes);
  std::vector<decltype(read_item(in))> result;
  while (!in.at_end()) result.push_back(read_item(in));
  return result;
}

void IndexedObject::scan(Table table, std::string_view prefix, std::string_view from,
                         const Store::Visitor& visit) {
  store_->scan(make_key(number_, table, prefix), from,
               [&](std::string_view key, std::string_view value) {
                 return visit(key.substr(kObjectBytes + 1), value);
               });
}

std::vector<Symbol> IndexedObject::starting_with(std::string_view prefix) {
  std::vector<Symbol> symbols;
  scan(Table::SymbolsByName, prefix, {}, [&](std::string_view name, std::string_view value) {
    for (ByteReader in = store_->reader(value); !in.at_end();) {
      const Address address = in.number();
      symbols.push_back(read_symbol(in, name, address));
    }
    return true;
  });
  return symbols;
}

void IndexedObject::each_below(Address address, const SymbolTable::Visitor& visit) {
  scan(Table::SymbolsByAddress, {}, descending(address),
       [&](std::string_view key, std::string_view value) {
         ByteReader in = store_->reader(value);
         if (key.size() < kAddressBytes) in.fail();
         return visit(read_symbol(in, key.substr(kAddressBytes), from_descending(key)));
       });
}

const std::vector<ForbiddenRange>& IndexedObject::forbidden() {
  if (!forbidden_) forbidden_ = items(Table::Forbidden, {}, read_forbidden);
  return *forbidden_;
}

Routine IndexedObject::routine(Address entry) {
  const std::string bytes = record(Table::Routines, ascending(entry));
  ByteReader in = store_->reader(bytes);
  return read_routine(in, entry);
}

void IndexedObject::each_routine(const Pattern& name, const Pattern* file,
                                 const DebugInfo::Visitor& visit) {
  std::set<Address> entries;
  const std::string prefix = name.is_literal() ? name.text() + '\0' : name.prefix();
  scan(Table::Functions, prefix, {}, [&](std::string_view key, std::string_view value) {
    const std::size_t split = key.find('\0');
    if (!name.matches(key.substr(0, split))) return true;
    if (file != nullptr && !file->matches_path(key.substr(split + 1))) return true;
    Address entry = 0;
    for (ByteReader in = store_->reader(value); !in.at_end();) entries.insert(entry += in.number());
    return true;
  });
  for (const Address entry : entries) visit(routine(entry));
}

std::optional<Routine> IndexedObject::routine_at(Address address) {
  std::optional<Address> entry;
  scan(Table::Ranges, {}, descending(address), [&](std::string_view key, std::string_view value) {
    ByteReader in = store_->reader(value);
    const Address begin = from_descending(key);
    if (address - begin < in.number()) entry = begin + in.difference();
    return false;
  });
  return entry ? std::optional(routine(*entry)) : std::nullopt;
}

Frame IndexedObject::frame(const Routine& routine) {
  const std::string bytes = record(Table::Frames, ascending(routine.entry()));
  ByteReader in = store_->reader(bytes);
  return read_frame(in, routine, *this);
}

std::vector<Statement> IndexedObject::statements(const Routine& routine) {
  const std::string bytes = record(Table::Statements, ascending(routine.entry()));
  ByteReader in = store_->reader(bytes);
  return read_statements(in, routine);
}

std::vector<Global> IndexedObject::globals(std::string_view name, bool /*external_only*/) {
  return items(Table::Globals, name, [&](ByteReader& in) { return read_global(in, name, *this); });
}

std::optional<Global> IndexedObject::static_beside(const Routine& routine, std::uint32_t /*scope*/,
                                                   std::string_view name) {
  for (Global& global : globals(name, false)) {
    if (!global.is_external && global.unit == routine.unit) return std::move(global);
  }
  return std::nullopt;
}

TypeInfo IndexedObject::read(std::uint64_t id) {
  const std::string bytes =
      store_->find(make_key(kSharedObject, Table::Types, ascending(id, kTypeNumberBytes)))
          .value_or("");
  ByteReader in = store_->reader(bytes);
  return read_type(in, *this);
}

std::vector<NamedType> IndexedObject::definitions(TypeKind kind, std::string_view name) {
  return items(Table::TypeNames, static_cast<char>(kind) + std::string(name), [&](ByteReader& in) {
    const std::uint32_t value = in.below(std::uint64_t{1} << (8 * kTypeNumberBytes));
    return NamedType{{*this, value / 2}, value % 2 != 0};
  });
}

std::vector<std::int64_t> IndexedObject::enumerator_values(std::string_view name) {
  return items(Table::Enumerators, name,
               [](ByteReader& in) { return static_cast<std::int64_t>(in.difference()); });
}

}  // namespace tapvm::target
