// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// Matching a probe point, with its wildcards, against the form of a built-in point or an alias.

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/syntax/script.hpp"

namespace tapvm {

// From `kernel.function(string).return`; only the kind of each argument counts.
std::vector<Component> parse_pattern(std::string_view text);

// Without their arguments.
std::string dotted_name(std::span<const Component> components);

// `components` with the pattern's names in place of their wildcards, if they match it.
std::optional<std::vector<Component>> match_pattern(std::span<const Component> components,
                                                    std::span<const Component> pattern);

bool has_wildcard(std::span<const Component> components);

}  // namespace tapvm
