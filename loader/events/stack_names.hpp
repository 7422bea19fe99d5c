// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "loader/events/event.hpp"

namespace tapvm::loader {

// Names the stacks that a program sends: a user stack as a placed one, and the kernel's as the
// string of addresses that the language promises. What it puts in a Stack lasts as long as both do.
class StackNames {
 public:
  enum class Layout : std::uint8_t {
    // A line for each frame, as TVM_LAYOUT_FULL and its kin.
    kFull,
    kBrief,
    kStored,
    kWords,  // As the string of addresses, but with a name for each.
  };

  virtual ~StackNames() = default;

  virtual void add_user_frames(std::string_view placed, Stack& stack) = 0;
  virtual void add_kernel_frames(std::string_view addresses, Stack& stack) = 0;
  virtual std::string user_text(std::string_view placed, Layout layout) = 0;
  virtual std::string kernel_words(std::string_view addresses) = 0;
};

}  // namespace tapvm::loader
