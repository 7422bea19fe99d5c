// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/run/command_words.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <string_view>

#include "loader/base/failure.hpp"
#include "loader/base/files.hpp"
#include "loader/base/text.hpp"

namespace tapvm::loader {

namespace {

constexpr char kShell[] = "/bin/sh";
// Words that mean something only to a shell.
constexpr std::string_view kShellWords[] = {".",    ":",      "!",    "cd",     "eval", "exec",
                                            "exit", "export", "read", "ulimit", "umask"};

bool is_among(char character, std::string_view set) {
  return set.find(character) != std::string_view::npos;
}

class Splitter {
 public:
  explicit Splitter(std::string_view command) {
    for (std::size_t at = 0; at < command.size(); ++at) {
      const char character = command[at];
      if (character == '\\' && quote_ != '\'' && at + 1 < command.size()) {
        take_escaped(command[++at]);
      } else if (quote_ != 0) {
        take_quoted(character);
      } else {
        take_bare(character);
      }
    }
    if (quote_ != 0) throw Failure(fmt::format("the command of -c has an unclosed {}", quote_));
    end_word();
  }

  std::vector<std::string> words;
  bool expands = false;
  bool compound = false;

 private:
  void add(char character) { word_ = word_.value_or("") + character; }

  void end_word() {
    if (word_) words.push_back(std::move(*word_));
    word_.reset();
  }

  void take_escaped(char character) {
    if (character == '\n') return;
    if (quote_ == '"' && !is_among(character, "\"\\$`")) add('\\');
    add(character);
  }

  void take_quoted(char character) {
    if (character == quote_) {
      quote_ = 0;
      return;
    }
    expands |= quote_ == '"' && is_among(character, "$`");
    add(character);
  }

  void take_bare(char character) {
    if (is_among(character, " \t")) {
      end_word();
    } else if (is_among(character, "'\"")) {
      quote_ = character;
      word_ = word_.value_or("");
    } else {
      compound |= is_among(character, "|&;<>(){}\n") || (character == '=' && words.empty());
      expands |= is_among(character, "$`*?[") || (!word_ && is_among(character, "~#"));
      add(character);
    }
  }

  std::optional<std::string> word_;
  char quote_ = 0;
};

bool is_program(const std::string& path) {
  return is_regular_file(path) && ::access(path.c_str(), X_OK) == 0;
}

}  // namespace

std::vector<std::string> command_words(const std::string& command) {
  Splitter splitter(command);
  if (splitter.words.empty()) throw Failure("the command of -c is empty");
  if (splitter.compound ||
      std::count(std::begin(kShellWords), std::end(kShellWords), splitter.words[0]) != 0) {
    return {kShell, "-c", command};
  }
  if (splitter.expands) return {kShell, "-c", "exec " + command};
  return std::move(splitter.words);
}

std::string command_program(const std::string& command) {
  const Splitter splitter(command);
  return splitter.compound || splitter.words.empty() ? "" : splitter.words[0];
}

std::string find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) {
    if (is_program(name)) return name;
    throw system_failure("run " + name, ::access(name.c_str(), F_OK) == 0 ? EACCES : errno);
  }
  const char* path = std::getenv("PATH");
  for (const std::string& directory : split(path != nullptr ? path : "/bin:/usr/bin", ":")) {
    if (std::string candidate = directory + "/" + name; is_program(candidate)) return candidate;
  }
  throw Failure(fmt::format("cannot run {}: it is not in PATH", name),
                is_program(name) ? "write ./" + name : "");
}

}  // namespace tapvm::loader
