// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/output/files/file_series.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <climits>
#include <ctime>
#include <set>

#include "loader/base/failure.hpp"
#include "loader/base/files.hpp"
#include "loader/base/text.hpp"

namespace tapvm::loader {

namespace {

std::string with_time_filled_in(const std::string& pattern) {
  if (pattern.find('%') == std::string::npos) return pattern;
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  ::localtime_r(&now, &local);
  char path[PATH_MAX];
  if (std::strftime(path, sizeof path, pattern.c_str(), &local) == 0) {
    throw Failure(fmt::format("the output file name '{}' comes out empty or too long", pattern));
  }
  return path;
}

// Each N for which there is a file PATH.N.
std::set<std::uint64_t> numbers_in_use(const std::string& path) {
  const std::size_t name_start = path.rfind('/') + 1;
  const std::string stem = path.substr(name_start) + '.';
  std::set<std::uint64_t> numbers;
  for (const std::string& name :
       list_directory(path.substr(0, name_start) + '.').value_or(std::vector<std::string>())) {
    if (!name.starts_with(stem)) continue;
    const auto number = parse_digits(std::string_view(name).substr(stem.size()), 10);
    if (number && name == stem + std::to_string(*number)) numbers.insert(*number);
  }
  return numbers;
}

// As a file does whose writer was killed, or ran out of disk.
bool ends_within_a_line(const std::string& path) {
  if (!is_regular_file(path)) return false;
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  char last = '\n';
  return file && ::lseek(file.get(), -1, SEEK_END) >= 0 && ::read(file.get(), &last, 1) == 1 &&
         last != '\n';
}

}  // namespace

FileSeries::FileSeries(OutputOptions options) : options_(std::move(options)) {
  if (options_.appends && options_.rotation.bytes != 0) {
    const std::string path = with_time_filled_in(options_.path);
    for (const std::uint64_t number : numbers_in_use(path)) {
      kept_.push_back(fmt::format("{}.{}", path, number));
      number_ = number + 1;
    }
  }
  open_next();
}

bool FileSeries::has_room_for(std::uint64_t bytes) const {
  return options_.rotation.bytes == 0 || size_ + bytes <= options_.rotation.bytes;
}

void FileSeries::write(std::string_view bytes) {
  write_all(file_.get(), bytes, kept_.back());
  size_ += bytes.size();
}

void FileSeries::open_next() {
  close();
  std::string path = with_time_filled_in(options_.path);
  if (number_ != 0 || options_.rotation.bytes != 0) path += fmt::format(".{}", number_);
  const int treatment = options_.appends ? O_APPEND : O_TRUNC;
  file_ = Descriptor(::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | treatment, 0666));
  if (!file_) throw system_failure("create " + path);
  ++number_;
  size_ = 0;

  kept_.push_back(std::move(path));
  if (options_.appends && ends_within_a_line(kept_.back())) write("\n");
  const std::uint32_t most = options_.rotation.files;
  while (kept_.size() > (most != 0 ? most : 1)) {
    if (most != 0) ::unlink(kept_.front().c_str());
    kept_.pop_front();
  }
}

void FileSeries::close() {
  // Some file systems report a full disk only now.
  if (file_ && ::close(file_.release()) != 0) throw system_failure("write to " + kept_.back());
}

}  // namespace tapvm::loader
