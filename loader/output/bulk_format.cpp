// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/output/bulk_format.hpp"

#include "base/checksum.hpp"
#include "loader/base/text.hpp"

namespace tapvm::loader::bulk {

namespace {

constexpr std::size_t kChecksumAt = 4;
constexpr std::size_t kRunAt = 8;
constexpr std::size_t kSequenceAt = 16;
constexpr std::size_t kCpuAt = 24;
constexpr std::size_t kSizeAt = 28;

std::uint32_t checksum_of(std::string_view block) {
  return base::checksum(block.substr(kRunAt));
}

}  // namespace

std::string file_header() {
  std::string header(kMagic);
  append_little_endian(header, kVersion, 4);
  return header;
}

void append_block(std::string& bytes, const Block& block) {
  const std::size_t start = bytes.size();
  bytes += kBlockMarker;
  append_little_endian(bytes, 0, 4);
  append_little_endian(bytes, block.run, 8);
  append_little_endian(bytes, block.sequence, 8);
  append_little_endian(bytes, block.cpu, 4);
  append_little_endian(bytes, block.text.size(), 4);
  bytes += block.text;

  std::string checksum;
  append_little_endian(checksum, checksum_of(std::string_view(bytes).substr(start)), 4);
  bytes.replace(start + kChecksumAt, checksum.size(), checksum);
}

std::size_t claimed_size(std::string_view header) {
  if (header.size() < kBlockHeaderSize || !header.starts_with(kBlockMarker)) return 0;
  const std::uint64_t size = little_endian(header, kSizeAt, 4);
  return size <= kMaxBlockText ? kBlockHeaderSize + static_cast<std::size_t>(size) : 0;
}

std::optional<Block> decode_block(std::string_view bytes) {
  if (little_endian(bytes, kChecksumAt, 4) != checksum_of(bytes)) return std::nullopt;
  return Block{little_endian(bytes, kRunAt, 8), little_endian(bytes, kSequenceAt, 8),
               static_cast<std::uint32_t>(little_endian(bytes, kCpuAt, 4)),
               bytes.substr(kBlockHeaderSize)};
}

}  // namespace tapvm::loader::bulk
