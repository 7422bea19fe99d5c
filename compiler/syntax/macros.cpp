// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/syntax/macros.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "compiler/syntax/limits.hpp"

namespace tapvm {
namespace {

// Arguments are read again at each level, so the work may exceed the size of the result.
constexpr std::size_t kMaxWork = 4 * limits::kTokens;

// One use of a macro.
struct Frame {
  const Macro* macro = nullptr;
  std::vector<Tokens> arguments;
  Location use;
  Location outermost_use;

  const Tokens* argument(std::string_view name) const {
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      if (macro->parameters[i] == name) return &arguments[i];
    }
    return nullptr;
  }

  Token placed(Token token) const {
    if (macro != nullptr && token.location.file != use.file) token.location = use;
    return token;
  }
};

class Expander {
 public:
  explicit Expander(const MacroLookup& library) : library_(library) {}

  void expand(std::span<const Token> tokens, const Frame& frame, Tokens& output) {
    for (Cursor cursor(tokens); !cursor.at_end();) {
      if (cursor.at("@define")) {
        define(read_macro(cursor));
        continue;
      }
      const Token token = frame.placed(cursor.take());
      spend(1, output, frame);
      const bool named = token.kind == TokenKind::kAtWord;
      if (const Tokens* argument = named ? frame.argument(token.text.substr(1)) : nullptr) {
        spend(argument->size(), output, frame);
        output.insert(output.end(), argument->begin(), argument->end());
      } else if (const Macro* macro = named ? find(token.text.substr(1)) : nullptr) {
        invoke(*macro, token.location, cursor, frame, output);
      } else {
        output.push_back(token);
      }
    }
  }

 private:
  void spend(std::size_t work, const Tokens& output, const Frame& frame) {
    work_ += work;
    if (work_ > kMaxWork || output.size() > limits::kTokens) {
      throw CompileError(
          frame.outermost_use,
          fmt::format("macro expansion exceeds the limit of {} tokens", limits::kTokens))
          .hint("a function can share code without copying it");
    }
  }

  void define(Macro macro) {
    const Token name = macro.name;
    const auto [known, added] = macros_.emplace(name.text, std::move(macro));
    if (!added) {
      throw CompileError(name.location, fmt::format("macro '@{}' is defined twice", name.text))
          .hint("macros are read before conditionals; put the conditional inside one definition")
          .note(known->second.name.location, "it was first defined here");
    }
  }

  const Macro* find(std::string_view name) const {
    const auto own = macros_.find(name);
    return own != macros_.end() ? &own->second : library_(name);
  }

  void invoke(const Macro& macro, Location use, Cursor& cursor, const Frame& caller,
              Tokens& output) {
    if (++depth_ > limits::kExpansionDepth) {
      throw CompileError(use, fmt::format("macro '@{}' is nested deeper than the limit of {}",
                                          macro.name.text, limits::kExpansionDepth))
          .hint("a macro cannot use itself, even inside a conditional");
    }
    Frame frame{&macro, {}, use, caller.macro != nullptr ? caller.outermost_use : use};
    if (!macro.parameters.empty() && cursor.accept("(")) {
      do {
        const std::span<const Token> argument = read_argument(cursor, frame);
        spend(argument.size(), output, frame);
        expand(argument, caller, frame.arguments.emplace_back());
      } while (cursor.take().is(","));
    }
    if (frame.arguments.size() != macro.parameters.size()) {
      throw CompileError(use,
                         fmt::format("macro '@{}' takes {} argument(s), not {}", macro.name.text,
                                     macro.parameters.size(), frame.arguments.size()))
          .note(macro.name.location, "it is defined here");
    }
    expand(macro.body, frame, output);
    --depth_;
  }

  // Stops before the `,` or `)` that ends the argument.
  static std::span<const Token> read_argument(Cursor& cursor, const Frame& frame) {
    const std::size_t start = cursor.position();
    for (int depth = 0; depth > 0 || !(cursor.at(",") || cursor.at(")"));) {
      if (cursor.at_end()) {
        throw CompileError(frame.use, fmt::format("the arguments of '@{}' have no closing ')'",
                                                  frame.macro->name.text));
      }
      const Token& token = cursor.take();
      if (token.kind != TokenKind::kSymbol) continue;
      if (token.is("(") || token.is("[") || token.is("{")) ++depth;
      if (token.is(")") || token.is("]") || token.is("}")) --depth;
    }
    return cursor.since(start);
  }

  const MacroLookup& library_;
  std::unordered_map<std::string_view, Macro> macros_;
  std::size_t depth_ = 0;
  std::size_t work_ = 0;
};

}  // namespace

Macro read_macro(Cursor& cursor) {
  cursor.expect("@define");
  if (cursor.peek().kind != TokenKind::kWord) throw unexpected(cursor.peek(), "a macro's name");
  Macro macro{cursor.take(), {}, {}};
  if (cursor.accept("(")) {
    do {
      if (cursor.peek().kind != TokenKind::kWord) throw unexpected(cursor.peek(), "a parameter");
      macro.parameters.push_back(cursor.take().text);
    } while (cursor.accept(","));
    cursor.expect(")");
  }
  const Location opening = cursor.expect("%(").location;
  for (int depth = 0; depth > 0 || !cursor.accept("%)");) {
    if (cursor.at_end()) throw CompileError(opening, "this macro body has no closing '%)'");
    if (cursor.at("%(")) ++depth;
    if (cursor.at("%)")) --depth;
    macro.body.push_back(cursor.take());
  }
  return macro;
}

Tokens expand_macros(Tokens tokens, const MacroLookup& library) {
  const auto named = [](const Token& token) { return token.kind == TokenKind::kAtWord; };
  if (std::none_of(tokens.begin(), tokens.end(), named)) return tokens;
  Tokens output;
  output.reserve(tokens.size());
  Expander(library).expand(tokens, {}, output);
  output.push_back(tokens.back());
  return output;
}

}  // namespace tapvm
