// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/front/support.hpp"

#include <gtest/gtest.h>

namespace tapvm::testing {

CompileResult run(Goal goal, const std::string& script, CompileOptions options) {
  options.goal = goal;
  options.scripts.insert(options.scripts.begin(), {"t.stp", script});
  return compile(options);
}

std::string squeeze(const std::string& text) {
  std::string line;
  for (const char c : text) {
    const bool space = c == ' ' || c == '\n';
    if (!space || !(line.empty() || line.ends_with(' '))) line += space ? ' ' : c;
  }
  if (line.ends_with(' ')) line.pop_back();
  return line;
}

std::string repeat(const std::string& text, std::size_t times) {
  std::string repeated;
  while (times-- > 0) repeated += text;
  return repeated;
}

std::string parsed(const std::string& script, CompileOptions options) {
  const CompileResult result = run(Goal::kParse, script, std::move(options));
  const std::string heading = "# parse tree dump\n# file \"t.stp\"\n";
  return result.ok ? squeeze(result.text.substr(heading.size())) : result.messages();
}

std::string elaborated(const std::string& script, CompileOptions options) {
  const CompileResult result = run(Goal::kElaborate, script, std::move(options));
  return result.ok ? squeeze(result.text) : result.messages();
}

void expect_refused(Goal goal, const std::vector<Complaint>& complaints) {
  for (const auto& [script, message] : complaints) {
    const CompileResult result = run(goal, script);
    SCOPED_TRACE(script.substr(0, 200) + "\nshould say: " + message +
                 "\nsays: " + result.messages());
    EXPECT_FALSE(result.ok);
    EXPECT_NE(result.messages().find(message), std::string::npos);
  }
}

}  // namespace tapvm::testing
