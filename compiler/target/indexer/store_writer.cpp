// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/indexer/store_writer.hpp"

#include <zstd.h>

#include "base/checksum.hpp"
#include "compiler/target/index/keys.hpp"
#include "compiler/target/index/store.hpp"

namespace tapvm::target {
namespace {

constexpr int kCompressionLevel = 12;

/// Large blocks compress better; small ones are cheaper to look one thing up in.
std::size_t block_size_for(const std::string& key) {
  const auto table = static_cast<Table>(key.at(kObjectBytes));
  const bool is_bulk = table == Table::Routines || table == Table::Frames;
  return std::size_t{is_bulk ? 64U : 16U} << 10;
}

}  // namespace

StoreWriter::StoreWriter(const std::string& path) : file_(path), end_(kIndexHeaderSize) {}

void StoreWriter::add(const Records& records) {
  for (auto next = records.begin(); next != records.end();) {
    const std::string& first_key = next->first;
    const std::size_t wanted = block_size_for(first_key);
    ByteWriter block;
    for (; next != records.end() && block.bytes().size() < wanted; ++next) {
      block.text(next->first).text(next->second);
    }
    add_block(first_key, block.bytes());
  }
}

void StoreWriter::add_block(const std::string& first_key, const std::string& bytes) {
  std::string packed(ZSTD_compressBound(bytes.size()), '\0');
  const std::size_t size =
      ZSTD_compress(packed.data(), packed.size(), bytes.data(), bytes.size(), kCompressionLevel);
  if (ZSTD_isError(size) != 0) {
    throw Error(std::string("cannot compress the index: ") + ZSTD_getErrorName(size));
  }
  packed.resize(size);
  file_.write_at(end_, packed);
  blocks_[first_key] = {end_, size, bytes.size(), base::checksum(packed)};
  end_ += size;
}

void StoreWriter::finish() {
  ByteWriter directory;
  std::string keys;
  for (const auto& [key, place] : blocks_) {
    directory.fixed(place.offset, 8).fixed(place.packed_size, 4).fixed(place.size, 4);
    directory.fixed(place.checksum, 4);
    directory.fixed(blocks_.size() * kDirectoryEntrySize + keys.size(), 4).fixed(key.size(), 4);
    keys += key;
  }
  directory.raw(keys);
  file_.write_at(end_, directory.bytes());

  ByteWriter header;
  header.raw(kIndexMagic).fixed(kIndexVersion, 4).fixed(blocks_.size(), 4);
  header.fixed(end_ + directory.bytes().size(), 8).fixed(end_, 8);
  header.fixed(base::checksum(directory.bytes()), 4);
  header.fixed(base::checksum(header.bytes()), 4);
  file_.write_at(0, header.bytes());
  file_.commit();
}

}  // namespace tapvm::target
