// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/output/stacks/printed_stacks.hpp"

#include <algorithm>
#include <utility>

#include "loader/base/text.hpp"
#include "loader/output/stacks/frames.hpp"

namespace tapvm::loader {

namespace {

constexpr char kBlanks[] = " \t\r";
// So that endless lines of frames, or of numbers, do not fill the memory.
constexpr std::size_t kMostFrames = 1024;
constexpr std::size_t kMostHeld = std::size_t{16} << 20;
constexpr std::size_t kLineOverhead = 96;

std::string_view without_blanks(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

std::optional<std::uint64_t> count_in_heading(std::string_view line) {
  const std::string_view number = line.substr(0, line.find(' '));
  line.remove_prefix(number.size());
  if (!line.starts_with(" hits") && !line.starts_with(" samples")) return std::nullopt;
  return parse_digits(number, 10);
}

}  // namespace

void PrintedStacks::add_line(std::string_view line) {
  if (line.ends_with('\n')) line.remove_suffix(1);
  const std::string_view content = without_blanks(line);
  if (content.empty()) return;

  const std::size_t space = content.rfind(' ');
  const auto last = parse_digits(content.substr(space + 1), 10);
  const std::string_view stack = without_blanks(content.substr(0, space));
  const bool is_folded = last && content.data() == line.data() && reads_as_stack(stack);
  // A process chooses the first frame, its name, which must not pass for another kind of line.
  const bool is_surely_folded = is_folded && stack.find(';') != std::string_view::npos;

  if (const auto weight = parse_digits(content, 10)) {
    if (held_ > kMostHeld) pair_blocks();
    held_ += line.size() + kLineOverhead;
    blocks_.push_back({std::string(line) + '\n', {}, weight});
    numbers_follow_ |= !blocks_.front().weight;
    if (numbers_follow_) pair_blocks();
  } else if (auto frame = is_surely_folded ? std::nullopt : frame_in_line(line)) {
    if (!blocks_.empty() && blocks_.back().frames.size() == kMostFrames) pair_blocks();
    if (blocks_.empty() || blocks_.back().weight) blocks_.emplace_back();
    held_ += 2 * line.size() + kLineOverhead;
    blocks_.back().text.append(line) += '\n';
    blocks_.back().frames.push_back(std::move(*frame));
  } else {
    pair_blocks();
    numbers_follow_ = false;
    if (const auto count = count_in_heading(content); count && !is_folded) {
      return blocks_.push_back({std::string(line), {}, count, true});
    }
    if (!is_folded) return on_other_(line);
    on_stack_(stack, *last);
  }
}

// A number belongs to the frames after it if the blocks start with a number and end with frames,
// and otherwise to those before it. One with no frames of its own is that of an empty backtrace.
void PrintedStacks::pair_blocks() {
  std::vector<Block> blocks = std::exchange(blocks_, {});
  held_ = 0;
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
      on_stack_(join(frames, ";"), *block.weight);
    }
    frames = std::move(block.frames);
  }
}

}  // namespace tapvm::loader
