// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "compiler/target/files/elf_file.hpp"

namespace tapvm::target {

/// A function that is running at an address, and where in its source.
struct SourceFrame {
  std::string function;  ///< Empty for the outermost, which is not inlined and has a symbol.
  std::string source{};
  unsigned line = 0;
};

/// Finds the calls that are inlined at an address. Only the units that are asked about are read.
class SourceFrames {
 public:
  /// The file has DWARF. A build that does not read it finds nothing.
  explicit SourceFrames(std::unique_ptr<ElfFile> file);
  ~SourceFrames();

  /// From the outermost; empty if the address is not described.
  [[nodiscard]] std::vector<SourceFrame> at(Address address, bool with_lines);

 private:
  class Reader;
  std::unique_ptr<ElfFile> file_;
  std::unique_ptr<Reader> reader_;
};

}  // namespace tapvm::target
