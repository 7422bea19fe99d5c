// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/sema/points/pattern.hpp"

#include <algorithm>

#include "compiler/diagnostics/text.hpp"

namespace tapvm {
namespace {

bool name_matches(const std::string& name, const std::string& wanted) {
  return name.find('*') == std::string::npos ? name == wanted : wildcard_match(name, wanted);
}

// Matches the first component, but under `name`, and then the rest. `a**b` is either `a*b`, or `a*`
// followed by `**b`.
bool match_from(const std::string& name, std::span<const Component> components,
                std::span<const Component> pattern, std::vector<Component>& matched) {
  if (pattern.empty()) return false;
  const Component& given = components.front();
  const Component& wanted = pattern.front();
  if (given.argument.kind == wanted.argument.kind && name_matches(name, wanted.name)) {
    matched.push_back({wanted.name, given.argument, given.location});
    const std::span<const Component> rest = components.subspan(1);
    if (rest.empty() ? pattern.size() == 1
                     : match_from(rest.front().name, rest, pattern.subspan(1), matched)) {
      return true;
    }
    matched.pop_back();
  }
  if (wanted.argument.present()) return false;
  for (std::size_t at = 0; (at = name.find("**", at)) != std::string::npos; at += 2) {
    if (!name_matches(name.substr(0, at + 1), wanted.name)) continue;
    matched.push_back({wanted.name, {}, given.location});
    if (match_from(name.substr(at), components, pattern.subspan(1), matched)) return true;
    matched.pop_back();
  }
  return false;
}

}  // namespace

std::vector<Component> parse_pattern(std::string_view text) {
  std::vector<Component> pattern;
  while (!text.empty()) {
    const std::string_view part = text.substr(0, text.find('.'));
    Component& component = pattern.emplace_back();
    component.name = part.substr(0, part.find('('));
    if (part.ends_with("(string)")) component.argument.kind = ExprKind::kString;
    if (part.ends_with("(number)")) component.argument.kind = ExprKind::kNumber;
    text.remove_prefix(std::min(text.size(), part.size() + 1));
  }
  return pattern;
}

std::string dotted_name(std::span<const Component> components) {
  std::string name;
  for (const Component& component : components) name += (name.empty() ? "" : ".") + component.name;
  return name;
}

std::optional<std::vector<Component>> match_pattern(std::span<const Component> components,
                                                    std::span<const Component> pattern) {
  std::vector<Component> matched;
  if (!match_from(components.front().name, components, pattern, matched)) return {};
  return matched;
}

bool has_wildcard(std::span<const Component> components) {
  return std::any_of(components.begin(), components.end(),
                     [](const Component& component) { return has_wildcard(component.name); });
}

}  // namespace tapvm
