// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/output/output.hpp"

#include "loader/base/line_splitter.hpp"
#include "loader/base/terminal.hpp"
#include "loader/base/text.hpp"
#include "loader/output/formats/formats.hpp"
#include "loader/output/stacks/stack_reader.hpp"

namespace tapvm::loader {

namespace {

constexpr std::size_t kLongestPrint = std::size_t{64} << 10;

// Makes a Print of each line that the script prints.
class LineByLine final : public EventStage {
 public:
  using EventStage::EventStage;

  void take(const Event& event) override {
    if (const auto* print = std::get_if<Print>(&event.body)) {
      if (print->role == Print::Role::kHeading) return;
      return lines_.add(print->text, [this](std::string_view line) { pass({Print{line}}); });
    }
    end_line();
    pass(event);
  }

  void close() override {
    end_line();
    EventStage::close();
  }

 private:
  void end_line() {
    lines_.finish([this](std::string_view line) { pass({Print{line}}); });
  }

  LineSplitter lines_{kLongestPrint};
};

// Lets the timeline's records through, and makes a note of each other line.
class OnlyTimeline final : public EventStage {
 public:
  OnlyTimeline(std::unique_ptr<EventSink> next, Messages& messages)
      : EventStage(std::move(next)), messages_(messages) {}

  void take(const Event& event) override {
    if (event.record(kTimelineRecord) != nullptr) return pass(event);
    for (const std::string& line : split(event.text(), "\n")) messages_.note(line);
  }

 private:
  Messages& messages_;
};

}  // namespace

std::unique_ptr<EventSink> open_output(const OutputOptions& options, Messages& messages) {
  return prepared_for(options.format, open_format(options, messages), messages);
}

std::unique_ptr<EventSink> prepared_for(Format format, std::unique_ptr<EventSink> next,
                                        Messages& messages) {
  if (is_of_stacks(format)) return reading_stacks(std::move(next), messages);
  if (format == Format::kTimeline) next = std::make_unique<OnlyTimeline>(std::move(next), messages);
  return format != Format::kText ? std::make_unique<LineByLine>(std::move(next)) : std::move(next);
}

std::unique_ptr<EventSink> open_format(const OutputOptions& options, Messages& messages) {
  check_output_options(options);
  std::unique_ptr<Destination> destination = open_destination(options, messages);
  if (options.sends_events) {
    return wire_format(std::move(destination), options.format != Format::kText);
  }
  switch (options.format) {
    case Format::kJson:
      return json_format(std::move(destination));
    case Format::kFolded:
      return folded_format(std::move(destination), messages);
    case Format::kFlameGraph:
      return flame_graph_format(std::move(destination), messages);
    case Format::kPprof:
      return pprof_format(std::move(destination), messages);
    case Format::kTimeline:
      return timeline_format(std::move(destination), messages);
    case Format::kText:
      break;
  }
  const bool is_on_screen = options.path.empty() && options.descriptor < 0 && output_is_screen();
  return is_on_screen ? screen_format(std::move(destination)) : text_format(std::move(destination));
}

}  // namespace tapvm::loader
