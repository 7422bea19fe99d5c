// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/index/store.hpp"

#include <fmt/core.h>
#include <zstd.h>

#include <algorithm>

#include "base/checksum.hpp"

namespace tapvm::target {
namespace {

constexpr std::size_t kLargestBlock = std::size_t{16} << 20;
/// How much is kept decompressed: little enough for a small device.
constexpr std::size_t kRecentBytes = std::size_t{1} << 20;
constexpr const char* kRemake = "make it again with: tapvm -r BUILD_DIR --make-index FILE";

}  // namespace

Store::Store(const std::string& path)
    : title_("the index " + path), file_(path), decompressor_(ZSTD_createDCtx(), ZSTD_freeDCtx) {
  const std::string_view bytes = file_.bytes();
  if (!kIndexMagic.starts_with(bytes.substr(0, kIndexMagic.size()))) {
    throw Error(fmt::format("{} is not a tapvm index, or is corrupt", path), kRemake);
  }
  if (bytes.size() < kIndexHeaderSize) fail("is truncated: it ends within its header");

  ByteReader header = reader(bytes.substr(kIndexMagic.size()));
  const std::uint64_t version = header.fixed(4);
  if (version != kIndexVersion) {
    throw Error(fmt::format("{} has format version {}, and this tapvm reads version {}", title_,
                            version, kIndexVersion),
                "upgrade tapvm, or make the index again with this one");
  }
  const std::uint64_t count = header.fixed(4);
  const std::uint64_t file_size = header.fixed(8);
  const std::uint64_t directory_offset = header.fixed(8);
  const std::uint64_t directory_checksum = header.fixed(4);
  if (header.fixed(4) != base::checksum(bytes.substr(0, kIndexHeaderSize - 4))) {
    fail("is corrupt: its header fails its checksum");
  }
  if (bytes.size() != file_size) {
    fail(fmt::format("is {}: it has {} bytes, and should have {}",
                     bytes.size() < file_size ? "truncated" : "corrupt", bytes.size(), file_size));
  }
  directory_ = bytes.substr(static_cast<std::size_t>(std::min(directory_offset, file_size)));
  if (base::checksum(directory_) != directory_checksum ||
      count > directory_.size() / kDirectoryEntrySize) {
    fail("is corrupt: its directory fails its checksum");
  }
  block_count_ = static_cast<std::size_t>(count);
}

void Store::fail(std::string_view problem) const {
  throw Error(fmt::format("{} {}", title_, problem), kRemake);
}

Store::Place Store::place(std::size_t index) const {
  ByteReader entry = reader(directory_.substr(index * kDirectoryEntrySize));
  const auto part_of = [&](std::string_view whole, unsigned offset_size) {
    ByteReader bounds = reader(whole);
    bounds.raw(entry.fixed(offset_size));
    return bounds.raw(entry.fixed(4));
  };
  Place result;
  result.packed = part_of(file_.bytes(), 8);
  result.size = static_cast<std::size_t>(entry.fixed(4));
  result.checksum = static_cast<std::uint32_t>(entry.fixed(4));
  result.first_key = part_of(directory_, 4);
  return result;
}

void Store::check(const Place& place) const {
  if (base::checksum(place.packed) == place.checksum && place.size <= kLargestBlock) return;
  fail(fmt::format("is corrupt: the block at byte {} fails its checksum",
                   place.packed.data() - file_.bytes().data()));
}

void Store::verify() const {
  std::size_t resident = 0;
  for (std::size_t i = 0; i < block_count_; ++i) {
    const Place next = place(i);
    check(next);
    resident += next.packed.size();
    if (resident < kRecentBytes && i + 1 < block_count_) continue;
    file_.release(file_.bytes());
    resident = 0;
  }
}

std::shared_ptr<const Store::Block> Store::block(std::size_t index) {
  const auto known = std::find_if(recent_.begin(), recent_.end(),
                                  [&](const auto& each) { return each->index == index; });
  if (known != recent_.end()) {
    recent_.splice(recent_.begin(), recent_, known);
    return recent_.front();
  }
  const Place source = place(index);
  check(source);
  auto result = std::make_shared<Block>();
  result->index = index;
  result->bytes.resize(source.size);
  if (ZSTD_decompressDCtx(decompressor_.get(), result->bytes.data(), source.size,
                          source.packed.data(), source.packed.size()) != source.size) {
    fail("is corrupt: a block does not decompress");
  }
  for (ByteReader entries = reader(result->bytes); !entries.at_end();) {
    const std::string_view key = entries.text();
    result->entries.emplace_back(key, entries.text());
  }
  for (; recent_bytes_ > kRecentBytes; recent_.pop_back()) {
    recent_bytes_ -= recent_.back()->bytes.size();
  }
  recent_bytes_ += source.size;
  recent_.push_front(result);
  return result;
}

void Store::scan(std::string_view prefix, std::string_view from, const Visitor& visit) {
  const std::string start = std::string(prefix).append(from);
  // The last block that begins at or before the start.
  std::size_t index = 0;
  for (std::size_t end = block_count_; end - index > 1;) {
    const std::size_t middle = index + (end - index) / 2;
    (place(middle).first_key <= start ? index : end) = middle;
  }
  for (; index < block_count_; ++index) {
    const std::string_view first = place(index).first_key;
    if (first > start && !first.starts_with(prefix)) return;
    const std::shared_ptr<const Block> held = block(index);
    auto entry = std::partition_point(held->entries.begin(), held->entries.end(),
                                      [&](const auto& each) { return each.first < start; });
    for (; entry != held->entries.end(); ++entry) {
      if (!entry->first.starts_with(prefix) || !visit(entry->first, entry->second)) return;
    }
  }
}

std::optional<std::string> Store::find(std::string_view key) {
  std::optional<std::string> found;
  scan(key, {}, [&](std::string_view candidate, std::string_view value) {
    if (candidate == key) found = value;
    return false;
  });
  return found;
}

}  // namespace tapvm::target
