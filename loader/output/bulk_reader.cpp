// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/output/bulk_reader.hpp"

#include <fmt/core.h>

#include "loader/base/files.hpp"
#include "loader/base/text.hpp"

namespace tapvm::loader {

namespace {

constexpr std::size_t kReadSize = std::size_t{64} << 10;
constexpr std::uint64_t kNever = UINT64_MAX;
// How many times over a file's bytes may be summed in vain. A file of nothing but false headers
// would otherwise cost a whole block's checksum for each.
constexpr std::uint64_t kPatience = 16;

}  // namespace

BulkReader::BulkReader(std::string path, Messages& messages)
    : path_(std::move(path)), messages_(messages), file_(open_to_read(path_)) {
  const std::string header(peek(bulk::kFileHeaderSize));
  const bool sound = header == bulk::file_header();
  if (sound) skip(header.size());

  // Blocks stand alone, so those behind a damaged header are still worth looking for.
  const std::uint64_t start = offset_;
  find_block(sound ? kNever : 2 * bulk::kMaxBlockText);
  if (!block_) throw unreadable(header);
  report_gap(start);
}

void BulkReader::advance() {
  const bool was_ending = block_->text.empty();
  skip(bulk::kBlockHeaderSize + block_->text.size());
  const std::uint64_t start = offset_;
  try {
    find_block(kNever);
  } catch (const Failure& failure) {
    damaged_ = true;
    messages_.error(failure);
    return;
  }
  if (block_ || was_ending) {
    report_gap(start);
  } else {
    report(fmt::format("is cut short after byte {}, or is still being written", start));
  }
}

// Fewer bytes only at the end of the file.
std::string_view BulkReader::peek(std::size_t size) {
  if (window_.size() - at_ < size) {
    if (at_ >= window_.size() - at_) window_.erase(0, std::exchange(at_, 0));
    while (window_.size() - at_ < size && read_some(file_.get(), window_, kReadSize, path_)) {
    }
  }
  return std::string_view(window_).substr(at_, size);
}

void BulkReader::skip(std::size_t size) {
  at_ += size;
  offset_ += size;
}

void BulkReader::find_block(std::uint64_t give_up_at) {
  block_.reset();
  for (; offset_ < give_up_at && !peek(1).empty(); skip(1)) {
    const std::size_t size = bulk::claimed_size(peek(bulk::kBlockHeaderSize));
    if (size == 0 || summed_in_vain_ > kPatience * (offset_ + bulk::kMaxBlockText)) continue;
    if (peek(size).size() != size) continue;
    block_ = bulk::decode_block(peek(size));
    if (block_) return;
    summed_in_vain_ += size;
  }
}

Failure BulkReader::unreadable(std::string_view header) const {
  if (header.empty()) return Failure(path_ + " is empty");
  if (header.size() < bulk::kFileHeaderSize || !header.starts_with(bulk::kMagic)) {
    return Failure(path_ + " is not a bulk file", "those are written by `tapvm -b`");
  }
  if (const std::uint64_t version = little_endian(header, bulk::kMagic.size(), 4);
      version != bulk::kVersion) {
    return Failure(fmt::format("{} has bulk format version {}, and this release reads version {}",
                               path_, version, bulk::kVersion),
                   "merge it with a newer tapvm");
  }
  return Failure(path_ + " is damaged or cut short: it has no whole block");
}

void BulkReader::report_gap(std::uint64_t start) {
  if (offset_ == start) return;
  report(fmt::format("is damaged: bytes {} to {} are skipped", start, offset_ - 1));
}

void BulkReader::report(const std::string& damage) {
  damaged_ = true;
  messages_.error(path_ + " " + damage);
}

}  // namespace tapvm::loader
