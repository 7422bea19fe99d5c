// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/object/evaluator.hpp"
#include "tests/unit/target/fixture.hpp"

namespace tapvm::target::testing {
namespace {

using O = Operation;

std::string evaluated(const std::string& architecture, const Program& program,
                      const Moment& moment = {}) {
  Target target(options_for(built_kernel(architecture), Source::Symbols));
  return to_string(evaluate(target.kernel(), program, moment));
}

TEST(Evaluator, SpellsOutTheWordSize) {
  const Program shift{{O::kRegisterValue, 1},
                      {O::kPlusConstant, -1},
                      {O::kConstant, 4},
                      {O::kShiftRight},
                      {O::kStackValue}};
  EXPECT_EQ(evaluated("x86_64", shift), "(r1 + -1) >> 4");
  EXPECT_EQ(evaluated("arm", shift), "((r1 + -1) & 4294967295) >> 4");
  const Program greater{
      {O::kRegisterValue, 1}, {O::kRegisterValue, 2}, {O::kGreater}, {O::kStackValue}};
  EXPECT_EQ(evaluated("x86_64", greater), "r2 < r1");
  EXPECT_EQ(evaluated("arm", greater), "signed4(r2) < signed4(r1)");
}

TEST(Evaluator, ConvertsBetweenIntegerTypes) {
  const auto converted = [](std::int64_t from, std::int64_t to) {
    return evaluated(
        "x86_64",
        {{O::kRegisterValue, 1}, {O::kConvert, from}, {O::kConvert, to}, {O::kStackValue}});
  };
  EXPECT_EQ(converted(-4, -8), "signed4(r1)");
  EXPECT_EQ(converted(2, 8), "r1 & 65535");
  const Program unsigned_quotient{{O::kRegisterValue, 1}, {O::kConvert, 8}, {O::kConstant, 3},
                                  {O::kConvert, 8},       {O::kDivide},     {O::kStackValue}};
  EXPECT_EQ(evaluated("x86_64", unsigned_quotient), "gone");
}

TEST(Evaluator, ResolvesTheFrameAtEachAddress) {
  Frame frame;
  frame.base.everywhere = {{O::kFrameAddress}};
  frame.address.entries = {{{100, 110}, {{O::kRegisterValue, 7}, {O::kPlusConstant, 32}}}};
  const Program slot{{O::kFrameOffset, -24}, {O::kLoad, 8}};
  EXPECT_EQ(evaluated("x86_64", slot, {&frame, 109, false}), "mem(load8(r7 + 8))");
  EXPECT_EQ(evaluated("x86_64", slot, {&frame, 110, false}), "gone");
  frame.base.everywhere = {{O::kFrameOffset, 0}};
  EXPECT_EQ(evaluated("x86_64", slot, {&frame, 100, false}), "gone");
}

TEST(Evaluator, WhatItCannotTellIsGone) {
  EXPECT_EQ(evaluated("arm", {{O::kRegister, 256}}), "gone");
  EXPECT_EQ(evaluated("arm", {{O::kUnsupported}}), "gone");
  EXPECT_EQ(evaluated("arm", {{O::kPlus}}), "gone");
  EXPECT_EQ(evaluated("arm", {{O::kPiece, 4}, {O::kRegister, 3}, {O::kPiece, 4}}),
            "{gone:4, r3:4}");
  Program doubling{{O::kRegisterValue, 1}};
  for (int i = 0; i < 100; ++i) doubling.insert(doubling.end(), {{O::kDuplicate}, {O::kPlus}});
  EXPECT_EQ(evaluated("arm", doubling), "gone");
}

TEST(Evaluator, AnEmptyRangeHoldsOnlyOnArrival) {
  LocationList list;
  list.entries = {{{8, 8}, {{O::kRegister, 1}}}, {{8, 12}, {{O::kRegister, 2}}}};
  EXPECT_EQ(program_at(list, 8, true)->front().operand, 1);
  EXPECT_EQ(program_at(list, 8, false)->front().operand, 2);
  EXPECT_EQ(program_at(list, 12, true), nullptr);
}

TEST(Location, SlicesAcrossPieces) {
  const Location location{{{Piece::Kind::Value, Expression::reg(3), 4},
                           {Piece::Kind::Memory, Expression::reg(13), 8},
                           {Piece::Kind::Gone, {}, 4}},
                          {}};
  EXPECT_EQ(to_string(location.slice(2, 2)), "r3 >> 16");
  EXPECT_EQ(to_string(location.slice(8, 4)), "mem(r13 + 4)");
  EXPECT_EQ(to_string(location.slice(0, 8)), "(r3 & 4294967295) | (load4(r13) << 32)");
  EXPECT_TRUE(location.slice(0, 12).is_gone());
  EXPECT_TRUE(location.slice(8, 8).is_gone());
  EXPECT_TRUE(location.slice(16, 4).is_gone());
  EXPECT_TRUE(Location::value(Expression::reg(0)).slice(8, 4).is_gone());
}

TEST(Architecture, GoesBySeveralNames) {
  EXPECT_EQ(find_architecture("armv6l")->name, "arm");
  EXPECT_EQ(find_architecture("armv7b"), nullptr);
  const Architecture& x86 = *find_architecture("amd64");
  EXPECT_EQ(x86.dwarf_register(5)->name, "rdi");
  EXPECT_EQ(x86.find_register("edi")->slot, x86.dwarf_register(5)->slot);
}

}  // namespace
}  // namespace tapvm::target::testing
