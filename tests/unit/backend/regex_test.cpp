// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/regex/regex.hpp"

#include <gmock/gmock.h>
#include <regex.h>

#include <random>
#include <string>
#include <vector>

#include "bytecode/runtime/regex.h"
#include "bytecode/runtime/regex_table.h"
#include "compiler/diagnostics/diagnostic.hpp"

namespace tapvm {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

tvm_bytes bytes(const std::string& text) {
  return {text.data(), static_cast<u32>(text.size())};
}

bool has_automaton(const std::string& table) {
  return table[2 * TVM_REGEX_FIELD_STATES] != 0 || table[2 * TVM_REGEX_FIELD_STATES + 1] != 0;
}

// Every group, or nothing if there is no match. Fails the test if the scratch memory is overrun.
std::vector<std::string> run(const std::string& table, const std::string& subject) {
  constexpr std::uint64_t kFill = 0xa5a5a5a5a5a5a5a5;
  std::vector<std::uint64_t> scratch((tvm_regex_scratch_size(bytes(table)) + 7) / 8 + 1, kFill);
  std::vector<std::string> groups;
  if (tvm_regex_test(bytes(table), bytes(subject), scratch.data())) {
    for (u32 group = 0; group < std::min(tvm_regex_group_count(bytes(table)), 9U); ++group) {
      const tvm_bytes part = tvm_regex_group(bytes(table), bytes(subject), group, scratch.data());
      EXPECT_TRUE(part.data >= subject.data() &&
                  part.data + part.size <= subject.data() + subject.size());
      groups.emplace_back(part.data, part.size);
    }
  }
  EXPECT_EQ(scratch.back(), kFill);
  return groups;
}

std::vector<std::string> match(const std::string& subject, const std::string& pattern) {
  const std::string table = regex::compile(pattern, {});
  EXPECT_STREQ(tvm_regex_check(bytes(table)), nullptr) << pattern;
  return run(table, subject);
}

std::string pattern_refusal(const std::string& pattern) {
  try {
    regex::compile(pattern, {1, 7, 2});
  } catch (const CompileError& error) {
    EXPECT_EQ(error.diagnostic().location.offset, 7U);
    EXPECT_EQ(error.diagnostic().hints.size(), 1U);
    return error.what();
  }
  return "accepted";
}

TEST(Regex, TakesTheLeftmostLongestMatch) {
  EXPECT_THAT(match("abcd", "a|ab|abc"), ElementsAre("abc"));
  EXPECT_THAT(match("xaay", "a*"), ElementsAre(""));
  EXPECT_THAT(match("xbcd abcd", "abcd|bc"), ElementsAre("bc"));
  EXPECT_THAT(match("abcd", "bc|abcd"), ElementsAre("abcd"));
  EXPECT_THAT(match("", ""), ElementsAre(""));
}

TEST(Regex, FillsGroupsAsSystemTapDoes) {
  EXPECT_THAT(match("xabcd", "(a|ab)(c|bcd)(d*)"), ElementsAre("abcd", "a", "bcd", ""));
  EXPECT_THAT(match("aaa", "(a*)(a*)"), ElementsAre("aaa", "aaa", ""));
  EXPECT_THAT(match("abab", "(a.)*"), ElementsAre("abab", "ab"));
  EXPECT_THAT(match("ab", "((a)|b)*"), ElementsAre("ab", "b", "a"));
  EXPECT_THAT(match("aab", "(a*)*"), ElementsAre("aa", "aa"));
  EXPECT_THAT(match("aab", "(a*)+"), ElementsAre("aa", "aa"));
  EXPECT_THAT(match("ab", "(|a)"), ElementsAre("a", "a"));
  EXPECT_THAT(match("b", "(a)?b"), ElementsAre("b", ""));
}

TEST(Regex, AnchorsHoldOnlyAtTheEnds) {
  EXPECT_THAT(match("a\nb", "^b"), IsEmpty());
  EXPECT_THAT(match("a\nb", "a$"), IsEmpty());
  EXPECT_THAT(match("a\nb", "^a.b$"), ElementsAre("a\nb"));
  EXPECT_THAT(match("ab", "a^b"), IsEmpty());
  EXPECT_THAT(match("", "$^"), ElementsAre(""));
  EXPECT_THAT(match("a", "$^"), IsEmpty());
}

TEST(Regex, ReadsBracketsAndEscapes) {
  EXPECT_THAT(match("x]a", "[]a]+"), ElementsAre("]a"));
  EXPECT_THAT(match("x]a\\", "[\\]a]+"), ElementsAre("]a"));
  EXPECT_THAT(match("x-a", "[a-]+"), ElementsAre("-a"));
  EXPECT_THAT(match("ab 12", "[^[:alpha:][:space:]]+"), ElementsAre("12"));
  EXPECT_THAT(match("1d.", "\\d\\."), ElementsAre("d."));
  EXPECT_THAT(match("a\xc3\xa9", "[\x80-\xff]"), ElementsAre("\xc3"));
  EXPECT_THAT(match("aaaa", "a{2,3}"), ElementsAre("aaa"));
  EXPECT_THAT(match("aaaa", "a{2,}"), ElementsAre("aaaa"));
}

TEST(Regex, RefusesBadPatternsWithACure) {
  EXPECT_THAT(pattern_refusal("(a"), HasSubstr("'(' is never closed"));
  EXPECT_THAT(pattern_refusal("a)b"), HasSubstr("')' has no '('"));
  EXPECT_THAT(pattern_refusal("[a"), HasSubstr("'[' is never closed"));
  EXPECT_THAT(pattern_refusal("[a-"), HasSubstr("'[' is never closed"));
  EXPECT_THAT(pattern_refusal("*.c"), HasSubstr("nothing to repeat"));
  EXPECT_THAT(pattern_refusal("a\\"), HasSubstr("ends with a backslash"));
  EXPECT_THAT(pattern_refusal("[z-a]"), HasSubstr("out of order"));
  EXPECT_THAT(pattern_refusal("a{3,1}"), HasSubstr("out of order"));
  EXPECT_THAT(pattern_refusal("a{x}"), HasSubstr("takes the form"));
  EXPECT_THAT(pattern_refusal("[[:word:]]"), HasSubstr("unknown character class"));
  EXPECT_THAT(pattern_refusal("a{99999999999}"), HasSubstr("above 1000"));
  EXPECT_THAT(pattern_refusal("(a{100}){100}"), HasSubstr("too large"));
  EXPECT_THAT(pattern_refusal("a{0}{1000}{1000}{1000}"), HasSubstr("too large"));
  EXPECT_THAT(pattern_refusal(std::string(5000, '(')), HasSubstr("nest more than"));
}

TEST(Regex, DoesWithoutAnAutomatonThatWouldBeLarge) {
  EXPECT_TRUE(has_automaton(regex::compile("^/(usr|etc)/.*\\.conf$", {})));
  const std::string table = regex::compile("a[ab]{20}$", {});
  EXPECT_FALSE(has_automaton(table));
  EXPECT_THAT(run(table, "ba" + std::string(20, 'b')), ElementsAre("a" + std::string(20, 'b')));
  EXPECT_THAT(run(table, std::string(30, 'b')), IsEmpty());
}

TEST(Regex, StaysLinearWhereBacktrackingWouldNot) {
  EXPECT_THAT(match(std::string(5000, 'a'), "(a|aa)*(a*)*[ab]{20}a[ab]{12}c"), IsEmpty());
}

std::string random_pattern(std::mt19937& random, int depth) {
  const auto pick = [&](std::vector<const char*> options) {
    return options[random() % options.size()];
  };
  std::string pattern;
  for (unsigned pieces = 1 + random() % 3; pieces > 0; --pieces) {
    pattern += depth > 0 && random() % 3 == 0 ? "(" + random_pattern(random, depth - 1) + ")"
                                              : pick({"a", "b", "c", ".", "[ab]", "[^a]"});
    pattern += pick({"", "", "", "*", "+", "?", "{2}", "{0,2}"});
    if (pieces > 1 && random() % 4 == 0) pattern += '|';
  }
  return pattern;
}

std::string random_subject(std::mt19937& random) {
  std::string subject(random() % 9, 'a');
  for (char& byte : subject) byte = static_cast<char>('a' + random() % 3);
  return subject;
}

TEST(Regex, AgreesWithTheCLibraryOnWholeMatches) {
  std::mt19937 random(1);
  for (int round = 0; round < 400; ++round) {
    const std::string pattern =
        (round % 5 == 0 ? "^" : "") + random_pattern(random, 1) + (round % 3 == 0 ? "$" : "");
    const std::string table = regex::compile(pattern, {});
    regex_t peer;
    ASSERT_EQ(regcomp(&peer, pattern.c_str(), REG_EXTENDED), 0) << pattern;
    for (int trial = 0; trial < 20; ++trial) {
      const std::string subject = random_subject(random);
      regmatch_t span;
      const bool matches = regexec(&peer, subject.c_str(), 1, &span, 0) == 0;
      const std::vector<std::string> groups = run(table, subject);
      EXPECT_EQ(groups.empty() ? "no match" : groups[0],
                matches ? subject.substr(span.rm_so, span.rm_eo - span.rm_so) : "no match")
          << subject << " =~ " << pattern;
    }
    regfree(&peer);
  }
}

TEST(RegexTable, IsRefusedWhenCutShortOrPadded) {
  const std::string table = regex::compile("(a|[bc])*d$", {});
  for (std::size_t size = 0; size < table.size(); ++size) {
    EXPECT_NE(tvm_regex_check(bytes(table.substr(0, size))), nullptr) << size;
  }
  EXPECT_NE(tvm_regex_check(bytes(table + '\0')), nullptr);
}

TEST(RegexTable, IsRefusedOrSafeWhateverItsDamage) {
  std::mt19937 random(2);
  int refused = 0;
  int passed = 0;
  for (const char* pattern : {"(a|[bc])*(d?)$", "((a|b)*c)?a[ab]{13}$"}) {
    const std::string sound = regex::compile(pattern, {});
    for (int round = 0; round < 5000; ++round) {
      std::string table = sound;
      for (int damage = 0; damage <= round % 3; ++damage) {
        table[random() % table.size()] = static_cast<char>(random() % (round % 2 == 0 ? 12 : 256));
      }
      const bool is_safe = tvm_regex_check(bytes(table)) == nullptr;
      if (is_safe) run(table, random_subject(random));
      ++(is_safe ? passed : refused);
    }
  }
  EXPECT_GT(refused, 1000);
  EXPECT_GT(passed, 500);
}

}  // namespace
}  // namespace tapvm
