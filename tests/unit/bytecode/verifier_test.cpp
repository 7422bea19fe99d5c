// SPDX-License-Identifier: GPL-2.0-or-later
// Each case breaks a valid program in one way, and names the rule that must refuse it.
#include <gtest/gtest.h>

#include "bytecode/format/crc32.h"
#include "tests/unit/bytecode/assembler.hpp"

namespace tapvm::test {
namespace {

constexpr int kInt = 0;
constexpr int kText = 1;
constexpr int kTable = 2;
constexpr int kStats = 3;
constexpr int kCounter = 4;
constexpr int kSetting = 5;

// Function 0 takes an integer and a string and returns an integer. Function 1 is a timer's handler,
// still open, which may write what is under lock 1 and add to what is per-CPU.
Assembler start() {
  Assembler a;
  a.scalar(TVM_TYPE_INT, 1);
  a.scalar(TVM_TYPE_STRING, 1);
  a.array(TVM_TYPE_INT, 1, 2);
  a.globals.back().string_keys = 2;
  a.array(TVM_TYPE_AGGREGATE, 1);
  a.scalar(TVM_TYPE_INT, TVM_LOCK_PER_CPU);
  a.scalar(TVM_TYPE_INT, TVM_LOCK_NONE);
  tvm_function& callee = a.function();
  callee.result = TVM_TYPE_INT;
  callee.int_parameters = callee.string_parameters = 1;
  a.emit(TVM_RET_I, {r(0)});
  tvm_function& handler = a.handler(TVM_PROBE_TIMER);
  handler.read_locks = 1;
  handler.write_locks = 2;
  return a;
}

struct Fault {
  tvm_rule rule;
  int line;
  void (*make)(Assembler& a);
};

#define FAULT(rule, ...)                                         \
  Fault {                                                        \
    TVM_RULE_##rule, __LINE__, [](Assembler& a) { __VA_ARGS__; } \
  }

// clang-format off
std::vector<Fault> declaration_faults() {
  return {
    FAULT(STRING, a.intern(std::string("a\0b", 3))), FAULT(INDEX, a.globals[kInt].name = 99),
        FAULT(INDEX, a.globals[kText].initial = -1), FAULT(INDEX, a.globals[kInt].lock = 32),
        FAULT(INDEX, a.functions[0].name = 99), FAULT(INDEX, a.sites[0].handler = 2),
        FAULT(INDEX, a.sites[0].point = 99), FAULT(INDEX, a.sites[0].name = 99),
        FAULT(INDEX, a.sites[0].function_name = 99), FAULT(INDEX, a.sites[0].module = 99),
        FAULT(INDEX, a.sites[0].symbol = 99), FAULT(INDEX, a.addresses.push_back({0, 99, 0})),
        FAULT(INDEX, a.settings.push_back({0, 99})),
        FAULT(SITE, a.sites[0].kind = TVM_PROBE_UPROBE, a.sites[0].symbol = a.intern("/a"),
              a.sites[0].flags = TVM_SITE_EXITS),
        FAULT(TABLE, a.tables.push_back({TVM_TABLE_EXITS, {"\0\0\0\0\0", 5}})),
        FAULT(TABLE, a.tables.push_back({TVM_TABLE_EXITS, {"none-at-role-up-", 16}})),
        FAULT(INDEX, a.locations.push_back({0, 99, 1, 1, 0, 0})),
        FAULT(GLOBAL, a.globals[kInt].type = TVM_TYPE_NONE),
        FAULT(GLOBAL, a.globals[kInt].type = TVM_TYPE_AGGREGATE),
        FAULT(GLOBAL, a.globals[kInt].key_count = 1),
        FAULT(GLOBAL, a.globals[kTable].flags |= 0x80),
        FAULT(GLOBAL, a.globals[kTable].flags |= 1 << TVM_GLOBAL_STACK_KEYS_SHIFT),
        FAULT(GLOBAL, a.globals[kTable].key_count = TVM_MAX_KEYS + 1),
        FAULT(GLOBAL, a.globals[kTable].string_keys = 4),
        FAULT(GLOBAL, a.globals[kTable].capacity = TVM_MAX_CAPACITY + 1),
        FAULT(GLOBAL, a.globals[kTable].histogram = TVM_HISTOGRAM_LOG),
        FAULT(GLOBAL, a.globals[kStats].variance_shift = 63),
        FAULT(GLOBAL_LOCK, a.globals[kText].lock = TVM_LOCK_PER_CPU),
        FAULT(GLOBAL_LOCK, a.globals[kTable].lock = TVM_LOCK_PER_CPU;
              a.globals[kTable].flags |= TVM_GLOBAL_WRAPS),
        FAULT(HISTOGRAM, a.globals[kStats].histogram = 3),
        FAULT(HISTOGRAM, a.globals[kStats].histogram = TVM_HISTOGRAM_LINEAR),
        FAULT(HISTOGRAM, a.globals[kStats].histogram = TVM_HISTOGRAM_LINEAR;
              a.globals[kStats].step = 1; a.globals[kStats].low = INT64_MIN;
              a.globals[kStats].high = INT64_MAX),
        FAULT(TABLE, a.tables.push_back({7, {"", 0}})),
        FAULT(TABLE, a.tables.push_back({TVM_TABLE_REGEX, {"junk", 4}})),
        FAULT(FUNCTION, a.functions[0].int_registers = TVM_MAX_INT_REGISTERS + 1),
        FAULT(FUNCTION, a.functions[0].string_registers = TVM_MAX_STRING_REGISTERS + 1),
        FAULT(FUNCTION, a.functions[0].int_parameters = 5),
        FAULT(FUNCTION, a.functions[0].string_parameters = 5),
        FAULT(FUNCTION, a.functions[0].result = TVM_TYPE_AGGREGATE),
        FAULT(FUNCTION, a.functions[0].instruction_count = 0),
        FAULT(FUNCTION, a.functions[0].instruction_count = 2),
        FAULT(FUNCTION, a.functions[0].entry_strings = TVM_MAX_ENTRY_SLOTS + 1),
        FAULT(CONTEXT, a.functions[0].entry_ints = 1), FAULT(GUARD, a.guards.push_back({0, 1, 1})),
        FAULT(GUARD, a.emit(TVM_LOCK); a.guards.push_back({1, 2, 1})),
        FAULT(GUARD, a.emit(TVM_LOCK); a.guards.push_back({1, 2, 3})),
        FAULT(GUARD, a.emit(TVM_LOCK); a.guards = {{1, 2, 2}, {1, 2, 2}}),
        FAULT(SITE, a.sites[0].kind = TVM_PROBE_KIND_COUNT), FAULT(SITE, a.sites[0].amount = 0),
        FAULT(SITE, a.sites[0].spread = -1), FAULT(SITE, a.sites[0].entry_handler = 2),
        FAULT(SITE, a.sites[0].kind = TVM_PROBE_KPROBE), FAULT(SITE, a.sites[0].module = a.intern("m")),
      FAULT(SITE, a.sites[0].kind = TVM_PROBE_TRACEPOINT; a.sites[0].symbol = a.intern("t");
            a.sites[0].amount = TVM_MAX_EVENT_WORDS + 1),
      FAULT(SITE, a.sites[0].kind = TVM_PROBE_SYSCALL; a.sites[0].spread = 3),
      FAULT(SITE, a.sites[0].kind = TVM_PROBE_PROFILE; a.sites[0].amount = -1),
      FAULT(SITE, a.sites[0].kind = TVM_PROBE_PERF; a.sites[0].amount = INT64_MIN),
      FAULT(SITE, a.sites[0].kind = TVM_PROBE_WATCHPOINT; a.sites[0].spread = 4),
      FAULT(SITE, a.sites[0].kind = TVM_PROBE_NETFILTER; a.sites[0].offset = 256),
      FAULT(SITE, a.sites[0].kind = TVM_PROBE_PROCFS_READ; a.sites[0].symbol = a.intern("f");
            a.sites[0].offset = 04755),
      FAULT(HANDLER, a.sites[0].handler = 0),
        FAULT(SITE_CONTEXT, a.functions[1].context = TVM_CONTEXT_REGISTERS),
        FAULT(SITE_CONTEXT, a.functions[1].context = TVM_CONTEXT_ALONE),
        FAULT(SITE_LOCKS, a.functions[1].write_locks = 1U << TVM_LOCK_NONE),
  };
}

std::vector<Fault> instruction_faults() {
  return {
    FAULT(OPCODE, a.emit(TVM_OPCODE_COUNT)),
        FAULT(INDEX, a.emit(TVM_MOVE_S, {s(0), {99, TVM_OPERAND_STRING}})),
        FAULT(INDEX, a.emit(TVM_GLOAD, {r(0), ix(99)})), FAULT(INDEX, a.emit(TVM_CALL, {ix(2)})),
        FAULT(INDEX, a.emit(TVM_INTR, {ix(TVM_INTRINSIC_COUNT)})),
        FAULT(INDEX, a.emit(TVM_PRINT, {ix(99)})),
        FAULT(INDEX, a.emit(TVM_MATCH, {r(0), a.str("x"), ix(0)})),
        FAULT(INDEX, a.emit(TVM_ADDRESS, {r(0), ix(0)})),
        FAULT(OPERAND_TYPE, a.emit(TVM_MOVE, {num(1), num(1)})),
        FAULT(OPERAND_TYPE, a.emit(TVM_MOVE, {s(0), num(1)})),
        FAULT(OPERAND_TYPE, a.emit(TVM_MOVE_S, {s(0), num(1)})),
        FAULT(OPERAND_TYPE, a.emit(TVM_ADD, {r(0), num(1), a.str("x")})),
        FAULT(OPERAND_TYPE, a.emit(TVM_GLOAD, {r(0), ix(kText)})),
        FAULT(OPERAND_TYPE, a.emit(TVM_GLOAD, {r(0), ix(kTable)})),
        FAULT(OPERAND_TYPE, a.emit(TVM_GLOAD_S, {s(0), ix(kInt)})),
        FAULT(OPERAND_TYPE, a.emit(TVM_ACLEAR, {ix(kInt)})),
        FAULT(OPERAND_TYPE, a.emit(TVM_AVALUE_S, {s(0), ix(kTable), num(0)})),
        FAULT(OPERAND_TYPE, a.emit(TVM_EXTRACT, {r(0), ix(kTable), num(0), ix(0)})),
        FAULT(OPERAND_TYPE, a.emit(TVM_HPRINT, {ix(kStats), num(0)})),
        FAULT(REGISTER, a.emit(TVM_MOVE, {r(4), num(1)})),
        FAULT(REGISTER, a.emit(TVM_MOVE_S, {s(0), s(4)})),
        FAULT(REGISTER, a.emit(TVM_PRINT, {a.format("%d"), r(4)})),
        FAULT(SELECTOR, a.emit(TVM_AKEY, {r(0), ix(kTable), num(0), ix(2)})),
        FAULT(SELECTOR, a.emit(TVM_AKEY, {r(0), ix(kTable), num(0), ix(1)})),
        FAULT(SELECTOR, a.emit(TVM_AKEY_S, {s(0), ix(kTable), num(0), ix(0)})),
        FAULT(SELECTOR, a.emit(TVM_APURGE, {ix(kTable), ix(4)})),
        FAULT(SELECTOR, a.emit(TVM_EXTRACT, {r(0), ix(kStats), num(0), ix(TVM_FIGURES)})),
        FAULT(SELECTOR, a.emit(TVM_EXTRACT, {r(0), ix(kStats), num(0), ix(TVM_FIGURE_VARIANCE)})),
        FAULT(SELECTOR, a.emit(TVM_ASORT, {ix(kTable), ix(2), ix(0), num(0)})),
        FAULT(SELECTOR, a.emit(TVM_ASORT, {ix(kTable), ix(TVM_SORT_VALUE + 1), ix(0), num(0)})),
        FAULT(SELECTOR, a.emit(TVM_ASORT, {ix(kTable), ix(0), ix(2), num(0)})),
        FAULT(ENTRY_SLOT, a.emit(TVM_ELOAD, {r(0), ix(0)})),
        FAULT(ENTRY_SLOT, a.emit(TVM_ESTORE_S, {ix(0), a.str("x")})),
        FAULT(ARGUMENTS, a.emit(TVM_CALL_I, {r(0), ix(0), num(1)})),
        FAULT(ARGUMENTS, a.emit(TVM_CALL_I, {r(0), ix(0), a.str("x"), num(1)})),
        FAULT(ARGUMENTS, a.emit(TVM_INTR_I, {r(0), ix(TVM_INTRINSIC_strlen), num(1)})),
        FAULT(ARGUMENTS, a.emit(TVM_AFIND, {r(0), ix(kTable), num(1), num(2)})),
        FAULT(ARGUMENTS, a.emit(TVM_APURGE, {ix(kTable), ix(2), num(1)})),
        FAULT(RESULT, a.emit(TVM_RET_I, {num(1)})),
        FAULT(RESULT, a.instructions[0] = {TVM_RET, 0, 0, 0}),
        FAULT(RESULT, a.emit(TVM_CALL_S, {s(0), ix(0), num(1), a.str("x")})),
        FAULT(RESULT, a.emit(TVM_INTR, {ix(TVM_INTRINSIC_pid)})),
        FAULT(RESULT, a.emit(TVM_INTR_I, {r(0), ix(TVM_INTRINSIC_execname)})),
        FAULT(FORMAT, a.emit(TVM_PRINT, {a.format("%s\n"), num(32)})),
        FAULT(FORMAT, a.emit(TVM_PRINT, {a.format("%*d"), num(32)})),
        FAULT(FORMAT, a.emit(TVM_PRINT, {a.format("%n")})),
        FAULT(FORMAT, a.emit(TVM_FORMAT, {s(0), a.format("x"), num(1)})),
        FAULT(CONTEXT, a.emit(TVM_INTR_I, {r(0), ix(TVM_INTRINSIC_event_word), num(0)})),
      FAULT(CONTEXT, a.emit(TVM_INTR_S, {s(0), ix(TVM_INTRINSIC_request_text)})),
      FAULT(JUMP, a.emit(TVM_JUMP, {ix(2)})),
        FAULT(CONTEXT, a.emit(TVM_INTR_I, {r(0), ix(TVM_INTRINSIC_probe_register), num(0)})),
        FAULT(LOCK_SET, a.functions[1].write_locks = 0; a.emit(TVM_GLOAD, {r(0), ix(kInt)})),
        FAULT(LOCK_SET, a.functions[1].write_locks = 0; a.functions[1].read_locks = 2;
              a.emit(TVM_ASORT, {ix(kTable), ix(0), ix(0), num(0)})),
        FAULT(LOCK_SET, a.emit(TVM_GLOAD, {r(0), ix(kCounter)})),
        FAULT(LOCK_SET, a.emit(TVM_GSTORE, {ix(kSetting), num(1)})),
  };
}

void call(Assembler& a) {
  a.emit(TVM_CALL_I, {r(0), ix(0), num(1), a.str("x")});
}

std::vector<Fault> flow_faults() {
  return {
    FAULT(CALLEE_NEEDS, a.functions[0].write_locks = 1; call(a)),
        FAULT(CALLEE_NEEDS, a.functions[0].read_locks = 4; call(a)),
        FAULT(CALLEE_NEEDS, a.functions[0].context = TVM_CONTEXT_REGISTERS; call(a)),
        FAULT(CALLEE_NEEDS, a.functions[0].context = a.functions[1].context = TVM_CONTEXT_ENTRY;
              a.sites[0].kind = TVM_PROBE_KRETPROBE; a.sites[0].symbol = a.intern("f");
              a.functions[0].entry_ints = 1; call(a)),
        FAULT(FALLS_OFF, a.instructions[0] = {TVM_LOCK, 0, 0, 0}),
        FAULT(UNDEFINED, a.emit(TVM_ADD, {r(0), r(0), num(1)})),
        FAULT(UNDEFINED, a.emit(TVM_MOVE, {r(0), num(1)}); a.emit(TVM_MOVE_S, {s(1), s(0)})),
        FAULT(UNDEFINED, a.emit(TVM_PRINT, {a.format("%s"), s(0)})),
        FAULT(UNDEFINED, a.emit(TVM_JEQ, {num(0), num(0), ix(2)}); a.emit(TVM_MOVE, {r(0), num(1)});
              a.emit(TVM_MOVE, {r(1), r(0)})),
        FAULT(UNDEFINED, a.emit(TVM_DIV, {r(0), num(1), num(0)}); a.emit(TVM_MOVE, {r(1), r(0)});
              a.guards.push_back({1, 2, 2})),
        FAULT(LOOP, a.emit(TVM_JUMP, {ix(2)}); a.emit(TVM_MOVE, {r(1), r(0)});
              a.emit(TVM_JUMP, {ix(1)})),
        FAULT(LOOP, a.emit(TVM_JEQ, {num(0), num(0), ix(3)}); a.emit(TVM_LOCK);
              a.emit(TVM_GADD, {ix(kInt), num(1)}); a.emit(TVM_JUMP, {ix(2)})),
        FAULT(UNLOCKED, a.emit(TVM_GADD, {ix(kCounter), num(1)})),
        FAULT(UNLOCKED, a.emit(TVM_JEQ, {num(0), num(0), ix(2)}); a.emit(TVM_LOCK);
              a.emit(TVM_GLOAD, {r(0), ix(kInt)})),
  };
}

// clang-format on

std::vector<Fault> program_faults() {
  std::vector<Fault> faults = declaration_faults();
  for (const std::vector<Fault>& more : {instruction_faults(), flow_faults()}) {
    faults.insert(faults.end(), more.begin(), more.end());
  }
  return faults;
}

Bytes finish(Assembler a) {
  a.emit(TVM_RET);
  return a.file();
}

void set_word(Bytes& file, size_t offset, size_t value) {
  for (size_t i = 0; i < 4; i++) file[offset + i] = static_cast<uint8_t>(value >> (8 * i));
}

// Adds to a valid file, and makes its header right again.
Bytes extended(const Bytes& more) {
  Bytes file = finish(start());
  file.insert(file.end(), more.begin(), more.end());
  set_word(file, 8, file.size());
  set_word(file, 12, tvm_crc32(&file[16], file.size() - 16));
  return file;
}

Bytes with_byte(size_t offset, uint8_t value) {
  Bytes file = finish(start());
  file[offset] = value;
  return file;
}

std::vector<std::pair<tvm_rule, Bytes>> file_faults() {
  return {
      {TVM_RULE_MAGIC, {}},
      {TVM_RULE_MAGIC, with_byte(1, 'E')},
      {TVM_RULE_VERSION, with_byte(4, TVM_FORMAT_VERSION + 1)},
      {TVM_RULE_VERSION, with_byte(4, 0)},
      {TVM_RULE_CHECKSUM, with_byte(11, 1)},
      {TVM_RULE_CHECKSUM, with_byte(22, '?')},
      {TVM_RULE_ENCODING, extended({1, 1, 0})},         // out of order
      {TVM_RULE_ENCODING, extended({40, 0})},           // unknown, and not optional
      {TVM_RULE_ENCODING, extended({7, 9, 0})},         // longer than the file
      {TVM_RULE_ENCODING, extended({7, 2, 0, 0})},      // a byte left over
      {TVM_RULE_ENCODING, extended({7, 2, 1, 0})},      // a record cut short
      {TVM_RULE_ENCODING, extended({7, 2, 255, 127})},  // more records than bytes
      {TVM_RULE_MEMORY, extended(Bytes(TVM_MAX_FILE_SIZE))},
  };
}

TEST(Verifier, AcceptsTheProgramThatTheFaultsStartFrom) {
  Assembler a = start();
  call(a);
  a.emit(TVM_GLOAD, {r(1), ix(kSetting)});
  a.emit(TVM_LOCK);
  a.emit(TVM_GADD, {ix(kCounter), r(0)});
  a.emit(TVM_ASET, {ix(kTable), r(1), num(1), a.str("key")});
  a.emit(TVM_JLT, {r(0), r(1), ix(3)});
  const Image image(finish(a));
  EXPECT_TRUE(image.accepted()) << image.refusal().reason;
}

TEST(Verifier, RefusesEachFaultByItsRule) {
  for (const Fault& fault : program_faults()) {
    Assembler a = start();
    fault.make(a);
    const Session session(finish(a));
    EXPECT_EQ(session.machine(), nullptr) << "line " << fault.line;
    EXPECT_EQ(session.refusal().rule, fault.rule)
        << "line " << fault.line << ": " << session.refusal().reason;
  }
}

TEST(Verifier, RefusesDamagedFiles) {
  for (const auto& [rule, file] : file_faults()) {
    const Image image(file);
    EXPECT_FALSE(image.accepted());
    EXPECT_EQ(image.refusal().rule, rule) << image.refusal().reason;
  }
}

TEST(Verifier, AllowsDangerousIntrinsicsOnlyInGuruMode) {
  Assembler a = start();
  a.emit(TVM_INTR, {ix(TVM_INTRINSIC_log_stack)});
  const Session plain(finish(a));
  EXPECT_EQ(plain.machine(), nullptr);
  EXPECT_EQ(plain.refusal().rule, TVM_RULE_GURU);

  tvm_parameters guru = default_parameters();
  guru.flags |= TVM_RUN_GURU;
  EXPECT_NE(Session(finish(a), guru).machine(), nullptr);
}

TEST(Verifier, RefusesWhatTheRuntimeCannotGive) {
  tvm_parameters newer = default_parameters();
  newer.reserved[3] = 1;
  const Session unknown(finish(start()), newer);
  EXPECT_EQ(unknown.machine(), nullptr);
  EXPECT_EQ(unknown.refusal().rule, TVM_RULE_UNSUPPORTED);

  Assembler a = start();
  a.globals[kTable].capacity = TVM_MAX_CAPACITY;
  const Session large(finish(a));
  EXPECT_EQ(large.refusal().rule, TVM_RULE_MEMORY);
  EXPECT_NE(std::string(large.refusal().reason).find("array 'g2'"), std::string::npos);
}

// Parsing it for each use would take hours.
TEST(Loading, ParsesAFormatOnceHoweverOftenItIsUsed) {
  Assembler a = start();
  const tvm_operand format = a.format(std::string(2 << 20, '%') + "%d");
  for (int i = 0; i < 200'000; i++) a.emit(TVM_PRINT, {format, num(1)});
  a.emit(TVM_PRINT, {format, a.str("x")});
  const Image image(finish(a));
  EXPECT_EQ(image.refusal().rule, TVM_RULE_FORMAT);
  EXPECT_EQ(image.refusal().instruction, 200'001U);
}

TEST(Loading, DoesNotTakeATableOfNamesForARegex) {
  // Its one value lies where a regex table counts its nodes, each of which needs memory.
  const std::string names("\1\0\0\0\xff\xff\0\0\0\0\0\0\0\0\0\0", 16);
  Assembler a = start();
  a.tables.push_back({TVM_TABLE_NAMES, {names.data(), 16}});
  tvm_parameters parameters = default_parameters();
  parameters.map_entries = 1;
  const Session session(finish(a), parameters, 1, 1 << 20);
  EXPECT_NE(session.machine(), nullptr) << session.refusal().reason;
}

TEST(Verifier, NamesTheInstructionAndItsOffset) {
  Assembler a = start();
  a.emit(TVM_LOCK);
  a.emit(TVM_XOR, {r(0), r(3), num(1)});
  const Bytes file = finish(a);
  const Image image(file);
  EXPECT_EQ(image.refusal().instruction, 2U);
  EXPECT_EQ(file.at(image.refusal().offset), TVM_XOR);
  EXPECT_STREQ(image.refusal().reason, "register r3 may be read before it is written");
}

TEST(Verifier, SaysThatAnUnknownIntrinsicMayBeANewerOne) {
  Assembler a = start();
  a.emit(TVM_INTR, {ix(TVM_INTRINSIC_COUNT)});
  EXPECT_STREQ(Image(finish(a)).refusal().reason,
               "`intr` calls an unknown intrinsic; a newer tapvm may know it");
}

TEST(Reader, SkipsOptionalSectionsThatItDoesNotKnow) {
  EXPECT_TRUE(Image(extended({100, 3, 1, 2, 3})).accepted());
}

TEST(Reader, RefusesEveryTruncation) {
  const Bytes file = finish(start());
  for (auto end = file.begin(); end != file.end(); ++end) {
    EXPECT_FALSE(Image(Bytes(file.begin(), end)).accepted()) << end - file.begin();
  }
}

TEST(Reader, UsesTheCommonChecksum) {
  EXPECT_EQ(tvm_crc32("123456789", 9), 0xcbf43926U);
}

TEST(Disassembler, ListsDeclarationsAndCode) {
  Assembler a;
  const tvm_operand table = a.array(TVM_TYPE_INT, TVM_LOCK_PER_CPU);
  a.handler(TVM_PROBE_KPROBE).read_locks = 1;
  a.sites[0].point = a.intern("here");
  a.emit(TVM_LOCK);
  a.emit(TVM_AADD, {table, num(-1), num(INT64_MIN)});
  a.emit(TVM_PRINT, {a.format("%s\n"), a.str("\"\033")});
  a.guards.push_back({1, 2, 3});
  EXPECT_EQ(Image(finish(a)).listing(), R"(global g0[int]: int per-cpu
site here: kprobe symbol -> f0

function f0: registers 4+4 reads 0x1
   0  lock
   1  aadd g0, -1, -9223372036854775808
   2  print "%s\n", "\"\033"
   3  ret
      guard @1..@1 -> @3
)");
}

}  // namespace
}  // namespace tapvm::test
