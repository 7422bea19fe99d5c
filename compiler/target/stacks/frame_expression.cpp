// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/stacks/frame_expression.hpp"

#include <vector>

namespace tapvm::target {
namespace {

enum ExpressionOpcode : std::uint8_t {
  kDereference = 0x06,
  kAnd = 0x1a,
  kPlus = 0x22,
  kPlusConstant,
  kShiftLeft,
  kAtLeast = 0x2a,
  kLiteral = 0x30,
  kRegisterPlus = 0x70,
};

constexpr std::uint8_t kOpcodesInRange = 32;
constexpr std::uint8_t kNoBase = 0xff;

struct Term {
  std::uint8_t base = kNoBase;
  std::uint64_t offset = 0;
};

bool combine(std::uint8_t opcode, Term& left, const Term& right) {
  if (right.base != kNoBase || (left.base != kNoBase && opcode != kPlus)) return false;
  if (opcode == kPlus) left.offset += right.offset;
  if (opcode == kAnd) left.offset &= right.offset;
  if (opcode == kShiftLeft) left.offset <<= right.offset % 64;
  if (opcode == kAtLeast) left.offset = left.offset >= right.offset ? 1 : 0;
  return opcode == kPlus || opcode == kAnd || opcode == kShiftLeft || opcode == kAtLeast;
}

}  // namespace

FrameExpression reduce(Cursor expression, unsigned pc_register, std::optional<Address> pc) {
  std::vector<Term> stack{{pc ? kNoBase : std::uint8_t{TVM_UNWIND_FRAME}}};
  Recovery::How how = Recovery::kIs;
  bool depends_on_pc = false;
  while (!expression.empty()) {
    const std::uint8_t opcode = expression.byte();
    const auto base = static_cast<std::uint8_t>(opcode - kRegisterPlus);
    if (opcode >= kLiteral && opcode < kLiteral + kOpcodesInRange) {
      stack.push_back({kNoBase, std::uint64_t{opcode} - kLiteral});
    } else if (base == pc_register && pc) {
      // Only its low bits are of use, and loading the file leaves those as they are.
      stack.push_back({kNoBase, *pc + expression.number(true)});
      depends_on_pc = true;
    } else if (base < kOpcodesInRange) {
      stack.push_back({base, expression.number(true)});
    } else if (opcode == kPlusConstant) {
      stack.back().offset += expression.number();
    } else if (opcode == kDereference && expression.empty()) {
      how = Recovery::kAt;
    } else if (stack.size() >= 2 && combine(opcode, stack[stack.size() - 2], stack.back())) {
      stack.pop_back();
    } else {
      return {};
    }
  }
  if (stack.back().base == kNoBase || expression.overrun()) return {};
  return {{how, stack.back().base, static_cast<std::int32_t>(stack.back().offset)}, depends_on_pc};
}

}  // namespace tapvm::target
