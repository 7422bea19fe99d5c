// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/output/stacks/stack_totals.hpp"

#include <span>

#include "loader/base/failure.hpp"
#include "loader/base/files.hpp"

namespace tapvm::loader {

namespace {

// What the map and the allocator add to a stack's bytes.
constexpr std::size_t kEntryOverhead = 96;
// This many runs of one level become one of the next, so that few files are open.
constexpr std::size_t kRunsPerMerge = 15;

// In a run, each stack follows one of these.
struct RunEntry {
  std::uint64_t weight;
  std::uint64_t size;
};

struct RunCursor {
  // False at the end.
  bool advance() {
    RunEntry entry{};
    if (std::fread(&entry, sizeof entry, 1, file) == 1) {
      weight = entry.weight;
      stack.resize(static_cast<std::size_t>(entry.size));
      if (std::fread(stack.data(), 1, stack.size(), file) == stack.size()) return true;
    }
    if (std::ferror(file) != 0) throw system_failure("read stacks back from a temporary file");
    return false;
  }

  std::FILE* file;
  std::string stack{};
  std::uint64_t weight = 0;
};

}  // namespace

bool StackOrder::operator()(std::string_view one, std::string_view other) const {
  const auto rank = [](char byte) { return byte == ';' ? -1 : static_cast<unsigned char>(byte); };
  const auto [here, there] = std::ranges::mismatch(one, other);
  return there != other.end() && (here == one.end() || rank(*here) < rank(*there));
}

void StackTotals::add(std::string stack, std::uint64_t weight) {
  total_ = capped_sum(total_, weight);
  if (used_ >= memory_ && trouble_.empty()) {
    try {
      spill();
    } catch (const Failure& failure) {
      trouble_ = failure.what();
    }
  }
  if (!trouble_.empty() && !held_.contains(stack)) {
    stack = kOtherStacks;
    ++merged_;
  }
  const auto [entry, is_new] = held_.try_emplace(std::move(stack));
  if (is_new) used_ += entry->first.capacity() + kEntryOverhead;
  entry->second = capped_sum(entry->second, weight);
}

void StackTotals::spill() {
  std::size_t absorbed = 0;
  unsigned level = 0;
  for (; runs_.size() >= absorbed + kRunsPerMerge &&
         runs_[runs_.size() - absorbed - kRunsPerMerge].level == level;
       ++level) {
    absorbed += kRunsPerMerge;
  }
  Descriptor temporary = open_temporary_file();
  Run run{{::fdopen(temporary.get(), "w+"), std::fclose}, level};
  if (!run.file) throw system_failure("open a temporary file");
  temporary.release();
  const auto require = [](bool is_written) {
    if (!is_written) throw system_failure("write to a temporary file");
  };
  merge(absorbed, [&](std::string_view stack, std::uint64_t weight) {
    const RunEntry entry{weight, stack.size()};
    require(std::fwrite(&entry, sizeof entry, 1, run.file.get()) == 1 &&
            std::fwrite(stack.data(), 1, stack.size(), run.file.get()) == stack.size());
  });
  require(std::fflush(run.file.get()) == 0);
  for (; absorbed != 0; --absorbed) runs_.pop_back();
  runs_.push_back(std::move(run));
  held_.clear();
  used_ = 0;
}

void StackTotals::merge(std::size_t last_runs, const Visit& visit) {
  std::vector<RunCursor> heap;
  for (const Run& run : std::span(runs_).last(last_runs)) {
    std::rewind(run.file.get());
    if (RunCursor cursor{run.file.get()}; cursor.advance()) heap.push_back(std::move(cursor));
  }
  const auto later = [](const RunCursor& one, const RunCursor& other) {
    return StackOrder()(other.stack, one.stack);
  };
  std::ranges::make_heap(heap, later);
  std::string stack;
  for (auto held = held_.begin(); held != held_.end() || !heap.empty();) {
    const bool is_held =
        held != held_.end() && (heap.empty() || !StackOrder()(heap[0].stack, held->first));
    stack = is_held ? held->first : heap[0].stack;
    std::uint64_t weight = is_held ? held++->second : 0;
    while (!heap.empty() && heap[0].stack == stack) {
      weight = capped_sum(weight, heap[0].weight);
      std::ranges::pop_heap(heap, later);
      if (heap.back().advance()) {
        std::ranges::push_heap(heap, later);
      } else {
        heap.pop_back();
      }
    }
    visit(stack, weight);
  }
}

}  // namespace tapvm::loader
