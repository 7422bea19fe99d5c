// SPDX-License-Identifier: GPL-2.0-or-later
#include <gtest/gtest.h>

#include <string>

#include "base/checksum.hpp"
#include "base/kallsyms.hpp"
#include "base/leb128.hpp"
#include "base/utf8.hpp"

namespace tapvm::base {
namespace {

using namespace std::string_view_literals;

TEST(Checksum, IsTheCrc32OfEthernet) {
  EXPECT_EQ(checksum("123456789"), 0xcbf43926U);
  EXPECT_EQ(checksum({}), 0U);
}

TEST(Utf8, DecodesEachLength) {
  for (const auto& [text, code] : {std::pair{"a"sv, U'a'},
                                   {"\xc3\xa9", U'\u00e9'},
                                   {"\xe2\x82\xac", U'\u20ac'},
                                   {"\xf4\x8f\xbf\xbf", U'\U0010ffff'}}) {
    const Character character = first_character(std::string(text) + "x");
    EXPECT_EQ(character.code, code);
    EXPECT_EQ(character.length, text.size());
  }
}

TEST(Utf8, RefusesStrayShortAndOverlongFormsAndWhatIsNoCharacter) {
  for (const char* text : {"\x80", "\xff", "\xe2\x82", "\xe2\x82x", "\xc0\x80", "\xe0\x9f\xbf",
                           "\xf0\x8f\xbf\xbf", "\xed\xa0\x80", "\xf4\x90\x80\x80"}) {
    EXPECT_EQ(first_character(text).length, 0U) << testing::PrintToString(text);
  }
}

TEST(Leb128, ReadsUnsignedNumbers) {
  EXPECT_EQ(first_leb128("\x7f").value, 127U);
  EXPECT_EQ(first_leb128("\xb9\x64\x01").value, 12857U);
  EXPECT_EQ(first_leb128("\xb9\x64\x01").length, 2U);
  EXPECT_EQ(first_leb128(std::string(9, '\xff') + '\x01').value, UINT64_MAX);
}

TEST(Leb128, ExtendsTheSignOfSignedOnes) {
  const auto read = [](std::string_view bytes) {
    return static_cast<std::int64_t>(first_leb128(bytes, true).value);
  };
  EXPECT_EQ(read("\x7e"), -2);
  EXPECT_EQ(read("\xff\x00"sv), 127);
  EXPECT_EQ(read("\xff\x7e"), -129);
  EXPECT_EQ(read(std::string(9, '\x80') + '\x7f'), INT64_MIN);
}

TEST(Leb128, TakesPaddingButNotANumberThatIsCutShort) {
  const Leb128 padded = first_leb128('\x85' + std::string(20, '\x80') + '\0');
  EXPECT_EQ(padded.value, 5U);
  EXPECT_EQ(padded.length, 22U);
  EXPECT_EQ(first_leb128("\x85\x80").length, 0U);
  EXPECT_EQ(first_leb128("").length, 0U);
}

TEST(Kallsyms, ReadsTheKernelsSymbolsAndThoseOfModules) {
  const ListedSymbol own = parse_listed_symbol("ffffffff81000010 T vfs_read").value();
  EXPECT_EQ(own.address, 0xffffffff81000010U);
  EXPECT_EQ(own.name, "vfs_read");
  EXPECT_EQ(own.module, "");
  EXPECT_TRUE(own.is_text() && own.is_global());

  const ListedSymbol data = parse_listed_symbol("00000000 d table\t[fuse]").value();
  EXPECT_EQ(data.address, 0U);
  EXPECT_EQ(data.name, "table");
  EXPECT_EQ(data.module, "fuse");
  EXPECT_FALSE(data.is_text() || data.is_global());
}

TEST(Kallsyms, RefusesOtherLines) {
  for (const char* line : {"", "c0008000 T ", "c0008000 Text", "         U puts", "10 t a]"}) {
    EXPECT_FALSE(parse_listed_symbol(line)) << line;
  }
}

}  // namespace
}  // namespace tapvm::base
