// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/sema/points/arguments.hpp"

#include <fmt/core.h>

#include "bytecode/format/image.h"
#include "compiler/diagnostics/diagnostic.hpp"

namespace tapvm {

std::int64_t argument_within(const Component& component, std::int64_t least, std::int64_t most) {
  const Expr& argument = component.argument;
  if (argument.number < least || argument.number > most) {
    throw CompileError(argument.location,
                       fmt::format("{}({}) is out of range", component.name, argument.number))
        .hint(fmt::format("it must be from {} to {}", least, most));
  }
  return argument.number;
}

Site site_for(const ProbePoint& point) {
  return {.flags = point.optional && !point.sufficient ? TVM_SITE_OPTIONAL : 0U,
          .point = point.text()};
}

}  // namespace tapvm
