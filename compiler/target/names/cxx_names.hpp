// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <string_view>

namespace tapvm::target {

[[nodiscard]] inline bool is_mangled(std::string_view name) {
  return name.starts_with("_Z") || name.starts_with("_R");
}

/// "shapes::Box::grow" for its mangled name: no result, parameters or ABI tags, and no anonymous
/// namespaces. Rust's names are known too. Empty if the name is not a mangled one.
[[nodiscard]] std::string qualified_name(std::string_view mangled);
/// That, or all that can be told of a thunk and its kin, or else the name as it is.
[[nodiscard]] std::string readable_name(std::string_view name);
/// What follows the last `::` outside template arguments.
[[nodiscard]] std::string_view last_component(std::string_view name);
/// Whether `name` is all of a qualified name, or its last components.
[[nodiscard]] bool ends_with_name(std::string_view qualified, std::string_view name);

}  // namespace tapvm::target
