// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/editor/assistant.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <set>
#include <utility>

#include "compiler/cache/key.hpp"
#include "compiler/diagnostics/text.hpp"
#include "compiler/editor/arguments.hpp"

namespace tapvm::editor {
namespace {

using assist::Declared;
using ChoiceKind = Choice::Kind;

constexpr std::size_t kMostChoices = 2000;

template <typename Names>
void add_all(std::vector<Choice>& choices, ChoiceKind kind, const Names& names) {
  for (const auto& name : names) choices.push_back({kind, name});
}

void add_typed(std::vector<Choice>& choices, ChoiceKind kind, const std::vector<TypedName>& names) {
  for (const auto& [name, type] : names)
    choices.push_back({kind, name, fmt::format("{}:{}", name, type)});
}

std::size_t word_end(std::string_view text, std::size_t offset) {
  const auto is_letter = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '$' || c == '@';
  };
  return std::find_if_not(text.begin() + static_cast<std::ptrdiff_t>(offset), text.end(),
                          is_letter) -
         text.begin();
}

// Another probe would only take time.
std::string declarations_beside(const std::string& script, const Caret& caret, bool only_aliases) {
  std::string text;
  std::size_t done = 0;
  for (const Declared& each : assist::outline(script)) {
    const bool is_wanted =
        only_aliases ? each.kind == Declared::Kind::kAlias : each.kind != Declared::Kind::kProbe;
    if (!is_wanted || each.start == caret.declaration || each.start < done) continue;
    text.append(script, each.start, each.end - each.start) += '\n';
    done = each.end;
  }
  return text;
}

bool is_called(std::string_view text, std::size_t word_end) {
  const std::size_t next = text.find_first_not_of(" \t", word_end);
  return next != std::string_view::npos && text[next] == '(';
}

// The words of the body so far that are not calls or members.
std::set<std::string> local_names(std::string_view script, const Caret& caret) {
  std::set<std::string> names;
  const Tokens tokens = assist::tokens_of(script.substr(0, caret.start));
  for (std::size_t i = 1; i < tokens.size(); ++i) {
    const Token& token = tokens[i];
    if (token.location.offset > caret.locals_start && token.kind == TokenKind::kWord &&
        !token.text.starts_with('$') && !tokens[i - 1].is("->") && !tokens[i - 1].is(":") &&
        !is_called(script, token.location.offset + token.location.length)) {
      names.emplace(token.text);
    }
  }
  return names;
}

}  // namespace

Assistant::Assistant(CompileOptions options) : options_(std::move(options)) {
  // Whether a script may be run with -g is for its command line to say.
  options_.guru = true;
  options_.progress = {};
  options_.target.will_run = false;
}

target::Target& Assistant::target() {
  bool is_stale = target_ == nullptr;
  for (const std::string& path :
       is_stale ? std::vector<std::string>() : target_->consulted_files()) {
    if (path == target::kProcesses) continue;
    const std::string state = cache::dependency_state(path);
    is_stale = is_stale || file_states_.try_emplace(path, state).first->second != state;
  }
  if (is_stale) {
    wildcards_.clear();
    target_ = std::make_unique<target::Target>(options_.target);
    file_states_.clear();
  }
  return *target_;
}

const std::vector<assist::LibraryFile>& Assistant::manual() {
  Diagnostics ignored;
  std::vector<IncludedFile> included =
      read_include_path(options_.include_directories, target(), ignored);
  const auto is_same = [](const IncludedFile& now, const assist::LibraryFile& known) {
    return now.path == known.path && now.text == known.text;
  };
  const auto known = std::span(manual_).first(
      std::ranges::count(manual_, false, &assist::LibraryFile::is_builtin));
  if (manual_.empty() || !std::ranges::equal(included, known, is_same))
    manual_ = assist::read_manual(std::move(included));
  return manual_;
}

CompileResult Assistant::run(Goal goal, ScriptSource script) {
  options_.goal = goal;
  options_.scripts = {std::move(script)};
  CompileResult result = compile_for(target(), wildcards_, options_);
  // A program that is built again from now on must be read again.
  for (const std::string& path : result.target_files) {
    if (!file_states_.contains(path)) file_states_[path] = cache::dependency_state(path);
  }
  return result;
}

bool Assistant::is_missing_argument(const std::string& word) const {
  return (word.starts_with('$') || word.starts_with('@')) &&
         std::strtoull(word.c_str() + 1, nullptr, 10) > options_.arguments.size();
}

std::vector<Report> Assistant::check(const ScriptSource& script) {
  if (script.name.ends_with(".stpm")) return {};
  const std::vector<Declared> declarations = assist::outline(script.text);
  const bool is_library =
      std::ranges::count(declarations, Declared::Kind::kProbe, &Declared::kind) == 0;
  std::vector<Report> reports = run(is_library ? Goal::kParse : Goal::kElaborate, script).reports;
  for (Report& report : reports) {
    const Remark& place = report.remark;
    if (place.file != script.name ||
        !is_missing_argument(script.text.substr(place.offset, place.length)))
      continue;
    report.severity = Severity::kWarning;
    report.hints = {
        "nothing more is checked; the language server takes sample arguments after its options"};
  }
  return reports;
}

std::vector<TypedName> Assistant::ask(Goal goal, const ScriptSource& script, const Caret& caret) {
  const std::string probe = fmt::format(
      "probe {}\n{{ {} }}", caret.points.empty() ? "begin" : caret.points, caret.statements);
  // Any of the others may be half written too.
  std::optional<std::string> tried;
  for (const std::string& others : {declarations_beside(script.text, caret, false),
                                    declarations_beside(script.text, caret, true), std::string()}) {
    if (std::exchange(tried, others) == others) continue;
    std::vector<TypedName> names = run(goal, {script.name, others + probe}).names;
    if (!names.empty()) return names;
  }
  return {};
}

template <typename Visitor>
void Assistant::each_declared(const ScriptSource& script, const Visitor& visit) {
  for (const Declared& each : assist::outline(script.text)) visit(each, nullptr);
  for (const assist::LibraryFile& file : manual()) {
    for (const Declared& each : file.names) visit(each, &file);
  }
}

std::vector<Choice> Assistant::points(const ScriptSource& script, const Caret& caret) {
  std::map<std::string, Choice> next;
  const auto add = [&](std::string_view form) -> Choice* {
    std::size_t stem = 0;
    for (auto dots = std::ranges::count(caret.form, '.'); dots > 0; --dots) {
      stem = form.find('.', stem) + 1;
      if (stem == 0) return nullptr;
    }
    if (!wildcard_match(caret.form, std::string(form.substr(0, stem))) || form[stem] == '_')
      return nullptr;
    form.remove_prefix(stem);
    const std::string name(form.substr(0, form.find_first_of(".(")));
    const std::string signature =
        fmt::format("probe {}{}", caret.form, form.substr(0, form.find('.')));
    Choice& choice =
        next.try_emplace(name, Choice{ChoiceKind::kPoint, name, signature}).first->second;
    return name == form ? &choice : nullptr;
  };
  for (const TypedName& form : run(Goal::kNamePoints, {script.name, ""}).names) add(form.name);
  each_declared(script, [&](const Declared& each, const assist::LibraryFile*) {
    if (Choice* whole = each.kind == Declared::Kind::kAlias ? add(each.name) : nullptr) {
      whole->description = each.description;
    }
  });
  std::vector<Choice> choices;
  choices.reserve(next.size());
  for (auto& [name, choice] : next) choices.push_back(std::move(choice));
  return choices;
}

std::vector<Choice> Assistant::names(const ScriptSource& script, const Caret& caret,
                                     const std::string& word) {
  std::vector<Choice> choices;
  if (!caret.points.empty() && !word.starts_with('@')) {
    add_typed(choices, ChoiceKind::kVariable, ask(Goal::kNameVariables, script, caret));
  }
  each_declared(script, [&](const Declared& each, const assist::LibraryFile*) {
    if (each.kind == Declared::Kind::kProbe || each.kind == Declared::Kind::kAlias) return;
    choices.push_back(
        {each.kind == Declared::Kind::kGlobal ? ChoiceKind::kVariable : ChoiceKind::kFunction,
         each.name, each.signature, each.description});
  });
  add_all(choices, ChoiceKind::kKeyword,
          std::initializer_list<const char*>{"break", "catch", "continue", "delete", "else", "for",
                                             "foreach", "if", "in", "limit", "next", "return",
                                             "try", "while"});
  std::set<std::string> locals = local_names(script.text, caret);
  for (const Choice& known : choices) locals.erase(known.name);
  add_all(choices, ChoiceKind::kVariable, locals);
  return choices;
}

std::vector<Choice> Assistant::choices_at(const ScriptSource& script, const Caret& caret,
                                          const std::string& word) {
  std::vector<Choice> choices;
  switch (caret.wants) {
    case Caret::Wants::kNothing:
      break;
    case Caret::Wants::kDeclaration:
      add_all(
          choices, ChoiceKind::kKeyword,
          std::initializer_list<const char*>{"probe", "function", "global", "private", "@define"});
      break;
    case Caret::Wants::kPoint:
      return points(script, caret);
    case Caret::Wants::kArgument:
      add_all(choices, caret.component == "module" ? ChoiceKind::kModule : ChoiceKind::kPoint,
              argument_names(target(), caret, word));
      break;
    case Caret::Wants::kName:
      return names(script, caret, word);
    case Caret::Wants::kMember:
      add_typed(choices, ChoiceKind::kMember, ask(Goal::kNameMembers, script, caret));
      break;
  }
  return choices;
}

Completion Assistant::complete(const ScriptSource& script, std::size_t offset) {
  const Caret caret = caret_at(script.text, offset);
  const std::string word = script.text.substr(caret.start, offset - caret.start);
  Completion completion{caret.start, choices_at(script, caret, word)};
  std::vector<Choice>& choices = completion.choices;
  std::erase_if(choices, [&](const Choice& choice) { return !choice.name.starts_with(word); });
  std::ranges::stable_sort(choices, {}, &Choice::name);
  const auto is_repeat = [](const Choice& one, const Choice& next) {
    return one.name == next.name;
  };
  choices.erase(std::unique(choices.begin(), choices.end(), is_repeat), choices.end());
  completion.is_cut = choices.size() > kMostChoices;
  if (completion.is_cut) choices.resize(kMostChoices);
  return completion;
}

std::vector<Choice> Assistant::explain(const ScriptSource& script, std::size_t offset) {
  const std::size_t end = word_end(script.text, offset);
  const Caret caret = caret_at(script.text, end);
  std::string word = script.text.substr(caret.start, end - caret.start);
  while (word.size() > 1 && word.ends_with('$')) word.pop_back();
  std::vector<Choice> found =
      word.empty() ? std::vector<Choice>() : choices_at(script, caret, word);
  const bool is_call = is_called(script.text, end);
  std::erase_if(found, [&](const Choice& choice) {
    return choice.name != word || choice.signature.empty() ||
           (is_call && choice.kind == ChoiceKind::kVariable);
  });
  return found;
}

std::vector<Definition> Assistant::definitions(const ScriptSource& script, std::size_t offset) {
  const std::size_t end = word_end(script.text, offset);
  const Caret caret = caret_at(script.text, end);
  const bool is_point = caret.wants == Caret::Wants::kPoint;
  if (!is_point && caret.wants != Caret::Wants::kName) return {};
  const std::string word = script.text.substr(caret.start, end - caret.start);
  const std::string name = is_point ? caret.form + word : word;
  const bool is_call = is_called(script.text, end);
  std::vector<Definition> found;
  each_declared(script, [&](const Declared& each, const assist::LibraryFile* file) {
    const bool fits =
        is_point ? each.kind == Declared::Kind::kAlias
                 : each.kind == Declared::Kind::kMacro ||
                       each.kind == (is_call ? Declared::Kind::kFunction : Declared::Kind::kGlobal);
    if (fits && each.name == name && (file == nullptr || !file->path.empty())) {
      found.push_back({file, each.name_offset});
    }
  });
  return found;
}

}  // namespace tapvm::editor
