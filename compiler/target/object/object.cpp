// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/object/object.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "bytecode/format/image.h"
#include "compiler/target/model/provider.hpp"
#include "compiler/target/program/binary.hpp"

namespace tapvm::target {
namespace {

/// The one kernel symbol whose address the module is sure to know.
constexpr std::string_view kDataAnchor = TVM_KERNEL_ANCHOR;

std::optional<Restriction> restriction_at(SymbolTable& symbols, Address address) {
  for (const ForbiddenRange& forbidden : symbols.forbidden()) {
    if (forbidden.range.contains(address)) return forbidden.restriction;
  }
  return std::nullopt;
}

[[noreturn]] void fail_hidden(std::string_view what) {
  throw Error(fmt::format("{} needs kernel addresses, which /proc/kallsyms hides", what),
              "compile as root, or set the sysctl kernel.kptr_restrict to 1 or 0");
}

/// Whether a lookup by name is sure to find this one of several namesakes in a module. Its symbol
/// table has the statics first, in the order of linking, which within a section is that of address.
bool is_found_first(SymbolTable& symbols, const Symbol& symbol) {
  const std::vector<Symbol> namesakes = symbols.named(symbol.name);
  return symbol.section != 0 && !symbol.is_global &&
         std::all_of(namesakes.begin(), namesakes.end(), [&](const Symbol& other) {
           return other.section == symbol.section && other.address >= symbol.address;
         });
}

/// A symbol that its name identifies and that keeps its distance from an address. A kprobe takes
/// no negative offset, so for code it must not lie above.
std::optional<Symbol> find_anchor(SymbolTable& symbols, Address address, bool is_code) {
  const std::optional<Symbol> owner = symbols.covering(address);
  if (!owner) return std::nullopt;
  const auto is_beside = [&](const Symbol& symbol) {
    return symbol.section == owner->section && (symbol.is_code || !is_code);
  };
  if (is_beside(*owner) && symbols.unique(owner->name)) return owner;
  if (symbols.hides_addresses()) fail_hidden(fmt::format("telling each '{}' apart", owner->name));

  std::optional<Symbol> anchor;
  std::optional<Symbol> lowest;
  symbols.each_below(address, [&](const Symbol& symbol) {
    if (is_beside(symbol)) (symbols.unique(symbol.name) ? anchor : lowest) = symbol;
    return !anchor;
  });
  if (anchor) return anchor;
  if (is_code) return lowest && is_found_first(symbols, *lowest) ? lowest : std::nullopt;
  for (const Symbol& symbol : symbols.starting_with("")) {
    if (is_beside(symbol) && symbols.unique(symbol.name)) return symbol;
  }
  return std::nullopt;
}

SymbolicAddress relative_to(const std::optional<Symbol>& anchor, const std::string& module,
                            Address address) {
  if (!anchor) throw NoAnchor("no uniquely named symbol leads to its address");
  return {module, anchor->name, static_cast<std::int64_t>(address - anchor->address)};
}

/// A module without types of its own still sees the kernel's.
TypeTable& types_for(Object& object, std::string_view what) {
  object.provider().is_layout_used = true;
  if (object.has_types()) return *object.provider().types;
  if (object.kernel() != nullptr && object.kernel()->has_types()) {
    return *object.kernel()->provider().types;
  }
  throw object.missing(what);
}

}  // namespace

std::string_view to_string(Source source) {
  switch (source) {
    case Source::Index:
      return "index";
    case Source::Dwarf:
      return "DWARF";
    case Source::Btf:
      return "BTF";
    case Source::Symbols:
      break;
  }
  return "symbols";
}

Object::Object(std::string name, const Architecture& architecture,
               std::unique_ptr<Provider> provider, Object* kernel)
    : name_(std::move(name)),
      architecture_(architecture),
      provider_(std::move(provider)),
      kernel_(kernel) {
  if (kernel == nullptr || !provider_->types) return;
  provider_->types.when_made([kernel](TypeTable& types) {
    types.set_parent(
        [kernel] { return kernel->has_types() ? &*kernel->provider().types : nullptr; });
  });
  // These hand out types too.
  const auto make_types = [types = provider_->types](const auto&) mutable { types.shared(); };
  provider_->debug_info.when_made(make_types);
  provider_->declarations.when_made(make_types);
}

Object::~Object() = default;

Binary* Object::binary() const {
  return provider_->binary.get();
}

std::string Object::title() const {
  if (binary() != nullptr) return name_;
  return name_.empty() ? "the kernel" : fmt::format("module '{}'", name_);
}

std::vector<std::uint8_t> Object::build_id() {
  return provider_->build_id;
}

Source Object::source() {
  return provider_->source;
}

bool Object::has_debug_info() {
  return static_cast<bool>(provider_->debug_info);
}

bool Object::has_types() {
  return static_cast<bool>(provider_->types);
}

Error Object::missing(std::string_view what) {
  const std::string whose = title();
  if (has_debug_info()) {
    return Error(fmt::format("{} needs debug information, and {} has none for this part of {}",
                             what, provider_->origin, whose),
                 "it may be written in assembly; int_arg(), returnval() and register() work there");
  }
  return Error(fmt::format("{} needs debug information for {}, which has only {} (from {})", what,
                           whose, to_string(source()), provider_->origin),
               provider_->advice);
}

std::optional<std::string> Object::why_unprobeable(Address address) {
  if (binary() != nullptr) return binary()->why_unprobeable(address);
  SymbolTable& symbols = *provider_->symbols;
  std::optional<Restriction> restriction = restriction_at(symbols, address);
  if (!restriction) {
    // The kernel extends a function's ban to its clones and fragments.
    const std::optional<Symbol> owner = symbols.covering(address);
    if (!owner || base_name(owner->name) == owner->name) return std::nullopt;
    const std::optional<Symbol> original = symbols.unique(base_name(owner->name));
    if (original) restriction = restriction_at(symbols, original->address);
    if (restriction != Restriction::Blacklist) return std::nullopt;
  }
  return restriction == Restriction::Init
             ? "it is initialization code, which is freed once it has run"
             : "it is on the kernel's kprobe blacklist";
}

bool Object::is_init_code(Address address) {
  return restriction_at(*provider_->symbols, address) == Restriction::Init;
}

std::optional<Type> Object::find_type(std::string_view name) {
  const std::string what = fmt::format("the type '{}'", name);
  const std::optional<Type> type = target::find_type(types_for(*this, what), name);
  if (!type && !has_types()) throw missing(what);
  return type;
}

std::optional<std::int64_t> Object::enumerator(std::string_view name) {
  const std::string what = fmt::format("the constant '{}'", name);
  const std::optional<std::int64_t> value = types_for(*this, what).enumerator(name);
  if (!value && !has_types()) throw missing(what);
  return value;
}

std::vector<Symbol> Object::symbols(std::string_view pattern) {
  const Pattern wanted(pattern);
  std::vector<Symbol> found = provider_->symbols->starting_with(wanted.prefix());
  std::erase_if(found, [&](const Symbol& symbol) { return !wanted.matches(symbol.name); });
  std::sort(found.begin(), found.end(), [](const Symbol& a, const Symbol& b) {
    return std::tie(a.address, a.name) < std::tie(b.address, b.name);
  });
  return found;
}

std::optional<Symbol> Object::symbol_at(Address address) {
  if (provider_->symbols->hides_addresses()) fail_hidden("naming an address");
  return provider_->symbols->covering(address);
}

SymbolicAddress Object::code_address(Address address) {
  SymbolicAddress result =
      relative_to(find_anchor(*provider_->symbols, address, true), name_, address);
  if (result.offset != 0) provider_->is_layout_used = true;
  return result;
}

const std::optional<Symbol>& Object::anchor() {
  if (!anchor_) anchor_.emplace(provider_->symbols->unique(kDataAnchor));
  return *anchor_;
}

std::optional<std::int64_t> Object::distance_from_anchor(Address address) {
  if (!name_.empty() || provider_->symbols->hides_addresses() || !anchor()) return std::nullopt;
  return static_cast<std::int64_t>(address - anchor()->address);
}

std::uint64_t Object::file_offset(Address address) {
  provider_->is_layout_used = true;
  if (const std::optional<std::uint64_t> offset = binary()->file_offset(address)) return *offset;
  throw Error(fmt::format("{} holds nothing at {:#x}", name_, address));
}

SymbolicAddress Object::data_address(Address address) {
  provider_->is_layout_used = true;
  if (binary() != nullptr)
    return {{}, name_, static_cast<std::int64_t>(address - binary()->base())};
  SymbolTable& symbols = *provider_->symbols;
  if (kernel_ != nullptr) return relative_to(find_anchor(symbols, address, false), name_, address);
  if (symbols.hides_addresses()) fail_hidden("reading a global variable");
  const std::optional<Symbol> start = symbols.unique("__per_cpu_start");
  const std::optional<Symbol> end = symbols.unique("__per_cpu_end");
  if (start && end && start->address == 0 && address < end->address) {
    return {{}, {}, static_cast<std::int64_t>(address)};
  }
  return relative_to(anchor(), name_, address);
}

}  // namespace tapvm::target
