// SPDX-License-Identifier: GPL-2.0-or-later
// What script cases cannot reach: bytecode that no compiler emits, and CPUs running at once.
#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <random>
#include <sstream>
#include <thread>

#include "tests/unit/bytecode/assembler.hpp"

namespace tapvm::test {
namespace {

constexpr uint32_t kAllLocks = ~0U;

Assembler begin_handler() {
  Assembler a;
  a.handler(TVM_PROBE_BEGIN).write_locks = kAllLocks;
  return a;
}

std::string run(Assembler a, tvm_parameters parameters = default_parameters()) {
  a.emit(TVM_RET);
  Session session(a.file(), parameters);
  const std::string output = session.run();
  return output + session.error().message;
}

// Each mix of registers and constants has a form of its own in the interpreter.
void expect_in_every_form(tvm_opcode opcode, int64_t x, int64_t y, int64_t expected) {
  const bool branch = tvm_opcodes[opcode].operands[0] == 'I';
  for (const tvm_operand left : {r(0), num(x)}) {
    for (const tvm_operand right : {r(1), num(y)}) {
      Assembler a = begin_handler();
      a.emit(TVM_MOVE, {r(2), num(1)});
      a.emit(TVM_MOVE, {r(0), num(x)});
      a.emit(TVM_MOVE, {r(1), num(y)});
      if (branch) {
        a.emit(opcode, {left, right, ix(5)});
        a.emit(TVM_MOVE, {r(2), num(0)});
      } else {
        a.emit(opcode, {r(2), left, right});
      }
      a.emit(TVM_PRINT, {a.format("%d"), r(2)});
      EXPECT_EQ(run(a), std::to_string(expected))
          << tvm_opcodes[opcode].mnemonic << ' ' << x << ' ' << y;
    }
  }
}

TEST(Interpreter, Arithmetic) {
  expect_in_every_form(TVM_ADD, INT64_MAX, 1, INT64_MIN);
  expect_in_every_form(TVM_SUB, 3, 10, -7);
  expect_in_every_form(TVM_MUL, int64_t{1} << 62, 6, INT64_MIN);
  expect_in_every_form(TVM_DIV, -7, 2, -3);
  expect_in_every_form(TVM_DIV, INT64_MIN, -1, INT64_MIN);
  expect_in_every_form(TVM_MOD, -7, 2, -1);
  expect_in_every_form(TVM_MOD, INT64_MIN, -1, 0);
  expect_in_every_form(TVM_AND, 12, 10, 8);
  expect_in_every_form(TVM_OR, 12, 10, 14);
  expect_in_every_form(TVM_XOR, 12, 10, 6);
  expect_in_every_form(TVM_SHL, 1, 65, 2);
  expect_in_every_form(TVM_SAR, -8, 1, -4);
  expect_in_every_form(TVM_SHR, -8, 60, 15);
}

TEST(Interpreter, Comparisons) {
  for (const int64_t x : {-1, 0, 1}) {
    for (const tvm_opcode opcode : {TVM_EQ, TVM_JEQ}) expect_in_every_form(opcode, x, 0, x == 0);
    for (const tvm_opcode opcode : {TVM_NE, TVM_JNE}) expect_in_every_form(opcode, x, 0, x != 0);
    for (const tvm_opcode opcode : {TVM_LT, TVM_JLT}) expect_in_every_form(opcode, x, 0, x < 0);
    for (const tvm_opcode opcode : {TVM_LE, TVM_JLE}) expect_in_every_form(opcode, x, 0, x <= 0);
    expect_in_every_form(TVM_JGT, x, 0, x > 0);
    expect_in_every_form(TVM_JGE, x, 0, x >= 0);
  }
}

TEST(Interpreter, JumpsIntoTheMiddleOfAFusedPair) {
  Assembler a = begin_handler();
  a.emit(TVM_MOVE, {r(0), num(0)});
  a.emit(TVM_JEQ, {r(0), num(0), ix(3)});
  a.emit(TVM_ADD, {r(0), r(0), num(100)});
  a.emit(TVM_JLT, {r(0), num(50), ix(5)});
  a.emit(TVM_RET);
  a.emit(TVM_PRINT, {a.format("%d"), r(0)});
  EXPECT_EQ(run(a), "0");
}

TEST(Interpreter, AStringResultMayBeItsOwnArgument) {
  Assembler a = begin_handler();
  a.emit(TVM_MOVE_S, {s(0), a.str("abcdefghi")});
  a.emit(TVM_CONCAT, {s(0), a.str("<"), s(0)});
  a.emit(TVM_CONCAT, {s(0), s(0), s(0)});
  a.emit(TVM_FORMAT, {s(0), a.format("[%.12s|%.2s]"), s(0), s(0)});
  a.emit(TVM_INTR_S, {s(0), ix(TVM_INTRINSIC_replace), s(0), a.str("<"), a.str("<<")});
  a.emit(TVM_PRINT, {a.format("%s"), s(0)});
  EXPECT_EQ(run(a), "[<<abcdefghi<<a|<<a]");
}

TEST(Interpreter, AFailureLeavesItsDestinationAlone) {
  Assembler a = begin_handler();
  a.emit(TVM_MOVE_S, {s(0), a.str("kept")});
  a.emit(TVM_INTR_S, {s(0), ix(TVM_INTRINSIC_wide_string), num(0), num(2), num(1)});
  a.emit(TVM_PRINT, {a.format("%s"), s(0)});
  a.guards.push_back({1, 2, 2});
  EXPECT_EQ(run(a), "kept");
}

TEST(Interpreter, ACursorIsChecked) {
  for (const int64_t cursor : {int64_t{-1}, int64_t{2049}, int64_t{1} << 32}) {
    Assembler a = begin_handler();
    a.emit(TVM_AVALUE_S, {s(0), a.array(TVM_TYPE_STRING, TVM_LOCK_NONE), num(cursor)});
    EXPECT_EQ(run(a), "a cursor is outside its array");
  }
}

TEST(Budget, ALoopGetsOneRoundForEachAction) {
  for (const uint32_t actions : {1U, 1000U, 5000U}) {
    Assembler a = begin_handler();
    a.emit(TVM_PRINT, {a.format("x")});
    a.emit(TVM_JUMP, {ix(0)});
    a.guards.push_back({0, 2, 2});
    tvm_parameters parameters = default_parameters();
    parameters.actions_alone = actions;
    EXPECT_EQ(run(a, parameters), std::string(actions + 1, 'x') + "MAXACTION exceeded");
  }
}

TEST(Budget, CatchingDeepRecursionDoesNotMakeCallsFree) {
  Assembler a = begin_handler();
  a.emit(TVM_CALL, {ix(0)});
  a.emit(TVM_CALL, {ix(0)});
  a.guards = {{0, 1, 1}, {1, 2, 2}};
  tvm_parameters parameters = default_parameters();
  parameters.nesting = 100;
  parameters.actions_alone = 10000;
  EXPECT_EQ(run(a, parameters), "MAXACTION exceeded");
}

TEST(Limits, AreCapped) {
  Assembler a = begin_handler();
  a.emit(TVM_RET);
  tvm_parameters greedy = default_parameters();
  greedy.actions = greedy.nesting = greedy.string_size = greedy.lock_wait_us = TVM_UNLIMITED;
  const Session session(a.file(), greedy);
  EXPECT_EQ(session.parameters().actions, 1000000U);
  EXPECT_EQ(session.parameters().actions_timer, 1000000U);
  EXPECT_EQ(session.parameters().nesting, 4096U);
  EXPECT_EQ(session.parameters().string_size, 65536U);
  EXPECT_EQ(session.parameters().lock_wait_us, 2000000U);
}

TEST(Errors, CarryTheirCallsAndAreCountedWhenTheQueueIsFull) {
  Assembler a;
  a.function();
  a.emit(TVM_DIV, {r(0), num(1), num(0)});
  a.emit(TVM_RET);
  a.handler(TVM_PROBE_TIMER);
  a.emit(TVM_CALL, {ix(0)});
  a.emit(TVM_RET);
  tvm_parameters parameters = default_parameters();
  parameters.errors = 19;
  Session session(a.file(), parameters);
  tvm_machine_begin(session.machine());
  for (int i = 0; i < 30; i++) tvm_machine_fire(session.machine(), 0);
  EXPECT_EQ(session.status().errors, 20U);
  EXPECT_EQ(session.status().hits, 20U);
  EXPECT_EQ(session.status().errors_unreported, 4U);
  EXPECT_EQ(session.status().stop_cause, TVM_STOP_ERRORS);
  const tvm_error error = session.error();
  EXPECT_STREQ(error.message, "division by 0");
  EXPECT_EQ(std::vector(error.trace, error.trace + 3), (std::vector{0U, 2U, TVM_NOWHERE}));
}

using Pairs = std::vector<std::pair<int64_t, int64_t>>;

// Prints the integer keys of an array, in order.
void list_keys(Assembler& a, tvm_operand array) {
  const int64_t top = a.functions.back().instruction_count + 2;
  a.emit(TVM_AFIRST, {r(0), array});
  a.emit(TVM_JEQ, {r(0), num(0), ix(top + 4)});
  a.emit(TVM_AKEY, {r(1), array, r(0), ix(0)});
  a.emit(TVM_PRINT, {a.format("%d "), r(1)});
  a.emit(TVM_ANEXT, {r(0), array, r(0)});
  a.emit(TVM_JNE, {r(0), num(0), ix(top)});
}

std::string keys_of(const Pairs& pairs, size_t count) {
  std::string text;
  for (size_t i = 0; i < std::min(count, pairs.size()); i++) {
    text += std::to_string(pairs[i].first) + " ";
  }
  return text;
}

TEST(Arrays, AStackKeyHasRoomForTheDeepestStackAndNoText) {
  const auto store = [](std::size_t size) {
    Assembler a = begin_handler();
    const tvm_operand array = a.array(TVM_TYPE_INT, TVM_LOCK_NONE, 2);
    a.globals[0].string_keys = 1;
    a.globals[0].flags |= 1 << TVM_GLOBAL_STACK_KEYS_SHIFT;
    a.emit(TVM_ASET, {array, num(1), a.str(std::string(size, 'x')), num(7)});
    a.emit(TVM_AFIRST, {r(0), array});
    a.emit(TVM_AKEY_S, {s(0), array, r(0), ix(0)});
    a.emit(TVM_AKEY, {r(1), array, r(0), ix(1)});
    a.emit(TVM_PRINT, {a.format("%s %d"), s(0), r(1)});
    return run(a);
  };
  EXPECT_EQ(store(201), std::string(201, 'x') + " 7");
  EXPECT_EQ(store(216), "the key is too long to be a packed stack");
}

TEST(Arrays, AgreeWithAListUnderRandomChanges) {
  constexpr size_t kCapacity = 70;
  for (unsigned seed = 0; seed < 60; seed++) {
    std::mt19937 random(seed);
    Assembler a = begin_handler();
    const tvm_operand array = a.array(TVM_TYPE_INT, TVM_LOCK_NONE);
    a.globals[0].capacity = kCapacity;
    a.globals[0].flags |= TVM_GLOBAL_WRAPS;
    Pairs model;
    for (unsigned step = 0; step < seed * 10; step++) {
      const auto key = static_cast<int64_t>(random() % 120) - 60;
      const auto place = std::find_if(model.begin(), model.end(),
                                      [&](const auto& pair) { return pair.first == key; });
      if (random() % 4 == 0) {
        a.emit(TVM_ADELETE, {array, num(key)});
        if (place != model.end()) model.erase(place);
        continue;
      }
      a.emit(TVM_AADD, {array, num(step % 5), num(key)});
      if (place != model.end()) {
        place->second += step % 5;
        continue;
      }
      if (model.size() == kCapacity) model.erase(model.begin());
      model.emplace_back(key, step % 5);
    }
    const size_t limit = seed % 2 == 0 ? kCapacity : seed / 2 + 1;
    a.emit(TVM_ASORT, {array, ix(TVM_SORT_VALUE), ix(1), num(static_cast<int64_t>(limit))});
    list_keys(a, array);
    std::stable_sort(model.begin(), model.end(),
                     [](const auto& x, const auto& y) { return x.second > y.second; });
    const std::string output = run(a);
    EXPECT_TRUE(output.starts_with(keys_of(model, limit))) << "seed " << seed;
    EXPECT_EQ(output.size(), keys_of(model, kCapacity).size()) << "seed " << seed;
  }
}

// A timer's handler that prints the next number, and then some padding.
Bytes numbering_program() {
  Assembler a;
  const tvm_operand next = a.scalar(TVM_TYPE_INT, 1);
  a.handler(TVM_PROBE_TIMER).write_locks = 2;
  a.emit(TVM_LOCK);
  a.emit(TVM_GLOAD, {r(0), next});
  a.emit(TVM_GADD, {next, num(1)});
  a.emit(TVM_PRINT, {a.format("%d "), r(0)});
  a.emit(TVM_PRINT, {a.format("%s\n"), a.str("some padding")});
  a.emit(TVM_RET);
  return a.file();
}

// Fires a site from every CPU but 0, while CPU 0 does something else over and over.
template <typename Meanwhile>
void fire_at_once(Session& session, uint32_t cpus, int hits_each, Meanwhile meanwhile) {
  std::atomic<uint32_t> running = cpus - 1;
  std::vector<std::jthread> threads;
  tvm_machine_begin(session.machine());
  for (uint32_t cpu = 1; cpu < cpus; cpu++) {
    threads.emplace_back([&, cpu] {
      for (int i = 0; i < hits_each; i++) tvm_machine_fire_on(session.machine(), 0, cpu);
      running--;
    });
  }
  while (running > 0) meanwhile();
  meanwhile();
}

tvm_parameters patient() {
  tvm_parameters parameters = default_parameters();
  parameters.overload_percent = 0;
  parameters.lock_wait_us = TVM_UNLIMITED;
  return parameters;
}

TEST(Output, IsWholeOrderedAndCountedAcrossCpus) {
  tvm_parameters parameters = patient();
  parameters.ring_size = 0;
  Session session(numbering_program(), parameters, 4);
  fire_at_once(session, 4, 30000, [&] { session.drain(); });
  std::istringstream lines(session.drain());
  int64_t last = -1;
  uint64_t seen = 0;
  for (std::string line; std::getline(lines, line); seen++) {
    ASSERT_GT(std::stoll(line), last);
    last = std::stoll(line);
    ASSERT_EQ(line, std::to_string(last) + " some padding");
  }
  EXPECT_EQ(seen + session.status().records_dropped, 90000U);
}

TEST(Output, WrapsRoundItsRingWithoutLoss) {
  tvm_parameters parameters = default_parameters();
  parameters.ring_size = 0;
  Session session(numbering_program(), parameters);
  tvm_machine_begin(session.machine());
  std::string expected;
  for (int i = 0; i < 5000; i++) {
    tvm_machine_fire(session.machine(), 0);
    expected += std::to_string(i) + " some padding\n";
    if (i % 100 == 0) session.drain();
  }
  EXPECT_EQ(session.drain(), expected);
}

TEST(Locks, TotalsAreExactWhileAReaderSumsAndClears) {
  Assembler a;
  const tvm_operand counter = a.scalar(TVM_TYPE_INT, TVM_LOCK_PER_CPU);
  const tvm_operand table = a.array(TVM_TYPE_INT, TVM_LOCK_PER_CPU);
  const tvm_operand samples = a.array(TVM_TYPE_AGGREGATE, TVM_LOCK_PER_CPU, 0);
  a.handler(TVM_PROBE_TIMER).read_locks = 1;
  a.emit(TVM_LOCK);
  a.emit(TVM_GADD, {counter, num(1)});
  a.emit(TVM_AADD, {table, num(1), num(7)});
  a.emit(TVM_ASAMPLE, {samples, num(1)});
  a.emit(TVM_RET);
  a.handler(TVM_PROBE_TIMER).write_locks = 1;
  a.emit(TVM_LOCK);
  a.emit(TVM_GLOAD, {r(0), counter});
  a.emit(TVM_AGET, {r(1), table, num(7)});
  a.emit(TVM_AFIND, {r(2), samples});
  a.emit(TVM_EXTRACT, {r(2), samples, r(2), ix(TVM_FIGURE_SUM)});
  a.emit(TVM_PRINT, {a.format("%d %d %d\n"), r(0), r(1), r(2)});
  a.emit(TVM_GSTORE, {counter, num(0)});
  a.emit(TVM_ACLEAR, {table});
  a.emit(TVM_ACLEAR, {samples});
  a.emit(TVM_RET);
  tvm_parameters parameters = patient();
  parameters.ring_size = 0;
  Session session(a.file(), parameters, 4);
  fire_at_once(session, 4, 200000, [&] {
    tvm_machine_fire_on(session.machine(), 1, 0);
    session.drain();
  });
  std::istringstream lines(session.drain());
  int64_t total = 0;
  for (int64_t count = 0, entry = 0, sum = 0; lines >> count >> entry >> sum; total += count) {
    ASSERT_EQ(entry, count);
    ASSERT_EQ(sum, count);
  }
  EXPECT_EQ(total, 600000);
}

TEST(Locks, AHitThatCannotWaitIsSkippedWithItsOutput) {
  tvm_parameters parameters = patient();
  parameters.lock_wait_us = 0;
  parameters.skipped = TVM_UNLIMITED;
  Session session(numbering_program(), parameters, 4);
  fire_at_once(session, 4, 20000, [] { std::this_thread::yield(); });
  const std::string& output = session.drain();
  EXPECT_EQ(
      std::count(output.begin(), output.end(), '\n') + session.status().skipped[TVM_SKIP_LOCK],
      60000U);
}

}  // namespace
}  // namespace tapvm::test
