// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/model/pattern.hpp"

#include <algorithm>

#include "compiler/diagnostics/text.hpp"

namespace tapvm::target {

Pattern::Pattern(std::string_view text)
    : text_(text), prefix_(text.substr(0, text.find_first_of("*?[\\"))) {
  std::string_view rest = text.substr(0, text.find_first_of("[\\"));
  while (!rest.empty()) {
    const std::size_t length = std::min(rest.find_first_of("*?"), rest.size());
    if (length > required_.size()) required_ = rest.substr(0, length);
    rest.remove_prefix(std::min(length + 1, rest.size()));
  }
}

Pattern Pattern::literal(std::string_view text) {
  Pattern pattern(text);
  pattern.prefix_ = pattern.required_ = text;
  return pattern;
}

bool Pattern::matches(std::string_view name) const {
  if (is_literal()) return name == text_;
  if (!name.starts_with(prefix_)) return false;
  if (text_.size() == prefix_.size() + 1 && text_.back() == '*') return true;
  return name.find(required_) != std::string_view::npos && wildcard_match(text_, std::string(name));
}

bool Pattern::matches_path(std::string_view path) const {
  while (!matches(path)) {
    const std::size_t slash = path.find('/');
    if (slash == std::string_view::npos) return false;
    path.remove_prefix(slash + 1);
  }
  return true;
}

bool is_pattern(std::string_view text) {
  return has_wildcard(text);
}

bool matches(std::string_view pattern, std::string_view text) {
  return Pattern(pattern).matches(text);
}

}  // namespace tapvm::target
