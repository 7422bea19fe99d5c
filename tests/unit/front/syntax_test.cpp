// SPDX-License-Identifier: GPL-2.0-or-later
#include <gmock/gmock.h>

#include "compiler/diagnostics/text.hpp"
#include "tests/unit/front/support.hpp"

namespace tapvm::testing {
namespace {

using ::testing::HasSubstr;
using namespace std::string_literals;

std::string in_probe(const std::string& code) {
  return "probe begin { " + code + " }";
}

// Each spelling must parse to its form, and that form to itself.
void expect_forms(const std::vector<std::pair<std::string, std::string>>& cases,
                  const CompileOptions& options = {}) {
  for (const auto& [spelling, form] : cases) {
    EXPECT_EQ(parsed(in_probe(spelling), options), in_probe(form));
    EXPECT_EQ(parsed(in_probe(form)), in_probe(form));
  }
}

TEST(Parser, OperatorsBindAsInSystemTap) {
  expect_forms({
      {"a || b && c | d ^ e & f", "a || (b && (c | (d ^ (e & f))));"},
      {"a . b + c . d * e", "(a . (b + c)) . (d * e);"},
      {"a < b == c < d", "((a < b) == c) < d;"},
      {"a << b . c < d >>> 2", "(a << (b . c)) < (d >>> 2);"},
      {"a & b == c in d", "a & ([b == c] in d);"},
      {"!a in b", "[!a] in b;"},
      {"x && [a, *] in b", "x && ([a, *] in b);"},
      {R"(a . b !~ "x" && c)", R"((!((a . b) =~ "x")) && c;)"},
      {"a ? b = 1 : c ? d : e", "a ? (b = 1) : (c ? d : e);"},
      {"a <<< b .= c >>= 1", "a <<< b .= c >>= 1;"},
      {"-a++ - --b", "(-(a++)) - (--b);"},
  });
}

TEST(Parser, Literals) {
  expect_forms({
      {"f(010, 0x1F, 0, 9223372036854775807)", "f(8, 31, 0, 9223372036854775807);"},
      {"f(-9223372036854775808)", "f(-0x8000000000000000);"},
      {R"(f("a" /* c */ "b", "\101\x41\q\t\"\\", "x\0y"))", R"(f("ab", "AAq\t\"\\", "x");)"},
      {"f(\"a\\\r\nb\")", R"(f("ab");)"},
  });
  EXPECT_EQ(parsed("global a = 18446744073709551615, b = -5"), "global a = -1 global b = -5");
}

TEST(Parser, TargetExpressions) {
  expect_forms({
      {"x = &$a->b[i]->if", "x = &$a->b[i]->if;"},
      {"f($$parms$$, $a[1]$, $a->b$, $$return)", "f($$parms$$, $a[1]$, $a->b$, $$return);"},
      {R"(@cast(p, "t")->a + @var("v", "m")[0])", R"(@cast(p, "t", "")->a + @var("v", "m")[0];)"},
      {"f(1)->x + a[1]->y + (p)[2]", "(f(1)->x + a[1]->y) + (p)[2];"},
      {"f(p $, 1 $)", "f((p)$, (1)$);"},
      {"@choose_defined($a, @entry(@uderef(4, p)))", "@choose_defined($a, @entry(@uderef(4, p)));"},
  });
}

TEST(Parser, Statements) {
  expect_forms({
      {"if (a) b; else if (c) d else e", "if (a) { b; } else if (c) { d; } else { e; }"},
      {"if (a) if (b) c else d", "if (a) { if (b) { c; } else { d; } }"},
      {"while (a) break for (;;i++) continue",
       "for (; a; ) { break; } for (; ; i++) { continue; }"},
      {"foreach (v+ = [a, b] in c[*, 1] limit 3);", "foreach (v = [a, b] in c[*, 1]+ limit 3) { }"},
      {"foreach (a in c @sum-) next", "foreach ([a] in c @sum-) { next; }"},
      {"foreach (a- in @hist_linear(s, -1, 9, 2));",
       "foreach ([a-] in @hist_linear(s, -1, 9, 2)) { }"},
      {"try { delete a[1, *] } catch (e) {}", "try { delete a[1, *]; } catch (e) { }"},
  });
}

TEST(Parser, Declarations) {
  EXPECT_EQ(parsed("global a%[10], b%; private c private function f:long(x:string, y):3 {return}"),
            "global a%[10] global b% private global c "
            "private function f:long(x:string, y):3 { return; }");
  EXPECT_EQ(parsed(R"(probe {a, m("x")}.{b, c.{d, e}!}, s**o*? if (x), g(-1).* {})"),
            R"(probe a.b, a.c.d!, a.c.e!, m("x").b, m("x").c.d!, m("x").c.e!, s**o*? if (x), )"
            "g(-1).* { }");
  EXPECT_EQ(parsed("probe a, b += c { x }"), "probe a, b = c { }, { x; }");
}

TEST(Parser, RefusesWithPlaceAndCause) {
  expect_refused(Goal::kParse,
                 {{in_probe("x = 09"), "t.stp:1:19: error: invalid number '09'"},
                  {in_probe("x = 18446744073709551616"), "does not fit in 64 bits"},
                  {in_probe("x = \"a\nb\""), "1:19: error: this string has no closing quote"},
                  {"probe begin { x = \"a\\", "no closing quote"},
                  {in_probe("/* x"), "this comment has no closing '*/'"},
                  {in_probe("x = 'a'"), "strings take double quotes"},
                  {in_probe("return 1"), "'return' outside a function"},
                  {in_probe("break"), "'break' outside a loop"},
                  {in_probe("foreach (a+ in b-);"), "only one sort"},
                  {in_probe("x = @cuont(a)"), "did you mean '@count'?"},
                  {in_probe("x = $1"), "command line argument '$1' was not given"},
                  {"probe begin { x = 1\nprobe end {}", "1:13: note: to match this '{'"},
                  {"probe a?.b {}", "expected '{', but found '.'"},
                  {"probe {a?}.b {}", "must follow the last component"},
                  {"probe a(1) = b {}", "the name of an alias"},
                  {"porbe begin {}", "did you mean 'probe'?"},
                  {"global a[0]", "size must be from 1"},
                  {"function f(a, a) {}", "duplicate parameter 'a'"}});
}

TEST(Preprocessor, Arguments) {
  CompileOptions options;
  options.arguments = {"3+4", R"(a\n")"};
  expect_forms({{"f($1 * 2, @1, @2 \"x\", $#, @#)", R"(f(3 + (4 * 2), "3+4", "a\\n\"x", 2, "2");)"},
                {"%( $# > 2 %? f($3) %: g() %)", "g();"}},
               options);
}

TEST(Preprocessor, Conditionals) {
  CompileOptions options;
  options.compatible = "2.10";
  expect_forms({{R"(%( 1 > 2 && 1 < 2 || "a" < "b" %? a %: b %))", "a;"},
                {"%( 1 == 1 || 1 == 2 && 1 == 2 %? a %: b %)", "a;"},
                {"%( 1 != 1 %? %( nonsense %? ` %) %: %( -1 <= 0 %? c %) %)", "c;"},
                {R"(%( systemtap_v >= "2.9" && systemtap_v == "2.*" %? a %))", "a;"},
                {R"(%( guru_mode == 0 && runtime == "kern*" %? a %))", "a;"}},
               options);
}

TEST(Preprocessor, AsksTheTargetOnlyWhenItMatters) {
  CompileOptions options;
  options.target.kernel = "/no/such/kernel";
  expect_forms({{R"(%( 1 == 1 || CONFIG_X == "y" %? a %))", "a;"}}, options);
  EXPECT_THAT(parsed(R"(%( CONFIG_X == "y" %? %))", options), HasSubstr("t.stp:1:4: error"));
}

TEST(Preprocessor, Macros) {
  expect_forms(
      {{"@define a(x) %( @x + 1 %) @define b %( @a(@a(f(1, 2))) %) @b", "(f(1, 2) + 1) + 1;"},
       {"@define a %( @b %) @define b %( %( 1 == 2 %? x %: y %) %) @a", "y;"},
       {"@define x %( 1 %) @define m(x) %( @x %) @m(2) + @x", "2 + 1;"}});
  expect_refused(Goal::kParse, {{"@define a %( %) @define a %( %)", "'@a' is defined twice"},
                                {"@define a(x) %( %) @a(1, 2)", "takes 1 argument(s), not 2"},
                                {"@define a(x) %( %) @a(1", "no closing ')'"},
                                {"@define a %( x", "no closing '%)'"},
                                {"%( 1 == 1 %? x", "no closing '%)'"},
                                {"%( cpu == 1 %? %)", "expected a condition"}});
}

TEST(Input, AsPeopleSaveIt) {
  const std::string clean = parsed("probe begin { f(\"x\") }");
  for (const char* script : {"\ufeff#!/usr/bin/tapvm\r\nprobe begin {\r\n\tf(\"x\")\r\n}",
                             "# old Mac\rprobe begin { f(\"x\") }\r",
                             "probe\u00a0begin\xa0{ f(\"x\") } // caf\xe9 \u2603"}) {
    EXPECT_EQ(parsed(script), clean);
  }
  EXPECT_EQ(parsed(in_probe("f(\"\xe9\u00e9\")")), in_probe("f(\"\xe9\u00e9\");"));
  expect_refused(Goal::kParse, {{in_probe("f(\u201cx\u201d)"), "curly quote"},
                                {in_probe("f(\"x\u201d)"), "curly quote"},
                                {in_probe("f(\x93x\x94)"), "curly quote"},
                                {in_probe("a \u2013 b"), "typographic dash"},
                                {"\xff\xfep\0r\0"s, "UTF-16"},
                                {"p\0r\0"s, "UTF-16"},
                                {in_probe("a\0"s), "NUL byte"},
                                {"function f() %{ a\0b %}"s, "1:18: error: NUL byte"},
                                {"\033[1mprobe begin {}", "terminal escape code"}});
}

TEST(Diagnostics, CaretCountsCharactersAndKeepsTabs) {
  EXPECT_EQ(parsed("\r\n\tprobe a(\"\u00e9\x1b\") else {}\r\n"),
            "t.stp:2:16: error: expected '{', but found 'else'\n"
            "    \tprobe a(\"\u00e9?\") else {}\n"
            "    \t              ^~~~\n");
  EXPECT_LT(parsed(in_probe(repeat("a; ", 9999) + ")" + repeat(" b", 9999))).size(), 500U);
}

TEST(Diagnostics, SuggestsOnlyWhatIsClose) {
  EXPECT_EQ(suggest("pdi", {"pid", "tid", "pd"}), "did you mean 'pd' or 'pid'?");
  EXPECT_EQ(suggest("EXECNAME", {"execname", "pexecname"}), "did you mean 'execname'?");
  EXPECT_EQ(suggest("x", {"y", "exit"}), "");
}

std::vector<std::string> deep_scripts(std::size_t depth) {
  const auto printing = [](const std::string& value) {
    return "global x = 1, a " + in_probe("a[1] = 1 print(" + value + ")");
  };
  return {printing(repeat("(", depth) + "x" + repeat(")", depth)),
          printing(repeat("a[", depth) + "x" + repeat("]", depth)),
          printing(repeat("!", depth) + "x"),
          printing("@defined($x)" + repeat(" + x", depth)),
          printing("x" + repeat(" && x", depth)),
          printing(repeat("x ? 1 : ", depth) + "2"),
          "global x = 1 " + in_probe(repeat("if (x) print(1) else ", depth) + "next"),
          "global x = 1 " + in_probe(repeat("if (x) ", depth) + "print(1)")};
}

TEST(Limits, NestingJustBelowTheLimitElaborates) {
  for (const std::string& script : deep_scripts(limits::kNesting - 10)) {
    const CompileResult result = run(Goal::kElaborate, script);
    EXPECT_TRUE(result.ok) << result.messages();
  }
}

TEST(Limits, AreRefusedByName) {
  std::vector<Complaint> complaints;
  for (const std::string& script : deep_scripts(limits::kNesting + 10)) {
    complaints.push_back({script, "nested deeper than the limit of 10000"});
  }
  std::string doubling = "@define m0 %( " + repeat("x ", 500) + "%)";
  for (int i = 1; i < 40; ++i) {
    const std::string previous = " @m" + std::to_string(i - 1);
    doubling += "@define m" + std::to_string(i) + " %(" + previous + previous + " %)";
  }
  complaints.insert(
      complaints.end(),
      {{in_probe(repeat("(", 200) + "x" + repeat(repeat("+x", 200) + ")", 200)), "nested deeper"},
       {in_probe("$x" + repeat("->y", 20'000)), "nested deeper"},
       {in_probe(repeat("{", 20'000)), "nested deeper"},
       {"probe " + repeat("{", 20'000), "nested deeper"},
       {"probe a" + repeat(".{a,b,c,d,e,f,g,h}", 9) + "{}", "limit of 100000 probe points"},
       {"probe a" + repeat(".a", 40) + "{}", "limited to 32 components"},
       {"@define a %( @a %) @a", "'@a' is nested deeper than the limit of 1000"},
       {doubling + "@m39", "macro expansion exceeds the limit"},
       {std::string(kMaxScriptBytes + 1, ' '), "larger than the limit of 16 MiB"}});
  expect_refused(Goal::kParse, complaints);
}

}  // namespace
}  // namespace tapvm::testing
