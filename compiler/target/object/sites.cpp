// SPDX-License-Identifier: GPL-2.0-or-later
// The questions about code: functions, statements and labels.
#include <algorithm>
#include <limits>
#include <map>
#include <set>
#include <tuple>

#include "compiler/target/model/provider.hpp"
#include "compiler/target/names/cxx_names.hpp"
#include "compiler/target/object/object.hpp"

namespace tapvm::target {
namespace {

bool has_lines(const FunctionQuery& query) {
  return query.first_line != 0 || query.last_line != std::numeric_limits<unsigned>::max();
}

/// Whether the lines `first` to `last` of a function meet those of the query.
bool meets_lines(const FunctionQuery& query, unsigned declared, unsigned first, unsigned last) {
  const std::uint64_t base = query.relative_lines ? declared : 0;
  return first <= base + query.last_line && last >= base + query.first_line;
}

Site symbol_site(const Symbol& symbol) {
  Site site;
  site.address = symbol.address;
  site.function = base_name(symbol.name);
  site.instance = instance_of(symbol.name);
  site.is_external = symbol.is_global;
  return site;
}

Site inlined_site(const Routine& routine, std::uint32_t index) {
  const Scope& scope = routine.scopes[index];
  return {.address = scope.entry,
          .function = scope.name,
          .instance = Instance::Inlined,
          .may_be_repeated = scope.may_be_repeated,
          .place = scope.declared,
          .label = {},
          .routine = routine.entry(),
          .scope = index};
}

/// Finds the instances of the functions that a query names, whatever their lines.
class InstanceFinder {
 public:
  /// The routine is null where there is no debug information.
  using Visitor = std::function<void(const Site&, const Routine*)>;

  InstanceFinder(Provider& provider, const FunctionQuery& query, Visitor visit)
      : provider_(provider), query_(query), name_(query.name), visit_(std::move(visit)) {
    if (!query.file.empty()) file_.emplace(query.file);
  }

  void run() {
    match_symbols();
    if (provider_.debug_info && (query_.inlined || file_ || named_.empty())) {
      provider_.debug_info->each_routine(name_, file_ ? &*file_ : nullptr,
                                         [&](const Routine& routine) { visit_routine(routine); });
      if (file_ && name_.text() == "*") return;
    }
    // What remains is known by an alias, or has no debug information.
    for (const auto& [address, symbols] : named_) {
      std::optional<Routine> routine;
      if (provider_.debug_info) routine = provider_.debug_info->routine_at(address);
      if (routine) {
        offer(symbol_site(best_alias(symbols, routine->scopes.front().name)), *routine, 0);
      } else if (!file_) {
        visit_(symbol_site(best_alias(symbols, {})), nullptr);
      }
    }
  }

 private:
  void match_symbols() {
    const bool with_suffix = name_.text().find('.') != std::string::npos;
    for (Symbol& symbol : provider_.symbols->starting_with(name_.prefix())) {
      if (!symbol.is_code || !name_.matches(with_suffix ? symbol.name : base_name(symbol.name))) {
        continue;
      }
      // A cold part belongs to the routine of its function.
      const bool is_cold =
          symbol.name.find(".cold", base_name(symbol.name).size()) != std::string::npos;
      if (!with_suffix && is_cold) continue;
      named_[symbol.address].push_back(std::move(symbol));
    }
  }

  static const Symbol& best_alias(const std::vector<Symbol>& symbols, std::string_view declared) {
    const auto rank = [&](const Symbol& symbol) {
      const bool is_qualified = symbol.name.find("::") != std::string::npos;
      return std::tuple(!is_qualified, base_name(symbol.name) != declared, !symbol.is_global,
                        is_mangled(symbol.name), std::string_view(symbol.name));
    };
    return *std::min_element(symbols.begin(), symbols.end(),
                             [&](const Symbol& a, const Symbol& b) { return rank(a) < rank(b); });
  }

  void visit_routine(const Routine& routine) {
    const Scope& own = routine.scopes.front();
    const auto named = named_.extract(own.entry);
    std::vector<std::uint32_t> inlined;
    for (std::uint32_t i = 1; query_.inlined && i < routine.scopes.size(); ++i) {
      if (name_.matches(routine.scopes[i].name)) inlined.push_back(i);
    }
    if (named.empty() && inlined.empty() && !name_.matches(own.name)) return;

    // An overridden weak function keeps its code, but loses its symbol and never runs.
    std::vector<Symbol> symbols = provider_.symbols->at(own.entry);
    std::erase_if(symbols, [](const Symbol& symbol) { return !symbol.is_code; });
    if (symbols.empty()) return;

    if (!named.empty()) {
      offer(symbol_site(best_alias(named.mapped(), own.name)), routine, 0);
    } else if (name_.matches(own.name)) {
      Site site = symbol_site(best_alias(symbols, own.name));
      site.function = own.name;
      offer(site, routine, 0);
    }
    for (const std::uint32_t index : inlined) {
      offer(inlined_site(routine, index), routine, index);
    }
  }

  void offer(Site site, const Routine& routine, std::uint32_t index) {
    const Scope& scope = routine.scopes[index];
    if (file_ && !file_->matches_path(scope.declared.file)) return;
    site.place = scope.declared;
    site.is_external = site.is_external || scope.is_external;
    site.routine = routine.entry();
    site.scope = index;
    visit_(site, &routine);
  }

  Provider& provider_;
  const FunctionQuery& query_;
  Pattern name_;
  std::optional<Pattern> file_;
  Visitor visit_;
  std::map<Address, std::vector<Symbol>> named_;
};

/// Keeps the statements of one routine at hand while its instances are visited.
class StatementCache {
 public:
  explicit StatementCache(Provider& provider) : provider_(provider) {}

  template <typename Visitor>
  void each(const Site& site, const Routine* routine, Visitor visit) {
    if (routine == nullptr) return;
    if (entry_ != routine->entry()) statements_ = provider_.debug_info->statements(*routine);
    entry_ = routine->entry();
    for (const Statement& statement : statements_) {
      if (statement.scope == site.scope) visit(statement);
    }
  }

 private:
  Provider& provider_;
  Address entry_ = 0;
  std::vector<Statement> statements_;
};

std::vector<Site> in_order(std::vector<Site> sites) {
  const auto key = [](const Site& site) {
    return std::tie(site.address, site.function, site.label, site.place.line);
  };
  std::sort(sites.begin(), sites.end(), [&](const Site& a, const Site& b) {
    return key(a) != key(b) ? key(a) < key(b) : a.scope < b.scope;
  });
  const auto same = [&](const Site& a, const Site& b) { return key(a) == key(b); };
  sites.erase(std::unique(sites.begin(), sites.end(), same), sites.end());
  return sites;
}

/// Several functions can have the callee's name, and a hidden one of a library is not global.
std::vector<Symbol> symbols_called(Provider& provider, const Routine& caller, const Call& call) {
  if (const auto own = call.entry != 0 ? provider.symbols->covering(call.entry) : std::nullopt)
    return {*own};
  std::vector<Symbol> symbols = provider.symbols->named(call.symbol);
  const auto fits = [&](const Symbol& symbol) {
    if (call.is_external || symbol.is_global) return call.is_external && symbol.is_global;
    const std::optional<Routine> routine = provider.debug_info->routine_at(symbol.address);
    return routine && routine->unit == caller.unit;
  };
  if (std::ranges::any_of(symbols, fits)) std::erase_if(symbols, std::not_fn(fits));
  return symbols;
}

/// Labels that match if there is a pattern, otherwise the starts of lines.
std::vector<Site> inner_sites(Provider& provider, const FunctionQuery& query,
                              const Pattern* label) {
  std::vector<Site> sites;
  StatementCache cache(provider);
  InstanceFinder(provider, query, [&](const Site& entry, const Routine* routine) {
    cache.each(entry, routine, [&](const Statement& statement) {
      if (statement.label.empty() != (label == nullptr)) return;
      if (label != nullptr && !label->matches(statement.label)) return;
      if (!meets_lines(query, entry.place.line, statement.line, statement.line)) return;
      Site& site = sites.emplace_back(entry);
      site.address = statement.address;
      site.is_entry = false;
      site.place.line = statement.line;
      site.label = statement.label;
    });
  }).run();
  return in_order(std::move(sites));
}

}  // namespace

std::vector<Site> Object::functions(const FunctionQuery& query) {
  if (!has_debug_info() && (!query.file.empty() || has_lines(query))) {
    throw missing("finding a function by its file or line");
  }
  const bool wants_fragments = query.name.find('.') != std::string::npos;
  std::vector<Site> sites;
  // An instance may have lost lines that another kept, so a function's extent is that of them all.
  std::map<std::pair<std::string, unsigned>, unsigned> last_lines;
  StatementCache cache(*provider_);
  InstanceFinder(*provider_, query, [&](const Site& site, const Routine* routine) {
    if (has_lines(query)) {
      unsigned& last = last_lines[{site.place.file, site.place.line}];
      last = std::max(last, site.place.line);
      cache.each(site, routine, [&](const Statement& at) { last = std::max(last, at.line); });
    }
    if (site.instance == Instance::Fragment && !wants_fragments) return;
    if (routine == nullptr || routine->scopes[site.scope].is_call) sites.push_back(site);
  }).run();
  if (has_lines(query)) {
    std::erase_if(sites, [&](const Site& site) {
      const SourcePlace& place = site.place;
      return !meets_lines(query, place.line, place.line, last_lines[{place.file, place.line}]);
    });
  }
  return in_order(std::move(sites));
}

std::vector<Site> Object::statements(const FunctionQuery& query) {
  if (!has_debug_info()) throw missing("finding a statement");
  return inner_sites(*provider_, query, nullptr);
}

std::vector<Site> Object::labels(const FunctionQuery& query, std::string_view pattern) {
  if (!has_debug_info()) throw missing("finding a label");
  const Pattern label(pattern);
  return inner_sites(*provider_, query, &label);
}

std::vector<Callee> Object::callees(const Site& site) {
  if (!has_debug_info()) throw missing("finding what a function calls");
  if (source() != Source::Dwarf) {
    throw Error("an index does not hold the calls that a function makes",
                "compile with --facts=dwarf, on a machine that has the debug information");
  }
  std::vector<Callee> found;
  const std::optional<Routine> routine = provider_->debug_info->routine_at(site.routine);
  if (!routine) return found;
  for (const Call& call : provider_->debug_info->calls(*routine, site.scope)) {
    if (call.scope != 0) {
      found.push_back({inlined_site(*routine, call.scope)});
      continue;
    }
    for (const Symbol& symbol : symbols_called(*provider_, *routine, call)) {
      std::optional<Site> callee = site_at(symbol.address);
      if (!callee) continue;
      callee->function = call.name;
      found.push_back({*std::move(callee), call.return_address});
    }
  }
  return found;
}

std::optional<Site> Object::site_at(Address address) {
  const std::optional<Symbol> symbol = provider_->symbols->covering(address);
  if (!symbol || !symbol->is_code) return std::nullopt;
  Site site = symbol_site(*symbol);
  site.address = address;
  site.is_entry = address == symbol->address;
  if (!has_debug_info()) return site;
  const std::optional<Routine> routine = provider_->debug_info->routine_at(address);
  if (!routine) return site;
  site.routine = routine->entry();
  site.place = routine->scopes.front().declared;
  if (site.is_entry) return site;
  for (const Statement& statement : provider_->debug_info->statements(*routine)) {
    if (statement.scope == 0 && statement.address == address) site.place.line = statement.line;
  }
  return site;
}

}  // namespace tapvm::target
