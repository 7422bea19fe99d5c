// SPDX-License-Identifier: GPL-2.0-or-later
// print_record and printf_record, and typed events over each kind of link.

#include <fmt/core.h>

#include "loader/base/text.hpp"
#include "loader/events/meanings.hpp"
#include "loader/events/wire.hpp"
#include "tests/unit/loader/sandbox.hpp"

namespace tapvm::loader {
namespace {

using testing::HasSubstr;

class Records : public Sandbox {};

TEST_F(Records, AreALineOfTextThatNoValueCanForge) {
  const char* script = R"(probe oneshot {
    print_record("open", "pid", target() - 1, "path", "é \"\\\n\033\xff" . "x=1"); print_record("bare") })";
  for (const char* options : {"", "-u"}) {
    EXPECT_EQ(run(script, options), prints(R"(open pid=-1 path="\303\251 \"\\\n\033\377x=1")"
                                           "\nbare\n"));
  }
}

TEST_F(Records, HaveTypedFieldsInJson) {
  EXPECT_EQ(run(R"(probe oneshot { print_record("open", "type", 1 << 62, "text", "\xff") })",
                "--format=json"),
            prints(R"({"type":"record","name":"open","fields":{"type":4611686018427387904,)"
                   R"("text":"\ufffd","text_base64":"/w=="},)"
                   R"("text":"open type=4611686018427387904 text=\"\\377\"\n"})"
                   "\n"));
}

TEST_F(Records, MayHaveATextOfTheirOwn) {
  const char* script = R"(probe oneshot {
    n = target() + 7; print("<")
    printf_record("row", "%*d|%s", 3, n, "x", "n", n, "hidden", -n << 40, "word", "unseen")
    println(">") })";
  for (const std::string options : {"", "-u"}) {
    EXPECT_EQ(run(script, options), prints("<  7|x>\n"));
    EXPECT_THAT(
        run(script, options + " --format=json").out,
        HasSubstr(R"("fields":{"n":7,"hidden":-7696581394432,"word":"unseen"},"text":"  7|x"})"));
  }
}

TEST_F(Records, MayShowOneCharacterOrALongString) {
  EXPECT_THAT(run(R"(probe oneshot { c = target() + 65; printf_record("r", "%c", c, "a", c) })",
                  "--format=json")
                  .out,
              HasSubstr(R"("fields":{"a":65},"text":"A")"));
  std::string escapes;
  for (int i = 0; i < 200; ++i) escapes += i % 7 == 0 ? "a" : "\\001";
  const std::string line = "r s=\"" + escapes + "\"\n";
  EXPECT_EQ(run("probe oneshot { print_record(\"r\", \"s\", \"" + escapes + "\") }"), prints(line));
}

TEST_F(Records, LeaveAScriptsOwnConversionsAsTheyWere) {
  EXPECT_EQ(run(R"(probe oneshot { s = ""
    for (i = 0; i < 3; i++) { printf("<%3.*s>", i, s); print(sprintf("[%.*s]", i, s)); s .= "ab" } })"),
            prints("<   >[]<  a>[a]< ab>[ab]"));
  EXPECT_THAT(run(R"(probe oneshot { printf("%q", "a") })"), FailsWith("unknown conversion"));
}

TEST_F(Records, EvaluateEachValueOnceAndInOrder) {
  EXPECT_THAT(
      run(R"(probe oneshot { printf_record("r", "%d", i++, "a", i++, "b", i) })", "--format=json")
          .out,
      HasSubstr(R"({"a":1,"b":2},"text":"0")"));
}

TEST_F(Records, YieldToAScriptsOwnFunction) {
  EXPECT_EQ(run("function print_record(n) { println(n) } probe oneshot { print_record(4) }"),
            prints("4\n"));
}

TEST_F(Records, ThatAreWronglyWrittenAreRefused) {
  std::string many;
  for (int field = 0; field < 65; ++field) many += fmt::format(", \"f{}\", 1", field);
  for (const auto& [call, text] : std::vector<std::pair<std::string, std::string>>{
           {"print_record()", "1:17: error: print_record needs the record's name"},
           {R"(print_record("a b"))", "cannot name a record"},
           {R"(print_record("r", 1, 2))", "needs the name of a field"},
           {R"(print_record("r", "a"))", "'a' has no value"},
           {R"(print_record("r", "a", 1, "a", 2))", "a field 'a' already"},
           {R"(print_record("r", "a_base64", 1))", "rename the field"},
           {R"(print_record("r", "a", exit()))", "yields no value"},
           {"print_record(\"r\"" + many + ")", "room for 64 values"},
           {R"(printf_record("r", "%d %d", 1))", "takes 2 value(s)"},
           {R"(printf_record("r", "%d", "a", "b", 1))", "1:42: error"},
           {R"(print_recrod("r"))", "did you mean 'print_record'"}}) {
    EXPECT_THAT(run("probe oneshot { " + call + " }"), FailsWith(text)) << call;
  }
}

TEST_F(Records, ThatAnErrorCutsShortLoseNoText) {
  const char* script = R"(probe oneshot {
    __print_part("words", "a"); __print_part("words", " %s", "b", "word", "b"); println("!")
    __print_part("words", "c"); __print_part("words", " %d", 4, "word", 4)
    __print_record_end("r", "\n", "n", 1); __print_part("words", "last") })";
  EXPECT_EQ(run(script, "--format=json"),
            prints(R"({"type":"print","text":"a b!\n"})"
                   "\n"
                   R"({"type":"record","name":"r","fields":{"n":1,"words":[4]},"text":"c 4\n"})"
                   "\n"
                   R"({"type":"print","text":"last"})"
                   "\n"));
}

TEST_F(Records, AreCheckedAgainstTheirFormatsWhenAFileIsLoaded) {
  run(R"(probe oneshot { print_record("r", "a", 1) })", "-p4 -m sound");
  const Program sound("sound.tvm", read("sound.tvm"));
  for (const tvm_meaning damage :
       {tvm_meaning{TVM_MEANS_FIELD, 0, 1}, {TVM_MEANS_GLOBAL, 0, ~0U}}) {
    std::vector<tvm_meaning> meanings{sound.image().meanings[0], damage};
    tvm_image image = sound.image();
    image.meanings = meanings.data();
    write("damaged.tvm", Program::from_image("damaged.tvm", image).bytes());
    EXPECT_THAT(sh("tapvm-run damaged.tvm"), FailsWith("damaged.tvm describes its output wrongly"));
  }
}

constexpr char kEveryKind[] = R"(global n, a, s, h
  probe oneshot { n = -5; a["k", 2] = "v"; s[1] <<< 3; h[7] <<< 9; h[7] <<< -1
                  print("open "); print_record("r", "a", 1 << 63, "b", "\xff")
                  print(@hist_linear(h[7], 0, 4, 1)); print_folded("f", "", "", 2); print("end") }
  probe end { warn("w") })";

TEST_F(Records, AndAllOtherEventsComeWholeFromADetachedSession) {
  for (const std::string format : {"text", "json", "folded"}) {
    run(kEveryKind, "-F -m kept");
    EXPECT_EQ(sh("tapvm-run -A kept --format=" + format), run(kEveryKind, "--format=" + format));
  }
}

TEST_F(Records, AndAllOtherEventsComeWholeFromADevice) {
  Outcome expected = run(kEveryKind, "--format=json");
  for (std::string* stream : {&expected.out, &expected.err}) {
    std::string marked;
    for (const std::string& line : split(*stream, "\n")) {
      marked += line.substr(0, line.size() - 1) + R"(,"host":"direct://"})"
                                                  "\n";
    }
    *stream = marked;
  }
  EXPECT_EQ(run(kEveryKind, "--format=json --remote direct://"), expected);
  for (const std::string format : {"--format=text", "--format=folded"}) {
    EXPECT_EQ(run(kEveryKind, format + " --remote direct://").out, run(kEveryKind, format).out);
  }
}

TEST_F(Records, AreOverwrittenWholeInABacklogAndCounted) {
  run(R"(probe oneshot { for (i = 0; i < 200000; i++) print_record("r", "i", i) })",
      "-s 1 -F -m full");
  await([&] { return exists("run/full.ended"); });
  const Outcome outcome = sh("tapvm-run -A full");
  const std::vector<std::string> lines = split(outcome.out, "\n");
  const std::size_t lost = 200000 - lines.size();
  EXPECT_EQ(lines.at(0), fmt::format("r i={}", lost));
  EXPECT_THAT(outcome.err, HasSubstr(fmt::format("overwrote the oldest {} lines", lost)));
}

// The bytes are spelled out, since every later release must read them.
TEST(Wire, KeepsItsEncodingAndSkipsWhatItDoesNotKnow) {
  using namespace std::string_view_literals;
  std::string bytes;
  append_event(bytes, {Record{"r", {{"a", std::int64_t{300}}}, "t"}});
  EXPECT_EQ(bytes,
            "v\x0e\0\0\0"
            "\x01\x0c"
            "\x01t\x01r"
            "\x01\x05\x01"
            "a\0\xac\x02"
            "\0"sv);

  const auto longer = event_in({'v',
                                "\x04\x09"
                                "\x01t\0\x09\0\0"
                                "new"sv});
  ASSERT_TRUE(longer);
  EXPECT_EQ(std::get<Stack>(longer.value().body).weight, 9U);
  EXPECT_FALSE(event_in({'v', "\x7f\x01x"}));
  EXPECT_FALSE(event_in({'?', "x"}));
  for (const std::string_view damaged : {""sv, "\x01\x7f"sv, "\x04\x03\0\x7f\0"sv, "\x80"sv}) {
    EXPECT_THAT(failure_of([&] { event_in({'v', damaged}); }), HasSubstr("damaged"));
  }
}

}  // namespace
}  // namespace tapvm::loader
