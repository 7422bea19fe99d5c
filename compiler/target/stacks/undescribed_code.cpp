// SPDX-License-Identifier: GPL-2.0-or-later
// Code that toolchains often leave without unwind tables: linkage stubs, and where stacks begin.
#include "compiler/target/stacks/unwind_rules.hpp"

namespace tapvm::target {
namespace {

struct BareCode {
  std::uint16_t machine;
  std::uint8_t return_register;
  std::int32_t pushed_by_call;
  /// The PLT's first entry calls the dynamic linker, and uses the stack. x86's has a table.
  Address plt_header_size;
};

constexpr BareCode kBareCode[] = {
    {EM_X86_64, 16, 8, 0}, {EM_386, 8, 4, 0}, {EM_ARM, kArmLr, 0, 20}, {EM_AARCH64, 30, 0, 32}};

/// How much of the entry point is taken for `_start` where no symbol gives its size.
constexpr Address kStartSize = 60;

void add_bare_code(const BareCode& bare, ElfFile& file, const std::vector<UserSymbol>& symbols,
                   UnwindRules& rules) {
  UnwindRule rule{.frame = {Recovery::kIs, rules.stack_pointer(), bare.pushed_by_call},
                  .return_register = bare.return_register};
  Recovery& returning = rule.registers[bare.return_register];
  if (bare.pushed_by_call != 0) returning = {Recovery::kAt, TVM_UNWIND_FRAME, -bare.pushed_by_call};
  for (const Section& section : file.sections()) {
    if (section.name != ".plt" && section.name != ".iplt") continue;
    const bool has_header = section.name == ".plt" && file.find_section(".dynamic") != nullptr;
    rules.add(section.address + (has_header ? bare.plt_header_size : 0),
              section.address + section.size, rule);
  }

  returning.how = Recovery::kLost;
  GElf_Ehdr header;
  const Address thumb_bit = bare.machine == EM_ARM ? 1 : 0;
  const Address entry = gelf_getehdr(file.handle(), &header)->e_entry & ~thumb_bit;
  Address size = kStartSize;
  for (const UserSymbol& symbol : symbols) {
    if (symbol.address == entry) size = symbol.size;
  }
  // An old linker makes the first function of any library its entry point.
  const std::string_view path = file.path();
  const bool can_start = header.e_type == ET_EXEC || file.find_section(".interp") != nullptr ||
                         path.substr(path.rfind('/') + 1).starts_with("ld-");
  if (can_start) rules.add(entry, entry + size, rule);
}

}  // namespace

void add_undescribed_code(ElfFile& file, const std::vector<UserSymbol>& symbols,
                          UnwindRules& rules) {
  for (const BareCode& bare : kBareCode) {
    if (bare.machine == file.architecture().elf_machine) add_bare_code(bare, file, symbols, rules);
  }
  rules.end_layer();
}

}  // namespace tapvm::target
