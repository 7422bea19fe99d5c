// SPDX-License-Identifier: GPL-2.0-or-later
#include <fmt/core.h>

#include "loader/base/text.hpp"
#include "loader/output/destination.hpp"
#include "loader/output/line_splitter.hpp"
#include "loader/output/stacks/flame_graph.hpp"
#include "loader/output/stacks/stack_profile.hpp"

namespace tapvm::loader {

namespace {

// Far more than the deepest backtrace with the longest names.
constexpr std::size_t kLongestStack = std::size_t{4} << 20;

class StackFile final : public Destination {
 public:
  StackFile(const OutputOptions& options, std::unique_ptr<Destination> inner, Messages* messages)
      : format_(options.format),
        has_files_(!options.path.empty()),
        inner_(std::move(inner)),
        messages_(messages != nullptr ? *messages : plain_messages_),
        profile_([this](std::string_view text) { messages_.note(text); }) {}

  bool wants_structure() const override { return true; }

  void write(std::uint32_t, std::string_view text) override {
    lines_.add(text, [this](std::string_view line) { profile_.add_line(line); });
  }

  // Its rows end in numbers, and would pass for stacks.
  void write_histogram(const Histogram&, std::string_view text) override {
    for (const std::string& row : split(text, "\n")) messages_.note(row);
  }

  void write_global(const GlobalValue& global, std::string_view text) override {
    profile_.add_global(global, text);
  }

  void switch_file() override {
    if (!has_files_) return;
    write_stacks();
    inner_->switch_file();
  }

  void close() override {
    lines_.finish([this](std::string_view line) { profile_.add_line(line); });
    write_stacks();
    inner_->close();
  }

 private:
  void write_stacks() {
    const Stacks stacks = profile_.take();
    if (stacks.empty()) {
      messages_.loss("no samples: the script printed no stacks",
                     "trace for longer or a busier target; a script gives stacks by calling "
                     "print_folded(), or by leaving an array such as counts[backtrace()] unread");
    }
    if (format_ == Format::kFlameGraph) return inner_->write(0, draw_flame_graph(stacks));
    std::string text;
    for (const auto& [stack, weight] : stacks) text += fmt::format("{} {}\n", stack, weight);
    inner_->write(0, text);
  }

  Format format_;
  bool has_files_;
  std::unique_ptr<Destination> inner_;
  Messages plain_messages_;
  Messages& messages_;
  LineSplitter lines_{kLongestStack};
  StackProfile profile_;
};

}  // namespace

std::unique_ptr<Destination> open_stack_destination(const OutputOptions& options,
                                                    std::unique_ptr<Destination> inner,
                                                    Messages* messages) {
  return std::make_unique<StackFile>(options, std::move(inner), messages);
}

}  // namespace tapvm::loader
