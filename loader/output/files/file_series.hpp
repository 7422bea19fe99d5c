// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>

#include "loader/base/descriptor.hpp"
#include "loader/output/files/options.hpp"

namespace tapvm::loader {

// An output file and its successors: PATH.0, PATH.1 ... with a size limit, else PATH, PATH.1 ...
class FileSeries {
 public:
  explicit FileSeries(OutputOptions options);

  // Whether this many more bytes keep the current file within the size limit.
  bool has_room_for(std::uint64_t bytes) const;
  void write(std::string_view bytes);
  void open_next();
  void close();

 private:
  OutputOptions options_;
  Descriptor file_;
  std::deque<std::string> kept_;  // The current file's name is last.
  std::uint64_t number_ = 0;
  std::uint64_t size_ = 0;
};

}  // namespace tapvm::loader
