// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/commands/flags.hpp"

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <map>

#include "loader/base/failure.hpp"
#include "loader/base/text.hpp"

namespace tapvm::loader {

namespace {

constexpr std::size_t kHelpColumn = 30;
constexpr std::string_view kEndOfOptions = "--";

// Not "-", a negative number, or text such as "---" and "- a".
bool looks_like_option(std::string_view word) {
  const std::size_t dashes = word.find_first_not_of('-');
  if (dashes != 1 && dashes != 2) return false;
  const std::string_view no_names = dashes == 1 ? "! \n0123456789" : "! \n";
  return no_names.find(word[dashes]) == std::string_view::npos;
}

class Parser : public CLI::App {
 public:
  explicit Parser(const Syntax& syntax) : CLI::App(syntax.usage, syntax.command) {
    set_help_flag();
    allow_extras();
    for (const Flag& flag : syntax.flags) {
      CLI::Option* option = flag.value != nullptr ? add_option(flag.names)->type_name(flag.value)
                                                  : add_flag(flag.names)->default_str("");
      option->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
      option->description(flag.help != nullptr ? flag.help : "");
      if (flag.help == nullptr) option->group("");
      flags_[option] = &flag;
    }
  }

  void read(std::vector<std::string> arguments) {
    std::reverse(arguments.begin(), arguments.end());
    try {
      parse(arguments);
    } catch (const CLI::ParseError& error) {
      throw Failure(error.what(), see_help());
    }
  }

  // The first argument that looks like an option but is none, or "".
  std::string unknown_option() const {
    for (const std::string& text : remaining()) {
      if (text == kEndOfOptions) break;
      if (looks_like_option(text)) return text;
    }
    return {};
  }

  // Throws unless `option` is the start of exactly one long name.
  std::string spelled_out(const std::string& option) const {
    const std::string start = option.substr(0, option.find('='));
    std::vector<std::string> matches;
    for (const CLI::Option* candidate : get_options()) {
      for (const std::string& name : candidate->get_lnames()) {
        if (!("--" + name).starts_with(start)) continue;
        matches.push_back("--" + name);
        break;
      }
    }
    if (matches.size() == 1) return matches[0] + option.substr(start.size());
    if (matches.empty()) {
      throw Failure("unknown option " + start,
                    see_help() + "; put -- before script arguments that start with a dash");
    }
    throw Failure(fmt::format("{} could be {}", start, join(matches, " or ")));
  }

  void act() const {
    std::map<const CLI::Option*, std::size_t> uses;
    for (const CLI::Option* option : parse_order()) {
      flags_.at(option)->action(option->results().at(uses[option]++));
    }
  }

  std::vector<std::string> operands() const {
    std::vector<std::string> operands = remaining();
    const auto mark = std::ranges::find(operands, kEndOfOptions);
    if (mark != operands.end()) operands.erase(mark);
    return operands;
  }

 private:
  std::string see_help() const { return fmt::format("`{} --help` lists the options", get_name()); }

  std::map<const CLI::Option*, const Flag*> flags_;
};

class HelpFormatter : public CLI::Formatter {
 public:
  std::string make_usage(const CLI::App*, std::string) const override { return {}; }
  std::string make_option_opts(const CLI::Option* option) const override {
    return option->get_type_size() != 0 && option->get_expected() != 0
               ? " " + option->get_type_name()
               : "";
  }
};

}  // namespace

void Syntax::add(std::vector<Flag> more) {
  std::move(more.begin(), more.end(), std::back_inserter(flags));
}

std::vector<std::string> parse_arguments(const Syntax& syntax, std::vector<std::string> arguments) {
  for (;;) {
    Parser parser(syntax);  // Used again, CLI11 would remember the order of the last attempt.
    parser.read(arguments);
    const std::string unknown = parser.unknown_option();
    if (unknown.empty()) {
      parser.act();
      return parser.operands();
    }
    const std::string full = parser.spelled_out(unknown);
    const auto given = std::find(arguments.begin(), arguments.end(), unknown);
    if (given == arguments.end() || full == unknown) throw Failure("unknown option " + unknown);
    *given = full;
  }
}

std::string help_text(const Syntax& syntax) {
  Parser parser(syntax);
  parser.formatter(std::make_shared<HelpFormatter>());
  parser.get_formatter()->column_width(kHelpColumn);
  return parser.help();
}

Flag::Action store_in(std::string& variable) {
  return [&variable](const std::string& value) { variable = value; };
}

Flag::Action append_to(std::vector<std::string>& list) {
  return [&list](const std::string& value) { list.push_back(value); };
}

Flag::Action set_to(bool& variable, bool value) {
  return [&variable, value](const std::string&) { variable = value; };
}

Flag::Action ignore() {
  return [](const std::string&) {};
}

Flag::Action unsupported(const char* what, const char* hint) {
  return [what, hint](const std::string&) {
    throw Failure(fmt::format("{} is not supported", what), hint);
  };
}

}  // namespace tapvm::loader
