// SPDX-License-Identifier: GPL-2.0-or-later
// The runtime's quick ways of doing common things give what the general ones do.
#include <gtest/gtest.h>

#include <map>
#include <random>

#include "tests/unit/bytecode/assembler.hpp"

namespace tapvm::test {
namespace {

std::string output_of(Assembler& a) {
  a.emit(TVM_RET);
  Session session(a.file());
  const std::string output = session.run();
  return output + session.error().message;
}

TEST(PlainFormats, DrawEveryLengthOfNumberAndText) {
  Assembler a;
  a.handler(TVM_PROBE_BEGIN);
  std::vector<int64_t> numbers{INT64_MIN, INT64_MAX, 12345678, 90909090, 10000001};
  for (int64_t power = 1; power <= INT64_MAX / 10; power *= 10) {
    numbers.insert(numbers.end(), {power - 1, power, -power});
  }
  std::string expected;
  for (const int64_t number : numbers) {
    for (std::size_t size = 0; size < 26; ++size) {
      const std::string literal(size, '.');
      const std::string text(25 - size, 'x');
      a.emit(TVM_PRINT, {a.format(literal + "%d%s%%" + literal), num(number), a.str(text)});
      expected += literal + std::to_string(number) + text + '%' + literal;
    }
  }
  EXPECT_EQ(output_of(a), expected);
}

// A full table has chains longer than the quick look-up follows.
void expect_like_a_map(bool text_keys) {
  constexpr uint32_t kCapacity = 2047;
  Assembler a;
  const tvm_operand array = a.array(TVM_TYPE_INT, TVM_LOCK_NONE);
  a.globals.back().capacity = kCapacity;
  a.globals.back().string_keys = text_keys ? 1 : 0;
  a.handler(TVM_PROBE_BEGIN).write_locks = ~0U;
  a.emit(TVM_LOCK);

  std::mt19937_64 random(1);
  std::vector<int64_t> keys(kCapacity);
  for (int64_t& key : keys) key = static_cast<int64_t>(random() >> random() % 48);
  std::map<int64_t, int64_t> model;
  std::string expected;
  for (int64_t step = 0; step < 30000; ++step) {
    const int64_t key = keys[random() % kCapacity];
    const tvm_operand operand = text_keys ? a.str(std::to_string(key)) : num(key);
    if (random() % 8 == 0) {
      a.emit(TVM_ADELETE, {array, operand});
      model.erase(key);
      continue;
    }
    a.emit(TVM_AGET, {r(0), array, operand});
    a.emit(TVM_PRINT, {a.format("%d "), r(0)});
    expected += std::to_string(model[key]) + ' ';
    a.emit(TVM_AADD, {array, num(step), operand});
    model[key] += step;
  }
  EXPECT_TRUE(output_of(a) == expected);
}

TEST(ArraysWithOneKey, OfIntegersActLikeAMap) {
  expect_like_a_map(false);
}

TEST(ArraysWithOneKey, OfStringsActLikeAMap) {
  expect_like_a_map(true);
}

}  // namespace
}  // namespace tapvm::test
