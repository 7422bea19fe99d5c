// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "loader/base/messages.hpp"
#include "loader/events/event.hpp"
#include "loader/output/files/options.hpp"

namespace tapvm::loader {

// What --check finds.
class Checklist {
 public:
  void start_group(const char* title) { group_ = title; }
  void has(std::string_view name, std::string_view detail);
  void lacks(std::string_view name, std::string_view detail, std::string_view cure);
  // A lack that keeps every script from running in the kernel.
  void fails(std::string_view name, std::string_view detail, std::string_view cure);

  // Lets `change` rewrite each detail and cure.
  void reword(const std::function<void(std::string&)>& change);
  void for_each_event(const std::function<void(const Event&)>& take) const;
  // Returns the exit status.
  int write(const OutputOptions& output, Messages& messages) const;
  bool has_failures() const;

 private:
  struct Finding {
    std::string_view group;
    std::string name;
    std::string detail;
    std::string cure{};
    bool is_met = true;
    bool is_fatal = false;
  };

  std::string_view group_;
  std::vector<Finding> findings_;
};

}  // namespace tapvm::loader
