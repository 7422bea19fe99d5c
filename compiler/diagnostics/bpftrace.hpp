// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// Hints for those who write bpftrace's language. Each is "" if it sees none of that.

#include <cstddef>
#include <string>
#include <string_view>

namespace tapvm {

// For a script that does not parse at that offset.
std::string bpftrace_syntax_hint(std::string_view script, std::size_t offset);
std::string bpftrace_variable_hint(std::string_view name);
std::string bpftrace_function_hint(std::string_view name);

}  // namespace tapvm
