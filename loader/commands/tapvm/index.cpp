// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/commands/tapvm/index.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "loader/base/text.hpp"

namespace tapvm::loader {

namespace {

class ProgressBar {
 public:
  ~ProgressBar() { erase(); }

  void show(std::uint64_t done, std::uint64_t total, std::string_view subject) {
    const auto percent = static_cast<int>(total == 0 ? 0 : std::min(done, total) * 100 / total);
    if (!on_terminal_ || percent == shown_) return;
    shown_ = percent;
    Messages::to_standard_error(fmt::format("\r[{:<{}}] {:3}% {}\033[K",
                                            std::string(percent * kWidth / 100, '#'), kWidth,
                                            percent, printable(subject.substr(0, kWidth))));
  }

  void erase() {
    if (std::exchange(shown_, kNothing) != kNothing) Messages::to_standard_error("\r\033[K");
  }

 private:
  static constexpr int kWidth = 32;
  static constexpr int kNothing = -1;

  bool on_terminal_ = ::isatty(STDERR_FILENO) != 0;
  int shown_ = kNothing;
};

}  // namespace

void make_index(target::TargetOptions options, const std::string& path, Messages& messages) {
  ProgressBar bar;
  options.report = [&](const std::string& line) {
    bar.erase();
    messages.detail(line);
  };
  options.warn = [&](const std::string& line) {
    bar.erase();
    messages.warning(line);
  };
  try {
    target::Target(std::move(options))
        .make_index(path, [&](std::uint64_t done, std::uint64_t total, std::string_view subject) {
          bar.show(done, total, subject);
        });
  } catch (const target::Error& error) {
    throw Failure(error.what(), error.hint());
  }
}

}  // namespace tapvm::loader
