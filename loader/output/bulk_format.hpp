// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// The file that -b writes for each CPU. doc/commands.md gives the layout.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tapvm::loader::bulk {

inline constexpr std::string_view kMagic = "\177TVB";
inline constexpr std::uint32_t kVersion = 1;
inline constexpr std::size_t kFileHeaderSize = 8;

inline constexpr std::string_view kBlockMarker = "\177BK1";
inline constexpr std::size_t kBlockHeaderSize = 32;
inline constexpr std::size_t kMaxBlockText = std::size_t{1} << 20;

// What one CPU printed before another did. A block with no text ends a file.
struct Block {
  std::uint64_t run;       // The same in all files of one run.
  std::uint64_t sequence;  // Counts the run's blocks from 0. An ending gives the next number.
  std::uint32_t cpu;
  std::string_view text;
};

std::string file_header();
void append_block(std::string& bytes, const Block& block);

// The whole size that a block's header claims, or 0 if it is no header.
std::size_t claimed_size(std::string_view header);
// Takes exactly the claimed size. Nothing if the checksum is wrong.
std::optional<Block> decode_block(std::string_view bytes);

}  // namespace tapvm::loader::bulk
