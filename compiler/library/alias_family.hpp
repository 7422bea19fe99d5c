// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/syntax/script.hpp"

namespace tapvm {

// Built-in aliases that are too many to write out and parse. Each is another name for one probe
// point, and is made when it is looked up.
class AliasFamily {
 public:
  virtual ~AliasFamily() = default;

  // Stands for a file's name in messages.
  virtual std::string_view title() const = 0;
  // Those that wildcards and listings find, in any order.
  virtual void add_names(std::string_view prefix, std::vector<std::string>& names) const = 0;
  virtual std::optional<ProbePoint> meaning(std::string_view name) const = 0;
};

}  // namespace tapvm
