// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/files/elf_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <span>
#include <utility>

#include "base/leb128.hpp"
#include "compiler/target/files/elf_symbols.hpp"
#include "compiler/target/model/error.hpp"

namespace tapvm::target {
namespace {

/// Leaves 0 free, which linkers use for discarded code, and a gap after each section.
constexpr Address kSectionSpacing = 0x1000;
constexpr std::string_view kDwarfPrefix = ".debug_";
constexpr std::string_view kGnuCompressedPrefix = ".zdebug_";
/// ELFCOMPRESS_ZSTD, which libelf knows only from its release 0.189.
constexpr std::uint32_t kZstdSection = 2;

/// How many bytes at the start of `place` a relocation covers, which may be more than there are.
std::size_t relocation_width(const AbsoluteRelocation& kind, std::span<const char> place) {
  if (kind.bits != AbsoluteRelocation::kLeb128) return (kind.bits + 7) / 8;
  const std::size_t length = base::first_leb128({place.data(), place.size()}).length;
  return length != 0 ? length : place.size() + 1;
}

void apply_relocation(AbsoluteRelocation::Effect effect, unsigned bits, std::uint64_t value,
                      std::span<char> place) {
  const unsigned step = bits == AbsoluteRelocation::kLeb128 ? 7 : std::min(bits, 8U);
  const unsigned mask = (1U << step) - 1;
  if (effect == AbsoluteRelocation::kSubtracts) value = -value;
  for (char& byte : place) {
    const unsigned sum = (effect == AbsoluteRelocation::kSets ? 0 : byte & mask) + (value & mask);
    byte = static_cast<char>((byte & ~mask) | (sum & mask));
    value = (value >> step) + (sum >> step);
  }
}

}  // namespace

ElfFile::ElfFile(std::string path)
    : path_(std::move(path)), mapping_(path_), decompress_zstd_(decompress) {
  if (is_compressed(mapping_.bytes())) {
    std::string& image = decompressed_.emplace_back(decompress(mapping_.bytes(), path_));
    open(image.data(), image.size());
  } else {
    open(mapping_.data(), mapping_.bytes().size());
  }
}

// A device's tapvm-run uses only this one, and zstd would make it a tenth larger.
ElfFile::ElfFile(const Descriptor& file, std::string path)
    : path_(std::move(path)),
      mapping_(file, path_),
      decompress_zstd_(TAPVM_DWARF != 0 ? decompress : nullptr) {
  open(mapping_.data(), mapping_.bytes().size());
}

ElfFile::ElfFile(std::string name, std::string_view compressed) : path_(std::move(name)) {
  std::string& image = decompressed_.emplace_back(decompress_xz(compressed, path_));
  open(image.data(), image.size());
}

void ElfFile::open(char* image, std::size_t size) {
  elf_version(EV_CURRENT);
  elf_.reset(elf_memory(image, size));
  GElf_Ehdr header;
  if (!elf_ || gelf_getehdr(handle(), &header) == nullptr) fail("it is not an ELF file");
  architecture_ = find_elf_architecture(header.e_machine);
  if (architecture_ == nullptr || header.e_ident[EI_DATA] != ELFDATA2LSB) {
    fail("it is not for little-endian x86_64, arm, arm64 or riscv64");
  }
  is_relocatable_ = header.e_type == ET_REL;
  read_sections();
}

void ElfFile::fail(std::string_view why) const {
  throw Error(fmt::format("cannot use {}: {}", path_, why));
}

void ElfFile::read_sections() {
  std::size_t count = 0;
  std::size_t names = 0;
  if (elf_getshdrnum(handle(), &count) != 0 || elf_getshdrstrndx(handle(), &names) != 0 ||
      count == 0) {
    fail("its section table is missing, so it is truncated or damaged");
  }
  Address next = kSectionSpacing;
  for (std::size_t index = 0; index < count; ++index) {
    GElf_Shdr header;
    if (gelf_getshdr(elf_getscn(handle(), index), &header) == nullptr) fail(elf_errmsg(-1));
    if (is_relocatable_ && (header.sh_flags & SHF_ALLOC) != 0) {
      header.sh_addr = next;
      next += (header.sh_size / kSectionSpacing + 2) * kSectionSpacing;
    }
    const char* name = elf_strptr(handle(), names, header.sh_name);
    sections_.push_back({name != nullptr ? name : "", index, header.sh_type, header.sh_flags,
                         header.sh_addr, header.sh_size, header.sh_link, header.sh_info});
  }
  data_.resize(count);
}

std::vector<GElf_Phdr> ElfFile::segments() const {
  std::vector<GElf_Phdr> loaded;
  GElf_Phdr segment;
  for (int i = 0; gelf_getphdr(handle(), i, &segment) != nullptr; ++i) {
    if (segment.p_type == PT_LOAD) loaded.push_back(segment);
  }
  return loaded;
}

const Section* ElfFile::find_section(std::string_view name) const {
  for (const Section& section : sections_) {
    const bool is_renamed =
        section.name.starts_with(kGnuCompressedPrefix) && name.starts_with(kDwarfPrefix) &&
        section.name.substr(kGnuCompressedPrefix.size()) == name.substr(kDwarfPrefix.size());
    if ((section.name == name || is_renamed) && section.type != SHT_NOBITS) return &section;
  }
  return nullptr;
}

Elf* ElfFile::dwarf_handle() {
  for (const Section& section : sections_) {
    if (section.name.starts_with(kDwarfPrefix) || section.name.starts_with(kGnuCompressedPrefix)) {
      contents(section);
    }
  }
  return handle();
}

ElfFile* ElfFile::mini_debug_info() {
  const std::string_view compressed = contents(".gnu_debugdata");
  if (!mini_debug_info_ && !compressed.empty()) {
    mini_debug_info_ = std::make_unique<ElfFile>("the .gnu_debugdata of " + path_, compressed);
  }
  return mini_debug_info_.get();
}

/// Null if libelf fails.
Elf_Data* ElfFile::inflated(const Section& section) {
  Elf_Scn* scn = elf_getscn(handle(), section.index);
  if ((section.flags & SHF_COMPRESSED) == 0) {
    const bool is_packed = section.name.starts_with(kGnuCompressedPrefix);
    return !is_packed || elf_compress_gnu(scn, 0, 0) >= 0 ? elf_getdata(scn, nullptr) : nullptr;
  }
  GElf_Chdr packing;
  GElf_Shdr header;
  if (gelf_getchdr(scn, &packing) == nullptr || gelf_getshdr(scn, &header) == nullptr) {
    return nullptr;
  }
  if (elf_compress(scn, 0, 0) >= 0) return elf_getdata(scn, nullptr);
  if (packing.ch_type != kZstdSection) return nullptr;
  if (decompress_zstd_ == nullptr)
    fail("this build does not read sections that zstd has compressed");
  Elf_Data* data = elf_getdata(scn, nullptr);
  const std::string_view packed(static_cast<const char*>(data->d_buf), data->d_size);
  std::string& bytes = decompressed_.emplace_back(
      decompress_zstd_(packed.substr(gelf_fsize(handle(), ELF_T_CHDR, 1, EV_CURRENT)), path_));
  if (bytes.size() != packing.ch_size) fail(fmt::format("section {} is damaged", section.name));
  data->d_buf = bytes.data();
  data->d_size = bytes.size();
  data->d_type = ELF_T_BYTE;
  header.sh_size = bytes.size();
  header.sh_flags &= ~GElf_Xword{SHF_COMPRESSED};
  return gelf_update_shdr(scn, &header) != 0 ? data : nullptr;
}

Elf_Data* ElfFile::data_of(const Section& section) {
  Elf_Data*& data = data_[section.index];
  if (data != nullptr) return data;
  data = inflated(section);
  if (data == nullptr) fail(fmt::format("section {}: {}", section.name, elf_errmsg(-1)));
  if (!is_relocatable_ || section.type != SHT_PROGBITS) return data;
  for (const Section& other : sections_) {
    const bool is_relocation = other.type == SHT_REL || other.type == SHT_RELA;
    if (is_relocation && other.info == section.index) relocate(other, *data);
  }
  return data;
}

void ElfFile::relocate(const Section& relocations, Elf_Data& target) {
  Elf_Data* table = data_of(relocations);
  const ElfSymbols symbols(*this, ".symtab");
  const bool has_addends = relocations.type == SHT_RELA;
  const std::span<const AbsoluteRelocation> kinds = architecture_->linking.absolute;
  const std::span<char> all(static_cast<char*>(target.d_buf), target.d_size);
  for (int i = 0;; ++i) {
    GElf_Rela entry{};
    GElf_Rel plain{};
    if (has_addends ? gelf_getrela(table, i, &entry) == nullptr
                    : gelf_getrel(table, i, &plain) == nullptr) {
      return;
    }
    if (!has_addends) entry = {plain.r_offset, plain.r_info, 0};
    const auto kind =
        std::ranges::find(kinds, GELF_R_TYPE(entry.r_info), &AbsoluteRelocation::type);
    if (kind == kinds.end()) continue;
    const std::span<char> rest =
        all.subspan(static_cast<std::size_t>(std::min<std::uint64_t>(entry.r_offset, all.size())));
    const std::size_t width = relocation_width(*kind, rest);
    if (width > rest.size()) fail("a relocation lies outside its section");
    apply_relocation(has_addends ? kind->effect : AbsoluteRelocation::kAdds, kind->bits,
                     symbols.at(GELF_R_SYM(entry.r_info)).value + entry.r_addend,
                     rest.first(width));
  }
}

std::string_view ElfFile::contents(const Section& section) {
  if (section.type == SHT_NOBITS || section.size == 0) return {};
  const Elf_Data* data = data_of(section);
  return {static_cast<const char*>(data->d_buf), data->d_size};
}

std::string_view ElfFile::contents(std::string_view name) {
  const Section* section = find_section(name);
  return section != nullptr ? contents(*section) : std::string_view{};
}

void ElfFile::release(std::string_view name) {
  const Section* section = find_section(name);
  // Relocations are written into the mapping, and would be lost.
  if (section != nullptr && !is_relocatable_ && data_[section->index] != nullptr) {
    mapping_.release(contents(*section));
  }
}

std::string_view ElfFile::bytes_at(Address address) {
  for (const Section& section : sections_) {
    const Address offset = address - section.address;
    if ((section.flags & SHF_ALLOC) == 0 || offset >= section.size) continue;
    const std::string_view bytes = contents(section);
    if (offset < bytes.size()) return bytes.substr(static_cast<std::size_t>(offset));
  }
  return {};
}

bool ElfFile::has_symbols() {
  return ElfSymbols(*this, ".symtab").size() != 0;
}

std::string_view ElfFile::linked_string(const Section& section, std::uint64_t offset) {
  const std::string_view strings =
      section.link < sections_.size() ? contents(sections_[section.link]) : "";
  if (offset >= strings.size()) return {};
  const std::string_view rest = strings.substr(static_cast<std::size_t>(offset));
  return rest.substr(0, rest.find('\0'));
}

std::vector<std::uint8_t> ElfFile::build_id() {
  for (const Section& section : sections_) {
    if (section.type != SHT_NOTE) continue;
    std::vector<std::uint8_t> id = find_build_id(contents(section));
    if (!id.empty()) return id;
  }
  return {};
}

std::vector<std::uint8_t> find_build_id(std::string_view notes) {
  const auto padded = [](std::uint64_t size) { return (size + 3) / 4 * 4; };
  Elf32_Nhdr header;
  while (notes.size() >= sizeof header) {
    std::memcpy(&header, notes.data(), sizeof header);
    notes.remove_prefix(sizeof header);
    const std::uint64_t size = padded(header.n_namesz) + padded(header.n_descsz);
    if (size > notes.size()) break;
    if (header.n_type == NT_GNU_BUILD_ID &&
        notes.substr(0, header.n_namesz) == std::string_view("GNU\0", 4)) {
      const std::string_view id = notes.substr(header.n_namesz, header.n_descsz);
      return {id.begin(), id.end()};
    }
    notes.remove_prefix(static_cast<std::size_t>(size));
  }
  return {};
}

std::string to_hex(const std::vector<std::uint8_t>& bytes) {
  std::string text;
  for (const std::uint8_t byte : bytes) text += fmt::format("{:02x}", byte);
  return text;
}

}  // namespace tapvm::target
