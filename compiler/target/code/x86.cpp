// SPDX-License-Identifier: GPL-2.0-or-later
#if TAPVM_ZYDIS
#include <Zydis/Zydis.h>
#endif

#include <algorithm>

#include "compiler/target/code/branches.hpp"

namespace tapvm::target {

#if TAPVM_ZYDIS
namespace {

/// No compiler writes these in a program, so the bytes are probably data.
bool is_out_of_place(const ZydisDecodedInstruction& instruction) {
  const ZydisInstructionCategory category = instruction.meta.category;
  return instruction.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR || category == ZYDIS_CATEGORY_IO ||
         category == ZYDIS_CATEGORY_IOSTRINGOP || category == ZYDIS_CATEGORY_DECIMAL ||
         (category == ZYDIS_CATEGORY_RET && instruction.mnemonic != ZYDIS_MNEMONIC_RET);
}

bool stops(const ZydisDecodedInstruction& instruction) {
  constexpr ZydisMnemonic kStops[] = {ZYDIS_MNEMONIC_CALL, ZYDIS_MNEMONIC_HLT, ZYDIS_MNEMONIC_INT3,
                                      ZYDIS_MNEMONIC_UD1, ZYDIS_MNEMONIC_UD2};
  return std::ranges::find(kStops, instruction.mnemonic) != std::end(kStops);
}

/// Returns false for an instruction that makes the code impossible to follow.
bool add_x86(const ZydisDecodedInstruction& instruction, Address address, unsigned word_size,
             BranchList& list, std::vector<Address>& inner_targets) {
  const Address next = address + instruction.length;
  const bool is_direct = instruction.raw.imm[0].is_relative != 0;
  const Address target = next + instruction.raw.imm[0].value.u;
  const bool is_conditional = instruction.meta.category == ZYDIS_CATEGORY_COND_BR;
  if (instruction.mnemonic == ZYDIS_MNEMONIC_RET) {
    const auto rise = static_cast<std::uint32_t>(word_size + instruction.raw.imm[0].value.u);
    list.add({.kind = Branch::kReturn, .address = address, .rise = rise}, false);
  } else if (instruction.mnemonic == ZYDIS_MNEMONIC_CALL) {
    list.pass(true);
    // A retpoline calls into itself, and then jumps by returning.
    return !is_direct || !list.range().contains(target) || target == list.range().begin ||
           target == next;
  } else if (is_direct) {
    list.add({.address = address, .target = target, .untaken = is_conditional ? next : 0},
             is_conditional);
    if (list.range().contains(target)) inner_targets.push_back(target);
  } else if (instruction.mnemonic == ZYDIS_MNEMONIC_JMP &&
             (instruction.attributes & ZYDIS_ATTRIB_HAS_NOTRACK) == 0) {
    list.add({.kind = Branch::kIndirectJump, .address = address}, false);
  } else if (instruction.mnemonic != ZYDIS_MNEMONIC_NOP) {
    // Only the jump of a switch is marked `notrack`.
    list.pass(stops(instruction) || instruction.mnemonic == ZYDIS_MNEMONIC_JMP);
  }
  return !is_out_of_place(instruction);
}

}  // namespace

Branches x86_branches(std::string_view code, Address start, unsigned word_size) {
  constexpr char kLock = '\xf0';
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder,
                   word_size == 8 ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LONG_COMPAT_32,
                   word_size == 8 ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
  BranchList list(code, start);
  std::vector<bool> begins(code.size() + 1);
  std::vector<Address> inner_targets;
  ZydisDecodedInstruction instruction;
  for (std::size_t at = 0; at < code.size(); at += instruction.length) {
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, nullptr, &code[at], code.size() - at,
                                                    &instruction)) ||
        !add_x86(instruction, start + at, word_size, list, inner_targets)) {
      return std::nullopt;
    }
    begins[at] = true;
    // The C library jumps over the prefix while there is only one thread.
    if (code[at] == kLock) begins[at + 1] = true;
  }
  const auto is_instruction = [&](Address target) -> bool { return begins[target - start]; };
  if (!std::ranges::all_of(inner_targets, is_instruction)) return std::nullopt;
  return std::move(list).finish();
}
#else
Branches x86_branches(std::string_view, Address, unsigned) {
  return std::nullopt;
}
#endif

}  // namespace tapvm::target
