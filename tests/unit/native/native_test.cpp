// SPDX-License-Identifier: GPL-2.0-or-later
// What native code needs no kernel for. tests/guest/suites/native builds and runs it.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "bytecode/format/digest.h"
#include "compiler/compiler.hpp"
#include "compiler/native/source.hpp"
#include "compiler/syntax/c_text.hpp"
#include "loader/native/options.hpp"
#include "loader/native/profile.hpp"
#include "loader/program/editor.hpp"
#include "loader/session/session.hpp"

namespace tapvm::loader {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

CompileResult compile_text(const std::string& script, bool guru) {
  CompileOptions options;
  options.scripts = {{"test.stp", script}};
  options.guru = guru;
  return compile(options);
}

Program compiled(const std::string& script, bool guru = false) {
  const CompileResult result = compile_text(script, guru);
  EXPECT_TRUE(result.ok) << result.messages();
  Program program("test", {result.bytecode.begin(), result.bytecode.end()});
  if (!guru) return program;
  Editor editor(program);
  editor.store({{setting::kGuru, "1"}});
  return editor.finish();
}

std::string c_of(const Program& program, std::vector<u32> handlers = {}) {
  const native::Unit unit{program.bytes(), std::move(handlers)};
  return native::module_source({&unit, 1});
}

template <typename Action>
std::string failure_of(const Action& action) {
  try {
    action();
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return {};
}

constexpr char kTimers[] = R"(
  global a, b
  function deep(n) { return n ? deep(n - 1) : 0 }
  probe begin { a = 1 }
  probe timer.s(1) { a += deep(b) }
  probe timer.s(2) { b++ })";

TEST(CText, StaysText) {
  EXPECT_EQ(c_comment("a*/b/*c\n\x01?\?/"), R"(/* a*\057b/\052c\n\001?\077/ */)");
  EXPECT_EQ(c_string("\"\\\n?\xff"), R"("\042\134\012\077\377")");
  EXPECT_EQ(c_word("f$(x);\n"), "f__x___");
  EXPECT_EQ(c_integer(INT64_MIN), "S64_MIN");
}

TEST(Source, HasOnlyTheChosenHandlersAndTheirCallees) {
  const Program program = compiled(kTimers);
  const std::string first = c_of(program, {program.sites()[1].handler});
  EXPECT_THAT(first, HasSubstr("/* probe timer.s(1) */"));
  EXPECT_THAT(first, HasSubstr("_deep)"));
  EXPECT_THAT(first, Not(HasSubstr("timer.s(2)")));
  EXPECT_THAT(c_of(program, {program.sites()[2].handler}), Not(HasSubstr("_deep")));
}

TEST(Source, PrepaysOnlyLoopsWhoseTurnsAreKnown) {
  const auto prepays = [](const std::string& body) {
    const std::string loop = "global x; probe begin { n = pid(); for (i = 0; i < n; i++) ";
    return c_of(compiled(loop + body + " x = y }")).find("PREPAY") != std::string::npos;
  };
  EXPECT_TRUE(prepays("y = y * 3 + i;"));
  EXPECT_FALSE(prepays("{ y += i; n-- }"));
  EXPECT_FALSE(prepays("{ y += i; i *= 2 }"));
  EXPECT_FALSE(prepays("y += 100 / i;"));
}

TEST(Digest, FollowsTheCodeAndNotTheOptions) {
  const auto digest = [](const Program& program) { return tvm_image_digest(&program.image()); };
  const Program program = compiled(R"(global s = "a"; probe begin { println(s, "b") })");
  Editor editor(program);
  editor.set_global("s=other");
  editor.store({{"D:MAXACTION", "5"}});
  editor.set_native_module("module");
  const Program edited = editor.finish();
  EXPECT_EQ(edited.native_module(), "module");
  EXPECT_EQ(digest(edited), digest(program));
  EXPECT_NE(digest(compiled(R"(global s = "a"; probe begin { println(s, "c") })")),
            digest(program));
  EXPECT_NE(digest(compiled("probe begin { print(%{ 1 %}) }", true)),
            digest(compiled("probe begin { print(%{ 2 %}) }", true)));
}

TEST(Profile, ChoosesHandlersByTheirShareOfTheHits) {
  const Program program = compiled(kTimers);
  std::vector<tvm_site_report> reports(3);
  const auto hot = [&](u64 first, u64 second) {
    reports[0].hits = 1000000;
    reports[1].hits = first;
    reports[2].hits = second;
    return hot_handlers_in_profile(program, write_profile(program, reports), "p");
  };
  EXPECT_THAT(hot(1000, 10), ElementsAre(program.sites()[1].handler));
  EXPECT_EQ(hot(990, 10).size(), 2);
  EXPECT_THAT(hot(0, 0), ElementsAre());
}

TEST(Profile, RefusesWhatItCannotUse) {
  const Program program = compiled(kTimers);
  const std::string head = write_profile(program, {});
  for (const auto& [text, reason] : std::vector<std::pair<std::string, const char*>>{
           {"", "p is not a tapvm profile"},
           {"tapvm profile 2\nprogram 0\n", "of version 2"},
           {write_profile(compiled("probe begin { exit() }"), {}), "another program"},
           {head + "99 1 1 jit end\n", "p:3: this is not"},
           {head + "1 -1 1 jit end\n", "p:3: this is not"},
           {head + "1 1\n", "p:3: this is not"}}) {
    const std::string& profile = text;
    EXPECT_THAT(failure_of([&] { hot_handlers_in_profile(program, profile, "p"); }),
                HasSubstr(reason));
  }
}

TEST(Guru, IsRefusedAtTheUsersOwnText) {
  for (const auto& [script, message] :
       {std::pair{"%{ %} probe begin { exit() }", "test.stp:1:1: error: embedded C needs"},
        {"probe begin { print(%{ 1 %}) }", "test.stp:1:21: error: embedded C needs"},
        {"function f() { mdelay(1) } probe begin { f() }", ":1:16: error: the function 'mdelay'"},
        {"probe begin { __tvm_write_integer(0, 1, 1, 0) }", "needs guru mode"}}) {
    const CompileResult refused = compile_text(script, false);
    EXPECT_FALSE(refused.ok);
    EXPECT_THAT(refused.messages(), HasSubstr(message));
    EXPECT_TRUE(compile_text(script, true).ok) << script;
  }
}

TEST(Guru, IsRefusedByTheRuntime) {
  const Program program = compiled("probe begin { udelay(1) }", true);
  tvm_parameters parameters{};
  tvm_default_parameters(&parameters);
  EXPECT_THAT(failure_of([&] { open_user_session(program, parameters); }),
              HasSubstr("it calls delay, which needs guru mode"));
  parameters.flags = TVM_RUN_GURU;
  EXPECT_NE(open_user_session(program, parameters), nullptr);
}

TEST(Guru, EmbeddedCKeepsItsLinesAndTypes) {
  const Program program = compiled(R"(
    function f(a, b) %{ STAP_RETURN(STAP_ARG_a); %}
    probe begin { println(f("x", 1) . "y") })",
                                   true);
  const std::string text = c_of(program);
  EXPECT_THAT(text, HasSubstr("#line 2 \"test.stp\""));
  EXPECT_THAT(text, HasSubstr("TVM_C_STRING(__retvalue);\n\t\tTVM_C_STRING(arg_a);\n"
                              "\t\tTVM_C_LONG(arg_b);"));
  EXPECT_TRUE(requires_native(program, {}, true));
  EXPECT_THAT(failure_of([&] { requires_native(program, {}, false); }), HasSubstr("embedded C"));
  EXPECT_THAT(compile_text("probe begin { %{ STAP_GLOBAL_GET_x() %} }", true).messages(),
              HasSubstr("not supported"));
}

TEST(Guru, TopLevelCMayComeFromAnArgumentOrAMacro) {
  CompileOptions options;
  options.scripts = {{"test.stp", "@define second %( %{ int two; %} %) $1 @second probe begin {}"}};
  options.arguments = {"%{ int one; %}"};
  options.guru = true;
  const CompileResult result = compile(options);
  ASSERT_TRUE(result.ok) << result.messages();
  const std::string file(result.bytecode.begin(), result.bytecode.end());
  EXPECT_THAT(file, HasSubstr(" int one; "));
  EXPECT_THAT(file, HasSubstr(" int two; "));
}

TEST(Guru, TopLevelCThatIsASuffixComesLast) {
  const std::string text = c_of(compiled(
      "%{ /* pragma:suffix */ int last; %} %{ int first; %} probe begin { print(%{ 1 %}) }", true));
  EXPECT_THAT(text.substr(text.find(" int first; ")), HasSubstr(" int last; "));
}

TEST(Options, ThatContradictEachOtherAreRefused) {
  const auto check = [](tvm_engine engine, NativeUse use) {
    EngineOptions options;
    options.engine = engine;
    options.native = use;
    return failure_of([&] { check_engine_options(options, true); });
  };
  EXPECT_THAT(check(TVM_ENGINE_JIT, NativeUse::kAtStart), HasSubstr("rules out"));
  EXPECT_THAT(check(TVM_ENGINE_NATIVE, NativeUse::kWhenHot), HasSubstr("only later"));
  EXPECT_EQ(check(TVM_ENGINE_JIT, NativeUse::kWhenHot), "");
  EXPECT_THAT(failure_of([] { parse_native_use("warm"); }), HasSubstr("no value 'warm'"));
}

}  // namespace
}  // namespace tapvm::loader
