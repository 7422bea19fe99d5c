// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/program/file_match.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>

#include "bytecode/format/crc32.h"
#include "loader/base/files.hpp"

namespace tapvm::loader {

namespace {

// A fingerprint is "OFFSET SIZE CRC".
bool has_fingerprint(const std::string& path, const std::string& fingerprint) {
  char* next = nullptr;
  const auto offset = static_cast<off_t>(std::strtoull(fingerprint.c_str(), &next, 10));
  const auto size = static_cast<std::size_t>(std::strtoull(next, &next, 10));
  const Descriptor file = open_to_read(path);
  if (::lseek(file.get(), offset, SEEK_SET) < 0) return false;
  const std::string bytes = read_to_end(file.get(), size, path);
  return bytes.size() >= size && tvm_crc32(bytes.data(), size) == std::strtoull(next, nullptr, 10);
}

}  // namespace

void require_matching_files(const Program& program) {
  const std::string_view prefix = setting::kFilePrefix;
  for (const auto& [key, fingerprint] : program.settings()) {
    if (!key.starts_with(prefix)) continue;
    const std::string path = key.substr(prefix.size());
    if (!is_regular_file(path)) {
      throw Failure(fmt::format("{} needs {}, which is not on this machine", program.name(), path),
                    "compile with --sysroot, under which each file has the path that it has here");
    }
    if (!has_fingerprint(path, fingerprint)) {
      throw Failure(fmt::format("{} has changed since {} was compiled", path, program.name()),
                    "compile the script again, against this build of it");
    }
  }
}

}  // namespace tapvm::loader
