// SPDX-License-Identifier: GPL-2.0-or-later
// The files in stored/ are never made again: every release must go on reading them.

#include <filesystem>
#include <set>

#include "bytecode/isa/isa.h"
#include "loader/program/program.hpp"
#include "tests/unit/loader/sandbox.hpp"

namespace tapvm::loader {
namespace {

class Stored : public Sandbox {
 protected:
  Stored() { std::filesystem::copy("tests/unit/loader/stored", path("stored")); }
};

TEST_F(Stored, AVersion1ProgramRuns) {
  EXPECT_EQ(sh("tapvm-run stored/v1.tvm"), prints(read("stored/v1_output.txt")));
}

TEST_F(Stored, AVersion1ProgramKeepsItsNamesLimitsAndLocations) {
  const Outcome outcome = sh("tapvm-run stored/v1.tvm count=2");
  EXPECT_THAT(outcome, FailsWith("ERROR: wrong branch"));
  EXPECT_THAT(sh("tapvm-run stored/v1.tvm -DMAXMAPENTRIES=2"),
              FailsWith("near identifier 'squares' at v1.stp:24:5"));
  EXPECT_THAT(sh("tapvm-run stored/v1.tvm label=$(printf %0299d 0)").err,
              testing::HasSubstr("MAXSTRINGLEN is 300"));
}

TEST_F(Stored, TheVersion1ProgramHasEveryOpcodeThatNeedsNoKernel) {
  const Program program("v1.tvm", read("stored/v1.tvm"));
  std::set<unsigned> opcodes;
  for (u32 i = 0; i < program.image().instruction_count; ++i) {
    opcodes.insert(program.image().instructions[i].opcode);
  }
  for (unsigned opcode = 0; opcode < TVM_ADDRESS; ++opcode) {
    EXPECT_TRUE(opcodes.contains(opcode)) << opcode;
  }
}

TEST_F(Stored, AProgramWithoutMeaningsGivesWhatItGaveInEachFormat) {
  for (const std::string format : {"json", "folded"}) {
    ASSERT_TRUE(exists("stored/v1_globals." + format));
    EXPECT_EQ(sh("tapvm-run stored/v1_globals.tvm --format=" + format).out,
              read("stored/v1_globals." + format));
  }
}

TEST_F(Stored, WhatAVersion1SessionLeftUnreadIsShown) {
  const auto attach = [&](const std::string& name, const char* format) {
    return sh("mkdir -pm 700 run; cp stored/" + name + ".ended run; tapvm-run -A " + name + format);
  };
  EXPECT_EQ(attach("v1_text", ""), (Outcome{0, "1\n", "WARNING: w\n"}));
  const std::string line = R"({"type":"print","text":"1\n"})"
                           "\n";
  EXPECT_EQ(attach("v1_text", " --format=json").out, line);
  for (const char* format : {"", " --format=json"}) {
    EXPECT_EQ(attach("v1_json", format), (Outcome{0, line,
                                                  R"({"type":"warning","message":"w"})"
                                                  "\n"}));
  }
}

TEST_F(Stored, AVersion1BulkTraceMerges) {
  EXPECT_EQ(sh("tapvm-merge stored/v1_1 stored/v1_0"), prints(read("stored/v1_merged.txt")));
}

}  // namespace
}  // namespace tapvm::loader
