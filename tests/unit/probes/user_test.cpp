// SPDX-License-Identifier: GPL-2.0-or-later
// What needs no guest. tests/guest/suites/uprobes checks the rest against running programs.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "compiler/cache/key.hpp"
#include "compiler/compiler.hpp"
#include "compiler/probes/user/operands.hpp"
#include "compiler/target/model/provider.hpp"
#include "compiler/target/names/cxx_names.hpp"
#include "compiler/target/program/paths.hpp"

namespace tapvm::probes {
namespace {

namespace fs = std::filesystem;
using testing::Contains;
using testing::ElementsAre;

TEST(CxxNames, LeaveOutAllButTheScopes) {
  const std::pair<const char*, const char*> names[] = {
      {"_ZNK6shapes3Box4areaEv", "shapes::Box::area"},
      {"_ZN6shapes5twiceIiEET_S1_", "shapes::twice<int>"},
      {"_ZN12_GLOBAL__N_16hiddenEPFviE", "hidden"},
      {"_ZN3Box4nameB5cxx11Ev", "Box::name"},
      {"_ZN3BoxclEi", "Box::operator()"},
      {"_ZN3BoxltERKS_", "Box::operator<"},
      {"_Znwm", "operator new"},
      {"_ZN3BoxD2Ev", "Box::~Box"},
      {"_ZN6shapes4madeE", "shapes::made"},
      {"_ZTV3Box", ""},
      {"_Zbad", ""},
      {"main", ""}};
  for (const auto& [mangled, name] : names) EXPECT_EQ(target::qualified_name(mangled), name);
  EXPECT_EQ(target::last_component("a::b<c::d>"), "b<c::d>");
  EXPECT_EQ(target::last_component("a::operator>"), "operator>");
  EXPECT_TRUE(target::ends_with_name("a::bc::d", "bc::d"));
  EXPECT_FALSE(target::ends_with_name("a::bc::d", "c::d"));
}

// What a register numbered N holds here is 0x1000 * (N + 1), and memory holds its own address.
std::int64_t pretend(const Expr& expr) {
  if (expr.kind == ExprKind::kNumber) return expr.number;
  if (expr.kind == ExprKind::kRegister) return 0x1000 * (expr.number + 1);
  if (expr.kind == ExprKind::kLoad) return pretend(expr.operands[0]);
  const std::int64_t left = pretend(expr.operands.at(0));
  const std::int64_t right = pretend(expr.operands.at(1));
  if (expr.op == Op::kAdd) return left + right;
  if (expr.op == Op::kMultiply) return left * right;
  if (expr.op == Op::kBitAnd) return left & right;
  return expr.op == Op::kShiftLeft ? left << right : left >> right;
}

std::int64_t operand_on(const char* machine, const char* text) {
  target::Object object("/t", *target::find_architecture(machine),
                        std::make_unique<target::Provider>(), nullptr);
  return pretend(operand_value(object, text));
}

TEST(MarkerOperands, AreReadAsEachAssemblerWritesThem) {
  EXPECT_THAT(split_operands("4@r0  -4@[fp, #-8] 8@(%rax, %rbx)"),
              ElementsAre("4@r0", "-4@[fp, #-8]", "8@(%rax, %rbx)"));
  EXPECT_EQ(operand_on("x86_64", "8@%rdi"), 0x6000);
  EXPECT_EQ(operand_on("x86_64", "-2@%r8w"), -0x7000);
  EXPECT_EQ(operand_on("x86_64", "1@%dh"), 0x20);
  EXPECT_EQ(operand_on("x86_64", "1@%sil"), 0);
  EXPECT_EQ(operand_on("x86_64", "-4@$-7"), -7);
  EXPECT_EQ(operand_on("x86_64", "8@-8(%rbp)"), 0x6ff8);
  EXPECT_EQ(operand_on("x86_64", "8f@16(%rax,%rdx,4)"), 0x9010);
  EXPECT_EQ(operand_on("x86_64", "%rbx"), 0x4000);
  EXPECT_EQ(operand_on("arm", "-4@[fp, #-8]"), 0xbff8);
  EXPECT_EQ(operand_on("arm", "4@[r0, r1, lsl #2]"), 0x9000);
  EXPECT_EQ(operand_on("arm", "8@r2"), 0x400000003000);
  EXPECT_EQ(operand_on("arm", "-4@#-3"), -3);
  EXPECT_EQ(operand_on("arm64", "4@[sp, 12]"), 0x2000c);
  EXPECT_EQ(operand_on("arm64", "-4@w1"), 0x2000);
  EXPECT_EQ(operand_on("riscv64", "4@-12(sp)"), 0x2ff4);
  EXPECT_EQ(operand_on("riscv64", "-8@a0"), 0xb000);
  EXPECT_EQ(operand_on("riscv64", "-4@-3"), -3);
  EXPECT_EQ(operand_on("riscv64", "8@zero"), 0);
}

TEST(MarkerOperands, AreRefusedRatherThanGuessed) {
  for (const char* text :
       {"8f@%xmm0", "16@%rax", "3@%rax", "8@", "8@8(%rip)", "8@(%rax", "8@%fs:8"}) {
    EXPECT_THROW(operand_on("x86_64", text), CompileError) << text;
  }
  for (const char* text : {"4@.L3", "4@[pc, #8]", "4@[r0], #4", "4@"}) {
    EXPECT_THROW(operand_on("arm", text), CompileError) << text;
  }
}

class ProgramFiles : public testing::Test {
 protected:
  void SetUp() override { fs::create_directories(root_ / "usr/bin"); }
  void TearDown() override { fs::remove_all(root_); }

  fs::path root_ =
      fs::canonical(testing::TempDir()) / ("tapvm-programs-" + std::to_string(getpid()));
};

TEST_F(ProgramFiles, LinksStayWithinTheSysroot) {
  fs::create_symlink("/usr/bin", root_ / "bin");
  fs::create_symlink("../../../usr/bin/real", root_ / "usr/bin/alias");
  EXPECT_EQ(target::real_path(root_, "/bin/./alias"), "/usr/bin/real");
}

TEST_F(ProgramFiles, LinksStayWithinTheRootOfAProcess) {
  fs::create_directories(root_ / "proc/7/root/usr");
  fs::create_symlink("/usr/bin", root_ / "proc/7/root/bin");
  fs::create_symlink("../../../real", root_ / "proc/7/root/usr/alias");
  fs::create_symlink("/usr/bin/other", root_ / "proc/7/exe");
  EXPECT_EQ(target::real_path(root_, "/proc/7/root/bin/sh"), "/proc/7/root/usr/bin/sh");
  EXPECT_EQ(target::real_path(root_, "/proc/7/root/usr/alias"), "/proc/7/root/real");
  EXPECT_EQ(target::real_path(root_, "/proc/7/exe"), "/proc/7/exe");
}

TEST_F(ProgramFiles, OfRunningProcessesAreMarkedForTheCache) {
  CompileOptions options;
  options.scripts = {{"<input>", "probe process.plt(\"getpid\") { println($$name) }"}};
  options.target.targets.pids = {static_cast<std::uint32_t>(getpid())};
  const CompileResult result = compile(options);
  ASSERT_TRUE(result.ok) << result.messages();
  EXPECT_THAT(result.target_files, Contains(target::kProcesses));
}

TEST_F(ProgramFiles, AreWhatACachedCompilationDependsOn) {
  const std::string program = root_ / "program";
  fs::copy_file("/bin/true", program);
  CompileOptions options;
  options.scripts = {{"<input>", "probe process.plt { println($$name) }"}};
  options.target.command = program;
  const CompileResult result = compile(options);
  ASSERT_TRUE(result.ok) << result.messages();
  EXPECT_THAT(result.target_files, Contains(program));

  const std::string state = cache::dependency_state(program);
  std::ofstream(program, std::ios::app) << "changed";
  EXPECT_NE(cache::dependency_state(program), state);

  const std::string key = cache::make_key(options);
  options.target.command = "/bin/false";
  EXPECT_NE(cache::make_key(options), key);
}

}  // namespace
}  // namespace tapvm::probes
