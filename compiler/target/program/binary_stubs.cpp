// SPDX-License-Identifier: GPL-2.0-or-later
// The procedure linkage table has no symbols. Each entry jumps through a slot, and the slot's
// relocation has the name.
#include <bit>
#include <map>

#include "compiler/target/files/elf_file.hpp"
#include "compiler/target/files/elf_symbols.hpp"
#include "compiler/target/program/binary.hpp"

namespace tapvm::target {
namespace {

std::map<Address, std::string_view> slot_names(ElfFile& file) {
  std::map<Address, std::string_view> names;
  const Section* table = file.find_section(".dynsym");
  if (table == nullptr) return names;
  const ElfSymbols symbols(file, table->name);
  const std::size_t word = file.architecture().word_size;
  for (const Section& section : file.sections()) {
    if ((section.type != SHT_REL && section.type != SHT_RELA) || section.link != table->index)
      continue;
    const std::string_view bytes = file.contents(section);
    for (std::size_t at = 0; at < bytes.size(); at += word * (section.type == SHT_REL ? 2 : 3)) {
      const std::uint64_t index = integer_at(bytes, at + word, word) >> (word == 8 ? 32 : 8);
      if (index != 0 && index < symbols.size())
        names[integer_at(bytes, at, word)] = symbols.at(static_cast<std::size_t>(index)).name;
    }
  }
  return names;
}

// Each of these gives the slot if an entry starts with `code`, and otherwise 0.

Address x86_slot(ElfFile& file, std::string_view code, Address address) {
  std::size_t at = code.starts_with("\xf3\x0f\x1e") ? 4 : 0;  // endbr
  if (integer_at(code, at, 1) == 0xf2) ++at;                  // bnd
  const std::uint64_t jump = integer_at(code, at, 2);
  const auto operand = static_cast<std::int32_t>(integer_at(code, at + 2, 4));
  if (file.architecture().elf_machine == EM_X86_64)
    return jump == 0x25ff ? address + at + 6 + operand : 0;
  if (jump == 0x25ff) return static_cast<std::uint32_t>(operand);
  // Position-independent i386 code counts from %ebx, which holds the table's address.
  const Section* table = file.find_section(".got.plt");
  if (table == nullptr) table = file.find_section(".got");
  return jump == 0xa3ff && table != nullptr ? table->address + operand : 0;
}

// add ip, pc, #N; add ip, ip, #N ...; ldr pc, [ip, #N]!
Address arm_slot(std::string_view code, Address address) {
  auto slot = static_cast<std::uint32_t>(address + 8);
  for (std::size_t at = 0;; at += 4) {
    const auto word = static_cast<std::uint32_t>(integer_at(code, at, 4));
    if (at != 0 && word >> 12 == 0xe5bcf) return slot + (word & 0xfff);
    if (word >> 12 != (at == 0 ? 0xe28fcU : 0xe28ccU)) return 0;
    slot += std::rotr(word & 0xff, static_cast<int>((word >> 8 & 0xf) * 2));
  }
}

// adrp x16, PAGE; ldr x17, [x16, #N]
Address arm64_slot(std::string_view code, Address address) {
  const auto page = static_cast<std::uint32_t>(integer_at(code, 0, 4));
  const auto load = static_cast<std::uint32_t>(integer_at(code, 4, 4));
  if ((page & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211) return 0;
  const std::uint32_t field = (page >> 5 & 0x7ffff) << 2 | (page >> 29 & 3);
  const std::int64_t pages = static_cast<std::int32_t>(field << 11) >> 11;
  return (address & ~Address{0xfff}) + pages * 0x1000 + Address{load >> 10 & 0xfff} * 8;
}

// auipc t3, HIGH; ld t3, LOW(t3)
Address riscv_slot(std::string_view code, Address address) {
  const auto high = static_cast<std::int32_t>(integer_at(code, 0, 4));
  const auto load = static_cast<std::int32_t>(integer_at(code, 4, 4));
  if ((high & 0xfff) != 0xe17 || (load & 0xfffff) != 0xe3e03) return 0;
  return address + (high & ~0xfff) + (load >> 20);
}

Address slot_of(ElfFile& file, std::string_view code, Address address) {
  switch (file.architecture().instructions) {
    case InstructionSet::kX86:
      return x86_slot(file, code, address);
    case InstructionSet::kArm:
      return arm_slot(code, address);
    case InstructionSet::kArm64:
      return arm64_slot(code, address);
    case InstructionSet::kRiscv:
      return riscv_slot(code, address);
  }
  return 0;
}

}  // namespace

std::vector<Stub> Binary::stubs() const {
  const std::map<Address, std::string_view> names = slot_names(*file_);
  std::vector<Stub> stubs;
  for (const char* name : {".plt", ".plt.sec", ".plt.got"}) {
    const Section* section = file_->find_section(name);
    if (section == nullptr) continue;
    const std::string_view all = file_->contents(*section);
    for (std::size_t at = 0; at < all.size(); at += file_->architecture().linking.plt_alignment) {
      const Address address = section->address + at;
      const Address slot = slot_of(*file_, all.substr(at), address);
      if (const auto found = names.find(slot); found != names.end()) {
        stubs.push_back({std::string(found->second), address});
      }
    }
  }
  return stubs;
}

}  // namespace tapvm::target
