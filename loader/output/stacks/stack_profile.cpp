// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/output/stacks/stack_profile.hpp"

#include <algorithm>
#include <utility>

#include "loader/base/text.hpp"

namespace tapvm::loader {

namespace {

constexpr char kBlanks[] = " \t\r";
// So that endless lines of frames, or of numbers, do not fill the memory.
constexpr std::size_t kMostFrames = 1024;
constexpr std::size_t kMostBlocks = std::size_t{1} << 17;

std::string_view without_blanks(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

// Only then can a line such as "busy on cpu 1" be told from a stack.
bool reads_as_stack(std::string_view stack) {
  return stack.find(';') != std::string_view::npos || stack.find(' ') == std::string_view::npos ||
         (stack.starts_with('[') && stack.ends_with(']'));
}

std::optional<std::uint64_t> count_in_heading(std::string_view line) {
  const std::string_view number = line.substr(0, line.find(' '));
  line.remove_prefix(number.size());
  if (!line.starts_with(" hits") && !line.starts_with(" samples")) return std::nullopt;
  return parse_digits(number, 10);
}

}  // namespace

bool StackOrder::operator()(std::string_view one, std::string_view other) const {
  const auto rank = [](char byte) { return byte == ';' ? -1 : static_cast<unsigned char>(byte); };
  return std::ranges::lexicographical_compare(one, other, {}, rank, rank);
}

void StackProfile::add(std::string stack, std::uint64_t weight) {
  if (weight == 0) return;
  while (!reads_as_stack(stack)) stack.replace(stack.find(' '), 1, "\\x20");
  std::uint64_t& sum = stacks_[stack.empty() ? "[no stack]" : std::move(stack)];
  sum += std::min(weight, UINT64_MAX - sum);
}

void StackProfile::add_line(std::string_view line) {
  if (line.ends_with('\n')) line.remove_suffix(1);
  const std::string_view content = without_blanks(line);
  if (content.empty()) return;
  if (blocks_.size() == kMostBlocks) pair_blocks();

  const std::size_t space = content.rfind(' ');
  const auto last = parse_digits(content.substr(space + 1), 10);
  const std::string_view stack = without_blanks(content.substr(0, space));
  const bool is_folded = last && content.data() == line.data() && reads_as_stack(stack);
  // A process chooses the first frame, its name, which must not pass for another kind of line.
  const bool is_surely_folded = is_folded && stack.find(';') != std::string_view::npos;

  if (const auto weight = parse_digits(content, 10)) {
    blocks_.push_back({std::string(line) + '\n', {}, weight});
    numbers_follow_ |= !blocks_.front().weight;
    if (numbers_follow_) pair_blocks();
  } else if (auto frame = is_surely_folded ? std::nullopt : frame_in_line(line)) {
    if (!blocks_.empty() && blocks_.back().frames.size() == kMostFrames) pair_blocks();
    if (blocks_.empty() || blocks_.back().weight) blocks_.emplace_back();
    blocks_.back().text.append(line) += '\n';
    blocks_.back().frames.push_back(std::move(*frame));
  } else {
    pair_blocks();
    numbers_follow_ = false;
    if (const auto count = count_in_heading(content); count && !is_folded) {
      return blocks_.push_back({std::string(line), {}, count, true});
    }
    if (!is_folded) return on_other_(line);
    add(printable(stack), *last);
  }
}

// A number belongs to the frames after it if the blocks start with a number and end with frames,
// and otherwise to those before it. One with no frames of its own is that of an empty backtrace.
void StackProfile::pair_blocks() {
  std::vector<Block> blocks = std::exchange(blocks_, {});
  const auto is_number = [](const Block& block) { return block.weight.has_value(); };
  if (!blocks.empty() && blocks.front().is_heading && is_number(blocks.back())) {
    on_other_(blocks.front().text);
    blocks.erase(blocks.begin());
  }
  if ((!numbers_follow_ && std::ranges::all_of(blocks, is_number)) ||
      std::ranges::none_of(blocks, is_number)) {
    for (const Block& block : blocks) {
      for (const std::string& line : split(block.text, "\n")) on_other_(line);
    }
    return;
  }
  if (!is_number(blocks.back())) std::ranges::reverse(blocks);
  std::vector<std::string> frames;
  for (Block& block : blocks) {
    if (block.weight) {
      std::ranges::reverse(frames);
      add(join(frames, ";"), *block.weight);
    }
    frames = std::move(block.frames);
  }
}

void StackProfile::add_global(const GlobalValue& global, std::string_view text) {
  const auto* weight = std::get_if<std::int64_t>(&global.value);
  if (global.keys.empty() || weight == nullptr || *weight < 0) return on_other_(text);
  std::vector<std::string> parts;
  for (const JsonValue& key : global.keys) {
    const auto* name = std::get_if<std::string_view>(&key);
    std::string frames = name != nullptr ? frames_of_key(*name, kernel_functions_)
                                         : std::to_string(std::get<std::int64_t>(key));
    if (!frames.empty()) parts.push_back(std::move(frames));
  }
  add(join(parts, ";"), static_cast<std::uint64_t>(*weight));
}

Stacks StackProfile::take() {
  pair_blocks();
  return std::exchange(stacks_, {});
}

}  // namespace tapvm::loader
