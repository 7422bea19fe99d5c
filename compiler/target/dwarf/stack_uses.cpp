// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/dwarf/stack_uses.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "bytecode/user/riscv.h"
#include "compiler/target/dwarf/x86_decoder.hpp"

namespace tapvm::target {
namespace {

struct Effect {
  std::size_t length = 4;
  bool branches = false;
  std::optional<unsigned> base{};
  std::int64_t offset = 0;
  std::uint64_t stored = 0;
};

std::uint32_t field(std::uint32_t word, unsigned lowest, unsigned bits) {
  return word >> lowest & ((1U << bits) - 1);
}

std::int64_t signed_field(std::uint32_t word, unsigned lowest, unsigned bits) {
  return static_cast<std::int32_t>(word << (32 - lowest - bits)) >> (32 - bits);
}

Effect x86_effect(std::string_view code) {
  const std::optional<DecodedX86> decoded = decode_x86_64(code);
  if (!decoded) return {.length = code.size(), .branches = true};
  Effect effect{.length = decoded->head.length,
                .branches = decoded->head.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE};
  for (const ZydisDecodedOperand& operand : decoded->all_operands()) {
    if (operand.visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN) continue;
    if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER && operand.reg.value == ZYDIS_REGISTER_RSP &&
        operand.actions == ZYDIS_OPERAND_ACTION_READ) {
      effect.base = dwarf_number_of(operand.reg.value);
    }
    if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY) continue;
    effect.base = dwarf_number_of(operand.mem.base);
    effect.offset = operand.mem.disp.value;
    if (operand.actions == ZYDIS_OPERAND_ACTION_WRITE && operand.mem.index == ZYDIS_REGISTER_NONE) {
      effect.stored = operand.size / 8;
    }
  }
  return effect;
}

Effect arm_effect(std::uint32_t word) {
  const unsigned base = field(word, 16, 4);
  const std::int64_t sign = field(word, 23, 1) != 0 ? 1 : -1;
  const std::int64_t immediate =
      std::rotr(field(word, 0, 8), static_cast<int>(2 * field(word, 8, 4)));
  const std::int64_t split = sign * (field(word, 8, 4) << 4 | field(word, 0, 4));
  // b and bl; bx and blx; a load of several registers with pc.
  if ((word & 0x0e000000) == 0x0a000000 || (word & 0x0fffffd0) == 0x012fff10 ||
      (word & 0x0e108000) == 0x08108000) {
    return {.branches = true};
  }
  if ((word & 0x0f300000) == 0x05000000) {  // str, strb
    return {.base = base,
            .offset = sign * field(word, 0, 12),
            .stored = field(word, 22, 1) != 0 ? 1U : 4U};
  }
  if ((word & 0x0f7000f0) == 0x014000b0) return {.base = base, .offset = split, .stored = 2};
  if ((word & 0x0f7000f0) == 0x014000f0) return {.base = base, .offset = split, .stored = 8};
  if ((word & 0x0ef00000) == 0x08800000) {  // stmia, stmib
    return {.base = base,
            .offset = 4 * std::int64_t{field(word, 24, 1)},
            .stored = 4 * static_cast<std::uint64_t>(std::popcount(field(word, 0, 16)))};
  }
  if ((word & 0x0fe00000) == 0x02800000) return {.base = base, .offset = immediate};   // add
  if ((word & 0x0fe00000) == 0x02400000) return {.base = base, .offset = -immediate};  // sub
  if ((word & 0x0fef0ff0) == 0x01a00000) return {.base = field(word, 0, 4)};           // mov
  return {};
}

Effect arm64_effect(std::uint32_t word) {
  const unsigned base = field(word, 5, 5);
  const unsigned size = 1U << field(word, 30, 2);
  if ((word & 0x1c000000) == 0x14000000) return {.branches = word >> 24 != 0xd5};
  if ((word & 0x3bc00000) == 0x39000000) {  // str
    return {.base = base, .offset = std::int64_t{field(word, 10, 12)} * size, .stored = size};
  }
  if ((word & 0x3be00c00) == 0x38000000) {  // stur
    return {.base = base, .offset = signed_field(word, 12, 9), .stored = size};
  }
  if ((word & 0x7fc00000) == 0x29000000) {  // stp
    const unsigned each = 4U << field(word, 31, 1);
    return {.base = base, .offset = signed_field(word, 15, 7) * each, .stored = 2ULL * each};
  }
  if ((word & 0xffc00000) == 0x91000000) return {.base = base, .offset = field(word, 10, 12)};
  return {};
}

Effect riscv_effect(std::uint32_t word) {
  constexpr unsigned kSp = 2;
  const tvm_riscv_instruction found = tvm_riscv_decode(word);
  const auto bits = [word](unsigned from, unsigned count, unsigned to) {
    return std::int64_t{tvm_riscv_bits(word, from, count, to)};
  };
  const auto use = [&](unsigned base, std::int64_t offset, std::uint64_t stored) {
    return Effect{.length = found.size, .base = base, .offset = offset, .stored = stored};
  };
  const unsigned base = field(word, 15, 5);
  const unsigned short_base = 8 + field(word, 7, 3);
  if ((word & 0x407b) == 0x23) {  // sb to sd, fsw and fsd
    return use(base, signed_field(word, 25, 7) * 32 + bits(7, 5, 0), 1U << field(word, 12, 2));
  }
  if ((word & 0x707f) == 0x13) return use(base, signed_field(word, 20, 12), 0);  // addi
  if ((word & 0xf07f) == (0x8002 | kSp << 2)) return use(kSp, 0, 0);             // c.mv
  switch (word & 0xe003) {
    case 0x0000:  // c.addi4spn
      return use(kSp, bits(11, 2, 4) | bits(7, 4, 6) | bits(6, 1, 2) | bits(5, 1, 3), 0);
    case 0xc000:  // c.sw
      return use(short_base, bits(10, 3, 3) | bits(6, 1, 2) | bits(5, 1, 6), 4);
    case 0xa000:  // c.fsd
    case 0xe000:  // c.sd
      return use(short_base, bits(10, 3, 3) | bits(5, 2, 6), 8);
    case 0xc002:  // c.swsp
      return use(kSp, bits(9, 4, 2) | bits(7, 2, 6), 4);
    case 0xa002:  // c.fsdsp
    case 0xe002:  // c.sdsp
      return use(kSp, bits(10, 3, 3) | bits(7, 3, 6), 8);
    default:
      return {.length = found.size, .branches = found.flow != TVM_RISCV_GOES_ON};
  }
}

Effect effect_of(const Architecture& machine, std::string_view code) {
  std::uint32_t word = 0;
  std::memcpy(&word, code.data(), std::min(code.size(), sizeof word));
  switch (machine.instructions) {
    case InstructionSet::kX86:
      if (machine.word_size == 8) return x86_effect(code);
      break;
    case InstructionSet::kArm:
      return arm_effect(word);
    case InstructionSet::kArm64:
      return arm64_effect(word);
    case InstructionSet::kRiscv:
      return riscv_effect(word);
  }
  return {.length = code.size()};
}

}  // namespace

std::vector<StackUse> stack_uses(ElfFile& file, const Range& code) {
  std::vector<StackUse> uses;
  const std::string_view bytes = file.bytes_at(code.begin).substr(0, code.end - code.begin);
  Address run_start = code.begin;
  for (std::size_t at = 0; at < bytes.size();) {
    const Effect effect = effect_of(file.architecture(), bytes.substr(at));
    const Range instruction{code.begin + at, code.begin + at + effect.length};
    if (effect.base) {
      uses.push_back({instruction, run_start, *effect.base, effect.offset, effect.stored});
    }
    if (effect.branches) run_start = instruction.end;
    at += effect.length;
  }
  return uses;
}

}  // namespace tapvm::target
