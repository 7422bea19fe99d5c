// SPDX-License-Identifier: GPL-2.0-or-later
// Where facts are sought, which source is chosen, and what is said when none will do.
#include <fmt/core.h>

#include <cstdlib>

#include "compiler/target/files/elf_file.hpp"
#include "tests/unit/target/file_server.hpp"
#include "tests/unit/target/fixture.hpp"

namespace tapvm::target::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

/// A sysroot that stands for a running machine with the ARM fixture as its kernel.
class Search : public ::testing::Test {
 protected:
  Search() {
    shell(
        "mkdir -p boot proc/sys/kernel sys/kernel/btf $M/extra usr/lib/debug/boot "
        "usr/lib/debug$M && echo $R > proc/sys/kernel/osrelease && "
        "${X}objcopy -O binary -j .notes $K/vmlinux sys/kernel/notes && "
        "${X}nm -n $K/vmlinux > proc/kallsyms && "
        "(echo CONFIG_ARM=y; cat $K/.config) | gzip > proc/config.gz");
  }

  void shell(const std::string& command) {
    run(fmt::format("cd {} && K={} R={} X=arm-linux-gnueabi- && M=lib/modules/$R && {}", root_,
                    built_kernel("arm"), kRelease, command));
  }

  void load_module() {
    shell(
        "mkdir -p sys/module/my_module/notes && touch sys/module/my_module/initstate && "
        "echo 'my_module 1 0' > proc/modules && ${X}objcopy -O binary -j .note.gnu.build-id "
        "$K/my-module.ko sys/module/my_module/notes/.note.gnu.build-id && "
        "printf 'bf000000 T module_work\\t[my_module]\\n' >> proc/kallsyms");
  }

  /// Looks at the sysroot afresh.
  Target& target() {
    TargetOptions options;
    options.sysroot = root_;
    options.report = [this](const std::string& line) { reports_.push_back(line); };
    options.warn = [this](const std::string& line) { warnings_.push_back(line); };
    return *(target_ = std::make_unique<Target>(options));
  }

  std::string root_ = scratch_directory();
  std::vector<std::string> reports_;
  std::vector<std::string> warnings_;
  std::unique_ptr<Target> target_;
};

TEST_F(Search, TakesTheBestSourceAndSaysWhich) {
  EXPECT_EQ(target().architecture().name, "arm");
  EXPECT_EQ(target().config("CONFIG_HZ"), "250");
  EXPECT_EQ(target().kernel().source(), Source::Symbols);
  shell("cp $K/vmlinux.btf sys/kernel/btf/vmlinux");
  EXPECT_EQ(target().kernel().source(), Source::Btf);
  shell("cp $K/vmlinux usr/lib/debug/boot/vmlinux-$R");
  EXPECT_EQ(target().kernel().source(), Source::Dwarf);
  shell("cp $K/made.index $M/tapvm.index");
  EXPECT_EQ(target().kernel().source(), Source::Index);
  EXPECT_THAT(reports_,
              ElementsAre(HasSubstr("symbols (" + root_ + "/proc/kallsyms)"), HasSubstr("BTF ("),
                          HasSubstr("DWARF ("), HasSubstr("index (")));
  EXPECT_THAT(warnings_, IsEmpty());
  EXPECT_THAT(target_->consulted_files(), Contains(HasSubstr("tapvm.index")));
}

TEST_F(Search, SymbolsAloneSayWhatIsMissingAndWhereItWasSought) {
  Object& kernel = target().kernel();
  const Site site = only_site(kernel, "take");
  EXPECT_TRUE(kernel.is_init_code(only_site(kernel, "early").address));
  EXPECT_THAT(kernel.functions(named("__init_*")), IsEmpty());
  EXPECT_THAT(
      error_of([&] { (void)kernel.variables(site); }),
      AllOf(HasSubstr("variables in 'take' needs debug information"), HasSubstr("--make-index"),
            HasSubstr(root_ + "/boot/vmlinux-9.9.9-test"), HasSubstr("/sys/kernel/btf/vmlinux"),
            HasSubstr("/lib/modules/9.9.9-test/tapvm.index")));
  EXPECT_THAT(error_of([&] { (void)kernel.find_type("record"); }), HasSubstr("the type 'record'"));
}

TEST_F(Search, HiddenAddressesAreNotMadeUp) {
  shell("sed -i 's/^[0-9a-f]*/00000000/' proc/kallsyms");
  Object& kernel = target().kernel();
  EXPECT_EQ(kernel.code_address(only_site(kernel, "pairs").address).symbol, "pairs");
  const Site twin = kernel.functions(named("twin")).at(1);
  EXPECT_THAT(error_of([&] { (void)kernel.code_address(twin.address); }), HasSubstr("as root"));
  EXPECT_THAT(warnings_, ElementsAre(HasSubstr("hides addresses")));
}

TEST_F(Search, FilesOfAnotherBuildAreRefusedByName) {
  shell("cp " + built_kernel("arm", "-O0") + "/vmlinux boot/vmlinux-$R && cp " +
        built_kernel("arm", "-O0") + "/made.index $M/tapvm.index && " +
        "head -c 5000 $K/vmlinux > $M/vmlinux");
  EXPECT_EQ(target().kernel().source(), Source::Symbols);
  EXPECT_THAT(warnings_, AllOf(Contains(HasSubstr("vmlinux-9.9.9-test is from another build")),
                               Contains(HasSubstr("tapvm.index is stale")),
                               Contains(HasSubstr("9.9.9-test/vmlinux: its section table"))));
}

TEST_F(Search, FindsDwarfByBuildId) {
  const std::string id = to_hex(target().build_id());
  shell(fmt::format("install -D $K/vmlinux usr/lib/debug/.build-id/{}/{}.debug", id.substr(0, 2),
                    id.substr(2)));
  EXPECT_EQ(target().kernel().source(), Source::Dwarf);
}

TEST_F(Search, FindsDwarfInEachStandardPlace) {
  for (const char* place :
       {"boot/vmlinux-$R", "boot/vmlinux-$R.debug", "usr/lib/debug/boot/vmlinux-$R",
        "usr/lib/debug/$M/vmlinux", "$M/vmlinux", "$M/build/vmlinux"}) {
    shell(fmt::format("install -D $K/vmlinux {}", place));
    EXPECT_EQ(target().kernel().source(), Source::Dwarf) << place;
    shell(fmt::format("rm {}", place));
  }
  shell("xz < $K/vmlinux > boot/vmlinux-$R.xz");
  EXPECT_EQ(only_site(target().kernel(), "take").place.file, "kernel.c");
}

TEST_F(Search, AsksDebuginfodOnlyWhenItIsSetUp) {
  load_module();
  shell(fmt::format("install -D $K/vmlinux server/buildid/{}/debuginfo",
                    to_hex(target().build_id())));
  const FileServer server(root_ + "/server");
  EXPECT_EQ(target().kernel().source(), Source::Symbols);

  setenv("DEBUGINFOD_CACHE_PATH", (root_ + "/fetched").c_str(), 1);
  setenv("DEBUGINFOD_URLS", server.url().c_str(), 1);
  setenv("no_proxy", "127.0.0.1", 1);
  EXPECT_EQ(only_site(target().kernel(), "take").place.file, "kernel.c");
  EXPECT_THAT(reports_.back(), HasSubstr("DWARF (" + root_ + "/fetched/"));
  EXPECT_EQ(target().module("my_module")->source(), Source::Symbols);
  EXPECT_THAT(warnings_, IsEmpty());
  unsetenv("DEBUGINFOD_URLS");
}

TEST_F(Search, ReadsCompressedModulesAndRefusesDamagedOnes) {
  for (const auto& [tool, suffix] : {std::pair{"xz", "xz"}, {"gzip", "gz"}, {"zstd", "zst"}}) {
    shell(fmt::format("rm -f $M/extra/* && {} < $K/my-module.ko > $M/extra/my-module.ko.{}", tool,
                      suffix));
    Object& module = *target().module("my_module");
    EXPECT_EQ(module.variables(only_site(module, "module_work")).size(), 2U) << tool;
    shell("truncate -s -40 $M/extra/*");
    EXPECT_THAT(error_of([&] { (void)target().module("my_module"); }), HasSubstr("is damaged"));
  }
}

TEST_F(Search, JoinsAStrippedModuleToItsDebugFile) {
  shell("${X}strip -g $K/my-module.ko -R .BTF -o $M/extra/my-module.ko");
  EXPECT_EQ(target().module("my_module")->source(), Source::Symbols);
  shell(
      "mkdir -p usr/lib/debug/$M && "
      "${X}objcopy --only-keep-debug $K/my-module.ko usr/lib/debug/$M/my-module.ko.debug");
  EXPECT_EQ(only_site(*target().module("my_module"), "everywhere").instance, Instance::Inlined);
}

TEST_F(Search, ALoadedModuleNeedsNoFile) {
  load_module();
  shell("cp $K/vmlinux.btf sys/kernel/btf/vmlinux && cp $K/module.btf sys/kernel/btf/my_module");
  EXPECT_THAT(target().module_names("*"), ElementsAre("my_module"));
  Object& module = *target().module("my_module");
  EXPECT_THAT(describe(module.variables(only_site(module, "module_*"))),
              ElementsAre("local: r0", "amount: {r2:4, r3:4}"));
  EXPECT_THAT(target_->kernel().functions(named("module_work")), IsEmpty());
}

TEST_F(Search, AModulesFirstFunctionMayShareItsName) {
  load_module();
  shell(
      "printf 'be000000 t twin\\t[my_module]\\nbf000040 t twin\\t[my_module]\\n' >> proc/kallsyms");
  Object& module = *target().module("my_module");
  EXPECT_EQ(module.code_address(0xbe000000), (SymbolicAddress{"my_module", "twin", 0}));
  EXPECT_EQ(module.code_address(0xbf000040), (SymbolicAddress{"my_module", "module_work", 0x40}));
}

TEST_F(Search, ALoadedModuleOutranksAFileOfAnotherBuild) {
  load_module();
  shell("cp " + built_kernel("arm", "-O0") + "/my-module.ko $M/extra");
  EXPECT_EQ(target().module("my_module")->source(), Source::Symbols);
  EXPECT_THAT(warnings_, ElementsAre(HasSubstr("my-module.ko is from another build")));
}

TEST_F(Search, AModuleGivenByPathIsKnownByItsOwnName) {
  shell("cp $K/my-module.ko renamed.ko");
  Object* module = target().module(root_ + "/renamed.ko");
  EXPECT_EQ(module, target_->module("my_module"));
  EXPECT_THAT(error_of([&] { (void)target().module(built_kernel("x86_64") + "/my-module.ko"); }),
              HasSubstr("not a kernel module for arm"));
}

TEST(ElfFiles, KeepTheContentsOfReleasedSections) {
  for (const char* name : {"/vmlinux", "/my-module.ko"}) {
    ElfFile file(built_kernel("x86_64") + name);
    file.release(".no-such-section");
    for (const Section& section : file.sections()) {
      const std::string_view view = file.contents(section);
      const std::string copy(view);
      file.release(section.name);
      EXPECT_TRUE(view == copy) << name << ' ' << section.name;
    }
  }
}

TEST(Options, MistakesAreNamed) {
  const auto error = [](std::string kernel, std::string architecture = {}) {
    TargetOptions options;
    options.kernel = std::move(kernel);
    options.architecture = std::move(architecture);
    return error_of([&] { (void)Target(options).kernel(); });
  };
  EXPECT_THAT(error("/no/such/tree"), HasSubstr("/no/such/tree does not exist"));
  EXPECT_THAT(error(scratch_directory()), HasSubstr("there is no kernel in"));
  EXPECT_THAT(error("0.1-none"), HasSubstr("/boot/vmlinux-0.1-none"));
  EXPECT_THAT(error("0.1-none", "arm"), HasSubstr("found no debug information or symbols"));
  EXPECT_THAT(error(built_kernel("arm"), "x86_64"), HasSubstr("is for arm, not x86_64"));
  EXPECT_THAT(error(built_kernel("arm"), "vax"), HasSubstr("'vax' is not supported"));
}

}  // namespace
}  // namespace tapvm::target::testing
