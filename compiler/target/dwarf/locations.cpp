// SPDX-License-Identifier: GPL-2.0-or-later
// DWARF expressions and location lists, reduced to the operations of model/debug_info.hpp.
#include <algorithm>
#include <cstring>
#include <span>

#include "compiler/target/dwarf/dies.hpp"

namespace tapvm::target {
namespace {

/// These have no operand, and keep their numbers.
bool is_bare(unsigned atom) {
  switch (atom) {
    case DW_OP_dup:
    case DW_OP_drop:
    case DW_OP_over:
    case DW_OP_swap:
    case DW_OP_rot:
    case DW_OP_and:
    case DW_OP_div:
    case DW_OP_minus:
    case DW_OP_mul:
    case DW_OP_neg:
    case DW_OP_not:
    case DW_OP_or:
    case DW_OP_plus:
    case DW_OP_shl:
    case DW_OP_shr:
    case DW_OP_shra:
    case DW_OP_xor:
    case DW_OP_eq:
    case DW_OP_ge:
    case DW_OP_gt:
    case DW_OP_le:
    case DW_OP_lt:
    case DW_OP_ne:
    case DW_OP_call_frame_cfa:
    case DW_OP_stack_value:
      return true;
    default:
      return false;
  }
}

/// These tell where a value once was, or what a vanished pointer pointed to.
bool is_unknowable(unsigned atom) {
  return atom == DW_OP_entry_value || atom == DW_OP_GNU_entry_value ||
         atom == DW_OP_implicit_pointer || atom == DW_OP_GNU_implicit_pointer ||
         atom == DW_OP_GNU_parameter_ref;
}

Operation from_block(const Dwarf_Block& block) {
  std::int64_t value = 0;
  if (block.length > sizeof value) return {};
  std::memcpy(&value, block.data, block.length);
  return {Operation::kWideConstant, value};
}

/// Clang widens and narrows values so, and GCC also asks for unsigned arithmetic.
Operation conversion(Dwarf_Attribute* attribute, const Dwarf_Op& op) {
  if (op.number == 0) return {Operation::kConvert, 0};
  Dwarf_Die type;
  if (dwarf_getlocation_die(attribute, &op, &type) != 0) return {};
  const auto size = static_cast<std::int64_t>(number_of(type, DW_AT_byte_size).value_or(0));
  if (size != 1 && size != 2 && size != 4 && size != 8) return {};
  switch (number_of(type, DW_AT_encoding).value_or(0)) {
    case DW_ATE_signed:
    case DW_ATE_signed_char:
      return {Operation::kConvert, -size};
    case DW_ATE_unsigned:
    case DW_ATE_unsigned_char:
    case DW_ATE_boolean:
      return {Operation::kConvert, size};
    default:
      return {};
  }
}

Operation translate_one(Dwarf_Attribute* attribute, const Dwarf_Op& op, unsigned word_size) {
  const unsigned atom = op.atom;
  const auto number = static_cast<std::int64_t>(op.number);
  if (is_bare(atom)) return {static_cast<Operation::Code>(atom), 0};
  if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) return {Operation::kConstant, atom - DW_OP_lit0};
  if (atom >= DW_OP_reg0 && atom <= DW_OP_reg31) return {Operation::kRegister, atom - DW_OP_reg0};
  if (atom >= DW_OP_const1u && atom <= DW_OP_consts) return {Operation::kConstant, number};
  Dwarf_Block block;
  Dwarf_Attribute indirect;
  Dwarf_Addr address = 0;
  switch (atom) {
    case DW_OP_addr:
    case DW_OP_regx:
    case DW_OP_fbreg:
    case DW_OP_plus_uconst:
    case DW_OP_piece:
    case DW_OP_deref_size:
      return {static_cast<Operation::Code>(atom), number};
    case DW_OP_deref:
      return {Operation::kLoad, word_size};
    case DW_OP_bit_piece:
      return {Operation::kPiece, op.number2 == 0 && number % 8 == 0 ? number / 8 : 0};
    case DW_OP_implicit_value:
      if (dwarf_getlocation_implicit_value(attribute, &op, &block) != 0) return {};
      return from_block(block);
    case DW_OP_convert:
    case DW_OP_GNU_convert:
      return conversion(attribute, op);
    case DW_OP_addrx:
    case DW_OP_GNU_addr_index:
      if (dwarf_getlocation_attr(attribute, &op, &indirect) != 0) return {};
      if (dwarf_formaddr(&indirect, &address) != 0) return {};
      return {Operation::kAddress, static_cast<std::int64_t>(address)};
    default:
      return {};
  }
}

/// Translates the description of one piece, or of a whole variable.
void append_part(Dwarf_Attribute* attribute, std::span<const Dwarf_Op> part, unsigned word_size,
                 Program& program) {
  const std::size_t start = program.size();
  for (const Dwarf_Op& op : part) {
    if (is_unknowable(op.atom)) return program.resize(start);
    if (op.atom == DW_OP_nop) continue;
    const bool is_short = op.atom >= DW_OP_breg0 && op.atom <= DW_OP_breg31;
    if (is_short || op.atom == DW_OP_bregx) {
      const auto number = static_cast<std::int64_t>(op.number);
      const auto offset = is_short ? number : static_cast<std::int64_t>(op.number2);
      program.push_back({Operation::kRegisterValue, is_short ? op.atom - DW_OP_breg0 : number});
      if (offset != 0) program.push_back({Operation::kPlusConstant, offset});
      continue;
    }
    program.push_back(translate_one(attribute, op, word_size));
    if (program.back().code == Operation::kUnsupported) {
      program.resize(start);
      return program.push_back({});
    }
  }
}

Program constant_program(Dwarf_Die die) {
  Dwarf_Attribute attribute;
  if (dwarf_attr_integrate(&die, DW_AT_const_value, &attribute) == nullptr) return {};
  if (const auto value = constant_of(attribute)) return {{Operation::kWideConstant, *value}};
  Dwarf_Block block;
  return {dwarf_formblock(&attribute, &block) == 0 ? from_block(block) : Operation{}};
}

}  // namespace

Program translate(Dwarf_Attribute* attribute, const Dwarf_Op* operations, std::size_t count,
                  unsigned word_size) {
  Program program;
  const std::span<const Dwarf_Op> all(operations, count);
  std::size_t start = 0;
  for (std::size_t i = 0; i < count; ++i) {
    if (all[i].atom != DW_OP_piece && all[i].atom != DW_OP_bit_piece) continue;
    append_part(attribute, all.subspan(start, i - start), word_size, program);
    program.push_back(translate_one(attribute, all[i], word_size));
    start = i + 1;
  }
  append_part(attribute, all.subspan(start), word_size, program);
  return program;
}

LocationList locations_of(Dwarf_Die die, unsigned attribute) {
  LocationList list;
  Dwarf_Attribute found;
  if (dwarf_attr_integrate(&die, attribute, &found) == nullptr) {
    list.everywhere = constant_program(die);
    return list;
  }
  // Go writes an expression in a form that libdw refuses, but whose bytes are those of the right
  // one.
  constexpr unsigned kOneByteNumbers = 0x80;
  if (found.form == DW_FORM_block1 && *found.valp < kOneByteNumbers) found.form = DW_FORM_exprloc;
  Dwarf_Die unit;
  std::uint8_t word_size = 0;
  dwarf_diecu(&die, &unit, &word_size, nullptr);

  Dwarf_Addr base = 0;
  Range range;
  Dwarf_Op* operations = nullptr;
  std::size_t count = 0;
  for (ptrdiff_t next = 0; (next = dwarf_getlocations(&found, next, &base, &range.begin, &range.end,
                                                      &operations, &count)) > 0;) {
    Program program = translate(&found, operations, count, word_size);
    if (range.begin == 0 && range.end == ~Dwarf_Addr{0}) {
      list.everywhere = std::move(program);
    } else if (!program.empty() || range.begin == range.end) {
      list.entries.push_back({range, std::move(program)});
    }
  }
  return list;
}

}  // namespace tapvm::target
