// SPDX-License-Identifier: GPL-2.0-or-later
// What needs no kernel. tests/guest/suites/probes checks the rest against a real module.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cerrno>
#include <limits>

#include "compiler/compiler.hpp"
#include "compiler/diagnostics/diagnostic.hpp"
#include "compiler/probes/points/pattern.hpp"
#include "compiler/probes/values/constants.hpp"
#include "compiler/probes/values/lower.hpp"
#include "compiler/probes/values/pretty.hpp"
#include "compiler/syntax/build.hpp"

namespace tapvm::probes {
namespace {

CodePattern parse(const std::string& text) {
  return CodePattern::parse({.name = "function", .argument = build::string(text)});
}

TEST(CodePattern, SplitsNameAndFile) {
  const CodePattern pattern = parse("vfs_*@lib/c++/x*.c");
  EXPECT_EQ(pattern.name(), "vfs_*");
  EXPECT_EQ(pattern.file(), "lib/c++/x*.c");
  EXPECT_FALSE(pattern.has_lines);
}

TEST(CodePattern, MakesAQueryOfEachRange) {
  const CodePattern pattern = parse("f@a.c:7,10-12,*");
  ASSERT_EQ(pattern.queries.size(), 3U);
  EXPECT_EQ(pattern.queries[0].first_line, 7U);
  EXPECT_EQ(pattern.queries[0].last_line, 7U);
  EXPECT_EQ(pattern.queries[1].first_line, 10U);
  EXPECT_EQ(pattern.queries[1].last_line, 12U);
  EXPECT_EQ(pattern.queries[2].last_line, std::numeric_limits<unsigned>::max());
  EXPECT_FALSE(pattern.queries[0].relative_lines);
  EXPECT_TRUE(parse("f@a.c+3").queries[0].relative_lines);
}

TEST(CodePattern, RefusesWhatIsMalformed) {
  for (const char* text : {"", "@a.c", "f@", "f:3", "f+3", "f@:3", "f@a.c:", "f@a.c:x", "f@a.c:3,",
                           "f@a.c:5-4", "f@a.c:-4", "f@a.c:3-", "f@a.c:99999999999"}) {
    EXPECT_THROW(parse(text), CompileError) << text;
  }
}

TEST(Modules, AreNeverPrograms) {
  for (const char* point : {R"(module("/bin/ls").function("*"))", R"(module("/bin/ls").trace("*"))",
                            R"(kprobe.module("/bin/ls").function("*"))"}) {
    CompileOptions options;
    options.scripts = {{"<input>", std::string("probe ") + point + " { exit() }"}};
    const CompileResult result = compile(options);
    EXPECT_FALSE(result.ok) << point;
    EXPECT_THAT(result.messages(), testing::HasSubstr(R"(write process("/bin/ls"))"));
  }
}

TEST(Constants, FollowTheTargetAndNotTheHost) {
  const auto options_for = [](const char* architecture) {
    target::TargetOptions options;
    options.kernel = "0.0-none";
    options.architecture = architecture;
    return options;
  };
  target::Target arm(options_for("arm"));
  target::Target x86(options_for("x86_64"));
  EXPECT_EQ(macro_value(arm, "O_DIRECTORY"), 040000);
  EXPECT_EQ(macro_value(x86, "O_DIRECTORY"), 0200000);
  EXPECT_EQ(macro_value(arm, "ULONG_MAX"), 0xffffffff);
  EXPECT_EQ(macro_value(x86, "LONG_MIN"), std::numeric_limits<std::int64_t>::min());
  EXPECT_EQ(macro_value(arm, "PAGE_SIZE"), 4096);
  EXPECT_EQ(macro_value(arm, "EPERM"), EPERM);
  EXPECT_EQ(macro_value(arm, "AT_FDCWD"), -100);
  for (const char* name : {"", "PERM", "EPER", "EPERM=1 ENOENT"}) {
    EXPECT_EQ(macro_value(x86, name), std::nullopt) << name;
  }
}

TEST(Lower, FoldsOffsets) {
  const Expr sum = plus(plus(build::register_value(5), 8), 16);
  ASSERT_EQ(sum.kind, ExprKind::kBinary);
  EXPECT_EQ(sum.operands[0].kind, ExprKind::kRegister);
  EXPECT_EQ(sum.operands[1].number, 24);
  EXPECT_EQ(plus(sum, -24).kind, ExprKind::kRegister);
  EXPECT_EQ(plus(build::address("", "symbol", 4), 4).number, 8);
}

TEST(Lower, ASignedLoadIsOneNode) {
  using target::Expression;
  const Expr load =
      lower(Expression::sign_extend(Expression::load(Expression::reg(7), 4), 4), Space::kKernel);
  EXPECT_EQ(load.kind, ExprKind::kLoad);
  EXPECT_TRUE(load.is_signed);
}

TEST(Text, KeepsPercentSignsAsTextAndSplitsLongLists) {
  Text text;
  text.add("100%s");
  for (int i = 0; i < 40; ++i) text.add("%d", build::number(i));
  const Expr whole = text.finish();
  ASSERT_EQ(whole.op, Op::kConcatenate);
  EXPECT_TRUE(whole.operands[0].operands[0].text.starts_with("100%%s%d"));
  EXPECT_EQ(whole.operands[0].operands.size() + whole.operands[1].operands.size(), 42U);
}

}  // namespace
}  // namespace tapvm::probes
