// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/diagnostics/text.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <cctype>
#include <numeric>

#include "base/utf8.hpp"

namespace tapvm {
namespace {

constexpr std::size_t kMaxSuggestions = 3;
constexpr std::size_t kLongestSuggestedName = 200;

bool same_letter(char a, char b) {
  return std::tolower(static_cast<unsigned char>(a)) == std::tolower(static_cast<unsigned char>(b));
}

// Insertions, deletions, replacements and swaps of neighbours count one each; case is free.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> old(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replace = old[j - 1] + (same_letter(a[i - 1], b[j - 1]) ? 0 : 1);
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, replace});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

// The candidates at the least distance from `name`, if that is small beside its length.
std::vector<std::string_view> closest(std::string_view name,
                                      const std::vector<std::string>& candidates) {
  std::size_t best = std::clamp<std::size_t>(name.size() / 3, 1, 3);
  std::vector<std::string_view> found;
  for (const std::string& candidate : candidates) {
    const auto [shorter, longer] = std::minmax({name.size(), candidate.size()});
    if (candidate == name || longer - shorter > best) continue;
    const std::size_t distance = edit_distance(name, candidate);
    if (distance > best || distance == longer) continue;
    if (distance < best) found.clear();
    best = distance;
    found.emplace_back(candidate);
  }
  std::sort(found.begin(), found.end());
  found.erase(std::unique(found.begin(), found.end()), found.end());
  found.resize(std::min(found.size(), kMaxSuggestions));
  return found;
}

}  // namespace

std::size_t character_length(std::string_view text) {
  return std::max<std::size_t>(base::first_character(text).length, 1);
}

std::size_t count_characters(std::string_view text) {
  std::size_t count = 0;
  for (; !text.empty(); ++count) text.remove_prefix(character_length(text));
  return count;
}

std::string quote(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (c == '"' || c == '\\') {
      quoted += {'\\', c};
    } else if (c == '\n') {
      quoted += "\\n";
    } else if (c == '\t') {
      quoted += "\\t";
    } else if (byte < ' ' || byte == 0x7f) {
      quoted += fmt::format("\\{:03o}", byte);
    } else {
      quoted += c;
    }
  }
  return quoted + '"';
}

bool has_wildcard(std::string_view pattern) {
  return pattern.find_first_of("*?[") != std::string_view::npos;
}

bool wildcard_match(const std::string& pattern, const std::string& text) {
  return fnmatch(pattern.c_str(), text.c_str(), FNM_NOESCAPE) == 0;
}

std::string suggest(std::string_view name, const std::vector<std::string>& candidates) {
  if (name.size() > kLongestSuggestedName) return {};
  const std::vector<std::string_view> found = closest(name, candidates);
  std::string hint;
  for (std::size_t i = 0; i < found.size(); ++i) {
    const char* separator = i + 1 == found.size() ? " or " : ", ";
    hint += fmt::format("{}'{}'", i == 0 ? "did you mean " : separator, found[i]);
  }
  return found.empty() ? hint : hint + '?';
}

}  // namespace tapvm
