// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/files/file.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <utility>

#include "compiler/target/model/error.hpp"

namespace tapvm::target {
namespace {

constexpr std::size_t kChunk = std::size_t{16} << 10;

bool has_mode(const std::string& path, mode_t kind) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && (status.st_mode & S_IFMT) == kind;
}

/// Appends what one read gives, and returns its count.
ssize_t read_more(const Descriptor& file, std::string& buffer) {
  const std::size_t old_size = buffer.size();
  buffer.resize(old_size + kChunk);
  ssize_t count = 0;
  do {
    count = read(file.get(), &buffer[old_size], kChunk);
  } while (count < 0 && errno == EINTR);
  buffer.resize(old_size + static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  return count;
}

}  // namespace

// Without O_NONBLOCK, a FIFO in a searched place would stop the compiler for ever.
Descriptor open_to_read(const std::string& path) {
  return Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

MappedFile::MappedFile(const Descriptor& file, const std::string& path) {
  const auto fail = [&](const char* why) {
    return Error(fmt::format("cannot read {}: {}", path, why));
  };
  struct stat status {};
  if (file.get() < 0 || fstat(file.get(), &status) != 0) throw fail(std::strerror(errno));
  if (!S_ISREG(status.st_mode)) throw fail("it is not a regular file");
  if (status.st_size == 0) return;
  const auto size = static_cast<std::size_t>(status.st_size);
  void* data =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, file.get(), 0);
  if (data == MAP_FAILED) throw fail(std::strerror(errno));
  data_ = static_cast<char*>(data);
  size_ = size;
}

MappedFile::~MappedFile() {
  if (data_ != nullptr) munmap(data_, size_);
}

void MappedFile::release(std::string_view part) const {
  if (part.data() < data_ || part.data() + part.size() > data_ + size_) return;
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const auto offset = static_cast<std::size_t>(part.data() - data_);
  const std::size_t begin = (offset + page - 1) / page * page;
  const std::size_t end = (offset + part.size()) / page * page;
  if (begin < end) madvise(data_ + begin, end - begin, MADV_DONTNEED);
}

NewFile::NewFile(std::string path)
    : path_(std::move(path)),
      temporary_(fmt::format("{}.{}.tmp", path_, getpid())),
      descriptor_(open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644)) {
  if (descriptor_.get() < 0) fail();
  if (access(path_.c_str(), F_OK) == 0 && !is_file(path_)) {
    unlink(temporary_.c_str());
    throw Error(fmt::format("cannot write {}: it is not a regular file", path_));
  }
}

NewFile::~NewFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void NewFile::write_at(std::uint64_t offset, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count =
        pwrite(descriptor_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) fail();
    bytes.remove_prefix(static_cast<std::size_t>(count));
    offset += static_cast<std::uint64_t>(count);
  }
}

void NewFile::commit() {
  if (std::rename(temporary_.c_str(), path_.c_str()) != 0) fail();
  temporary_.clear();
}

void NewFile::fail() const {
  throw Error(fmt::format("cannot write {}: {}", path_, std::strerror(errno)));
}

bool is_file(const std::string& path) {
  return has_mode(path, S_IFREG);
}

bool is_directory(const std::string& path) {
  return has_mode(path, S_IFDIR);
}

std::vector<std::string> list_directory(const std::string& path) {
  std::vector<std::string> names;
  const std::unique_ptr<DIR, int (*)(DIR*)> directory(opendir(path.c_str()), closedir);
  if (!directory) return names;
  while (const dirent* entry = readdir(directory.get())) {
    const std::string_view name = static_cast<const char*>(entry->d_name);
    if (name != "." && name != "..") names.emplace_back(name);
  }
  std::sort(names.begin(), names.end());
  return names;
}

std::optional<std::string> read_file(const std::string& path) {
  const Descriptor file = open_to_read(path);
  struct stat status {};
  if (file.get() < 0 || fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) {
    return std::nullopt;
  }
  std::string text;
  text.reserve(static_cast<std::size_t>(status.st_size) + kChunk);
  for (;;) {
    const ssize_t count = read_more(file, text);
    if (count < 0) return std::nullopt;
    if (count == 0) return text;
  }
}

void each_line(const std::string& path, const std::function<bool(std::string_view)>& visit) {
  const Descriptor file = open_to_read(path);
  std::string buffer;
  while (file.get() >= 0 && read_more(file, buffer) > 0) {
    std::string_view rest = buffer;
    for (std::size_t end = 0; (end = rest.find('\n')) != std::string_view::npos;) {
      if (!visit(rest.substr(0, end))) return;
      rest.remove_prefix(end + 1);
    }
    buffer.erase(0, buffer.size() - rest.size());
  }
  if (!buffer.empty()) visit(buffer);
}

std::string file_signature(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return "absent";
  return fmt::format("{}:{}:{}.{}:{}.{}", status.st_ino, status.st_size, status.st_mtim.tv_sec,
                     status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

}  // namespace tapvm::target
