// SPDX-License-Identifier: GPL-2.0-or-later
// The questions about tracepoints.
#include <algorithm>
#include <map>

#include "compiler/target/model/provider.hpp"
#include "compiler/target/object/object.hpp"

namespace tapvm::target {
namespace {

/// Each tracepoint has a function of this name, with the parameters that a callback gets.
constexpr std::string_view kIteratorPrefix = "__traceiter_";
/// The unit that defines a system's tracepoints has a static string with these around its name.
constexpr std::string_view kSystemPrefix = "str__";
constexpr std::string_view kSystemSuffix = "__trace_system_name";

std::string variable_of(std::string_view system) {
  return std::string(kSystemPrefix).append(system).append(kSystemSuffix);
}

/// Tells which of an object's systems a tracepoint belongs to.
class Systems {
 public:
  explicit Systems(Object& object) : object_(object) {
    for (const Symbol& symbol : object.symbols(variable_of("*"))) {
      names_.push_back(symbol.name.substr(
          kSystemPrefix.size(), symbol.name.size() - kSystemPrefix.size() - kSystemSuffix.size()));
    }
  }

  std::string of(const Symbol& iterator) {
    if (names_.size() == 1) return names_.front();
    if (!object_.has_debug_info()) return {};
    const std::optional<Routine> routine =
        object_.provider().debug_info->routine_at(iterator.address);
    if (!routine) return {};
    const auto [known, is_new] = by_header_.try_emplace(routine->scopes.front().declared.file);
    if (is_new) known->second = find(known->first, *routine);
    return known->second;
  }

 private:
  [[nodiscard]] std::string find(std::string_view header, const Routine& routine) const {
    const auto is_in_unit = [&](const std::string& name) {
      return object_.provider()
          .debug_info->static_beside(routine, 0, variable_of(name))
          .has_value();
    };
    // Most headers are named after their system. Clang may leave its string without a symbol.
    const std::string_view file = header.substr(header.rfind('/') + 1);
    std::string stem(file.substr(0, file.rfind('.')));
    if (is_in_unit(stem)) return stem;
    std::vector<std::string> candidates = names_;
    std::erase_if(candidates, [&](const std::string& name) { return !is_in_unit(name); });
    if (candidates.size() > 1) {
      std::erase_if(candidates, [&](const std::string& name) {
        return name.find(stem) == std::string::npos && stem.find(name) == std::string::npos;
      });
    }
    return candidates.size() == 1 ? candidates.front() : std::string();
  }

  Object& object_;
  std::vector<std::string> names_;
  std::map<std::string, std::string> by_header_;
};

}  // namespace

std::vector<Tracepoint> Object::tracepoints(std::string_view pattern) {
  std::vector<Tracepoint> found;
  const std::vector<Symbol> iterators = symbols(std::string(kIteratorPrefix).append(pattern));
  if (iterators.empty()) return found;
  Systems systems(*this);
  for (const Symbol& symbol : iterators) {
    if (!symbol.is_code || base_name(symbol.name) != symbol.name) continue;
    found.push_back({symbol.name.substr(kIteratorPrefix.size()), systems.of(symbol)});
  }
  std::ranges::sort(found, {}, &Tracepoint::name);
  return found;
}

std::vector<Variable> Object::tracepoint_parameters(std::string_view name) {
  if (!has_types()) throw missing("reading the arguments of a tracepoint");
  const std::optional<Symbol> symbol =
      provider_->symbols->unique(std::string(kIteratorPrefix).append(name));
  const std::optional<Site> site = symbol ? site_at(symbol->address) : std::nullopt;
  if (!site) throw Error("there is no tracepoint '" + std::string(name) + "'");
  std::vector<Variable> parameters = variables(*site);
  std::erase_if(parameters, [](const Variable& variable) { return !variable.is_parameter; });
  if (!parameters.empty()) parameters.erase(parameters.begin());
  return parameters;
}

}  // namespace tapvm::target
