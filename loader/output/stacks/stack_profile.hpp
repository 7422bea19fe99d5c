// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "loader/output/stacks/frames.hpp"
#include "loader/output/structure.hpp"

namespace tapvm::loader {

// Compares frame by frame, so that stacks which start alike are neighbours.
struct StackOrder {
  bool operator()(std::string_view one, std::string_view other) const;
};

// Folded stacks, such as "main;parse;read", and their weights.
using Stacks = std::map<std::string, std::uint64_t, StackOrder>;

// Adds up the stacks in a script's output, in each form that doc/output.md lists.
class StackProfile {
 public:
  // Gets the text that is no stack.
  using OnOther = std::function<void(std::string_view)>;

  explicit StackProfile(OnOther on_other) : on_other_(std::move(on_other)) {}

  void add_line(std::string_view line);
  void add_global(const GlobalValue& global, std::string_view text);
  // Starts afresh.
  Stacks take();

 private:
  // Lines of frames, or one line with a number.
  struct Block {
    std::string text;
    std::vector<std::string> frames;  // Innermost first.
    std::optional<std::uint64_t> weight;
    bool is_heading = false;  // "12 hits ...", which counts only frames that follow it.
  };

  void add(std::string stack, std::uint64_t weight);
  void pair_blocks();

  OnOther on_other_;
  KernelFunctions kernel_functions_;
  std::vector<Block> blocks_;
  bool numbers_follow_ = false;  // Frames came first, so nothing later can change the pairing.
  Stacks stacks_;
};

}  // namespace tapvm::loader
