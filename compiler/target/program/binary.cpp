// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/program/binary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/checksum.hpp"
#include "bytecode/user/riscv.h"
#include "bytecode/user/steppable.h"
#include "compiler/target/files/elf_file.hpp"
#include "compiler/target/model/error.hpp"
#include "compiler/target/model/symbol_table.hpp"

namespace tapvm::target {
namespace {

/// Takes text up to a NUL from the front.
std::string take_text(std::string_view& bytes) {
  const std::string_view text = bytes.substr(0, bytes.find('\0'));
  bytes.remove_prefix(std::min(text.size() + 1, bytes.size()));
  return std::string(text);
}

}  // namespace

std::uint64_t integer_at(std::string_view bytes, std::size_t offset, std::size_t size) {
  std::uint64_t value = 0;
  if (offset <= bytes.size() && size <= bytes.size() - offset) {
    std::memcpy(&value, bytes.data() + offset, size);
  }
  return value;
}

Binary::Binary(std::shared_ptr<ElfFile> file, std::shared_ptr<ElfFile> debug_file)
    : file_(std::move(file)), debug_file_(std::move(debug_file)) {
  GElf_Ehdr header{};
  gelf_getehdr(file_->handle(), &header);
  GElf_Phdr segment;
  for (int i = 0; gelf_getphdr(file_->handle(), i, &segment) != nullptr; ++i) {
    if (segment.p_type != PT_LOAD) continue;
    if (segments_.empty()) base_ = segment.p_vaddr - segment.p_offset;
    segments_.push_back({{segment.p_vaddr, segment.p_vaddr + segment.p_filesz}, segment.p_offset});
  }
  if (segments_.empty() || is_compressed(file_->bytes())) {
    throw Error(fmt::format("{} is not a program or a shared library", file_->path()));
  }
  if ((header.e_ident[EI_CLASS] == ELFCLASS64) != (file_->architecture().word_size == 8)) {
    throw Error(fmt::format("{} has 32-bit pointers in 64-bit code, which is not supported",
                            file_->path()));
  }
  entry_point_ = header.e_entry;
  has_soft_float_ = header.e_machine == EM_386 ||
                    (header.e_machine == EM_ARM && (header.e_flags & EF_ARM_ABI_FLOAT_HARD) == 0) ||
                    (header.e_machine == EM_RISCV && (header.e_flags & EF_RISCV_FLOAT_ABI) == 0);
}

std::optional<std::uint64_t> Binary::file_offset(Address address) const {
  for (const Segment& segment : segments_) {
    if (segment.range.contains(address)) return address - segment.range.begin + segment.offset;
  }
  return std::nullopt;
}

std::string Binary::fingerprint() const {
  for (const char* name : {".note.gnu.build-id", ".text"}) {
    const Section* section = file_->find_section(name);
    const auto offset = section != nullptr ? file_offset(section->address) : std::nullopt;
    if (!offset) continue;
    const std::string_view bytes = file_->contents(*section);
    return fmt::format("{} {} {}", *offset, bytes.size(), base::checksum(bytes));
  }
  const std::string_view all = file_->bytes();
  return fmt::format("0 {} {}", all.size(), base::checksum(all));
}

bool Binary::is_thumb(Address address) {
  constexpr std::uint64_t kThumbNop = 0xbf00;
  constexpr std::uint64_t kOldThumbNop = 0x46c0;
  if (address % 4 != 0) return true;
  const std::optional<Symbol> owner = symbols()->covering(address);
  if (owner && owner->is_code) return thumb_functions_.contains(owner->address);
  // A marker in a stripped file is known only by its no-op.
  const std::uint64_t first = integer_at(file_->bytes_at(address), 0, 2);
  return first == kThumbNop || first == kOldThumbNop;
}

std::optional<std::string> Binary::why_unprobeable(Address address) {
  const std::uint16_t machine = file_->architecture().elf_machine;
  if (!file_offset(address)) return "the file has no code there";
  if (machine == EM_ARM && is_thumb(address)) {
    return "it is Thumb code, which the kernel's uprobes do not support (build it with -marm)";
  }
  const std::string_view code = file_->bytes_at(address);
  if (((machine == EM_X86_64 || machine == EM_386) &&
       !tvm_x86_is_steppable(code.data(), code.size())) ||
      (machine == EM_386 && !tvm_i386_is_accepted(code.data(), code.size())) ||
      (machine == EM_RISCV && !tvm_riscv_is_steppable(code.data(), code.size()))) {
    return "the kernel cannot step over the instruction there";
  }
  return std::nullopt;
}

std::vector<Marker> Binary::markers() const {
  constexpr std::uint64_t kMarkerNote = 3;
  constexpr std::size_t kHeader = sizeof(Elf32_Nhdr);
  const auto padded = [](std::uint64_t size) { return (size + 3) / 4 * 4; };
  const std::size_t word = file_->architecture().word_size;
  const Section* anchor = file_->find_section(".stapsdt.base");
  std::vector<Marker> markers;
  for (std::string_view notes = file_->contents(".note.stapsdt"); notes.size() >= kHeader;) {
    const std::uint64_t start = kHeader + padded(integer_at(notes, 0, 4));
    const std::uint64_t size = integer_at(notes, 4, 4);
    if (start + size > notes.size()) {
      throw Error(fmt::format("the markers of {} are damaged", file_->path()));
    }
    std::string_view note = notes.substr(start, size);
    const bool is_marker = integer_at(notes, 8, 4) == kMarkerNote && size > 3 * word;
    notes.remove_prefix(std::min<std::uint64_t>(start + padded(size), notes.size()));
    if (!is_marker) continue;

    // Prelinking moves a file, but not what its notes say.
    const Address moved = anchor != nullptr ? anchor->address - integer_at(note, word, word) : 0;
    Marker& marker = markers.emplace_back();
    marker.address = integer_at(note, 0, word) + moved;
    if (const Address semaphore = integer_at(note, 2 * word, word))
      marker.semaphore = semaphore + moved;
    note.remove_prefix(3 * word);
    marker.provider = take_text(note);
    marker.name = take_text(note);
    marker.arguments = take_text(note);
  }
  return markers;
}

Linkage Binary::linkage() const {
  Linkage linkage;
  std::string_view interpreter = file_->contents(".interp");
  linkage.interpreter = take_text(interpreter);
  const Section* section = file_->find_section(".dynamic");
  if (section == nullptr) return linkage;
  const std::string_view table = file_->contents(*section);
  const std::size_t word = file_->architecture().word_size;
  for (std::size_t at = 0; const std::uint64_t tag = integer_at(table, at, word); at += 2 * word) {
    if (tag != DT_NEEDED && tag != DT_RUNPATH && tag != DT_RPATH) continue;
    (tag == DT_NEEDED ? linkage.needed.emplace_back() : linkage.run_path) =
        file_->linked_string(*section, integer_at(table, at + word, word));
  }
  return linkage;
}

}  // namespace tapvm::target
