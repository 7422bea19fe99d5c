// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <string_view>

namespace tapvm::target {

/// A shell pattern, prepared for matching against very many names.
class Pattern {
 public:
  explicit Pattern(std::string_view text);
  /// Matches just that text, whatever it holds.
  static Pattern literal(std::string_view text);

  [[nodiscard]] bool matches(std::string_view name) const;
  /// Whether the whole path matches, or a tail of it that follows a slash.
  [[nodiscard]] bool matches_path(std::string_view path) const;

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] bool is_literal() const { return prefix_.size() == text_.size(); }
  /// What every match starts with.
  [[nodiscard]] const std::string& prefix() const { return prefix_; }
  /// The longest text known to be in every match.
  [[nodiscard]] const std::string& required() const { return required_; }

 private:
  std::string text_;
  std::string prefix_;
  std::string required_;
};

/// Whether a name holds `*`, `?` or `[`.
[[nodiscard]] bool is_pattern(std::string_view text);
/// Shell-style matching, in which `*` also matches a slash.
[[nodiscard]] bool matches(std::string_view pattern, std::string_view text);

}  // namespace tapvm::target
