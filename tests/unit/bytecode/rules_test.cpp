// SPDX-License-Identifier: GPL-2.0-or-later
// Switches off each rule of rules.def in turn, and sees the verifier's tests fail without it.
#include <fmt/core.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <array>
#include <cstdarg>
#include <cstdlib>

#include "bytecode/format/abi.h"

extern "C" bool __real_tvm_refuse(tvm_refusal* refusal, tvm_rule rule, const char* format, ...);

// Every check ends in `holds || tvm_refuse(...)` or the like, so true lets the fault through.
extern "C" bool __wrap_tvm_refuse(tvm_refusal* refusal, tvm_rule rule, const char* format, ...) {
  const char* off = std::getenv("TAPVM_TEST_RULE_OFF");
  if (off != nullptr && std::atoi(off) == rule) return true;
  char reason[sizeof refusal->reason];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(reason, sizeof reason, format, arguments);
  va_end(arguments);
  return __real_tvm_refuse(refusal, rule, "%s", reason);
}

namespace tapvm::test {
namespace {

constexpr std::array kRuleNames{
#define TVM_RULE(name, ...) #name,
#include "bytecode/format/rules.def"
#undef TVM_RULE
};

// In a process of their own, since what gets through may crash it.
bool verifier_tests_pass_without(size_t rule) {
  const std::string command = fmt::format(
      "exec >/dev/null 2>&1; ulimit -c 0; TAPVM_TEST_RULE_OFF={} exec /proc/{}/exe "
      "--gtest_filter='Verifier.*' --gtest_break_on_failure",
      rule, getpid());
  return std::system(command.c_str()) == 0;
}

TEST(Rules, SwitchingOffAnyOneFailsATest) {
  ASSERT_TRUE(verifier_tests_pass_without(TVM_RULE_COUNT));
  for (size_t rule = 0; rule < kRuleNames.size(); rule++) {
    // Only the module can look at files. Guest test a_changed_or_missing_file_is_refused needs it.
    if (rule == TVM_RULE_USER_FILE) continue;
    EXPECT_FALSE(verifier_tests_pass_without(rule))
        << "no test in verifier_test.cpp needs the rule " << kRuleNames[rule];
  }
}

}  // namespace
}  // namespace tapvm::test
