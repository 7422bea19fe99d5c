// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/check/checklist.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "loader/base/text.hpp"
#include "loader/output/output.hpp"

namespace tapvm::loader {

void Checklist::has(std::string_view name, std::string_view detail) {
  findings_.push_back({group_, std::string(name), std::string(detail)});
}

void Checklist::lacks(std::string_view name, std::string_view detail, std::string_view cure) {
  findings_.push_back({group_, std::string(name), std::string(detail), std::string(cure), false});
}

void Checklist::fails(std::string_view name, std::string_view detail, std::string_view cure) {
  lacks(name, detail, cure);
  findings_.back().is_fatal = true;
}

void Checklist::reword(const std::function<void(std::string&)>& change) {
  for (Finding& finding : findings_) {
    change(finding.detail);
    change(finding.cure);
  }
}

void Checklist::for_each_event(const std::function<void(const Event&)>& take) const {
  std::string_view group;
  for (const Finding& found : findings_) {
    if (std::exchange(group, found.group) != found.group) {
      take({Print{fmt::format("{}\n", group), Print::Role::kHeading}});
    }
    const char* lack = found.is_fatal ? "FAIL" : "no";
    std::string text = fmt::format("  {:<5}{:<21} {}\n", found.is_met ? "yes" : lack, found.name,
                                   printable(found.detail));
    const char* label = "cure:";
    for (const std::string& line : split(found.cure, "\n")) {
      text += fmt::format("{:7}{:<6}{}\n", "", std::exchange(label, ""), printable(line));
    }
    take({Check{group, found.name, found.is_met, found.is_fatal, found.detail, found.cure, text}});
  }
}

int Checklist::write(const OutputOptions& output, Messages& messages) const {
  const std::unique_ptr<EventSink> sink = open_output(output, messages);
  for_each_event([&](const Event& event) { sink->take(event); });
  sink->close();
  return has_failures() ? EXIT_FAILURE : EXIT_SUCCESS;
}

bool Checklist::has_failures() const {
  return std::ranges::any_of(findings_, &Finding::is_fatal);
}

}  // namespace tapvm::loader
