// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// The frames of folded stacks, from the forms in which the tapset shows a backtrace.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "loader/events/frame_names.hpp"

namespace tapvm::loader {

// The frame that one line of print_syms, sprint_ubacktrace or their kin shows, if it is one.
std::optional<std::string> frame_in_line(std::string_view line);

// The running kernel's functions. They are read when the first is asked for.
class KernelFunctions {
 public:
  explicit KernelFunctions(std::string path = "/proc/kallsyms") : path_(std::move(path)) {}

  // Empty if the address is in none.
  std::string_view name_at(std::uint64_t address);

 private:
  struct Symbol {
    std::uint64_t address;
    std::string_view name;  // Empty for data.
  };

  void read();

  std::string path_;
  std::optional<std::string> listing_;
  std::vector<Symbol> symbols_;
};

// An array's key as folded frames: those of a backtrace, outermost first, or else the one frame.
std::string frames_of_key(std::string_view key, KernelFunctions& functions);

}  // namespace tapvm::loader
