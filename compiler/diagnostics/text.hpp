// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace tapvm {

// The length of the UTF-8 sequence that starts `text`; 1 for ASCII and for an invalid byte.
std::size_t character_length(std::string_view text);
std::size_t count_characters(std::string_view text);

// `text` as a string literal of the script language, quotes included.
std::string quote(std::string_view text);

// Shell-style matching, with `*`, `?` and `[...]`.
bool has_wildcard(std::string_view pattern);
bool wildcard_match(const std::string& pattern, const std::string& text);

// A hint such as "did you mean 'pid' or 'tid'?", or "" when no candidate is close to `name`.
std::string suggest(std::string_view name, const std::vector<std::string>& candidates);

}  // namespace tapvm
