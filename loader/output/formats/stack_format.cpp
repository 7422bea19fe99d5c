// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/output/formats/stack_format.hpp"

#include <fmt/core.h>

#include "loader/base/text.hpp"
#include "loader/output/stacks/frames.hpp"

namespace tapvm::loader {

void StackFormat::take(const Event& event) {
  const auto* stack = std::get_if<Stack>(&event.body);
  if (stack == nullptr || stack->weight == 0) return;
  joined_.clear();
  for (const std::string_view frame : stack->frames) (joined_ += ';') += frame;
  std::string folded = printable(std::string_view(joined_).substr(joined_.empty() ? 0 : 1));
  while (!reads_as_stack(folded)) folded.replace(folded.find(' '), 1, "\\x20");
  if (folded.empty()) folded = "[no stack]";
  // As the outermost frame, the host gives each device a tower of its own.
  if (!event.host.empty()) folded.insert(0, frame_named(event.host) + ';');
  stacks_.add(std::move(folded), stack->weight);
}

void StackFormat::switch_file() {
  if (!has_files()) return;
  end_file();
  BufferedFormat::switch_file();
}

void StackFormat::close() {
  end_file();
  BufferedFormat::close();
}

void StackFormat::end_file() {
  StackTotals stacks = std::exchange(stacks_, StackTotals());
  if (stacks.total() == 0) {
    messages_.loss("no samples: the script printed no stacks",
                   "trace for longer or a busier target; a script gives stacks by calling "
                   "print_folded(), or by leaving an array such as counts[backtrace()] unread");
  }
  write_stacks(stacks);
  if (stacks.merged() == 0) return;
  messages_.lost("stacks_merged", stacks.merged(),
                 fmt::format("counted {} as {}: {}", count_of(stacks.merged(), "stack"),
                             kOtherStacks, stacks.trouble()),
                 "set TMPDIR to a directory that has room");
}

}  // namespace tapvm::loader
