// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// The container of an index: sorted keys and values in compressed, checksummed blocks.
// doc/kernel-knowledge.md gives the layout.

#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "compiler/target/files/file.hpp"
#include "compiler/target/index/bytes.hpp"

struct ZSTD_DCtx_s;

namespace tapvm::target {

inline constexpr std::string_view kIndexMagic = "TAPVMIDX";
inline constexpr std::uint32_t kIndexVersion = 1;
inline constexpr std::size_t kIndexHeaderSize = 40;
inline constexpr std::size_t kDirectoryEntrySize = 28;

class Store {
 public:
  /// Returns whether to go on. The views last only for the call.
  using Visitor = std::function<bool(std::string_view key, std::string_view value)>;

  /// Checks the header and the directory; a block is checked when it is read.
  explicit Store(const std::string& path);

  /// Checks every block now.
  void verify() const;
  [[nodiscard]] std::optional<std::string> find(std::string_view key);
  /// Visits, in order, the keys that start with `prefix` and are not below `prefix + from`.
  void scan(std::string_view prefix, std::string_view from, const Visitor& visit);

  [[nodiscard]] ByteReader reader(std::string_view bytes) const { return {bytes, title_}; }

 private:
  struct Place {
    std::string_view packed;
    std::size_t size = 0;
    std::uint32_t checksum = 0;
    std::string_view first_key;
  };
  struct Block {
    std::size_t index = 0;
    std::string bytes;
    std::vector<std::pair<std::string_view, std::string_view>> entries;
  };

  [[nodiscard]] Place place(std::size_t index) const;
  void check(const Place& place) const;
  std::shared_ptr<const Block> block(std::size_t index);
  [[noreturn]] void fail(std::string_view problem) const;

  std::string title_;
  MappedFile file_;
  std::string_view directory_;
  std::size_t block_count_ = 0;
  std::unique_ptr<ZSTD_DCtx_s, std::size_t (*)(ZSTD_DCtx_s*)> decompressor_;
  std::list<std::shared_ptr<const Block>> recent_;
  std::size_t recent_bytes_ = 0;
};

}  // namespace tapvm::target
