// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/exporter/session_files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <climits>

#include "loader/base/descriptor.hpp"
#include "loader/base/failure.hpp"
#include "loader/base/files.hpp"

namespace tapvm::loader {

namespace {

constexpr char kMetricsFile[] = "__prometheus";
constexpr std::size_t kLargestFile = 64 << 20;  // The most that .maxsize allows.

// The module's own rule. With no dot and no slash, a name cannot lead out of the directory.
bool is_folder_name(std::string_view name) {
  return !name.empty() && name.size() <= NAME_MAX &&
         std::ranges::all_of(name, [](unsigned char byte) {
           return std::isalnum(byte) != 0 || byte == '_' || byte == '-';
         });
}

Failure read_failure(const std::string& path, int error) {
  const char* hint = "";
  if (error == EACCES) hint = "run tapvm-exporter as root";
  if (error == EIO) hint = "the script is starting or ending, or its handler failed";
  if (error == EFBIG) hint = "give the script more room with -DSTP_PROCFS_BUFSIZE=BYTES";
  return Failure(system_failure("read " + path, error).what(), hint);
}

}  // namespace

SessionFiles::SessionFiles(const std::string& procfs) : directory_(procfs + "/systemtap") {
  if (procfs.empty() || ::access((procfs + '/').c_str(), X_OK) != 0) {
    throw Failure(system_failure("enter '" + procfs + "'", procfs.empty() ? ENOENT : errno).what(),
                  "--procfs names the place where /proc is mounted");
  }
}

std::vector<std::string> SessionFiles::names() const {
  std::optional<std::vector<std::string>> listed = list_directory(directory_);
  if (!listed && errno == ENOENT) return {};  // The first script with a file makes it.
  if (!listed) throw read_failure(directory_, errno);
  std::vector<std::string> found = std::move(*listed);
  std::erase_if(found, [](const std::string& name) { return !is_folder_name(name); });
  // Sessions that come and go during the listing can make it repeat a name.
  std::ranges::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

std::optional<std::string> SessionFiles::read(const std::string& name) const {
  if (!is_folder_name(name)) return {};
  const std::string folder_path = directory_ + '/' + name;
  const std::string path = folder_path + '/' + kMetricsFile;
  constexpr int kFlags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
  const Descriptor folder(::open(folder_path.c_str(), kFlags | O_DIRECTORY));
  const Descriptor file(folder ? ::openat(folder.get(), kMetricsFile, kFlags) : -1);
  if (!file && (errno == ENOENT || errno == ENOTDIR)) return {};
  struct stat status {};
  if (!file || ::fstat(file.get(), &status) != 0) throw read_failure(path, errno);
  if (!S_ISREG(status.st_mode)) throw Failure(path + " is not a regular file");

  std::string text;
  char piece[16384];
  while (const ssize_t size = ::read(file.get(), piece, sizeof piece)) {
    if (size < 0 && errno != EINTR) throw read_failure(path, errno);
    if (size > 0) text.append(piece, static_cast<std::size_t>(size));
    if (text.size() > kLargestFile) throw Failure(path + " holds more than 64 MB");
  }
  return text;
}

}  // namespace tapvm::loader
