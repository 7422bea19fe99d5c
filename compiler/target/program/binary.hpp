// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/target/model/debug_info.hpp"

namespace tapvm::target {

class ElfFile;
class SymbolTable;

/// A USDT marker, as <sys/sdt.h> describes it.
struct Marker {
  std::string provider;
  std::string name;
  std::string arguments;  ///< Assembler operands: "-4@%edi 8@-8(%rbp)".
  Address address = 0;
  Address semaphore = 0;  ///< 0 if it has none.
};

/// An entry of the procedure linkage table.
struct Stub {
  std::string name;
  Address address = 0;
};

/// What a file asks of the dynamic linker.
struct Linkage {
  std::vector<std::string> needed;
  std::string run_path;  ///< Directories, with colons between them.
  std::string interpreter;
};

/// What a program or library says about itself outside its DWARF.
class Binary {
 public:
  /// `debug_file` has the DWARF or the full symbol table, and may be null or `file` itself.
  Binary(std::shared_ptr<ElfFile> file, std::shared_ptr<ElfFile> debug_file);

  [[nodiscard]] ElfFile& file() const { return *file_; }
  [[nodiscard]] ElfFile* debug_file() const { return debug_file_.get(); }

  /// The address of the file's first byte, as it was linked.
  [[nodiscard]] Address base() const { return base_; }
  /// Where the kernel starts a process; that code has no caller.
  [[nodiscard]] Address entry_point() const { return entry_point_; }
  [[nodiscard]] std::optional<std::uint64_t> file_offset(Address address) const;
  [[nodiscard]] bool has_soft_float() const { return has_soft_float_; }
  /// "OFFSET SIZE CRC" of bytes that tell this build from others, and that `strip` leaves alone.
  [[nodiscard]] std::string fingerprint() const;

  /// A C++ function is there by its mangled name, its qualified one and its bare one.
  [[nodiscard]] const std::shared_ptr<SymbolTable>& symbols();
  /// Whether the name is that of a function whose code the dynamic linker chooses.
  [[nodiscard]] bool is_indirect(const std::string& name);
  [[nodiscard]] bool has_go_runtime();
  /// False for a function of Go or Rust, which pass arguments in ways of their own.
  [[nodiscard]] bool has_c_convention(Address entry);
  /// Completes "cannot be probed: ...".
  [[nodiscard]] std::optional<std::string> why_unprobeable(Address address);

  [[nodiscard]] std::vector<Marker> markers() const;
  [[nodiscard]] std::vector<Stub> stubs() const;
  [[nodiscard]] Linkage linkage() const;

 private:
  struct Segment {
    Range range;  ///< The part that the file holds.
    std::uint64_t offset = 0;
  };

  void read_symbols();
  [[nodiscard]] bool is_thumb(Address address);

  std::shared_ptr<ElfFile> file_;
  std::shared_ptr<ElfFile> debug_file_;
  std::vector<Segment> segments_;
  Address base_ = 0;
  Address entry_point_ = 0;
  bool has_soft_float_ = false;
  std::shared_ptr<SymbolTable> symbols_;
  std::set<Address> thumb_functions_;
  std::set<std::string> indirect_functions_;
};

/// The little-endian integer at the start of some bytes; 0 if they are too few.
[[nodiscard]] std::uint64_t integer_at(std::string_view bytes, std::size_t offset,
                                       std::size_t size);

}  // namespace tapvm::target
