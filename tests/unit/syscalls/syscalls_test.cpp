// SPDX-License-Identifier: GPL-2.0-or-later
// What needs no kernel. tests/guest/suites/syscalls checks values in running ones.
#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <set>

#include "bytecode/format/names.h"
#include "compiler/compiler.hpp"
#include "compiler/probes/syscalls/parameters.hpp"

namespace tapvm::probes::syscalls {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

CompileResult run(Goal goal, const std::string& script, const char* architecture = "x86_64") {
  CompileOptions options;
  options.goal = goal;
  options.scripts = {{"<input>", script}};
  options.target.kernel = "0.0-none";
  options.target.architecture = architecture;
  return compile(options);
}

std::string listed(const std::string& points, const char* architecture = "x86_64") {
  const CompileResult result = run(Goal::kListProbes, points, architecture);
  return result.text + result.messages();
}

std::string refusal(const std::string& script, const char* architecture = "x86_64") {
  const CompileResult result = run(Goal::kBytecode, script, architecture);
  EXPECT_FALSE(result.ok) << script;
  return result.messages();
}

class EachArchitecture : public ::testing::TestWithParam<const char*> {
 protected:
  static std::span<const Abi> abis() { return abis_of(*target::find_architecture(GetParam())); }
};
INSTANTIATE_TEST_SUITE_P(Syscalls, EachArchitecture,
                         ::testing::Values("x86_64", "arm", "arm64", "riscv64"));

TEST_P(EachArchitecture, PrimaryNamesCoverEachNumberOnce) {
  std::map<std::pair<std::size_t, std::int32_t>, int> covered;
  for (const std::string_view name : primary_names(abis())) {
    for (const Call& call : select(name, abis()).calls) ++covered[{call.abi->column, call.number}];
  }
  for (const Abi& abi : abis()) {
    for (std::int32_t number = 0; number < 512; ++number) {
      EXPECT_EQ((covered[{abi.column, number}]), 1) << number;
    }
    for (const KernelCall& row : kernel_calls()) {
      const std::int32_t number = row.numbers[abi.column];
      if (number < 0) continue;
      EXPECT_EQ((covered[{abi.column, number}]), 1) << row.name;
      EXPECT_FALSE(select(row.name, abis()).calls.empty()) << row.name;
    }
  }
}

TEST_P(EachArchitecture, SignaturesHaveTheKernelsParameters) {
  for (const std::string_view name : primary_names(abis())) {
    for (const Call& call : select(name, abis()).calls) {
      const std::string_view prototype = call.kernel == nullptr ? "" : call.kernel->prototype;
      if (prototype.empty()) continue;
      EXPECT_EQ(Parameters(call).count(), std::ranges::count(prototype, ',') + 1U) << name;
    }
  }
}

TEST_P(EachArchitecture, EveryVariableCompiles) {
  std::string script;
  for (const std::string_view name : primary_names(abis())) {
    std::set<std::string> variables;
    for (const Call& call : select(name, abis()).calls) {
      for (const auto& variable : Parameters(call).variables()) variables.insert(variable.name);
    }
    script.append("probe syscall.").append(name).append(" { println(name, argstr, $$parms");
    for (const std::string& variable : variables) script.append(", ").append(variable);
    script += ") }\n";
  }
  script += "probe syscall.*.return { println(name, retval, retstr, $return, $$return, $$parms) }";
  const CompileResult result = run(Goal::kBytecode, script, GetParam());
  EXPECT_TRUE(result.ok);
  EXPECT_EQ(result.messages(), "");
}

TEST(Syscalls, ListsLikeAnyAlias) {
  EXPECT_EQ(listed("syscall.{read,open}"), "syscall.open\nsyscall.read\n");
  EXPECT_EQ(listed("nd_syscall.dup*.return"),
            "nd_syscall.dup.return\nnd_syscall.dup2.return\nnd_syscall.dup3.return\n");
  EXPECT_EQ(listed("*_syscall.brk"),
            "dw_syscall.brk\nnd1_syscall.brk\nnd2_syscall.brk\nnd_syscall.brk\ntp_syscall.brk\n");
  EXPECT_EQ(listed(R"(tp_syscall("brk").return)"), "kernel.syscall(\"brk\").return\n");
  EXPECT_EQ(listed("syscall.alarm!, syscall.pause", "x86_64"), "syscall.alarm\n");
  EXPECT_EQ(listed("syscall.alarm!, syscall.pause", "arm"), "syscall.pause\n");
  EXPECT_EQ(listed("syscall.newfstatat"), "syscall.newfstatat\n");
  EXPECT_THAT(listed("syscall.*", "arm"), Not(HasSubstr("arch_prctl")));
  EXPECT_EQ(run(Goal::kListVariables, "syscall.read").text,
            "syscall.read name:string syscall_nr:long fd:long buf_uaddr:long count:long "
            "argstr:string $fd:unsigned int $buf:char* $count:size_t\n");
  EXPECT_THAT(run(Goal::kDumpProbeAliases, "").text,
              HasSubstr("\nsyscall.open.return = kernel.syscall(\"open\").return\n"));
}

TEST(Syscalls, AnAliasOfTheUsersTakesASuffix) {
  const CompileResult result = run(Goal::kElaborate,
                                   "probe io = syscall.{read,write} { twice = name . name } "
                                   "probe io.return { println(twice, retval) }",
                                   "arm");
  EXPECT_THAT(result.text, HasSubstr("kernel.syscall(\"read\").return /* <- io.return */\n"
                                     "kernel.syscall(\"write\").return /* <- io.return */\n"));
}

TEST(Syscalls, OneHandlerServesAllCallsThatItCan) {
  const std::string text = run(Goal::kElaborate, "probe syscall.* { log(name) }").text;
  EXPECT_EQ(text.find("# locals", text.find("# probes")), text.rfind("# locals"));
}

TEST(Syscalls, RefusalsSayWhereAndWhy) {
  EXPECT_THAT(refusal("probe syscall.alarm { exit() }", "arm"),
              HasSubstr("<input>:1:7: error: arm has no system call \"alarm\""));
  EXPECT_THAT(refusal("probe syscall.opne { exit() }"), HasSubstr("did you mean 'open'"));
  EXPECT_THAT(refusal("probe syscall.read { print($cuont) }"), HasSubstr("did you mean '$count'"));
  EXPECT_THAT(refusal("probe syscall.read { print($return) }"), HasSubstr("has returned"));
  EXPECT_THAT(refusal("probe syscall_any { print($fd) }"), HasSubstr("int_arg(N)"));
  EXPECT_THAT(refusal("probe begin { print(__tvm_name_of(\"A=x\", 1)) }"), HasSubstr("malformed"));
  EXPECT_THAT(refusal("probe begin { print(__tvm_name_of(pp(), 1)) }"), HasSubstr("literal"));
}

TEST(NameTables, OnlySoundOnesPass) {
  const auto check = [](const std::string& table) {
    return tvm_names_check({table.data(), static_cast<std::uint32_t>(table.size())});
  };
  const std::string sound(
      "\1\0\0\0"
      "\7\0\0\0"
      "\7\0\0\0"
      "\20\0\2\0"
      "AB",
      18);
  EXPECT_EQ(check(sound), nullptr);
  for (std::size_t size = 0; size < sound.size(); ++size) {
    EXPECT_NE(check(sound.substr(0, size)), nullptr) << size;
  }
  for (const std::size_t byte : {0, 3, 12, 13, 14, 15}) {
    std::string spoilt = sound;
    ++spoilt[byte];
    EXPECT_NE(check(spoilt), nullptr) << byte;
  }
  EXPECT_NE(check(sound.substr(0, 17) + '\0'), nullptr);
}

}  // namespace
}  // namespace tapvm::probes::syscalls
