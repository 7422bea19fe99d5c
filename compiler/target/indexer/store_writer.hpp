// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "compiler/target/files/file.hpp"

namespace tapvm::target {

using Records = std::map<std::string, std::string>;

/// Writes what Store reads.
class StoreWriter {
 public:
  explicit StoreWriter(const std::string& path);

  /// The keys of one call must not fall between those of another.
  void add(const Records& records);
  /// Puts the file in place.
  void finish();

 private:
  struct Place {
    std::uint64_t offset = 0;
    std::size_t packed_size = 0;
    std::size_t size = 0;
    std::uint32_t checksum = 0;
  };

  void add_block(const std::string& first_key, const std::string& bytes);

  NewFile file_;
  std::uint64_t end_;
  std::map<std::string, Place> blocks_;
};

}  // namespace tapvm::target
