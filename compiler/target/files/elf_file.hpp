// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <gelf.h>

#include <cstdint>
#include <list>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "compiler/target/architectures/architecture.hpp"
#include "compiler/target/files/file.hpp"
#include "compiler/target/model/location.hpp"

namespace tapvm::target {

struct Section {
  std::string_view name;
  std::size_t index = 0;
  std::uint32_t type = 0;
  std::uint64_t flags = 0;
  Address address = 0;
  std::uint64_t size = 0;
  std::uint32_t link = 0;
  std::uint32_t info = 0;
};

/// A program, a kernel image or a module, compressed or not. A module's sections are given
/// addresses, one after another, so that it reads like a linked file.
class ElfFile {
 public:
  /// Throws an Error that names the file.
  explicit ElfFile(std::string path);
  /// One that is open already, and that a process could run.
  ElfFile(const Descriptor& file, std::string path);
  /// One that is held inside another, compressed with xz. `name` is for messages.
  ElfFile(std::string name, std::string_view compressed);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] Elf* handle() const { return elf_.get(); }
  /// The same, with every section of DWARF decompressed and relocated, as libdw must see them.
  [[nodiscard]] Elf* dwarf_handle();
  [[nodiscard]] const Architecture& architecture() const { return *architecture_; }
  [[nodiscard]] bool is_relocatable() const { return is_relocatable_; }
  [[nodiscard]] bool has_symbols();
  [[nodiscard]] bool has_dwarf() const { return find_section(".debug_info") != nullptr; }
  [[nodiscard]] std::vector<std::uint8_t> build_id();

  /// For a separate debug file, the file that has the code and unwind tables; otherwise this one.
  [[nodiscard]] ElfFile& loaded() { return loaded_ ? *loaded_ : *this; }
  void set_loaded(std::shared_ptr<ElfFile> file) { loaded_ = std::move(file); }
  /// All of the file.
  [[nodiscard]] std::string_view bytes() const { return mapping_.bytes(); }

  /// Those that are loaded.
  [[nodiscard]] std::vector<GElf_Phdr> segments() const;
  [[nodiscard]] const std::vector<Section>& sections() const { return sections_; }
  /// Null if the section is absent or has no bytes in this file. ".debug_x" finds ".zdebug_x" too.
  [[nodiscard]] const Section* find_section(std::string_view name) const;
  /// Decompressed and relocated.
  std::string_view contents(const Section& section);
  /// Empty if there is no such section.
  std::string_view contents(std::string_view name);
  /// Gives back the memory behind a section that is done with for now. Views of it stay valid.
  void release(std::string_view name);
  /// From an address to the end of its section; empty if the file does not hold that.
  [[nodiscard]] std::string_view bytes_at(Address address);

  /// The file in .gnu_debugdata, with the functions that stripping took out; null if there is none.
  [[nodiscard]] ElfFile* mini_debug_info();

  /// The string at an offset in the table that a section links to; empty if there is none.
  [[nodiscard]] std::string_view linked_string(const Section& section, std::uint64_t offset);

 private:
  friend class ElfSymbols;

  void open(char* image, std::size_t size);
  void read_sections();
  Elf_Data* inflated(const Section& section);
  Elf_Data* data_of(const Section& section);
  void relocate(const Section& relocations, Elf_Data& target);
  [[noreturn]] void fail(std::string_view why) const;

  std::string path_;
  MappedFile mapping_;
  std::string (*decompress_zstd_)(std::string_view, const std::string&) = nullptr;
  std::list<std::string> decompressed_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_{nullptr, elf_end};
  const Architecture* architecture_ = nullptr;
  bool is_relocatable_ = false;
  std::vector<Section> sections_;
  std::vector<Elf_Data*> data_;
  std::shared_ptr<ElfFile> loaded_;
  std::unique_ptr<ElfFile> mini_debug_info_;
};

/// The GNU build id among ELF notes; empty if there is none.
[[nodiscard]] std::vector<std::uint8_t> find_build_id(std::string_view notes);
[[nodiscard]] std::string to_hex(const std::vector<std::uint8_t>& bytes);

}  // namespace tapvm::target
