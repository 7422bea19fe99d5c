// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "loader/base/descriptor.hpp"
#include "loader/base/line_splitter.hpp"

namespace tapvm::loader {

// The names that a process gives to the code that it makes, in its /tmp/perf-PID.map.
class PerfMap {
 public:
  struct Function {
    std::string_view name;  // Until the next look.
    std::uint64_t start;
  };

  // While the process lives, since the file is in its root and has the id that it sees.
  explicit PerfMap(std::uint32_t pid);
  // Of that file, which must belong to root or to `owner`.
  PerfMap(std::string path, uid_t owner);

  // The process goes on writing, so this reads what is new. The latest name for an address holds.
  std::optional<Function> function_at(std::uint64_t address);

 private:
  struct Entry {
    std::uint64_t end;
    std::string name;
  };

  void open();
  void read_new_lines();
  void add_line(std::string_view line);

  std::string path_;
  uid_t owner_ = 0;
  Descriptor file_;
  std::size_t bytes_read_ = 0;
  LineSplitter lines_{4096};
  std::map<std::uint64_t, Entry> by_start_;
};

}  // namespace tapvm::loader
