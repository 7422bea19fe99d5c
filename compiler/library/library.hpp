// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "compiler/library/alias_family.hpp"
#include "compiler/library/builtin.hpp"
#include "compiler/library/declarations.hpp"
#include "compiler/syntax/parser.hpp"

namespace tapvm {

// Every script of a compilation: the user's, those of -I, and the built-in tapset, whose files are
// parsed only when one of their names is looked up. Look-ups give the declarations in that order.
class Library {
 public:
  Library(SourceManager& sources, const Environment& environment, Diagnostics& diagnostics)
      : sources_(sources), environment_(environment), diagnostics_(diagnostics) {}

  // Macro files (.stpm) must be added before the scripts that use them. A file with a fault is left
  // out, with a warning.
  void add_included(const std::string& path, std::string text);
  void add_alias_family(std::unique_ptr<AliasFamily> family);
  // These two throw CompileError.
  const Script& add_user_script(const std::string& name, std::string text);
  const Script& add_user_listing(const std::string& name, std::string text);

  const std::vector<const Script*>& user_scripts() const { return user_scripts_; }
  const Script& script(FileId file) const { return scripts_.at(file); }
  bool is_builtin(FileId file) const { return builtin_.contains(file); }

  // Private declarations are among them, if their file has been parsed.
  const std::vector<const AliasDecl*>& aliases(std::string_view name);
  const std::vector<const FunctionDecl*>& functions(std::string_view name);
  const std::vector<const GlobalDecl*>& globals(std::string_view name);

  // Sorted, without repeats, and without parsing anything.
  std::vector<std::string> names(NameKind kind, std::string_view prefix = {}) const;

 private:
  struct Family {
    std::unique_ptr<AliasFamily> aliases;
    FileId file = kNoFile;  // Made with its first alias.
  };

  const AliasDecl& keep_alias(Family& family, ProbePoint meaning);
  const Script& keep(Script script);
  void keep_macros(FileId file);
  Script parse(FileId file);
  MacroLookup macro_lookup();
  void load_builtin(NameKind kind, std::string_view name);
  void load_arguments();

  SourceManager& sources_;
  const Environment& environment_;
  Diagnostics& diagnostics_;
  std::map<FileId, Script> scripts_;
  std::vector<const Script*> user_scripts_;
  Declarations declarations_;
  std::vector<Family> families_;
  std::deque<AliasDecl> family_aliases_;
  // The names that a family has been found to have, with every other alias of each.
  Declarations::Table<AliasDecl> with_family_;
  std::map<std::string_view, Macro> macros_;
  std::set<FileId> builtin_;
  std::set<std::uint16_t> loaded_;
  bool arguments_loaded_ = false;
};

}  // namespace tapvm
