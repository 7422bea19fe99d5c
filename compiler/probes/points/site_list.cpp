// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/probes/points/site_list.hpp"

#include <fmt/core.h>

#include <set>
#include <utility>

#include "compiler/diagnostics/text.hpp"
#include "compiler/probes/points/hazards.hpp"

namespace tapvm::probes {
namespace {

constexpr std::int64_t kMostActive = 1 << 16;
constexpr std::size_t kNamesShown = 8;

std::string some_of(const std::set<std::string>& names) {
  std::string text;
  std::size_t shown = 0;
  for (const std::string& name : names) {
    if (shown == kNamesShown) return fmt::format("{} and {} more", text, names.size() - shown);
    text += (shown++ == 0 ? "" : ", ") + name;
  }
  return text;
}

}  // namespace

SiteList::SiteList(const ProbePoint& point)
    : point_(point), returns_(point.find("return") != nullptr) {
  if (const Component* limit = point.find("maxactive")) {
    if (limit->argument.number < 0 || limit->argument.number > kMostActive) {
      throw CompileError(limit->location,
                         fmt::format("maxactive must be from 0 to {}", kMostActive));
    }
    max_active_ = static_cast<std::uint32_t>(limit->argument.number);
  }
}

std::string SiteList::suffix(std::size_t first) const {
  ProbePoint rest;
  for (std::size_t i = first; i < point_.components.size(); ++i) {
    const Component& component = point_.components[i];
    if (component.name != "label" && component.name != "nearest" &&
        !component.name.starts_with("callee")) {
      rest.components.push_back(component);
    }
  }
  const char* mark = point_.sufficient ? "!" : point_.optional ? "?" : "";
  return (rest.components.empty() ? "" : "." + rest.text()) + mark;
}

bool SiteList::admit(target::Object& object, target::Address address, std::string_view function) {
  std::optional<std::string> reason = why_unsafe(object, address, function, returns_);
  if (!reason) return true;
  refuse(function, *std::move(reason), object.is_init_code(address));
  return false;
}

void SiteList::refuse(std::string_view function, std::string reason, bool is_harmless) {
  refusals_.push_back({std::string(function), std::move(reason), is_harmless});
}

void SiteList::note_repeated(const std::vector<target::Site>& found) {
  for (const target::Site& site : found) {
    if (site.may_be_repeated && site.is_entry) repeated_.insert(site.function);
  }
}

void SiteList::add(target::Object& object, target::Address address, std::string point,
                   std::string function, std::shared_ptr<const TargetScope> scope) {
  add(object.code_address(address), std::move(point), std::move(function), std::move(scope));
  // The kernel finds a name by a linear search, which this hint spares the module.
  Site& site = sites_.back().site;
  site.spread = object.distance_from_anchor(address - site.offset).value_or(0);
}

void SiteList::add(target::SymbolicAddress address, std::string point, std::string function,
                   std::shared_ptr<const TargetScope> scope) {
  sites_.push_back({{.kind = returns_ ? SiteKind::kKretprobe : SiteKind::kKprobe,
                     .module = std::move(address.module),
                     .symbol = std::move(address.symbol),
                     .offset = address.offset,
                     .amount = max_active_,
                     .point = std::move(point),
                     .function = std::move(function)},
                    std::move(scope)});
}

std::vector<ResolvedSite> SiteList::finish(Diagnostics& warnings) && {
  if (sites_.empty()) {
    const Refusal& first = refusals_.at(0);
    throw CompileError(point_.location,
                       fmt::format("'{}' cannot be probed: {}", first.function, first.reason))
        .hint("probe one of its callers instead");
  }
  std::set<std::string> names;
  const bool in_program = is_in_program(sites_.front().site.kind);
  std::string why;
  for (const Refusal& refusal : refusals_) {
    if (refusal.is_harmless) continue;
    names.insert(refusal.function);
    if (in_program && why.empty())
      why = fmt::format("for '{}': {}", refusal.function, refusal.reason);
  }
  if (!names.empty()) {
    warnings.warning(point_.location,
                     fmt::format("left out places that are unsafe to probe, in {}", some_of(names)),
                     why);
  }
  if (!inlined_.empty()) {
    warnings.warning(point_.location,
                     fmt::format("inlined calls have no return to probe, and there are some of {}",
                                 some_of(inlined_)),
                     "the entry probe with .call sees the same calls as .return, and with .inline "
                     "the others");
  }
  if (!split_.empty()) {
    warnings.warning(
        point_.location,
        fmt::format("some calls of {} may be missed, since the compiler has inlined their start",
                    some_of(split_)),
        "an entry probe sees them with debug information, or an index; .call asks for only the "
        "others");
  }
  if (!jumped_to_.empty()) {
    warnings.warning(
        point_.location,
        fmt::format("a jump leaves no caller on the stack, so tail calls of {} are left out",
                    some_of(jumped_to_)),
        "a .function probe on the callee sees every call");
  }
  if (!repeated_.empty()) report_repeated(warnings);
  return std::move(sites_);
}

void SiteList::report_repeated(Diagnostics& warnings) const {
  const std::string problem = fmt::format(
      "the compiler seems to have duplicated inlined copies of {}, and does not say where",
      some_of(repeated_));
  const Component* function = point_.find("function");
  // An error would drop an optional point without a word, and a whole wildcard for one function.
  if (function != nullptr && !target::is_pattern(function->argument.text) && !point_.optional &&
      !point_.sufficient && !point_.is_librarys) {
    throw CompileError(point_.location, problem)
        .hint(
            ".call counts the calls that are not inlined; with ? after the point, the copies "
            "whose places are known are probed too");
  }
  warnings.warning(point_.location, problem, "some hits may be missed; those of .call are not");
}

std::string suggest_function(target::Object& object, const std::string& name) {
  if (target::is_pattern(name)) return {};
  if (name.starts_with("sys_") && !object.symbols(fmt::format("__*_{}", name)).empty()) {
    return fmt::format("this kernel wraps its system calls; probe syscall.{}", name.substr(4));
  }
  std::set<std::string> close;
  for (const target::Symbol& symbol : object.symbols("*")) {
    const std::string bare = symbol.name.substr(0, symbol.name.find('.'));
    if (symbol.is_code && bare != name && bare.size() + 2 >= name.size() &&
        bare.size() <= name.size() + 2) {
      close.emplace(bare);
    }
  }
  return suggest(name, {close.begin(), close.end()});
}

}  // namespace tapvm::probes
