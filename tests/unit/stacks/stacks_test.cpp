// SPDX-License-Identifier: GPL-2.0-or-later
// The tables about programs, made from this machine's C library.
#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <cstring>
#include <random>

#include "compiler/target/model/error.hpp"
#include "compiler/target/stacks/thumb_code.hpp"
#include "compiler/target/stacks/unwind_rules.hpp"
#include "compiler/target/stacks/user_table.hpp"

namespace tapvm::target {
namespace {

Dl_info c_library() {
  Dl_info info{};
  dladdr(dlsym(RTLD_DEFAULT, "qsort"), &info);
  return info;
}

tvm_bytes bytes_of(const std::string& text) {
  return {text.data(), static_cast<u32>(text.size())};
}

/// What the rule at an address says of one register.
Recovery recovery_at(const UnwindRules& rules, Address address, unsigned target) {
  const auto span = std::partition_point(rules.spans().begin(), rules.spans().end(),
                                         [&](const auto& each) { return each.end <= address; });
  if (span == rules.spans().end() || span->begin > address) return {Recovery::kLost};
  const tvm_bytes words = bytes_of(rules.words());
  u32 at = span->rule;
  for (u32 steps = tvm_user_word(words, at++) & TVM_UNWIND_STEPS; steps > 0; --steps, at += 2) {
    const u32 step = tvm_user_word(words, at);
    if ((step & 0xff) != target) continue;
    return {static_cast<Recovery::How>(step >> 16), static_cast<std::uint8_t>(step >> 8),
            static_cast<std::int32_t>(tvm_user_word(words, at + 1))};
  }
  return {};
}

auto parts_of(const Recovery& recovery) {
  return std::tuple<int, int, int>(recovery.how, recovery.base, recovery.offset);
}

bool is_signal_return(Dwarf_CFI* table, Address address) {
  Dwarf_Frame* found = nullptr;
  bool is_signal = false;
  if (dwarf_cfi_addrframe(table, address, &found) != 0) return false;
  const std::unique_ptr<Dwarf_Frame, void (*)(void*)> frame(found, std::free);
  dwarf_frame_info(found, nullptr, nullptr, &is_signal);
  return is_signal;
}

TEST(CallFrames, AgreeWithLibdw) {
  constexpr unsigned kFramePointer = 6;
  ElfFile file(c_library().dli_fname);
  UnwindRules rules(file.architecture().stack_pointer);
  read_call_frames(file, ".eh_frame", file, rules);
  const std::unique_ptr<Dwarf_CFI, int (*)(Dwarf_CFI*)> theirs(dwarf_getcfi_elf(file.handle()),
                                                               dwarf_cfi_end);
  const Section& text = *file.find_section(".text");
  unsigned compared = 0;
  for (Address address = text.address, end = 0; address < text.address + text.size; address = end) {
    SCOPED_TRACE(address);
    const Recovery ours = recovery_at(rules, address, TVM_UNWIND_FRAME);
    Dwarf_Frame* found = nullptr;
    end = address + 1;
    if (dwarf_cfi_addrframe(theirs.get(), address, &found) != 0) {
      ASSERT_EQ(ours.how == Recovery::kLost, !is_signal_return(theirs.get(), address + 1));
      continue;
    }
    const std::unique_ptr<Dwarf_Frame, void (*)(void*)> frame(found, std::free);
    dwarf_frame_info(found, nullptr, &end, nullptr);
    Dwarf_Op room[3];
    Dwarf_Op* code = nullptr;
    std::size_t size = 0;
    ASSERT_EQ(dwarf_frame_cfa(found, &code, &size), 0);
    // An outermost frame has no steps.
    if (code->atom != DW_OP_bregx || ours.how == Recovery::kUnchanged) continue;
    ASSERT_EQ(parts_of(ours), std::tuple(int{Recovery::kIs}, static_cast<int>(code->number),
                                         static_cast<int>(code->number2)));
    ASSERT_EQ(dwarf_frame_register(found, kFramePointer, room, &code, &size), 0);
    const Recovery saved = recovery_at(rules, address, kFramePointer);
    ASSERT_EQ(saved.how == Recovery::kUnchanged, size == 0);
    if (size == 2 && code->atom == DW_OP_call_frame_cfa && code[1].atom == DW_OP_plus_uconst) {
      ASSERT_EQ(parts_of(saved),
                std::tuple(int{Recovery::kAt}, TVM_UNWIND_FRAME, static_cast<int>(code[1].number)));
    }
    ++compared;
  }
  EXPECT_GT(compared, 10000U);
}

TEST(CallFrames, AnEntryOfThePltPushesOneWord) {
  ElfFile file(c_library().dli_fname);
  UnwindRules rules(file.architecture().stack_pointer);
  read_call_frames(file, ".eh_frame", file, rules);
  const Address entry = file.find_section(".plt")->address + 32;
  EXPECT_EQ(recovery_at(rules, entry + 10, TVM_UNWIND_FRAME).offset, 8);
  EXPECT_EQ(recovery_at(rules, entry + 11, TVM_UNWIND_FRAME).offset, 16);
}

TEST(CallFrames, DamageGivesAnErrorOrRulesThatAreApart) {
  std::mt19937 random(1);  // NOLINT(cert-msc*): the same damage in every run.
  unsigned survived = 0;
  for (int round = 0; round < 15; ++round) {
    ElfFile file(c_library().dli_fname);
    const std::string_view bytes = file.contents(".eh_frame");
    for (int i = 0; i < 10; ++i) {
      const_cast<char&>(bytes[random() % bytes.size()]) = static_cast<char>(random());
    }
    UnwindRules rules(file.architecture().stack_pointer);
    try {
      read_call_frames(file, ".eh_frame", file, rules);
    } catch (const Error& error) {
      EXPECT_TRUE(std::string_view(error.what()).ends_with("its section .eh_frame is damaged"));
      continue;
    }
    Address end = 0;
    for (const UnwindRules::Span& span : rules.spans()) {
      ASSERT_TRUE(span.begin >= end && span.end > span.begin);
      end = span.end;
    }
    ++survived;
  }
  EXPECT_GT(survived, 0U);
}

TEST(ArmCode, FollowsPrologueEpilogueAndEarlyExit) {
  const std::pair<std::uint32_t, int> function[] = {
      {0xe3500000, 0},   // cmp r0, #0
      {0x0a000007, 0},   // beq out
      {0xe92d4010, 0},   // push {r4, lr}
      {0xe24dd010, 8},   // sub sp, sp, #16
      {0x1a000003, 24},  // bne fail
      {0xe28dd010, 24},  // add sp, sp, #16
      {0xe8bd4010, 8},   // pop {r4, lr}
      {0xe12fff1e, 0},   // bx lr
      {0xe1a00000, -1},  // not reached
      {0xebfffff0, -1},  // fail: bl abort, which only .ARM.exidx can describe
      {0xe12fff1e, 0},   // out: bx lr
  };
  std::string code;
  for (const auto& [word, depth] : function) append_word(code, word);
  UnwindRules rules(kArmSp);
  follow_arm_code(code, 0, {}, rules);
  rules.end_layer();
  for (Address i = 0; i < std::size(function); ++i) {
    const int depth = function[i].second;
    const Recovery frame = recovery_at(rules, i * 4, TVM_UNWIND_FRAME);
    EXPECT_EQ(frame.how == Recovery::kLost ? -1 : frame.offset, depth) << i;
    if (depth < 0) continue;
    EXPECT_EQ(parts_of(recovery_at(rules, i * 4, TVM_UNWIND_PC)),
              parts_of(depth > 0 ? Recovery{Recovery::kAt, TVM_UNWIND_FRAME, -4}
                                 : Recovery{Recovery::kIs, kArmLr, 0}));
  }
}

TEST(ThumbCode, HasARuleOnlyWhereItHolds) {
  // Each halfword, and the frame's size there; -1 for no rule.
  const std::pair<std::uint16_t, int> function[] = {
      {0x2800, 0},                   // cmp r0, #0
      {0xd00b, 0},                   // beq out
      {0xe92d, 0},   {0x4010, 0},    // push.w {r4, lr}
      {0xf5ad, -1},  {0x7d00, -1},   // sub.w sp, sp, #512
      {0x3801, 520},                 // again: subs r0, #1
      {0xd1fd, 520},                 // bne again
      {0xf7ff, 520}, {0xfffe, 520},  // bl
      {0xf50d, 520}, {0x7d00, 520},  // add.w sp, sp, #512
      {0xbd10, -1},                  // pop {r4, pc}
      {0x4798, 520},                 // blx r3, which only an exception leads to
      {0x4770, 0},                   // out: bx lr
      {0x0000, -1},                  // not reached
  };
  std::string code;
  for (const auto& [half, depth] : function) {
    code += {static_cast<char>(half), static_cast<char>(half >> 8)};
  }
  UnwindRule at_calls = kArmLeafRule;
  at_calls.frame.offset = 520;
  UnwindRules rules(kArmSp);
  follow_thumb_code(code, 0, at_calls, rules);
  rules.end_layer();
  for (Address i = 0; i < std::size(function); ++i) {
    const Recovery frame = recovery_at(rules, i * 2, TVM_UNWIND_FRAME);
    EXPECT_EQ(frame.how == Recovery::kLost ? -1 : frame.offset, function[i].second) << i;
  }
}

/// The frame's size at each unit of code, if the functions save r4 and lr and take 8 bytes more.
template <typename Unit>
void expect_unnamed_frames(const std::vector<std::pair<Unit, int>>& units) {
  std::string code;
  for (const auto& [unit, depth] : units) {
    for (unsigned byte = 0; byte < sizeof unit; ++byte) code += static_cast<char>(unit >> 8 * byte);
  }
  UnwindRule at_calls = kArmLeafRule;
  at_calls.frame.offset = 16;
  at_calls.registers[4] = {Recovery::kAt, kArmSp, 8};
  at_calls.registers[kArmLr] = {Recovery::kAt, kArmSp, 12};
  UnwindRules rules(kArmSp);
  follow_unnamed_code(code, 0, at_calls, rules);
  rules.end_layer();
  for (Address i = 0; i < units.size(); ++i) {
    const Recovery frame = recovery_at(rules, i * sizeof(Unit), TVM_UNWIND_FRAME);
    EXPECT_EQ(frame.how == Recovery::kLost ? -1 : frame.offset, units[i].second) << i;
  }
}

TEST(UnnamedCode, ArmFunctionsAreFoundByTheirPushes) {
  expect_unnamed_frames<std::uint32_t>({
      {0xe92d4010, 0},   // push {r4, lr}
      {0xe24dd008, 8},   // sub sp, sp, #8
      {0xebfffff0, 16},  // bl abort
      {0xe3500000, -1},  // The next function: cmp r0, #0
      {0x012fff1e, -1},  // bxeq lr
      {0xe92d4013, 0},   // push {r0, r1, r4, lr}
      {0x908ff100, 16},  // addls pc, pc, r0, lsl #2
      {0xea000002, 16},  // b out
      {0xea000000, 16},  // b one
      {0xea000000, 16},  // b out
      {0xe3a00001, 16},  // one: mov r0, #1
      {0xe28dd008, 16},  // out: add sp, sp, #8
      {0xe8bd8010, 8},   // pop {r4, pc}
  });
}

TEST(UnnamedCode, ThumbFunctionsAreFoundByTheirPushes) {
  expect_unnamed_frames<std::uint16_t>({
      {0xb510, 0},   // push {r4, lr}
      {0xb082, -1},  // sub sp, #8
      {0x4798, 16},  // blx r3, which never returns
      {0x2800, -1},  // The next function: cmp r0, #0
      {0xd003, -1},  // beq out
      {0xb513, 0},   // push {r0, r1, r4, lr}
      {0x3001, 16},  // adds r0, #1
      {0xb002, 16},  // add sp, #8
      {0xbd10, -1},  // pop {r4, pc}
      {0x4770, -1},  // out: bx lr
  });
}

TEST(UserTable, NamesAFunctionAndRefusesADamagedHeader) {
  const Dl_info library = c_library();
  ElfFile file(library.dli_fname);
  const std::string table = make_user_table("/lib/c", file, nullptr, TVM_USER_NEEDS_SYMBOLS);
  ASSERT_EQ(tvm_user_table_check(bytes_of(table)), nullptr);
  EXPECT_STREQ(tvm_user_path(bytes_of(table)).data, "/lib/c");
  const auto place = static_cast<char*>(library.dli_saddr) - static_cast<char*>(library.dli_fbase);
  const tvm_bytes symbol = tvm_user_entry(bytes_of(table), TVM_USER_SYMBOLS, TVM_USER_SYMBOL_WORDS,
                                          static_cast<u32>(place) + 1);
  EXPECT_STREQ(tvm_user_string(bytes_of(table), tvm_user_word(symbol, 2)).data, "qsort");

  EXPECT_NE(tvm_user_table_check({table.data(), 8}), nullptr);
  for (std::size_t field = 0; field < TVM_USER_FIELDS; ++field) {
    std::string damaged = table;
    std::memset(&damaged[field * 4], 0xff, 4);
    const bool is_free = field == TVM_USER_END || field == TVM_USER_MARK_PLACE;
    EXPECT_EQ(tvm_user_table_check(bytes_of(damaged)) == nullptr, is_free) << field;
  }
  std::string endless = table;
  const tvm_bytes strings = tvm_user_part(bytes_of(table), TVM_USER_STRINGS);
  endless[strings.data + strings.size - 1 - table.data()] = 'x';
  EXPECT_NE(tvm_user_table_check(bytes_of(endless)), nullptr);
}

}  // namespace
}  // namespace tapvm::target
