// SPDX-License-Identifier: GPL-2.0-or-later
// The questions about data: parameters, locals, results and globals.
#include <fmt/core.h>

#include <algorithm>

#include "compiler/target/model/convention.hpp"
#include "compiler/target/model/namesakes.hpp"
#include "compiler/target/model/provider.hpp"
#include "compiler/target/object/evaluator.hpp"
#include "compiler/target/object/object.hpp"
#include "compiler/target/program/binary.hpp"
#include "compiler/target/program/bound_globals.hpp"

namespace tapvm::target {
namespace {

constexpr const char* kOptimizedOut = "it was optimized out";
constexpr const char* kNotYet = "it has no value yet at the function's entry";

/// Throws unless debug information covers the site.
const std::pair<Routine, Frame>& routine_of(Object& object, const Site& site) {
  Provider& provider = object.provider();
  if (!provider.recent || provider.recent->first.entry() != site.routine) {
    std::optional<Routine> routine;
    if (site.routine != 0) routine = provider.debug_info->routine_at(site.routine);
    if (!routine) throw object.missing(fmt::format("reading variables in '{}'", site.function));
    Frame frame = provider.debug_info->frame(*routine);
    provider.recent.emplace(std::move(*routine), std::move(frame));
  }
  return *provider.recent;
}

/// BTF knows functions only by name.
Prototype prototype_of(Object& object, const Site& site) {
  Provider& provider = object.provider();
  const std::string what = fmt::format("reading variables in '{}'", site.function);
  if (!provider.declarations || !site.is_entry) throw object.missing(what);
  for (const Symbol& alias : provider.symbols->at(site.address)) {
    const std::vector<Prototype> all = provider.declarations->functions(base_name(alias.name));
    if (all.empty()) continue;
    if (surely_describes(provider, all, alias)) return all.front();
    throw object.missing(what + ", a name that several functions share,");
  }
  throw object.missing(what);
}

std::vector<Variable> parameters_by_prototype(Object& object, const Site& site) {
  Prototype prototype = prototype_of(object, site);
  std::vector<Variable>& parameters = prototype.parameters;
  const std::vector<Location> locations =
      argument_locations(object.architecture(), prototype.result, parameters);
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    parameters[i].location =
        site.instance == Instance::Whole
            ? locations[i]
            : Location::gone(
                  "the compiler changed this function's parameters, and only DWARF or "
                  "an index says how");
  }
  return parameters;
}

/// Whether a place holds at a routine's entry, before its prologue has made a frame and filled it.
bool holds_at_entry(const Local& local, const Program& program, const Frame& frame) {
  if (program.empty()) return true;
  const Operation& first = program.front();
  if (first.code == Operation::kFrameOffset) {
    const Program& base = frame.base.everywhere;
    const bool is_callers_frame =
        first.operand >= 0 && !base.empty() && base.front().code == Operation::kFrameAddress;
    return local.is_parameter && is_callers_frame;
  }
  if (local.locations.everywhere.empty()) return true;
  if (first.code == Operation::kRegister) return local.is_parameter;
  return first.code != Operation::kRegisterValue;
}

bool lacks_parts(const Location& location) {
  return std::ranges::count(location.pieces, Piece::Kind::Gone, &Piece::kind) != 0;
}

Location locate(Object& object, const Local& local, const Moment& moment, bool is_entry) {
  const LocationList& list = local.locations;
  if (list.empty()) return Location::gone(kOptimizedOut);
  const bool on_arrival = is_entry && local.is_parameter;
  if (moment.is_routine_entry && !local.on_arrival.empty()) {
    Location traced = evaluate(object, local.on_arrival, moment);
    if (!lacks_parts(traced) || !moment.frame->follows_convention) return traced;
  }
  const Program* program = program_at(list, moment.address, on_arrival);
  if (program == nullptr && on_arrival && moment.is_routine_entry) {
    program = program_at(list, moment.address + moment.frame->padding, true);
  }
  if (program != nullptr && program->empty()) program = nullptr;
  if (program == nullptr) return Location::gone("the compiler kept no copy of it at this address");
  if (moment.is_routine_entry && !holds_at_entry(local, *program, *moment.frame)) {
    return Location::gone(kNotYet);
  }
  return evaluate(object, *program, moment);
}

/// ARM's variadic functions pass floating point as integers, whatever the program's convention.
bool has_soft_float(const Object& object, const Frame& frame) {
  const Binary* program = object.binary();
  return program == nullptr || program->has_soft_float() ||
         (frame.is_variadic && object.architecture().word_size == 4);
}

/// At the entry of an ordinary function the convention is surer than any location list. A line
/// that begins at that address may already have changed a parameter, so there it only fills gaps.
/// So it does in programs, where compilers take more liberties: on i386, with any static function.
void apply_convention(Object& object, const Site& site, const Frame& frame,
                      std::vector<Variable>& variables) {
  const Architecture& architecture = object.architecture();
  const Binary* program = object.binary();
  const bool is_trusted =
      site.is_entry && (site.is_external || architecture.kernel_numbers.empty());
  const std::vector<Variable> parameters(
      variables.begin(), std::find_if(variables.begin(), variables.end(),
                                      [](const Variable& each) { return !each.is_parameter; }));
  const std::vector<Location> locations =
      argument_locations(architecture, frame.result, parameters, has_soft_float(object, frame));
  for (std::size_t i = 0; i < locations.size(); ++i) {
    const Location& told = variables[i].location;
    const bool is_lacking = told.is_gone() || (site.is_external && lacks_parts(told));
    const bool is_wanted =
        told.why_gone == kNotYet || (is_trusted && (program == nullptr || is_lacking));
    if (is_wanted && !locations[i].is_gone()) variables[i].location = locations[i];
  }
}

/// Drops the nameless, and each variable that a later one of its name hides.
std::vector<Variable> visible(std::vector<Variable> variables) {
  std::vector<Variable> result;
  for (Variable& variable : variables) {
    std::erase_if(result, [&](const Variable& outer) { return outer.name == variable.name; });
    if (!variable.name.empty()) result.push_back(std::move(variable));
  }
  return result;
}

std::optional<Global> choose_global(std::vector<Global> candidates, std::string_view file,
                                    std::string_view near_unit) {
  const auto narrow = [&](const auto& keep) {
    if (std::none_of(candidates.begin(), candidates.end(), keep)) return false;
    std::erase_if(candidates, [&](const Global& global) { return !keep(global); });
    return true;
  };
  const auto is_external = [](const Global& global) { return global.is_external; };
  if (!file.empty()) {
    const Pattern pattern(file);
    const auto is_in_file = [&](const Global& global) {
      return !global.is_external && pattern.matches_path(global.unit);
    };
    if (!narrow(is_in_file) && !narrow(is_external)) return std::nullopt;
    const auto length = [](const Global& global) { return global.unit.size(); };
    const std::size_t shortest = length(std::ranges::min(candidates, {}, length));
    narrow([&](const Global& global) { return length(global) == shortest; });
  }
  narrow([&](const Global& global) { return !global.is_external && global.unit == near_unit; });
  narrow(is_external);
  if (candidates.empty()) return std::nullopt;
  const Global& first = candidates.front();
  if (candidates.size() == 1) return first;
  throw Error(fmt::format("{} files have a static variable '{}', among them {} and {}",
                          candidates.size(), first.name, first.unit, candidates[1].unit),
              fmt::format("name the file, as in @var(\"{}@{}\")", first.name, first.unit));
}

/// A library's global may have been copied into the program, and then only the copy is in use.
Location locate_global(Object& object, const Program& program) {
  if (object.binary() != nullptr && program.size() == 1 && program[0].code == Operation::kAddress) {
    const auto address = static_cast<Address>(program[0].operand);
    if (const std::optional<Address> slot = binding_slot(object.binary()->file(), address)) {
      const Program indirect{{Operation::kAddress, static_cast<std::int64_t>(*slot)},
                             {Operation::kLoad, object.architecture().word_size}};
      return evaluate(object, indirect, {});
    }
  }
  return evaluate(object, program, {});
}

Variable at_symbol(Object& object, const Symbol& symbol, Type type) {
  const Program program{{Operation::kAddress, static_cast<std::int64_t>(symbol.address)}};
  return {symbol.name, type, locate_global(object, program), false, symbol.is_per_cpu};
}

std::vector<Symbol> data_symbols(Provider& provider, std::string_view name) {
  std::vector<Symbol> named = provider.symbols->named(name);
  std::erase_if(named, [](const Symbol& symbol) { return symbol.is_code; });
  return named;
}

bool is_at(const Global& global, const Symbol& symbol) {
  return !global.location.empty() &&
         symbol.address == static_cast<Address>(global.location.front().operand);
}

/// Link-time optimization makes an external's symbol local; then it is the one that no static has.
std::optional<Symbol> external_symbol(Object& object, std::string_view name,
                                      std::vector<Symbol> named) {
  const auto global = std::ranges::find_if(named, &Symbol::is_global);
  if (global != named.end()) return *global;
  if (named.empty() || object.binary() != nullptr) return std::nullopt;
  for (const Global& other : object.provider().debug_info->globals(name, false)) {
    std::erase_if(named, [&](const Symbol& symbol) { return is_at(other, symbol); });
  }
  return named.size() == 1 ? std::optional(named.front()) : std::nullopt;
}

/// Nothing for an external that is only declared.
std::optional<Variable> located(Object& object, const Global& global,
                                const std::optional<Symbol>& external) {
  if (global.location.empty()) {
    return external ? std::optional(at_symbol(object, *external, global.type)) : std::nullopt;
  }
  Variable variable{global.name, global.type, locate_global(object, global.location)};
  variable.is_per_cpu = std::ranges::any_of(
      object.provider().symbols->starting_with(global.name),
      [&](const Symbol& symbol) { return symbol.is_per_cpu && is_at(global, symbol); });
  return variable;
}

}  // namespace

std::vector<Variable> Object::variables(const Site& site) {
  provider_->is_layout_used = true;
  if (!has_debug_info()) return visible(parameters_by_prototype(*this, site));
  const auto& [routine, frame] = routine_of(*this, site);
  const Moment moment{&frame, site.address, site.address == routine.entry()};
  const bool is_own_entry = moment.is_routine_entry && site.scope == 0;

  std::vector<Variable> found;
  for (const Block& block : frame.blocks) {
    if (block.scope != site.scope) continue;
    if (!block.ranges.empty() && !contains(block.ranges, site.address)) continue;
    for (const Local& local : block.locals) {
      found.push_back({local.name, local.type, locate(*this, local, moment, site.is_entry),
                       local.is_parameter, false});
    }
  }
  if (is_own_entry && site.instance == Instance::Whole && frame.follows_convention) {
    apply_convention(*this, site, frame, found);
  }
  return visible(std::move(found));
}

std::optional<Variable> Object::return_value(const Site& site) {
  provider_->is_layout_used = true;
  if (site.instance == Instance::Inlined) {
    throw Error(fmt::format("'{}' is inlined here, so it does not return", site.function));
  }
  Variable result;
  result.name = "return";
  bool is_kept = site.instance != Instance::Fragment;
  const Frame* frame = has_debug_info() ? &routine_of(*this, site).second : nullptr;
  if (frame != nullptr && frame->may_lack_result) is_kept = false;
  result.type = frame != nullptr ? frame->result : prototype_of(*this, site).result;
  if (result.type.stripped()->kind == TypeKind::Void) return std::nullopt;

  // Of the passes that clone, only the first removes results. The second is Go's older convention.
  for (const Symbol& symbol : provider_->symbols->at(site.address)) {
    is_kept = is_kept && symbol.name.find(".isra") == std::string::npos &&
              !symbol.name.ends_with(".abi0");
  }
  if (is_kept && (frame == nullptr || frame->follows_convention || frame->has_c_result)) {
    result.location = result_location(architecture_, result.type,
                                      frame == nullptr || has_soft_float(*this, *frame));
  } else if (is_kept && !frame->result_place.empty()) {
    result.location = evaluate(*this, frame->result_place, {});
  } else {
    result.location = Location::gone(
        "the compiler may have removed this function's result, or returns it in a way of its own");
  }
  return result;
}

std::optional<Variable> Object::global(std::string_view name, std::string_view file,
                                       const Site* near) {
  provider_->is_layout_used = true;
  const std::vector<Symbol> named = data_symbols(*provider_, name);
  if (!has_debug_info()) {
    if (named.empty() && has_types()) return std::nullopt;
    std::optional<Type> type;
    if (provider_->declarations && named.size() == 1)
      type = provider_->declarations->variable(name);
    if (!type) throw missing(fmt::format("the type of the variable '{}'", name));
    return at_symbol(*this, named.front(), *type);
  }

  const std::optional<Symbol> external = external_symbol(*this, name, named);
  std::vector<Global> candidates =
      provider_->debug_info->globals(name, external && named.size() == 1);
  std::erase_if(candidates, [&](const Global& each) {
    return each.is_external && !external && each.location.empty();
  });
  const bool is_near = near != nullptr && near->routine != 0 && candidates.size() > 1;
  const std::optional<Global> chosen = choose_global(
      std::move(candidates), file, is_near ? routine_of(*this, *near).first.unit : std::string());
  return chosen ? located(*this, *chosen, external) : std::nullopt;
}

std::optional<Variable> Object::global_seen_from(const Site& site, std::string_view name) {
  if (!has_debug_info()) return std::nullopt;
  provider_->is_layout_used = true;
  DebugInfo& debug_info = *provider_->debug_info;
  if (const auto own = debug_info.static_beside(routine_of(*this, site).first, site.scope, name)) {
    return located(*this, *own, std::nullopt);
  }
  const std::optional<Symbol> external =
      external_symbol(*this, name, data_symbols(*provider_, name));
  if (binary() == nullptr && !external) return std::nullopt;
  for (const Global& global : debug_info.globals(name, true)) {
    if (global.is_external) return located(*this, global, external);
  }
  return std::nullopt;
}

std::optional<Variable> Object::untyped_global(std::string_view name) {
  const std::vector<Symbol> named = data_symbols(*provider_, name);
  return named.size() == 1 ? std::optional(at_symbol(*this, named.front(), {})) : std::nullopt;
}

}  // namespace tapvm::target
