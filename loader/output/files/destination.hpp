// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <memory>
#include <string_view>

#include "loader/base/messages.hpp"
#include "loader/output/files/options.hpp"

namespace tapvm::loader {

// Where a format's bytes go. One thread uses it at a time, and any call may throw.
class Destination {
 public:
  virtual ~Destination() = default;

  // With -S, the bytes of one call stay in one file.
  virtual void write(std::string_view bytes) = 0;
  virtual bool has_files() const { return false; }
  virtual void switch_file() {}
  virtual void close() {}
};

// Standard output, or the files of -o.
std::unique_ptr<Destination> open_destination(const OutputOptions& options, Messages& messages);

}  // namespace tapvm::loader
