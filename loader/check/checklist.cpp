// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/check/checklist.hpp"

#include <fmt/core.h>

#include "loader/base/text.hpp"

namespace tapvm::loader {

void Checklist::start_group(const char* title) {
  group_ = title;
  if (!is_json_) text_ += fmt::format("{}\n", title);
}

void Checklist::has(std::string_view name, std::string_view detail) {
  add("yes", name, detail, {});
}

void Checklist::lacks(std::string_view name, std::string_view detail, std::string_view cure) {
  add("no", name, detail, cure);
}

void Checklist::fails(std::string_view name, std::string_view detail, std::string_view cure) {
  has_failures_ = true;
  add("FAIL", name, detail, cure);
}

void Checklist::add(std::string_view verdict, std::string_view name, std::string_view detail,
                    std::string_view cure) {
  if (is_json_) {
    text_ += JsonObject("check")
                 .text("group", group_)
                 .text("name", name)
                 .raw("ok", verdict == "yes" ? "true" : "false")
                 .raw("fatal", verdict == "FAIL" ? "true" : "false")
                 .text("detail", detail)
                 .text("cure", cure)
                 .line();
    return;
  }
  text_ += fmt::format("  {:<5}{:<21} {}\n", verdict, name, printable(detail));
  const char* label = "cure:";
  for (const std::string& line : split(cure, "\n")) {
    text_ += fmt::format("{:7}{:<6}{}\n", "", std::exchange(label, ""), printable(line));
  }
}

}  // namespace tapvm::loader
