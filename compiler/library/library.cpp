// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/library/library.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <tuple>
#include <utility>

#include "compiler/diagnostics/text.hpp"

namespace tapvm {
namespace {

// argv_1 to argv_32, and those entries of argv, exist however few arguments there are.
constexpr std::size_t kNamedArguments = 32;

// The built-in names of a kind that start with `prefix`.
std::span<const BuiltinName> builtin_range(NameKind kind, std::string_view prefix) {
  const std::span<const BuiltinName> all = builtin_names();
  const auto first = std::partition_point(all.begin(), all.end(), [&](const BuiltinName& entry) {
    return std::tie(entry.kind, entry.name) < std::tie(kind, prefix);
  });
  return {first, std::partition_point(first, all.end(), [&](const BuiltinName& entry) {
            return entry.kind == kind && entry.name.starts_with(prefix);
          })};
}

template <typename Decl>
const std::vector<const Decl*>& find(const Declarations::Table<Decl>& table,
                                     std::string_view name) {
  static const std::vector<const Decl*> none;
  const auto found = table.find(name);
  return found == table.end() ? none : found->second;
}

template <typename Table>
void append_names(const Table& table, std::string_view prefix, std::vector<std::string>& names) {
  for (auto at = table.lower_bound(prefix); at != table.end() && at->first.starts_with(prefix);
       ++at) {
    names.emplace_back(at->first);
  }
}

// The tapset file that depends on the command line.
std::string arguments_script(const std::vector<std::string>& values) {
  std::string text = fmt::format("global argc = {}, argv[{}]\n", values.size(),
                                 std::max(values.size(), kNamedArguments));
  for (std::size_t i = 0; i < kNamedArguments; ++i) {
    text += fmt::format("global argv_{} = {}\n", i + 1, quote(i < values.size() ? values[i] : ""));
  }
  text += "probe never { argv[1] = \"\" }\n";
  text += fmt::format("probe begin({}) {{\n", std::numeric_limits<std::int64_t>::min());
  for (std::size_t i = 1; i <= values.size(); ++i) text += fmt::format("  argv[{0}] = @{0}\n", i);
  return text + fmt::format("  for (i = {}; i <= {}; i++) argv[i] = \"\"\n}}\n", values.size() + 1,
                            kNamedArguments);
}

}  // namespace

void Library::add_included(const std::string& path, std::string text) {
  const FileId file = sources_.add(path, std::move(text), Origin::kLibrary);
  try {
    if (path.ends_with(".stpm")) {
      keep_macros(file);
    } else {
      keep(parse(file));
    }
  } catch (const CompileError& error) {
    Diagnostic warning = error.diagnostic();
    warning.severity = Severity::kWarning;
    warning.hints.push_back(fmt::format("{} is left out of the library", path));
    diagnostics_.add(std::move(warning));
  }
}

void Library::add_alias_family(std::unique_ptr<AliasFamily> family) {
  families_.push_back({std::move(family)});
}

const Script& Library::add_user_script(const std::string& name, std::string text) {
  const FileId file = sources_.add(name, std::move(text), Origin::kUser);
  return *user_scripts_.emplace_back(&keep(parse(file)));
}

const Script& Library::add_user_listing(const std::string& name, std::string text) {
  const FileId file = sources_.add(name, std::move(text), Origin::kUser);
  return *user_scripts_.emplace_back(
      &keep(parse_listing(file, sources_.text(file), environment_, macro_lookup())));
}

const std::vector<const AliasDecl*>& Library::aliases(std::string_view name) {
  if (const auto& known = find(with_family_, name); !known.empty()) return known;
  load_builtin(NameKind::kAlias, name);
  for (Family& family : families_) {
    std::optional<ProbePoint> meaning = family.aliases->meaning(name);
    if (!meaning) continue;
    auto& all = with_family_.emplace(name, find(declarations_.aliases, name)).first->second;
    all.push_back(&keep_alias(family, std::move(*meaning)));
    return all;
  }
  return find(declarations_.aliases, name);
}

const std::vector<const FunctionDecl*>& Library::functions(std::string_view name) {
  load_builtin(NameKind::kFunction, name);
  return find(declarations_.functions, name);
}

const std::vector<const GlobalDecl*>& Library::globals(std::string_view name) {
  load_builtin(NameKind::kGlobal, name);
  if (name == "argc" || name == "argv" || name.starts_with("argv_")) load_arguments();
  return find(declarations_.globals, name);
}

std::vector<std::string> Library::names(NameKind kind, std::string_view prefix) const {
  std::vector<std::string> names;
  for (const BuiltinName& entry : builtin_range(kind, prefix)) names.emplace_back(entry.name);
  if (kind == NameKind::kAlias) append_names(declarations_.aliases, prefix, names);
  for (const Family& family : families_) {
    if (kind == NameKind::kAlias) family.aliases->add_names(prefix, names);
  }
  if (kind == NameKind::kFunction) append_names(declarations_.functions, prefix, names);
  if (kind == NameKind::kGlobal) append_names(declarations_.globals, prefix, names);
  if (kind == NameKind::kMacro) append_names(macros_, prefix, names);
  std::sort(names.begin(), names.end());
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

// All of a family's aliases have one location, so that their handlers can be shared. The point has
// none, so that a refusal is reported where the script names the alias.
const AliasDecl& Library::keep_alias(Family& family, ProbePoint meaning) {
  const std::string_view title = family.aliases->title();
  if (family.file == kNoFile) {
    Script script;
    script.file = family.file = sources_.add_static(std::string(title), title, Origin::kLibrary);
    builtin_.insert(keep(std::move(script)).file);
  }
  AliasDecl& alias = family_aliases_.emplace_back();
  alias.points.push_back(std::move(meaning));
  alias.location = {family.file, 0, static_cast<std::uint32_t>(title.size())};
  return alias;
}

const Script& Library::keep(Script script) {
  const FileId file = script.file;
  const Script& kept = scripts_.emplace(file, std::move(script)).first->second;
  declarations_.add(kept);
  return kept;
}

void Library::keep_macros(FileId file) {
  for (Macro& macro : parse_macros(file, sources_.text(file), environment_)) {
    const std::string_view name = macro.name.text;
    macros_.emplace(name, std::move(macro));
  }
}

Script Library::parse(FileId file) {
  return parse_script(file, sources_.text(file), environment_, macro_lookup());
}

MacroLookup Library::macro_lookup() {
  return [this](std::string_view name) {
    load_builtin(NameKind::kMacro, name);
    const auto found = macros_.find(name);
    return found == macros_.end() ? nullptr : &found->second;
  };
}

void Library::load_builtin(NameKind kind, std::string_view name) {
  for (const BuiltinName& entry : builtin_range(kind, name)) {
    if (entry.name != name) break;
    if (!loaded_.insert(entry.file).second) continue;
    const PackedFile& source = builtin_files()[entry.file];
    const FileId file = sources_.add(std::string(source.path), source.text(), Origin::kLibrary);
    builtin_.insert(file);
    if (kind == NameKind::kMacro) {
      keep_macros(file);
    } else {
      keep(parse(file));
    }
  }
}

void Library::load_arguments() {
  if (std::exchange(arguments_loaded_, true)) return;
  const FileId file = sources_.add("<arguments>", arguments_script(environment_.arguments.values),
                                   Origin::kLibrary);
  builtin_.insert(file);
  keep(parse(file));
}

}  // namespace tapvm
