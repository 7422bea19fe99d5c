// SPDX-License-Identifier: GPL-2.0-or-later
#include <fmt/core.h>

#include <cstdlib>

#include "compiler/target/files/file.hpp"
#include "compiler/target/index/store.hpp"
#include "compiler/target/indexer/store_writer.hpp"
#include "tests/unit/target/fixture.hpp"

namespace tapvm::target::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

TargetOptions index_alone(const std::string& path) {
  TargetOptions options;
  options.index = path;
  return options;
}

std::string saved(const std::string& bytes) {
  std::string path = scratch_directory() + "/copy.index";
  NewFile file(path);
  file.write_at(0, bytes);
  file.commit();
  return path;
}

std::string made_index() {
  return read_file(built_kernel("arm") + "/made.index").value();
}

/// Everything that an object says about its code.
std::string dump(Object& object) {
  std::string text;
  for (const auto& sites : {object.functions(named("*")), object.statements(named("*")),
                            object.labels(named("*"), "*")}) {
    for (const Site& site : sites) {
      text += fmt::format("{:x} {}@{}:{} {} {}\n", site.address, site.function, site.place.file,
                          site.place.line, site.label, static_cast<int>(site.instance));
      for (const Variable& each : object.variables(site)) {
        text += fmt::format("  {} {} {} {}\n", each.type.spelling(), each.type.size(), each.name,
                            to_string(each.location));
      }
    }
  }
  return text;
}

void use(const std::string& path) {
  Target target(index_alone(path));
  dump(target.kernel());
  if (Object* module = target.module("my_module")) dump(*module);
}

TEST(Index, SaysAllThatDwarfSays) {
  for (const char* architecture : {"x86_64", "arm"}) {
    for (const char* flags : {"-O2", "-O0"}) {
      Target dwarf(options_for(built_kernel(architecture, flags), Source::Dwarf));
      Target index(index_alone(built_kernel(architecture, flags) + "/made.index"));
      EXPECT_THAT(dump(dwarf.kernel()), HasSubstr("on_stack mem("));
      EXPECT_EQ(dump(index.kernel()), dump(dwarf.kernel()));
      EXPECT_EQ(dump(*index.module("my_module")), dump(*dwarf.module("my_module")));
    }
  }
}

// This file was made by the first release. It must never be made again.
TEST(Index, VersionOneStillOpens) {
  Target target(index_alone("tests/data/target/version-1.index"));
  EXPECT_EQ(target.release(), kRelease);
  EXPECT_EQ(target.architecture().name, "arm");
  EXPECT_EQ(target.config("CONFIG_HZ"), "250");
  Object& kernel = target.kernel();
  EXPECT_THAT(describe(kernel.variables(only_site(kernel, "cloned"))),
              ElementsAre("mode: 7", "amount: r0"));
  EXPECT_EQ(kernel.functions(named("everywhere")).size(), 3U);
  EXPECT_EQ(kernel.labels(named("take"), "out").size(), 1U);
  EXPECT_EQ(kernel.find_type("record")->find_member("high")->bit_offset, 195U);
  EXPECT_EQ(kernel.enumerator("RED"), -1);
  EXPECT_EQ(kernel.global("twin_count", "kernel.c")->type.size(), 2U);
  EXPECT_TRUE(kernel.is_init_code(only_site(kernel, "early").address));
  EXPECT_TRUE(target.module("my_module")->global("module_state"));
  EXPECT_THAT(dump(kernel), HasSubstr("on_stack mem(r13"));
  EXPECT_THAT(dump(*target.module("my_module")), HasSubstr("amount {r2:4, r3:4}"));
}

TEST(Index, OfAnotherKernelIsRefusedByName) {
  TargetOptions options = index_alone(built_kernel("arm") + "/made.index");
  const auto stale = HasSubstr("the index " + options.index + " is stale");
  options.will_run = true;
  EXPECT_THAT(error_of([&] { (void)Target(options).kernel(); }), stale);
  options.will_run = false;
  options.kernel = built_kernel("arm", "-O0");
  EXPECT_THAT(error_of([&] { (void)Target(options).kernel(); }), stale);
}

TEST(Index, CutAnywhereIsRefusedByName) {
  const std::string bytes = made_index();
  for (const std::size_t size :
       {std::size_t{0}, std::size_t{5}, kIndexHeaderSize, bytes.size() - 1}) {
    const std::string path = saved(bytes.substr(0, size));
    EXPECT_THAT(error_of([&] { (void)Target(index_alone(path)).release(); }),
                HasSubstr(path + " is truncated"));
  }
}

TEST(Index, ChangedAnywhereIsRefusedByName) {
  const std::string bytes = made_index();
  for (std::size_t at = 0; at < bytes.size(); at += at < kIndexHeaderSize ? 1 : 37) {
    std::string changed = bytes;
    changed[at] ^= 0x10;
    const std::string path = saved(changed);
    const bool is_version = at >= kIndexMagic.size() && at < kIndexMagic.size() + 4;
    EXPECT_THAT(error_of([&] { (void)Target(index_alone(path)).release(); }),
                AllOf(HasSubstr(path), HasSubstr(is_version ? "format version" : "corrupt")));
  }
}

TEST(Index, WithoutACacheABlockIsCheckedWhenItIsRead) {
  std::string bytes = made_index();
  bytes[kIndexHeaderSize + 20] ^= 1;
  const std::string path = saved(bytes);
  const std::string cache = std::getenv("TAPVM_CACHE_DIR");
  setenv("TAPVM_CACHE_DIR", "", 1);
  EXPECT_EQ(Target(index_alone(path)).release(), kRelease);
  EXPECT_THAT(error_of([&] { use(path); }), HasSubstr("the block at byte 40 fails its checksum"));
  setenv("TAPVM_CACHE_DIR", cache.c_str(), 1);
}

TEST(Index, NonsenseUnderAGoodChecksumIsAtWorstAnError) {
  Records records;
  Store(built_kernel("arm") + "/made.index").scan({}, {}, [&](auto key, auto value) {
    records.emplace(key, value);
    return true;
  });
  const std::string path = scratch_directory() + "/nonsense.index";
  unsigned refused = 0;
  unsigned round = 0;
  for (auto& [key, value] : records) {
    if (value.empty()) continue;
    const std::string original = value;
    ++round;
    value[round * 7 % value.size()] = static_cast<char>(round * 41);
    StoreWriter writer(path);
    writer.add(records);
    writer.finish();
    if (error_of([&] { use(path); }) != "no error") ++refused;
    value = original;
  }
  EXPECT_GT(refused, 10U);
}

TEST(Index, MakingOneReportsProgressAndLosesNothingOnFailure) {
  const std::string path = saved("precious");
  Target target(options_for(built_kernel("arm"), Source::Dwarf));
  const auto interrupt = [](auto, auto, std::string_view what) {
    if (what == "my_module") throw Error("interrupted");
  };
  EXPECT_THAT(error_of([&] { target.make_index(path, interrupt); }), HasSubstr("interrupted"));
  EXPECT_EQ(read_file(path), "precious");
  EXPECT_THAT(list_directory(path.substr(0, path.rfind('/'))), ElementsAre("copy.index"));
  EXPECT_THAT(error_of([&] { target.make_index("/no/such/place"); }),
              HasSubstr("cannot write /no/such/place"));

  std::vector<std::uint64_t> remaining;
  target.make_index(path, [&](auto done, auto total, auto) { remaining.push_back(total - done); });
  EXPECT_TRUE(std::is_sorted(remaining.rbegin(), remaining.rend()));
  EXPECT_EQ(remaining.back(), 0U);
  EXPECT_EQ(read_file(path), made_index());
}

}  // namespace
}  // namespace tapvm::target::testing
