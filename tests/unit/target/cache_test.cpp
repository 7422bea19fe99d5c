// SPDX-License-Identifier: GPL-2.0-or-later
#include <sys/stat.h>

#include <cstdlib>

#include "compiler/cache/compile_cache.hpp"
#include "compiler/target/files/cache_directory.hpp"
#include "tests/unit/target/fixture.hpp"

namespace tapvm::cache {
namespace {

using target::testing::run;
using target::testing::scratch_directory;

class Cache : public ::testing::Test {
 protected:
  Cache() {
    clear();
    options_.scripts = {{"<input>", "probe begin {}"}};
    policy_.threshold = {};
  }

  /// Whether the compiler had to run.
  bool compiles() {
    bool did = false;
    const CompileResult result = compile_cached(options_, policy_, [&](const CompileOptions&) {
      did = true;
      const Report warning{Severity::kWarning, {"odd", "f", 1, 2, "ab", " ^"}, {"cure"}, {{"too"}}};
      return CompileResult{succeeds_, {warning}, "text", {1, 0, 2}, {files_ + "/vmlinux"}};
    });
    EXPECT_EQ(result.messages(), "f:1:2: warning: odd\n    ab\n     ^\n  hint: cure\nnote: too\n");
    EXPECT_EQ(result.text, "text");
    EXPECT_THAT(result.bytecode, ::testing::ElementsAre(1, 0, 2));
    return did;
  }

  void expect_one_miss() {
    EXPECT_TRUE(compiles());
    EXPECT_FALSE(compiles());
  }

  CompileOptions options_;
  Policy policy_;
  bool succeeds_ = true;
  std::string files_ = scratch_directory();
};

TEST_F(Cache, IsKeyedByScriptOptionsLibraryAndKernel) {
  expect_one_miss();
  options_.scripts[0].text += ' ';
  expect_one_miss();
  options_.arguments = {"ab", "c"};
  expect_one_miss();
  options_.arguments = {"a", "bc"};
  expect_one_miss();
  options_.guru = true;
  expect_one_miss();
  options_.target.kernel = "other";
  expect_one_miss();
  options_.include_directories = {scratch_directory()};
  expect_one_miss();
  for (const std::string& file :
       {options_.include_directories[0] + "/a.stp", options_.include_directories[0] + "/.b.stp",
        files_ + "/vmlinux"}) {
    for (int change = 0; change < 2; ++change) {
      run("echo more >> " + file);
      expect_one_miss();
    }
  }
}

TEST_F(Cache, KeepsNeitherFailuresNorQuickWork) {
  succeeds_ = false;
  EXPECT_TRUE(compiles());
  succeeds_ = true;
  policy_.threshold = std::chrono::hours(1);
  EXPECT_TRUE(compiles());
  EXPECT_EQ(clear(), 0U);
}

TEST_F(Cache, CanBeBypassed) {
  expect_one_miss();
  for (const Mode mode : {Mode::kOff, Mode::kRefresh}) {
    policy_.mode = mode;
    EXPECT_TRUE(compiles());
  }
  EXPECT_EQ(clear(), 1U);
}

TEST_F(Cache, ReplacesADamagedEntry) {
  expect_one_miss();
  run("sed -i s/cure/care/ " + target::open_cache_directory().value() + "/*.entry");
  expect_one_miss();
  run("truncate -s 16 " + target::open_cache_directory().value() + "/*.entry");
  expect_one_miss();
}

TEST_F(Cache, StaysWithinItsCapacity) {
  options_.scripts[0].text.resize(10000, ' ');
  policy_.capacity = 35000;
  for (int i = 0; i < 6; ++i) {
    options_.arguments = {std::to_string(i)};
    expect_one_miss();
  }
  EXPECT_EQ(clear(), 3U);
}

TEST_F(Cache, DistrustsADirectoryThatOthersCanWrite) {
  expect_one_miss();
  const std::string directory = target::open_cache_directory().value();
  chmod(directory.c_str(), 0777);
  EXPECT_TRUE(compiles());
  chmod(directory.c_str(), 0700);
}

}  // namespace
}  // namespace tapvm::cache
