// SPDX-License-Identifier: GPL-2.0-or-later
// The bulk-trace reader, through the merger. An input is the files of a run, end to end.
#include <list>

#include "bytecode/format/crc32.h"
#include "loader/output/bulk_format.hpp"
#include "loader/output/bulk_merge.hpp"
#include "tests/fuzz/fuzzer.hpp"
#include "tests/fuzz/memory_file.hpp"

using namespace tapvm::fuzz;
using namespace tapvm::loader;

namespace {

constexpr size_t kMostFiles = 6;

void reseal(std::string& bytes) {
  // Backward, since a block's text can hold another block.
  for (size_t at = bytes.size(); at-- > 0;) {
    const size_t size = bulk::claimed_size(std::string_view(bytes).substr(at));
    if (size == 0 || size > bytes.size() - at) continue;
    set_number(bytes, at + 4, tvm_crc32(&bytes[at + 8], size - 8), 4);
  }
}

}  // namespace

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const MemoryFile merged("");
  std::list<MemoryFile> files;
  MergeOptions options;
  options.output.path = merged.path();
  options.labels = size % 2 != 0;
  std::string_view left = as_text(data, size);
  do {
    const size_t next = files.size() + 1 < kMostFiles ? left.find(bulk::kMagic, 1) : left.size();
    options.inputs.push_back(files.emplace_back(left.substr(0, next)).path());
    left.remove_prefix(std::min(next, left.size()));
  } while (!left.empty());

  bool told = false;
  Messages messages([&](std::string_view) { told = true; });
  try {
    FUZZ_REQUIRE(merge_bulk_files(options, messages) || told);
  } catch (const Failure& failure) {
    FUZZ_REQUIRE(std::string_view(failure.what()).ends_with("come from different runs"));
  }
  return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t room, unsigned seed) {
  Random random(seed);
  std::string bytes(as_text(data, size));
  mutate_bytes(bytes, room);
  if (random.percent(80)) reseal(bytes);
  return hand_back(bytes, data, room);
}
