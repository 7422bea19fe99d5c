// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tapvm::loader {

// Finds the stacks in a script's own text, in each form that doc/output.md lists.
class PrintedStacks {
 public:
  using OnStack = std::function<void(std::string_view folded, std::uint64_t weight)>;
  using OnOther = std::function<void(std::string_view text)>;

  PrintedStacks(OnStack on_stack, OnOther on_other)
      : on_stack_(std::move(on_stack)), on_other_(std::move(on_other)) {}

  void add_line(std::string_view line);
  // Gives up the lines that it holds until it can tell which number is whose.
  void pair_blocks();

 private:
  // Lines of frames, or one line with a number.
  struct Block {
    std::string text;
    std::vector<std::string> frames;  // Innermost first.
    std::optional<std::uint64_t> weight;
    bool is_heading = false;  // "12 hits ...", which counts only frames that follow it.
  };

  OnStack on_stack_;
  OnOther on_other_;
  std::vector<Block> blocks_;
  bool numbers_follow_ = false;  // Frames came first, so nothing later can change the pairing.
  std::size_t held_ = 0;         // About how many bytes the blocks take.
};

}  // namespace tapvm::loader
