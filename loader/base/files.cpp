// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/base/files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "loader/base/failure.hpp"

namespace tapvm::loader {

namespace {

constexpr std::size_t kPage = 4096;

std::string temporary_pattern() {
  const char* parent = std::getenv("TMPDIR");
  return std::string(parent != nullptr ? parent : "/tmp") + "/tapvmXXXXXX";
}

}  // namespace

Descriptor open_to_read(const std::string& path) {
  Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) throw system_failure("open " + path);
  return file;
}

std::string read_to_end(int descriptor, std::size_t limit, const std::string& name) {
  std::string bytes;
  while (bytes.size() <= limit) {
    const std::size_t step = std::clamp(bytes.size(), kPage, 16 * kPage);
    if (!read_some(descriptor, bytes, step, name)) break;
  }
  return bytes;
}

std::string read_file(const std::string& path, std::size_t limit) {
  return read_to_end(open_to_read(path).get(), limit, path);
}

std::string peek_file(const std::string& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  char start[kPage];
  const ssize_t size = file ? ::read(file.get(), start, sizeof start) : 0;
  return {start, static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
}

void write_file_atomically(const std::string& path, std::string_view bytes, unsigned mode) {
  const std::string draft = fmt::format("{}.{}.tmp", path, ::getpid());
  Descriptor file(::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (!file) throw system_failure("create " + path);
  try {
    write_all(file.get(), bytes, path);
    if (::close(file.release()) != 0 || ::rename(draft.c_str(), path.c_str()) != 0) {
      throw system_failure("write to " + path);
    }
  } catch (const Failure&) {
    ::unlink(draft.c_str());
    throw;
  }
}

void refuse_to_overwrite(const std::string& input, const std::string& output) {
  struct stat first {};
  struct stat second {};
  if (::stat(input.c_str(), &first) == 0 && ::stat(output.c_str(), &second) == 0 &&
      S_ISREG(first.st_mode) && first.st_dev == second.st_dev && first.st_ino == second.st_ino) {
    throw Failure(input + " is both an input and the output", "give -o another name");
  }
}

std::string make_temporary_directory() {
  std::string path = temporary_pattern();
  if (::mkdtemp(path.data()) == nullptr) throw system_failure("create " + path);
  return path;
}

Descriptor open_temporary_file() {
  std::string path = temporary_pattern();
  Descriptor file(::mkostemp(path.data(), O_CLOEXEC));
  if (!file) throw system_failure("create " + path);
  ::unlink(path.c_str());
  return file;
}

std::optional<std::vector<std::string>> list_directory(const std::string& path) {
  const std::unique_ptr<DIR, int (*)(DIR*)> directory(::opendir(path.c_str()), ::closedir);
  if (!directory) return std::nullopt;
  std::vector<std::string> names;
  for (errno = 0; const dirent* entry = ::readdir(directory.get()); errno = 0) {
    const std::string_view name = static_cast<const char*>(entry->d_name);
    if (name != "." && name != "..") names.emplace_back(name);
  }
  return errno == 0 ? std::optional(std::move(names)) : std::nullopt;
}

void write_standard_output(std::string_view bytes) {
  write_all(STDOUT_FILENO, bytes, "standard output");
}

bool is_regular_file(const std::string& path) {
  struct stat status {};
  return ::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

}  // namespace tapvm::loader
