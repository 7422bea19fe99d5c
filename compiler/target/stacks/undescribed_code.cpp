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
    // A process spends its time there in the fault on the first instruction.
    if (section.name == ".init" || section.name == ".fini") {
      rules.add(section.address, section.address + 1, rule);
    }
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

/// The vDSO's code that ends a signal handler. Its table, if it has one, does not say where the
/// interrupted registers are: unwinders are to know it by its instructions.
struct SignalReturn {
  std::uint16_t machine;
  std::string_view code;
  std::size_t alignment;
  /// From the stack pointer to the registers in a struct rt_sigframe, and pc's place among them.
  std::int32_t saved_registers;
  std::int32_t pc_slot;
  /// A rule has no column for pc, and a leaf may need the link register. No frame depends on this.
  std::uint8_t stand_in_for_pc;
};

// Each loads the number of rt_sigreturn, and traps.
constexpr SignalReturn kSignalReturns[] = {
    {EM_AARCH64, {"\x68\x11\x80\xd2\x01\x00\x00\xd4", 8}, 4, 312, 32, 17},
    {EM_RISCV, {"\x93\x08\xb0\x08\x73\x00\x00\x00", 8}, 2, 304, 0, 0}};

}  // namespace

void add_signal_returns(ElfFile& file, UnwindRules& rules) {
  const SignalReturn* known =
      std::ranges::find(kSignalReturns, file.architecture().elf_machine, &SignalReturn::machine);
  const Section* text = file.find_section(".text");
  if (known == std::end(kSignalReturns) || text == nullptr) return;
  const auto saved = [&](std::int32_t slot) {
    return Recovery{Recovery::kAt, TVM_UNWIND_FRAME, known->saved_registers + 8 * slot};
  };
  UnwindRule rule{.frame = {Recovery::kIs, rules.stack_pointer()},
                  .return_register = known->stand_in_for_pc,
                  .is_signal = true};
  for (std::int32_t number = 0; number < TVM_UNWIND_REGISTERS; ++number) {
    rule.registers[number] = saved(number);
  }
  rule.registers[known->stand_in_for_pc] = saved(known->pc_slot);
  const std::string_view code = file.contents(*text);
  for (std::size_t at = 0; (at = code.find(known->code, at)) != std::string_view::npos; ++at) {
    // A return address is looked up in the byte before it.
    if (at % known->alignment == 0) {
      rules.add(text->address + at - 1, text->address + at + known->code.size(), rule);
    }
  }
  rules.end_layer();
}

void add_undescribed_code(ElfFile& file, const std::vector<ProgramSymbol>& symbols,
                          UnwindRules& rules) {
  add_bare_code(file, symbols, rules);
  rules.end_layer();
}

}  // namespace tapvm::target
