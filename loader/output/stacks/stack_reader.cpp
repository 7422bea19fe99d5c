// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/output/stacks/stack_reader.hpp"

#include <algorithm>

#include "loader/base/line_splitter.hpp"
#include "loader/base/text.hpp"
#include "loader/output/stacks/frames.hpp"
#include "loader/output/stacks/printed_stacks.hpp"

namespace tapvm::loader {

namespace {

// Far more than the deepest backtrace with the longest names.
constexpr std::size_t kLongestStack = std::size_t{4} << 20;

class StackReader final : public EventStage {
 public:
  StackReader(std::unique_ptr<EventSink> next, Messages& messages)
      : EventStage(std::move(next)),
        messages_(messages),
        printed_([this](std::string_view folded, std::uint64_t weight) { give(folded, weight); },
                 [this](std::string_view text) { messages_.note(text); }) {}

  void take(const Event& event) override {
    if (const auto* print = std::get_if<Print>(&event.body)) {
      if (print->role != role_) end_text();
      role_ = print->role;
      return lines_.add(print->text, [this](std::string_view line) { read(line); });
    }
    if (std::holds_alternative<Stack>(event.body) || event.record(kMeasureRecord) != nullptr) {
      return pass(event);
    }
    const auto* global = std::get_if<GlobalValue>(&event.body);
    if (global != nullptr && give_element(*global)) return;
    for (const std::string& line : split(event.text(), "\n")) messages_.note(line);
  }

  void switch_file() override {
    printed_.pair_blocks();
    EventStage::switch_file();
  }

  void close() override {
    end_text();
    EventStage::close();
  }

 private:
  void read(std::string_view line) {
    if (role_ == Print::Role::kMayHoldStacks) return printed_.add_line(line);
    if (line != "\n") messages_.note(line);
  }

  void end_text() {
    lines_.finish([this](std::string_view line) { read(line); });
    printed_.pair_blocks();
  }

  // False if it is no stack.
  bool give_element(const GlobalValue& global) {
    const auto* weight = std::get_if<std::int64_t>(&global.value);
    if (global.keys.empty() || weight == nullptr || *weight < 0) return false;
    Stack stack{{}, static_cast<std::uint64_t>(*weight), {}};
    std::vector<std::string> folded(global.keys.size());
    for (std::size_t key = 0; key < global.keys.size(); ++key) {
      if (key < global.key_stacks.size() && !global.key_stacks[key].frames.empty()) {
        const Stack& named = global.key_stacks[key];
        stack.frames.insert(stack.frames.end(), named.frames.begin(), named.frames.end());
        stack.places.insert(stack.places.end(), named.places.begin(), named.places.end());
      } else {
        const auto* name = std::get_if<std::string_view>(&global.keys[key]);
        folded[key] = name != nullptr ? frames_of_key(*name, kernel_functions_)
                                      : std::to_string(std::get<std::int64_t>(global.keys[key]));
        add_folded(folded[key], stack);
      }
      stack.places.resize(stack.frames.size());
    }
    pass({std::move(stack)});
    return true;
  }

  static void add_folded(std::string_view folded, Stack& stack) {
    if (folded.empty()) return;
    for (std::size_t start = 0; start <= folded.size(); start += stack.frames.back().size() + 1) {
      stack.frames.push_back(folded.substr(start, folded.find(';', start) - start));
    }
  }

  void give(std::string_view folded, std::uint64_t weight) {
    Stack stack{{}, weight, {}};
    add_folded(folded, stack);
    pass({std::move(stack)});
  }

  Messages& messages_;
  KernelFunctions kernel_functions_;
  Print::Role role_ = Print::Role::kMayHoldStacks;
  LineSplitter lines_{kLongestStack};
  PrintedStacks printed_;
};

}  // namespace

std::unique_ptr<EventSink> reading_stacks(std::unique_ptr<EventSink> next, Messages& messages) {
  return std::make_unique<StackReader>(std::move(next), messages);
}

}  // namespace tapvm::loader
