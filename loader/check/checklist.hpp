// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <string_view>

#include "loader/output/destination.hpp"

namespace tapvm::loader {

// What --check finds, as it is printed.
class Checklist {
 public:
  explicit Checklist(Format format) : is_json_(format == Format::kJson) {}

  void start_group(const char* title);
  void has(std::string_view name, std::string_view detail);
  void lacks(std::string_view name, std::string_view detail, std::string_view cure);
  // A lack that keeps every script from running in the kernel.
  void fails(std::string_view name, std::string_view detail, std::string_view cure);

  const std::string& text() const { return text_; }
  bool has_failures() const { return has_failures_; }

 private:
  void add(std::string_view verdict, std::string_view name, std::string_view detail,
           std::string_view cure);

  bool is_json_;
  const char* group_ = "";
  std::string text_;
  bool has_failures_ = false;
};

}  // namespace tapvm::loader
