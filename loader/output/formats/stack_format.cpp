// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/output/formats/stack_format.hpp"

#include <fmt/core.h>

#include "loader/base/text.hpp"
#include "loader/events/frame_names.hpp"

namespace tapvm::loader {

void StackFormat::take(const Event& event) {
  if (const Record* record = event.record(kMeasureRecord)) return learn(*record);
  const auto* stack = std::get_if<Stack>(&event.body);
  if (stack == nullptr || stack->weight == 0) return;
  has_stacks_ = true;
  add(*stack, event.host);
}

// The script says what it measures, and the loader of each device for how long.
void StackFormat::learn(const Record& record) {
  for (const auto& [text, name] :
       {std::pair{&measure_.what, "what"}, {&measure_.unit, "unit"}, {&measure_.probe, "probe"}}) {
    const auto given = record.field<std::string_view>(name);
    if (!given.empty()) *text = frame_named(given);
  }
  measure_.period_ns = std::max(measure_.period_ns, record.field<std::int64_t>("period_ns"));
  measure_.duration_ns = std::max(measure_.duration_ns, record.field<std::int64_t>("duration_ns"));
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
  if (!std::exchange(has_stacks_, false)) {
    messages_.loss("no samples: the script printed no stacks",
                   "trace for longer or a busier target; a script gives stacks by calling "
                   "print_folded(), or by leaving an array such as counts[backtrace()] unread");
  }
  // Nothing says when the stacks of a later file were taken.
  if (std::exchange(has_ended_file_, true)) measure_.duration_ns = 0;
  finish();
}

void TotalsFormat::add(const Stack& stack, std::string_view host) {
  joined_.clear();
  for (const std::string_view frame : stack.frames) (joined_ += ';') += frame;
  std::string folded =
      readable_as_stack(printable(std::string_view(joined_).substr(joined_.empty() ? 0 : 1)));
  if (folded.empty()) folded = kNoStackFrame;
  // As the outermost frame, the host gives each device a tower of its own.
  if (!host.empty()) folded.insert(0, frame_named(host) + ';');
  stacks_.add(std::move(folded), stack.weight);
}

void TotalsFormat::finish() {
  StackTotals stacks = std::exchange(stacks_, StackTotals());
  write_stacks(stacks);
  if (stacks.merged() == 0) return;
  messages().lost("stacks_merged", stacks.merged(),
                  fmt::format("counted {} as {}: {}", count_of(stacks.merged(), "stack"),
                              kOtherStacks, stacks.trouble()),
                  "set TMPDIR to a directory that has room");
}

}  // namespace tapvm::loader
