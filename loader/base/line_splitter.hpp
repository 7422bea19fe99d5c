// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace tapvm::loader {

// Turns text that comes in any pieces into lines, each with its newline. One that is longer than
// `longest` is given in parts, which are cut between characters.
class LineSplitter {
 public:
  explicit LineSplitter(std::size_t longest) : longest_(longest) {}

  template <typename OnLine>
  void add(std::string_view text, const OnLine& on_line) {
    rest_ += text;
    std::string_view left = rest_;
    while (const std::size_t size = first_line_size(left)) {
      on_line(left.substr(0, size));
      left.remove_prefix(size);
    }
    rest_.erase(0, rest_.size() - left.size());
  }

  // Gives the line that has no end yet, if there is one.
  template <typename OnLine>
  void finish(const OnLine& on_line) {
    if (!rest_.empty()) on_line(std::string_view(rest_));
    rest_.clear();
  }

 private:
  std::size_t first_line_size(std::string_view text) const {
    const std::size_t size = text.substr(0, longest_).find('\n') + 1;
    if (size != 0 || text.size() <= longest_) return size;
    std::size_t cut = longest_;
    while (cut + 3 > longest_ && (text[cut] & 0xc0) == 0x80) --cut;
    return cut;
  }

  std::size_t longest_;
  std::string rest_;
};

}  // namespace tapvm::loader
