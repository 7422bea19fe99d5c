// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace tapvm {

// A file that is built into the compiler, deflated so that the command fits a small device.
struct PackedFile {
  std::string_view path;
  std::size_t size;
  std::string_view deflated;

  std::string text() const;
};

}  // namespace tapvm
