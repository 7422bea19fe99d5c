// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/probes/points/pattern.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <string_view>

#include "compiler/diagnostics/diagnostic.hpp"
#include "compiler/diagnostics/text.hpp"

namespace tapvm::probes {
namespace {

std::optional<unsigned> parse_line(std::string_view text) {
  unsigned line = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), line);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return line;
}

bool parse_range(std::string_view text, target::FunctionQuery& query) {
  if (text == "*") return true;
  const std::size_t dash = text.find('-');
  const std::optional<unsigned> first = parse_line(text.substr(0, dash));
  const std::optional<unsigned> last =
      dash == std::string_view::npos ? first : parse_line(text.substr(dash + 1));
  if (!first || !last || *first > *last) return false;
  query.first_line = *first;
  query.last_line = *last;
  return true;
}

// A directory may have a plus in its name, so only one after the last slash starts the lines.
std::size_t find_lines(std::string_view place) {
  const std::size_t slash = place.rfind('/');
  return place.find_first_of(":+", slash == std::string_view::npos ? 0 : slash);
}

}  // namespace

CodePattern CodePattern::parse(const Component& component) {
  const std::string_view text = component.argument.text;
  const auto malformed = [&](std::string_view why) {
    return CompileError(component.location, fmt::format("{} {}", quote(text), why))
        .hint(
            "the forms are NAME, NAME@FILE, NAME@FILE:LINE, NAME@FILE:FIRST-LAST, NAME@FILE:* "
            "and NAME@FILE+OFFSET");
  };

  const std::size_t at = text.find('@');
  target::FunctionQuery query{.name = std::string(text.substr(0, at)), .file = {}};
  if (query.name.empty()) throw malformed("names no function");
  if (at == std::string_view::npos) {
    const bool is_cxx =
        query.name.find("::") != std::string::npos || query.name.starts_with("operator");
    if (!is_cxx && query.name.find_first_of(":+") != std::string::npos)
      throw malformed("names no file");
    return {{query}};
  }

  const std::string_view place = text.substr(at + 1);
  const std::size_t mark = find_lines(place);
  query.file = place.substr(0, mark);
  if (query.file.empty()) throw malformed("names no file");
  if (mark == std::string_view::npos) return {{query}};

  query.relative_lines = place[mark] == '+';
  CodePattern pattern{{}, true};
  for (std::size_t start = mark + 1; start <= place.size();) {
    const std::size_t end = std::min(place.find(',', start), place.size());
    if (!parse_range(place.substr(start, end - start), pattern.queries.emplace_back(query))) {
      throw malformed("has a bad line number or range");
    }
    start = end + 1;
  }
  return pattern;
}

}  // namespace tapvm::probes
