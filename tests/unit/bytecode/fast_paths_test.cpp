// SPDX-License-Identifier: GPL-2.0-or-later
// The runtime's quick ways of doing common things give what the general ones do.
#include <gtest/gtest.h>
#include <sys/prctl.h>

#include <map>
#include <random>
#include <sstream>

#include "bytecode/runtime/format.h"
#include "tests/unit/bytecode/assembler.hpp"

namespace tapvm::test {
namespace {

std::string output_of(Assembler& a) {
  a.emit(TVM_RET);
  Session session(a.file());
  session.sink_size = std::size_t{64} << 10;
  const std::string output = session.run();
  return output + session.error().message;
}

// A format's first use goes the general way, and later ones the quick way.
void print_twice(Assembler& a, const std::vector<tvm_operand>& operands) {
  a.emit(TVM_PRINT, operands);
  a.emit(TVM_PRINT, operands);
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
      const std::string line = literal + std::to_string(number) + text + '%' + literal;
      print_twice(a, {a.format(literal + "%d%s%%" + literal), num(number), a.str(text)});
      expected += line + line;
    }
  }
  EXPECT_EQ(output_of(a), expected);
}

// A `*` sends a format the general way.
TEST(PlainFormats, DrawFieldsAsTheGeneralFormatterDoes) {
  Assembler quick;
  Assembler general;
  quick.handler(TVM_PROBE_BEGIN);
  general.handler(TVM_PROBE_BEGIN);
  const auto draw = [&](const std::string& format, const auto& value) {
    print_twice(quick, {quick.format(format), value(quick), value(quick)});
    quick.emit(TVM_FORMAT, {s(0), quick.format(format), value(quick), value(quick)});
    quick.emit(TVM_PRINT, {quick.format("%s"), s(0)});
    general.emit(TVM_FORMAT, {s(0), general.format(format + "%*s"), value(general), value(general),
                              num(0), general.str("")});
    general.emit(TVM_PRINT, {general.format("%s%s%s"), s(0), s(0), s(0)});
  };
  const std::vector<int64_t> numbers{
      1, -1, 42, 4294967297, 99999999, 100000000000000033, INT64_MIN + 1};
  for (const std::string flags : {"", "-", "0", "+", " ", "#", "0-", "0#", "-#"}) {
    for (const std::string size : {"", "1", "9", "30", ".3", "12.25"}) {
      const auto twice = [&](char conversion) {
        const std::string field = '%' + flags + size + conversion;
        return field + field + "|\n";
      };
      for (const char conversion : std::string_view("cdopuxX")) {
        for (const int64_t number : numbers) {
          draw(twice(conversion), [&](Assembler&) { return num(number); });
        }
      }
      for (const std::size_t length : {0U, 1U, 8U, 9U, 31U}) {
        draw(twice('s'), [&](Assembler& a) { return a.str(std::string(length, 'x')); });
      }
    }
  }
  const std::string expected = output_of(general);
  EXPECT_NE(expected.find("\n       42       42|\n"), std::string::npos);
  EXPECT_EQ(output_of(quick), expected);
}

TEST(PlainFormats, DrawEveryLengthOfHexNumber) {
  Assembler a;
  a.handler(TVM_PROBE_BEGIN);
  std::ostringstream expected;
  for (const uint64_t digits : {0xfedcba9876543210U, 0x90a0f0009aff1009U}) {
    for (int shift = 0; shift < 64; ++shift) {
      print_twice(a, {a.format("%x "), num(static_cast<int64_t>(digits >> shift))});
      expected << std::hex << (digits >> shift) << ' ' << (digits >> shift) << ' ';
    }
  }
  EXPECT_EQ(output_of(a), expected.str());
}

TEST(PlainFormats, DrawBinaryFieldsLowByteFirst) {
  Assembler a;
  a.handler(TVM_PROBE_BEGIN);
  std::string expected;
  for (const auto& [size, text] :
       std::map<std::string, std::string>{{"", "abcdefgh"},
                                          {"1", "a"},
                                          {"2", "ab"},
                                          {"3", "abcdefgh"},
                                          {"-4", "abcd"},
                                          {"8", "abcdefgh"},
                                          {"30", "abcdefgh"},
                                          {"4.2", std::string("\0\0ab", 4)}}) {
    print_twice(a, {a.format('%' + size + "b|"), num(0x6867666564636261)});
    expected += text + '|' + text + '|';
  }
  EXPECT_EQ(output_of(a), expected);
}

TEST(PlainFormats, DrawEveryNumberOfUpToFiveDigits) {
  Assembler a;
  a.handler(TVM_PROBE_BEGIN);
  std::string expected;
  const tvm_operand format = a.format("%d ");
  for (int64_t number = 0; number <= 11000; ++number) {
    a.emit(TVM_PRINT, {format, num(number)});
    expected += std::to_string(number) + ' ';
  }
  EXPECT_TRUE(output_of(a) == expected);
}

TEST(PlainFormats, FillAStringUpToItsSizeOrANul) {
  Assembler a;
  a.handler(TVM_PROBE_BEGIN);
  const std::size_t limit = default_parameters().string_size - 1;
  std::string expected;
  const auto show = [&](const std::string& text) {
    a.emit(TVM_COMPARE, {r(0), s(0), a.str(text)});
    a.emit(TVM_PRINT, {a.format("%s %d %s\n"), s(0), r(0), s(1)});
    expected += text + " 0 next\n";
  };
  a.emit(TVM_MOVE_S, {s(1), a.str("next")});
  for (std::size_t size = 0; size <= limit; ++size) {
    const std::string text(size, 'x');
    a.emit(TVM_FORMAT, {s(0), a.format("%s%-3d|"), a.str(text), num(7)});
    show((text + "7  |").substr(0, limit));
    a.emit(TVM_FORMAT, {s(0), a.format("%s%cyy"), a.str(text), num(0)});
    show(text);
  }
  EXPECT_EQ(output_of(a), expected);
}

// Hits of every length, so that runs of characters start and end at each place in the ring.
TEST(Characters, ComeOutInOrderRoundTheRingOrAreDroppedWithTheirHit) {
  Assembler a;
  const tvm_operand length = a.scalar(TVM_TYPE_INT, 1);
  a.handler(TVM_PROBE_TIMER).write_locks = 2;
  a.emit(TVM_LOCK);
  a.emit(TVM_GADD, {length, num(1)});
  a.emit(TVM_GLOAD, {r(0), length});
  a.emit(TVM_MOD, {r(0), r(0), num(61)});
  a.emit(TVM_PRINT, {a.format("%c"), r(0)});
  a.emit(TVM_ADD, {r(0), r(0), num(-1)});
  a.emit(TVM_JGE, {r(0), num(0), ix(4)});
  a.emit(TVM_PRINT, {a.format("|")});
  a.emit(TVM_PRINT, {a.format("%c"), num('\n')});
  a.emit(TVM_RET);
  tvm_parameters parameters = default_parameters();
  parameters.ring_size = 0;
  parameters.overload_percent = 0;
  Session session(a.file(), parameters);
  tvm_machine_begin(session.machine());
  std::string expected;
  for (int hit = 1; hit <= 60000; ++hit) {
    const u64 dropped = session.status().records_dropped;
    tvm_machine_fire(session.machine(), 0);
    if (session.status().records_dropped != dropped) {
      session.drain();
      continue;
    }
    for (int code = hit % 61; code >= 0; --code) expected += static_cast<char>(code);
    expected += "|\n";
  }
  EXPECT_GT(session.status().records_dropped, 20U);
  EXPECT_TRUE(session.drain() == expected);
}

TEST(Strings, HaveEachByteEscapedWhereverItLies) {
  Assembler a;
  a.handler(TVM_PROBE_BEGIN);
  std::string expected;
  for (int code = 1; code < 256; ++code) {
    char escaped[TVM_ESCAPE_SIZE];
    const u32 size = tvm_escape(static_cast<char>(code), '"', escaped);
    for (std::size_t place = 0; place < 18; ++place) {
      const std::string before(place, '~');
      const std::string after(18 - place, ' ');
      a.emit(TVM_INTR_S, {s(0), ix(TVM_INTRINSIC_escape),
                          a.str(before + static_cast<char>(code) + after), num(0), num(0)});
      a.emit(TVM_PRINT, {a.format("%s"), s(0)});
      expected += before + std::string(escaped, size) + after;
    }
  }
  EXPECT_TRUE(output_of(a) == expected);
}

TEST(Strings, CompareAsUnsignedBytesWhereverTheyDiffer) {
  Assembler a;
  a.handler(TVM_PROBE_BEGIN);
  std::string expected;
  const std::vector<std::string> endings{"", "a", "b", "az", "ba", "\xff", "a\x01", "aaaaaaaaa"};
  for (std::size_t shared = 0; shared < 18; ++shared) {
    for (const std::string& left : endings) {
      for (const std::string& right : endings) {
        const std::string start(shared, 'x');
        a.emit(TVM_COMPARE, {r(0), a.str(start + left), a.str(start + right)});
        a.emit(TVM_PRINT, {a.format("%d "), r(0)});
        expected += left < right ? "-1 " : left == right ? "0 " : "1 ";
      }
    }
  }
  EXPECT_EQ(output_of(a), expected);
}

TEST(Strings, HoldTaskNamesOfEveryLength) {
  char own[16];
  ASSERT_EQ(prctl(PR_GET_NAME, own), 0);
  for (std::size_t size = 0; size < sizeof own; ++size) {
    const std::string name = std::string("a\x01\x80\xff\x01\x7fghijklmno").substr(0, size);
    ASSERT_EQ(prctl(PR_SET_NAME, name.c_str()), 0);
    Assembler a;
    a.handler(TVM_PROBE_BEGIN);
    a.emit(TVM_INTR_S, {s(0), ix(TVM_INTRINSIC_execname)});
    a.emit(TVM_COMPARE, {r(0), s(0), a.str(name)});
    a.emit(TVM_PRINT, {a.format("%s|%d"), s(0), r(0)});
    EXPECT_EQ(output_of(a), name + "|0");
  }
  prctl(PR_SET_NAME, own);
}

TEST(Division, ByAConstantGivesWhatARegisterDoes) {
  std::mt19937_64 random(2);
  std::vector<int64_t> divisors{2, 3, 7, 10, 1000, 1024, 1000000000, INT64_MAX, INT64_MAX / 2 + 1};
  while (divisors.size() < 60) {
    divisors.push_back(static_cast<int64_t>(random() >> (1 + random() % 62)) | 2);
  }
  Assembler a;
  a.handler(TVM_PROBE_BEGIN);
  std::ostringstream expected;
  for (const int64_t divisor : divisors) {
    const int64_t last = INT64_MAX - INT64_MAX % divisor;
    for (const int64_t value : {int64_t{0}, divisor - 1, divisor, -divisor, 1 - divisor, last,
                                last - 1, -last, 1 - last, INT64_MAX, INT64_MIN}) {
      a.emit(TVM_MOVE, {r(0), num(value)});
      a.emit(TVM_DIV, {r(1), r(0), num(divisor)});
      a.emit(TVM_MOD, {r(0), r(0), num(divisor)});
      a.emit(TVM_PRINT, {a.format("%d %d,"), r(1), r(0)});
      expected << value / divisor << ' ' << value % divisor << ',';
    }
  }
  EXPECT_EQ(output_of(a), expected.str());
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
