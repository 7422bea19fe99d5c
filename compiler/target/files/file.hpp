// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/descriptor.hpp"

namespace tapvm::target {

using base::Descriptor;

/// Empty, with errno set, if the file cannot be opened.
[[nodiscard]] Descriptor open_to_read(const std::string& path);

/// A private mapping of a whole file: writes to it reach nobody else.
class MappedFile {
 public:
  /// Throws an Error that names the file.
  explicit MappedFile(const std::string& path) : MappedFile(open_to_read(path), path) {}
  MappedFile(const Descriptor& file, const std::string& path);
  MappedFile() = default;
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  [[nodiscard]] char* data() const { return data_; }
  [[nodiscard]] std::string_view bytes() const { return {data_, size_}; }
  /// Gives back the memory behind bytes that were only read. They can be read again.
  void release(std::string_view part) const;

 private:
  char* data_ = nullptr;
  std::size_t size_ = 0;
};

/// A file that appears under its name, whole, only when it is committed.
class NewFile {
 public:
  /// All three throw an Error that names the file.
  explicit NewFile(std::string path);
  void write_at(std::uint64_t offset, std::string_view bytes);
  void commit();

  NewFile(const NewFile&) = delete;
  NewFile& operator=(const NewFile&) = delete;
  ~NewFile();

 private:
  [[noreturn]] void fail() const;

  std::string path_;
  std::string temporary_;
  Descriptor descriptor_;
};

[[nodiscard]] bool is_file(const std::string& path);
[[nodiscard]] bool is_directory(const std::string& path);
/// The names in a directory, sorted; none if it cannot be read.
[[nodiscard]] std::vector<std::string> list_directory(const std::string& path);
/// Works for /proc and /sys too. Nothing if the file cannot be read.
[[nodiscard]] std::optional<std::string> read_file(const std::string& path);
/// Reads only as far as `visit` returns true. A file that cannot be read has no lines.
void each_line(const std::string& path, const std::function<bool(std::string_view)>& visit);
/// Text that changes whenever the file is replaced, written to, created or removed.
[[nodiscard]] std::string file_signature(const std::string& path);

/// Whether the bytes start as gzip, xz or zstd data does.
[[nodiscard]] bool is_compressed(std::string_view bytes);
/// Throws an Error that names `path` if the data is damaged.
[[nodiscard]] std::string decompress(std::string_view bytes, const std::string& path);
/// The same for xz alone.
[[nodiscard]] std::string decompress_xz(std::string_view bytes, const std::string& path);

}  // namespace tapvm::target
