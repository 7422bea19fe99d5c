// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/output/bulk_merge.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <list>
#include <queue>

#include "loader/base/files.hpp"
#include "loader/base/text.hpp"
#include "loader/output/bulk_reader.hpp"
#include "loader/output/output.hpp"

namespace tapvm::loader {

namespace {

constexpr std::size_t kMergedWriteSize = std::size_t{64} << 10;

std::list<BulkReader> open_inputs(const MergeOptions& options, Messages& messages) {
  std::list<BulkReader> readers;
  for (const std::string& path : options.inputs) {
    refuse_to_overwrite(path, options.output.path);
    try {
      readers.emplace_back(path, messages);
    } catch (const Failure& failure) {
      messages.error(failure);
      continue;
    }
    if (readers.back().block()->run != readers.front().block()->run) {
      throw Failure(fmt::format("{} and {} come from different runs", readers.front().path(), path),
                    "merge each run's files by themselves");
    }
  }
  return readers;
}

// Returns how many blocks of the run are in none of the files.
std::uint64_t merge(std::list<BulkReader>& readers, bool labels, EventSink& output) {
  const auto later = [](const BulkReader* one, const BulkReader* other) {
    return one->block()->sequence > other->block()->sequence;
  };
  std::priority_queue<BulkReader*, std::vector<BulkReader*>, decltype(later)> queue;
  for (BulkReader& reader : readers) queue.push(&reader);

  std::string text;
  std::uint64_t next = 0;
  std::uint64_t missing = 0;
  while (!queue.empty()) {
    BulkReader* reader = queue.top();
    queue.pop();
    // An earlier number is an ending, or comes from a file that was named twice.
    if (const bulk::Block& block = *reader->block(); block.sequence >= next) {
      missing += block.sequence - next;
      next = block.sequence + (block.text.empty() ? 0 : 1);
      if (labels && !block.text.empty()) {
        text += fmt::format("[{},{},{}] ", block.cpu, block.sequence, block.text.size());
      }
      text += block.text;
    }
    if (text.size() >= kMergedWriteSize) {
      output.take({Print{text}});
      text.clear();
    }
    reader->advance();
    if (reader->block()) queue.push(reader);
  }
  output.take({Print{text}});
  return missing;
}

}  // namespace

bool merge_bulk_files(const MergeOptions& options, Messages& messages) {
  std::list<BulkReader> readers = open_inputs(options, messages);
  if (readers.empty()) return false;

  const auto output = open_output(options.output, messages);
  const std::uint64_t missing = merge(readers, options.labels, *output);
  output->close();
  if (missing != 0) {
    messages.loss(
        fmt::format("these files lack {} of the run's output", count_of(missing, "block")),
        "name every CPU's files; -S may have removed the oldest");
  }
  return readers.size() == options.inputs.size() &&
         std::none_of(readers.begin(), readers.end(),
                      [](const BulkReader& reader) { return reader.damaged(); });
}

}  // namespace tapvm::loader
