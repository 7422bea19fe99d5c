// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <Zydis/Zydis.h>

#include <array>
#include <optional>
#include <span>
#include <string_view>

namespace tapvm::target {

/// An instruction of x86-64.
struct DecodedX86 {
  ZydisDecodedInstruction head;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands;

  /// Those that it only implies come last.
  [[nodiscard]] std::span<const ZydisDecodedOperand> all_operands() const {
    return std::span(operands).first(head.operand_count);
  }
};

/// The instruction at the start of some bytes, if they hold one.
[[nodiscard]] inline std::optional<DecodedX86> decode_x86_64(std::string_view code) {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  std::optional<DecodedX86> decoded(std::in_place);
  if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code.data(), code.size(), &decoded->head,
                                           decoded->operands.data()))) {
    decoded.reset();
  }
  return decoded;
}

/// The DWARF number of the general or vector register that this is part of.
[[nodiscard]] inline std::optional<unsigned> dwarf_number_of(ZydisRegister part) {
  constexpr auto kGeneral =
      std::to_array<unsigned>({0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15});
  constexpr unsigned kFirstVector = 17;
  const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part);
  if (whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15) {
    return kGeneral[whole - ZYDIS_REGISTER_RAX];
  }
  if (whole >= ZYDIS_REGISTER_ZMM0 && whole <= ZYDIS_REGISTER_ZMM15) {
    return kFirstVector + (whole - ZYDIS_REGISTER_ZMM0);
  }
  return std::nullopt;
}

}  // namespace tapvm::target
