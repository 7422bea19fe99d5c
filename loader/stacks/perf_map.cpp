// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/stacks/perf_map.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <utility>

#include "base/machine_files.hpp"
#include "base/paths.hpp"
#include "loader/base/text.hpp"

namespace tapvm::loader {

namespace {

constexpr std::size_t kLargestMap = std::size_t{sizeof(long) == 8 ? 256 : 4} << 20;
constexpr int kHighestKeptDescriptor = 512;

// The words after the label of a line of /proc/PID/status.
std::vector<std::string> status_words(std::string_view status, std::string_view label) {
  const std::size_t start = status.find(label);
  if (start == std::string_view::npos) return {};
  status.remove_prefix(start + label.size());
  return split(status.substr(0, status.find('\n')), " \t");
}

std::optional<std::uint64_t> take_hex(std::string_view& line) {
  std::string_view word = line.substr(0, line.find(' '));
  line.remove_prefix(std::min(word.size() + 1, line.size()));
  if (word.starts_with("0x")) word.remove_prefix(2);
  return parse_digits(word, 16);
}

}  // namespace

PerfMap::PerfMap(std::uint32_t pid) : path_(fmt::format("/tmp/perf-{}.map", pid)) {
  const std::string root = fmt::format("/proc/{}/root", pid);
  const std::string status = base::MachineFiles().text(fmt::format("/proc/{}/status", pid));
  const std::vector<std::string> ids = status_words(status, "\nNSpid:");
  const std::vector<std::string> users = status_words(status, "\nUid:");
  if (!users.empty()) owner_ = static_cast<uid_t>(parse_digits(users.back(), 10).value_or(0));
  if (!ids.empty()) path_ = fmt::format("/tmp/perf-{}.map", ids.back());
  // A path that does not lead through the process still serves once that has gone.
  const std::string folder = base::real_path({}, root + "/tmp");
  if (!base::identity_of(folder).empty() && !base::is_same_file(folder, "/tmp")) {
    path_ = fmt::format("{}/{}", folder, base::file_name_of(path_));
  }
  open();
  if (file_.get() > kHighestKeptDescriptor) read_new_lines();
}

PerfMap::PerfMap(std::string path, uid_t owner) : path_(std::move(path)), owner_(owner) {}

// Anyone can write in /tmp, so it may be another user's, or lead to a file of root's.
void PerfMap::open() {
  Descriptor file(::open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  struct stat status {};
  if (file && ::fstat(file.get(), &status) == 0 && S_ISREG(status.st_mode) &&
      (status.st_uid == 0 || status.st_uid == owner_)) {
    file_ = std::move(file);
  }
}

void PerfMap::read_new_lines() {
  if (!file_) open();
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init)
  std::array<char, 16384> block;
  while (file_ && bytes_read_ < kLargestMap) {
    const ssize_t size =
        ::pread(file_.get(), block.data(), block.size(), static_cast<off_t>(bytes_read_));
    if (size <= 0) break;
    bytes_read_ += static_cast<std::size_t>(size);
    lines_.add({block.data(), static_cast<std::size_t>(size)},
               [this](std::string_view line) { add_line(line); });
  }
  // An open file outlasts its container, but a session may meet any number of processes.
  if (file_.get() > kHighestKeptDescriptor) file_ = Descriptor();
}

// START SIZE NAME
void PerfMap::add_line(std::string_view line) {
  line = line.substr(0, line.find_last_not_of("\r\n") + 1);
  const auto start = take_hex(line);
  const auto size = take_hex(line);
  if (!start || !size || line.empty() || *start + *size <= *start) return;
  auto first = by_start_.lower_bound(*start);
  if (first != by_start_.begin() && std::prev(first)->second.end > *start) --first;
  by_start_.erase(first, by_start_.lower_bound(*start + *size));
  by_start_[*start] = {*start + *size, std::string(line)};
}

std::optional<PerfMap::Function> PerfMap::function_at(std::uint64_t address) {
  read_new_lines();
  auto next = by_start_.upper_bound(address);
  if (next == by_start_.begin() || address >= (--next)->second.end) return std::nullopt;
  return Function{next->second.name, next->first};
}

}  // namespace tapvm::loader
