// SPDX-License-Identifier: GPL-2.0-or-later
#define ZLIB_CONST
#include <fmt/core.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#include <limits>
#include <memory>
#include <span>

#include "compiler/target/files/file.hpp"
#include "compiler/target/model/error.hpp"

namespace tapvm::target {
namespace {

constexpr std::string_view kGzipMagic = "\x1f\x8b";
constexpr std::string_view kXzMagic = "\xfd\x37\x7a\x58\x5a";
constexpr std::string_view kZstdMagic = "\x28\xb5\x2f\xfd";

enum class Status : std::uint8_t { kMore, kDone, kDamaged };

struct Step {
  Status status;
  std::size_t produced;
};

/// Calls `step` with fresh room until the stream ends.
template <typename Function>
std::optional<std::string> drain(Function step) {
  std::string output;
  std::vector<std::uint8_t> room(std::size_t{1} << 16);
  for (;;) {
    const Step result = step(std::span(room));
    output.append(reinterpret_cast<const char*>(room.data()), result.produced);
    if (result.status == Status::kDone) return output;
    if (result.status == Status::kDamaged) return std::nullopt;
  }
}

template <typename Code>
Status status_of(Code code, Code more, Code done) {
  if (code == done) return Status::kDone;
  return code == more ? Status::kMore : Status::kDamaged;
}

std::optional<std::string> from_gzip(std::string_view bytes) {
  constexpr int kGzipWindow = MAX_WBITS + 16;
  z_stream stream{};
  if (inflateInit2(&stream, kGzipWindow) != Z_OK) return std::nullopt;
  const std::unique_ptr<z_stream, int (*)(z_stream*)> guard(&stream, inflateEnd);
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = static_cast<uInt>(bytes.size());
  return drain([&](std::span<std::uint8_t> room) {
    stream.next_out = room.data();
    stream.avail_out = static_cast<uInt>(room.size());
    const Status status = status_of(inflate(&stream, Z_NO_FLUSH), Z_OK, Z_STREAM_END);
    return Step{status, room.size() - stream.avail_out};
  });
}

std::optional<std::string> from_xz(std::string_view bytes) {
  lzma_stream stream{};
  if (lzma_stream_decoder(&stream, std::numeric_limits<std::uint64_t>::max(), 0) != LZMA_OK) {
    return std::nullopt;
  }
  const std::unique_ptr<lzma_stream, void (*)(lzma_stream*)> guard(&stream, lzma_end);
  stream.next_in = reinterpret_cast<const std::uint8_t*>(bytes.data());
  stream.avail_in = bytes.size();
  return drain([&](std::span<std::uint8_t> room) {
    stream.next_out = room.data();
    stream.avail_out = room.size();
    const Status status = status_of(lzma_code(&stream, LZMA_FINISH), LZMA_OK, LZMA_STREAM_END);
    return Step{status, room.size() - stream.avail_out};
  });
}

std::optional<std::string> from_zstd(std::string_view bytes) {
  const std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> stream(ZSTD_createDCtx(),
                                                                       ZSTD_freeDCtx);
  if (!stream) return std::nullopt;
  ZSTD_inBuffer input{bytes.data(), bytes.size(), 0};
  return drain([&](std::span<std::uint8_t> room) {
    ZSTD_outBuffer output{room.data(), room.size(), 0};
    const std::size_t wanted = ZSTD_decompressStream(stream.get(), &output, &input);
    // A linker that compresses in parallel writes several frames.
    if (wanted == 0 && !bytes.substr(input.pos).starts_with(kZstdMagic)) {
      return Step{Status::kDone, output.pos};
    }
    if (wanted == 0) return Step{Status::kMore, output.pos};
    const bool is_stuck = ZSTD_isError(wanted) != 0 || (output.pos == 0 && input.pos == input.size);
    return Step{is_stuck ? Status::kDamaged : Status::kMore, output.pos};
  });
}

std::string required(std::optional<std::string> output, const std::string& path) {
  if (!output) throw Error(fmt::format("{} is damaged: it does not decompress", path));
  return std::move(*output);
}

}  // namespace

bool is_compressed(std::string_view bytes) {
  return bytes.starts_with(kGzipMagic) || bytes.starts_with(kXzMagic) ||
         bytes.starts_with(kZstdMagic);
}

std::string decompress(std::string_view bytes, const std::string& path) {
  std::optional<std::string> output;
  if (bytes.starts_with(kGzipMagic)) output = from_gzip(bytes);
  if (bytes.starts_with(kXzMagic)) output = from_xz(bytes);
  if (bytes.starts_with(kZstdMagic)) output = from_zstd(bytes);
  return required(std::move(output), path);
}

std::string decompress_xz(std::string_view bytes, const std::string& path) {
  return required(from_xz(bytes), path);
}

}  // namespace tapvm::target
