// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/probes/points/code_search.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "compiler/diagnostics/text.hpp"
#include "compiler/probes/points/site_list.hpp"
#include "compiler/target/program/binary.hpp"

namespace tapvm::probes {
namespace {

using target::Instance;
using Sites = std::vector<target::Site>;

unsigned distance(unsigned left, unsigned right) {
  return left > right ? left - right : right - left;
}

bool starts_statement(target::Object& object, const target::Site& site) {
  const Sites statements = object.statements({.name = site.function, .file = {}});
  return std::any_of(statements.begin(), statements.end(),
                     [&](const target::Site& each) { return each.address == site.address; });
}

}  // namespace

CodeSearch::CodeSearch(const ProbePoint& point)
    : point_(point),
      code_(*point.find(point.find("function") != nullptr ? "function" : "statement")) {
  if (code_.argument.kind == ExprKind::kString) pattern_ = CodePattern::parse(code_);
}

void CodeSearch::add_patterns(const std::string& head, std::vector<std::string>& patterns) {
  for (const char* code : {".function(string)", ".function(number)"}) {
    for (const char* end : {"", ".call", ".inline", ".return", ".return.maxactive(number)",
                            ".exported", ".exported.call", ".exported.return"}) {
      patterns.push_back(head + code + end);
    }
  }
  for (const char* rest :
       {".function(string).label(string)", ".statement(string)", ".statement(string).nearest",
        ".statement(number)", ".function(string).callee(string)",
        ".function(string).callee(string).call", ".function(string).callee(string).return",
        ".function(string).callees", ".function(string).callees(number)"}) {
    patterns.push_back(head + rest);
  }
}

Sites CodeSearch::find(target::Object& object) {
  Sites found;
  std::set<target::Address> seen;
  const auto keep = [&](Sites sites) {
    for (target::Site& site : sites) {
      if (wants(site) && seen.insert(site.address).second) found.push_back(std::move(site));
    }
  };
  if (!pattern_) {
    keep(at_address(object));
    return found;
  }
  if (is_for_callees()) {
    Sites callers;
    for (const target::FunctionQuery& query : pattern_->queries) {
      std::ranges::move(object.functions(query), std::back_inserter(callers));
    }
    keep(callees_.emplace(point_, object, callers).sites());
    return found;
  }
  for (const target::FunctionQuery& query : pattern_->queries) keep(search(object, query));
  return found;
}

ScopePtr CodeSearch::scope(target::Target& target, target::Object& object,
                           const target::Site& site) const {
  ScopePtr own = make_site_scope(target, object, site, has("return"));
  return callees_ ? callees_->guarded(site, std::move(own), has("return")) : own;
}

std::set<std::string> CodeSearch::jumped_to() const {
  return callees_ ? callees_->jumped_to() : std::set<std::string>();
}

std::set<std::string> CodeSearch::also_inlined(target::Object& object, const Sites& sites) const {
  std::set<std::string> names;
  if (sites.empty() || !object.has_debug_info()) return names;
  if (callees_) {
    for (const target::Site& site : callees_->sites()) {
      if (site.instance == Instance::Inlined) names.insert(site.function);
    }
    return names;
  }
  std::set<std::pair<std::string, std::string>> probed;
  for (const target::Site& site : sites) probed.emplace(site.function, site.place.file);
  const std::vector<target::FunctionQuery> by_address{{.name = sites.front().function, .file = {}}};
  for (const target::FunctionQuery& query : pattern_ ? pattern_->queries : by_address) {
    for (const target::Site& site : object.functions(query)) {
      if (site.instance == Instance::Inlined && probed.contains({site.function, site.place.file})) {
        names.insert(site.function);
      }
    }
  }
  return names;
}

std::set<std::string> CodeSearch::split(target::Object& object) const {
  std::set<std::string> names;
  if (!pattern_ || has("call") || has("exported") || object.has_debug_info()) return names;
  for (const target::FunctionQuery& query : pattern_->queries) {
    for (const target::Symbol& part : object.symbols(query.name + ".part.*")) {
      names.insert(part.name.substr(0, part.name.find('.')));
    }
  }
  return names;
}

bool CodeSearch::wants(const target::Site& site) const {
  if (has("exported") && !site.is_external) return false;
  if (site.instance != Instance::Inlined) return !has("inline");
  return !has("call") && !has("return") && !has("exported");
}

Sites CodeSearch::search(target::Object& object, target::FunctionQuery query) const {
  if (const Component* label = point_.find("label")) {
    return object.labels(query, label->argument.text);
  }
  if (is_statement() && pattern_->has_lines) {
    Sites sites = object.statements(query);
    return sites.empty() && has("nearest") ? nearest(object, query) : sites;
  }
  if (has("inline") && !object.has_debug_info()) throw object.missing("probing inlined code");
  query.inlined = !has("call") && !has("return") && !has("exported");
  return object.functions(query);
}

Sites CodeSearch::at_address(target::Object& object) const {
  const auto address = static_cast<target::Address>(code_.argument.number);
  const std::optional<target::Symbol> symbol = object.symbol_at(address);
  if (!symbol) return {};
  const std::optional<target::Site> site =
      object.site_at(is_statement() ? address : symbol->address);
  if (!site || (site->address != symbol->address && !starts_statement(object, *site))) return {};
  return {*site};
}

// In each function that spans the query's lines, the statements of the line closest to the first.
Sites CodeSearch::nearest(target::Object& object, const target::FunctionQuery& query) const {
  Sites found;
  std::set<std::pair<std::string, std::string>> seen;
  for (const target::Site& owner :
       object.functions(query.relative_lines ? pattern_->without_lines() : query)) {
    if (!seen.emplace(owner.function, owner.place.file).second) continue;
    const unsigned wanted = query.first_line + (query.relative_lines ? owner.place.line : 0);
    const Sites all = object.statements({.name = owner.function, .file = owner.place.file});
    // Of two that are equally near, the later is the statement that the line leads up to.
    const auto closer = [&](const target::Site& left, const target::Site& right) {
      return std::pair(distance(left.place.line, wanted), right.place.line) <
             std::pair(distance(right.place.line, wanted), left.place.line);
    };
    const auto best = std::min_element(all.begin(), all.end(), closer);
    for (const target::Site& site : all) {
      if (site.place.line == best->place.line) found.push_back(site);
    }
  }
  return found;
}

std::string CodeSearch::text(const target::Site& site) const {
  std::string code = site.function;
  if (!site.place.file.empty()) code += fmt::format("@{}:{}", site.place.file, site.place.line);
  return fmt::format(".{}({}){}", code_.name, quote(code),
                     site.label.empty() ? "" : fmt::format(".label({})", quote(site.label)));
}

CompileError CodeSearch::explain(target::Object& object) const {
  if (!pattern_) {
    return CompileError(code_.location,
                        fmt::format("{} has no such {} at {:#x}", object.title(), code_.name,
                                    static_cast<target::Address>(code_.argument.number)))
        .hint(object.binary() != nullptr
                  ? "give the address as it was linked, which nm and objdump show"
                  : "give the address as it was linked (see System.map), not as /proc/kallsyms has "
                    "it");
  }
  // Optional points fail all the time, and finding out why is slow.
  if (point_.optional) return {code_.location, fmt::format("nothing matches '{}'", point_.text())};
  const Sites named = object.functions(pattern_->without_lines());
  if (named.empty()) return no_function(object);
  if (is_for_callees()) return no_callee(object, named);
  if (has("label")) return no_label(object);
  if (std::none_of(named.begin(), named.end(),
                   [&](const target::Site& site) { return wants(site); })) {
    return wrong_instance(named.front());
  }
  return no_line(object);
}

CompileError CodeSearch::no_function(target::Object& object) const {
  const std::string& name = pattern_->name();
  if (object.binary() != nullptr && object.binary()->is_indirect(name)) {
    return CompileError(
               code_.location,
               fmt::format("{} is an indirect function: the dynamic linker chooses its code",
                           quote(name)))
        .hint(fmt::format("probe .plt({}) in its caller, or with a debug file every variant: {}",
                          quote(name), quote(fmt::format("__{}_*", name))));
  }
  const bool has_file = !pattern_->file().empty();
  CompileError error(code_.location,
                     fmt::format("{} has no function {}{}", object.title(), quote(name),
                                 has_file ? " in " + quote(pattern_->file()) : ""));
  error = std::move(error).missing(Miss::kNoSuchCode);
  if (has_file && !target::is_pattern(name)) {
    const Sites elsewhere = object.functions({.name = name, .file = {}});
    if (!elsewhere.empty() && !elsewhere.front().place.file.empty()) {
      return std::move(error).hint("there is one in " + elsewhere.front().place.file);
    }
  }
  error = std::move(error).hint(suggest_function(object, name));
  if (object.has_debug_info()) return error;
  const target::Error missing =
      object.missing(object.binary() != nullptr ? "finding a function that is inlined or stripped"
                                                : "finding a function that is always inlined");
  return std::move(error).hint(missing.what()).hint(missing.hint());
}

CompileError CodeSearch::no_line(target::Object& object) const {
  CompileError error(code_.location, fmt::format("no code of {} is at {}", object.title(),
                                                 quote(code_.argument.text)));
  const Sites close = nearest(object, pattern_->queries.front());
  if (close.empty() || !is_statement()) return error;
  return std::move(error).hint(fmt::format(
      "the nearest line with code is {}; .nearest would choose it", close.front().place.line));
}

CompileError CodeSearch::no_label(target::Object& object) const {
  const Component& label = *point_.find("label");
  std::set<std::string> names;
  for (const target::Site& site : object.labels(pattern_->without_lines(), "*")) {
    names.insert(site.label);
  }
  return CompileError(label.location,
                      fmt::format("{} has no label {} with code of its own",
                                  quote(code_.argument.text), quote(label.argument.text)))
      .hint(suggest(label.argument.text, {names.begin(), names.end()}));
}

CompileError CodeSearch::no_callee(target::Object& object, const Sites& callers) const {
  const Component& callee = *point_.find(has("callee") ? "callee" : "callees");
  const Callees reached(point_, object, callers);
  const std::string caller = quote(code_.argument.text);
  if (!reached.sites().empty()) return wrong_instance(reached.sites().front());
  if (!reached.jumped_to().empty()) {
    return CompileError(
               callee.location,
               fmt::format("{} only jumps to '{}', so its calls cannot be told from others", caller,
                           *reached.jumped_to().begin()))
        .hint("probe the callee with .function, which sees every call");
  }
  return CompileError(callee.location,
                      fmt::format("{} has no such callee in {}", caller, object.title()))
      .hint(
          "calls through pointers, into other files and in code that is not optimized are not "
          "known; "
          "tapvm -l with .callees lists those that are");
}

CompileError CodeSearch::wrong_instance(const target::Site& site) const {
  const auto error = [&](std::string_view why, std::string hint) {
    return CompileError(code_.location, fmt::format("'{}' {}", site.function, why))
        .hint(std::move(hint));
  };
  if (has("inline")) return error("is never inlined", "leave out .inline");
  if (has("exported") && !site.is_external) return error("is static", "leave out .exported");
  return error("is always inlined, so it has no call and no return",
               "probe it with no suffix, or probe a function that calls it");
}

}  // namespace tapvm::probes
