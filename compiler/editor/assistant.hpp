// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// Answers an editor's questions about a script. Places are offsets in bytes.

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "compiler/assist/manual.hpp"
#include "compiler/compiler.hpp"
#include "compiler/editor/caret.hpp"

namespace tapvm::editor {

struct Choice {
  enum class Kind : std::uint8_t { kKeyword, kFunction, kVariable, kMember, kPoint, kModule };

  Kind kind = Kind::kKeyword;
  std::string name;
  std::string signature{};
  std::string description{};
};

struct Completion {
  std::size_t start = 0;  // Of the text that a choice replaces.
  std::vector<Choice> choices{};
  bool is_cut = false;  // More would be found for a longer word.
};

struct Definition {
  const assist::LibraryFile* file = nullptr;  // Null for the script itself.
  std::size_t offset = 0;
};

class Assistant {
 public:
  // Of the options, the goal and the scripts are not used.
  explicit Assistant(CompileOptions options);

  std::vector<Report> check(const ScriptSource& script);
  Completion complete(const ScriptSource& script, std::size_t offset);
  // What the word at an offset is: several things if it is overloaded.
  std::vector<Choice> explain(const ScriptSource& script, std::size_t offset);
  std::vector<Definition> definitions(const ScriptSource& script, std::size_t offset);

 private:
  target::Target& target();
  const std::vector<assist::LibraryFile>& manual();
  bool is_missing_argument(const std::string& word) const;
  CompileResult run(Goal goal, ScriptSource script);
  // Of a probe like the caret's, with those statements for its handler.
  std::vector<TypedName> ask(Goal goal, const ScriptSource& script, const Caret& caret);

  std::vector<Choice> choices_at(const ScriptSource& script, const Caret& caret,
                                 const std::string& word);
  std::vector<Choice> points(const ScriptSource& script, const Caret& caret);
  std::vector<Choice> names(const ScriptSource& script, const Caret& caret,
                            const std::string& word);
  template <typename Visitor>
  void each_declared(const ScriptSource& script, const Visitor& visit);

  CompileOptions options_;
  // It is kept, since reading the kernel's facts is most of a compilation's time.
  std::unique_ptr<target::Target> target_;
  std::map<std::string, std::string> file_states_;  // Of what it has read.
  SampledSites wildcards_;
  std::vector<assist::LibraryFile> manual_;
};

}  // namespace tapvm::editor
