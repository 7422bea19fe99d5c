// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/target/files/elf_file.hpp"
#include "compiler/target/stacks/source_frames.hpp"
#include "loader/base/descriptor.hpp"

namespace tapvm::loader {

// A table of bytecode/format/user_table.h. One in the cache takes memory only while it is read.
struct Table {
  std::string_view bytes{};
  std::shared_ptr<const void> owner{};
  bool is_in_cache = false;
};

// The way to a program's DWARF, which is opened only once a stack needs it. Holding it open
// would keep its file system from being unmounted.
class DebugInfo {
 public:
  DebugInfo() = default;
  DebugInfo(std::string way, std::vector<GElf_Phdr> segments);

  // For a place in the program; none if there is no DWARF for it, or that has gone.
  std::vector<target::SourceFrame> frames_at(std::uint32_t offset, bool with_lines);

 private:
  std::string way_;
  std::string signature_;
  std::vector<GElf_Phdr> segments_;
  std::unique_ptr<target::SourceFrames> frames_;
};

// A program or library that some process has mapped. Any call may throw a target::Error.
class CodeFile {
 public:
  // `root` is where this process finds the root in which the file's path is `path`, or "".
  CodeFile(const Descriptor& file, std::string path, std::string root);

  const std::string& build_id() const { return build_id_; }
  // A separate debug file has none.
  bool has_code() const { return file_.find_section(".text") != nullptr; }
  // `needs` is TVM_USER_NEEDS_*. It comes from the cache if the file has a build id.
  Table table(unsigned needs);
  DebugInfo debug_info();

 private:
  void find_debug_file();
  std::string cache_name(unsigned needs) const;

  const Descriptor& descriptor_;
  std::string root_;
  std::string last_write_;
  target::ElfFile file_;
  std::string build_id_;
  std::unique_ptr<target::ElfFile> debug_file_;
};

// A path by which this process opens what a descriptor has open.
std::string way_to(const Descriptor& file);

// While it lives, a mapped file that is cut short reads as zeros, and does not end this process.
class TruncationGuard {
 public:
  TruncationGuard();
  TruncationGuard(const TruncationGuard&) = delete;
  TruncationGuard& operator=(const TruncationGuard&) = delete;
  ~TruncationGuard();
};

}  // namespace tapvm::loader
