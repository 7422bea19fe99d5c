// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/names/cxx_names.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "compiler/target/names/rust_names.hpp"

namespace tapvm::target {
namespace {

constexpr auto kNowhere = std::string_view::npos;

/// The last place outside all brackets where `mark` starts. An operator's own name has none.
std::size_t last_outside_brackets(std::string_view name, std::string_view mark) {
  std::size_t found = kNowhere;
  int depth = 0;
  for (std::size_t at = 0; at < name.size(); ++at) {
    const std::string_view rest = name.substr(at);
    const bool starts_word = at == 0 || name[at - 1] == ':' || name[at - 1] == ' ';
    if (depth == 0 && starts_word && rest.starts_with("operator") &&
        rest.find_first_of(" !%&(*+,-/<=>[^|~") == std::string_view("operator").size()) {
      break;
    }
    if (depth == 0 && rest.starts_with(mark)) found = at;
    if (std::string_view("<({").find(name[at]) != kNowhere) ++depth;
    if (std::string_view(">)}").find(name[at]) != kNowhere) --depth;
  }
  return found;
}

void erase_parameters(std::string& name) {
  const std::size_t close = name.rfind(')');
  // A function's static variable goes on after the parameters.
  if (close == kNowhere || name.find_first_of(":>", close) != kNowhere) return;
  int depth = 0;
  for (std::size_t at = close + 1; at-- > 0;) {
    if (name[at] == ')') ++depth;
    if (name[at] == '(' && --depth == 0) return name.resize(at);
  }
}

/// Erases each run from `start` to the end of the next `end`.
void erase_runs(std::string& name, std::string_view start, std::string_view end) {
  for (std::size_t at = 0; (at = name.find(start, at)) != kNowhere;) {
    const std::size_t stop = name.find(end, at);
    if (stop == kNowhere) return;
    name.erase(at, stop + end.size() - at);
  }
}

std::string demangled(std::string_view mangled) {
  const std::unique_ptr<char, void (*)(void*)> text(
      abi::__cxa_demangle(std::string(mangled).c_str(), nullptr, nullptr, nullptr), std::free);
  return text ? text.get() : "";
}

}  // namespace

std::string qualified_name(std::string_view mangled) {
  if (!is_mangled(mangled)) return {};
  if (std::string path = rust_path(mangled); !path.empty()) return path;
  // Thunks, tables and guards are only named after what they serve.
  if (mangled.starts_with("_ZT") || mangled.starts_with("_ZG")) return {};
  std::string name = demangled(mangled);
  erase_runs(name, "(anonymous namespace)", "::");
  erase_runs(name, "[abi:", "]");
  erase_parameters(name);
  // A template's name starts with its result.
  const std::size_t space = last_outside_brackets(name, " ");
  return space == kNowhere ? name : name.substr(space + 1);
}

std::string readable_name(std::string_view name) {
  std::string readable = qualified_name(name);
  if (readable.empty() && is_mangled(name)) readable = demangled(name);
  return readable.empty() ? std::string(name) : readable;
}

std::string_view last_component(std::string_view name) {
  if (name.find("::") == kNowhere) return name;
  const std::size_t mark = last_outside_brackets(name, "::");
  return mark == kNowhere ? name : name.substr(mark + 2);
}

bool ends_with_name(std::string_view qualified, std::string_view name) {
  if (!qualified.ends_with(name)) return false;
  qualified.remove_suffix(name.size());
  return qualified.empty() || qualified.ends_with("::");
}

}  // namespace tapvm::target
