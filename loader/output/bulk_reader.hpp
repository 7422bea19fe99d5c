// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "loader/base/descriptor.hpp"
#include "loader/base/messages.hpp"
#include "loader/output/bulk_format.hpp"

namespace tapvm::loader {

// Gives every sound block of one bulk file, reporting and stepping over damage.
class BulkReader {
 public:
  // Goes to the first block. Throws if the file has none.
  BulkReader(std::string path, Messages& messages);
  BulkReader(const BulkReader&) = delete;
  BulkReader& operator=(const BulkReader&) = delete;

  // Nothing at the end of the file. Its text lasts until advance().
  const std::optional<bulk::Block>& block() const { return block_; }
  void advance();

  const std::string& path() const { return path_; }
  bool damaged() const { return damaged_; }

 private:
  std::string_view peek(std::size_t size);
  void skip(std::size_t size);
  void find_block(std::uint64_t give_up_at);
  Failure unreadable(std::string_view header) const;
  void report_gap(std::uint64_t start);
  void report(const std::string& damage);

  std::string path_;
  Messages& messages_;
  Descriptor file_;
  std::string window_;
  std::size_t at_ = 0;        // In the window,
  std::uint64_t offset_ = 0;  // and in the file.
  std::uint64_t summed_in_vain_ = 0;
  std::optional<bulk::Block> block_;
  bool damaged_ = false;
};

}  // namespace tapvm::loader
