// SPDX-License-Identifier: GPL-2.0-or-later
#include <unistd.h>

#include "loader/base/terminal.hpp"
#include "loader/output/formats/buffered_format.hpp"
#include "loader/output/formats/formats.hpp"

namespace tapvm::loader {

namespace {

class ScreenFormat final : public BufferedFormat {
 public:
  using BufferedFormat::BufferedFormat;

  void take(const Event& event) override {
    std::string_view text = event.text();
    if (const Record* report = event.record(kReportRecord)) {
      write("\033[H\033[J");
      text.remove_prefix(text.starts_with('\n') ? 1 : 0);
      size_ = terminal_size(STDOUT_FILENO);
      is_cutting_ = report->field<std::int64_t>("is_last") == 0;
      row_ = column_ = 0;
    }
    is_cutting_ ? write_what_fits(text) : write(text);
  }

 private:
  // The last row is the cursor's, and the one above it says that there is more.
  void write_what_fits(std::string_view text) {
    for (const char byte : text) {
      if (row_ + 2 > size_.rows) return;
      if (row_ + 2 == size_.rows) {
        ++row_;
        return write("...\n");
      }
      const bool starts_character = (byte & 0xc0) != 0x80;
      if (byte == '\n') {
        ++row_;
        column_ = 0;
      } else if ((column_ += starts_character ? 1 : 0) > size_.columns) {
        continue;
      }
      write({&byte, 1});
    }
  }

  TerminalSize size_;
  bool is_cutting_ = false;
  std::size_t row_ = 0;
  std::size_t column_ = 0;
};

}  // namespace

std::unique_ptr<EventSink> screen_format(std::unique_ptr<Destination> destination) {
  return std::make_unique<ScreenFormat>(std::move(destination));
}

}  // namespace tapvm::loader
