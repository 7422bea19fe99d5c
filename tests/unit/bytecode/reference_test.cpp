// SPDX-License-Identifier: GPL-2.0-or-later
// The reference page derives from the tables. TAPVM_UPDATE_DOCS=1 rewrites it.
#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "bytecode/isa/isa.h"

namespace tapvm::test {
namespace {

constexpr const char* kPage = "doc/bytecode-reference.md";

class Page {
 public:
  void table(const std::string& title, const std::string& introduction,
             const std::vector<std::string>& columns) {
    text_ += "\n## " + title + "\n\n" + introduction + "\n\n| No. |";
    std::string rule = "|---|";
    for (const std::string& column : columns) {
      text_ += " " + column + " |";
      rule += "---|";
    }
    text_ += "\n" + rule + "\n";
    number_ = 0;
  }

  void row(const std::vector<std::string>& cells) {
    text_ += "| " + std::to_string(number_++) + " |";
    for (const std::string& cell : cells) text_ += " " + cell + " |";
    text_ += "\n";
  }

  const std::string& text() const { return text_; }

 private:
  std::string text_ =
      "# Bytecode reference\n\nGenerated from the `.def` tables under `bytecode/`. "
      "[Bytecode](bytecode.md) explains the machine and the file.\n";
  int number_ = 0;
};

std::string code(const std::string& text) {
  return text.empty() ? "" : "`" + text + "`";
}

std::string context_names(unsigned context) {
  std::string names;
  for (const auto& [bit, name] : {std::pair{TVM_CONTEXT_REGISTERS, "registers"},
                                  {TVM_CONTEXT_ENTRY, "entry slots"},
                                  {TVM_CONTEXT_ALONE, "runs alone"},
                                  {TVM_CONTEXT_WORDS, "words"},
                                  {TVM_CONTEXT_REQUEST, "request"}}) {
    if ((context & bit) != 0) names += (names.empty() ? "" : ", ") + std::string(name);
  }
  return names;
}

std::string reference() {
  Page page;
  page.table("Opcodes", "`bytecode/isa/isa.h` explains the operand letters.",
             {"Opcode", "Operands", "Meaning"});
#define TVM_OPCODE(name, mnemonic, operands, flags, summary) \
  page.row({code(mnemonic), code(operands), summary});
#include "bytecode/isa/opcodes.def"
  page.table("Intrinsics", "`i` is an integer and `s` a string.",
             {"Intrinsic", "Result", "Needs", "Meaning"});
#define TVM_INTRINSIC(name, result, arguments, flags, context, summary) \
  page.row({code(#name "(" arguments ")"), code(result), context_names(context), summary});
#include "bytecode/isa/intrinsics.def"
  page.table("Probe kinds", "`amount`, `spread` and the rest are fields of the site.",
             {"Kind", "Offers", "Fires"});
#define TVM_PROBE_KIND(kind, name, context, summary) \
  page.row({code(name), context_names(context), summary});
#include "bytecode/isa/probe_kinds.def"
  page.table("Verifier rules", "A refusal gives the rule's number, the offset and a reason.",
             {"Rule", "What must hold"});
#define TVM_RULE(name, summary) page.row({code(#name), summary});
#include "bytecode/format/rules.def"
#undef TVM_RULE
  return page.text();
}

TEST(Reference, IsCurrent) {
  if (std::getenv("TAPVM_UPDATE_DOCS") != nullptr) std::ofstream(kPage) << reference();
  std::ostringstream stored;
  stored << std::ifstream(kPage).rdbuf();
  EXPECT_TRUE(stored.str() == reference()) << "run with TAPVM_UPDATE_DOCS=1 to rewrite " << kPage;
}

}  // namespace
}  // namespace tapvm::test
