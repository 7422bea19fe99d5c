// SPDX-License-Identifier: GPL-2.0-or-later
// Code that toolchains often leave without unwind tables: linkage stubs, where stacks begin, and
// where signal handlers return to.
#include "compiler/target/stacks/unwind_rules.hpp"

namespace tapvm::target {
namespace {

/// How much of the entry point is taken for `_start` where no symbol gives its size.
constexpr Address kStartSize = 60;

void add_bare_code(ElfFile& file, const std::vector<ProgramSymbol>& symbols, UnwindRules& rules) {
  const Architecture& machine = file.architecture();
  UnwindRule rule{.frame = {Recovery::kIs, rules.stack_pointer(), machine.pushed_by_call},
                  .return_register = machine.return_register};
  Recovery& returning = rule.registers[machine.return_register];
  if (machine.pushed_by_call != 0)
    returning = {Recovery::kAt, TVM_UNWIND_FRAME, -machine.pushed_by_call};
  for (const Section& section : file.sections()) {
    if (section.name != ".plt" && section.name != ".iplt") continue;
    const bool has_header = section.name == ".plt" && file.find_section(".dynamic") != nullptr;
    rules.add(section.address + (has_header ? machine.linking.plt_header_size : 0),
              section.address + section.size, rule);
  }

  returning.how = Recovery::kLost;
  GElf_Ehdr header;
  const Address thumb_bit = machine.instructions == InstructionSet::kArm ? 1 : 0;
  const Address entry = gelf_getehdr(file.handle(), &header)->e_entry & ~thumb_bit;
  Address size = kStartSize;
  for (const ProgramSymbol& symbol : symbols) {
    if (symbol.address == entry) size = symbol.size;
  }
  // An old linker makes the first function of any library its entry point.
  const std::string_view path = file.path();
  const bool can_start = header.e_type == ET_EXEC || file.find_section(".interp") != nullptr ||
                         path.substr(path.rfind('/') + 1).starts_with("ld-");
  if (can_start) rules.add(entry, entry + size, rule);
}

/// arm64's vDSO has no table for this code on purpose: unwinders are to know it by its
/// instructions.
void add_arm64_signal_returns(ElfFile& file, UnwindRules& rules) {
  // mov x8, #__NR_rt_sigreturn; svc #0
  constexpr std::string_view kCode{"\x68\x11\x80\xd2\x01\x00\x00\xd4", 8};
  constexpr std::size_t kInstruction = 4;
  // The stack pointer is at a struct rt_sigframe, which holds x0 to x30, sp and pc from here on.
  constexpr std::int32_t kSavedRegisters = 312;
  // A rule has no column for pc, and a leaf may need x30. No frame depends on this scratch
  // register.
  constexpr std::uint8_t kStandInForPc = 17;

  const Section* text = file.find_section(".text");
  if (text == nullptr) return;
  const auto saved = [](std::int32_t number) {
    return Recovery{Recovery::kAt, TVM_UNWIND_FRAME, kSavedRegisters + 8 * number};
  };
  UnwindRule rule{.frame = {Recovery::kIs, rules.stack_pointer()},
                  .return_register = kStandInForPc,
                  .is_signal = true};
  for (std::int32_t number = 0; number < TVM_UNWIND_REGISTERS; ++number) {
    rule.registers[number] = saved(number);
  }
  rule.registers[kStandInForPc] = saved(TVM_UNWIND_REGISTERS);
  const std::string_view code = file.contents(*text);
  for (std::size_t at = 0; (at = code.find(kCode, at)) != std::string_view::npos; ++at) {
    if (at % kInstruction != 0) continue;
    // A return address is looked up in the instruction before it, which is a no-op for this
    // purpose.
    rules.add(text->address + at - kInstruction, text->address + at + kCode.size(), rule);
  }
}

}  // namespace

void add_undescribed_code(ElfFile& file, const std::vector<ProgramSymbol>& symbols,
                          UnwindRules& rules) {
  add_bare_code(file, symbols, rules);
  if (file.architecture().elf_machine == EM_AARCH64) add_arm64_signal_returns(file, rules);
  rules.end_layer();
}

}  // namespace tapvm::target
