// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/syntax/parser.hpp"

#include <fmt/core.h>

#include "bytecode/format/image.h"
#include "compiler/diagnostics/text.hpp"
#include "compiler/syntax/embedded_c.hpp"
#include "compiler/syntax/point_parser.hpp"
#include "compiler/syntax/statement_parser.hpp"

namespace tapvm {
namespace {

void check_alias_name(const ProbePoint& name) {
  for (const Component& component : name.components) {
    if (component.argument.present() || has_wildcard(component.name) || name.optional ||
        name.condition.present()) {
      throw CompileError(component.location,
                         "the name of an alias cannot have arguments, wildcards or conditions");
    }
  }
}

class ScriptParser {
 public:
  ScriptParser(FileId file, const Tokens& tokens) : cursor_(tokens) { script_.file = file; }

  Script run() {
    while (!cursor_.at_end()) read_declaration();
    return std::move(script_);
  }

 private:
  void read_declaration() {
    const Token& token = cursor_.peek();
    const bool is_private = cursor_.accept("private");
    if (cursor_.accept("function")) {
      read_function(is_private);
    } else if (cursor_.accept("global") || is_private) {
      do {
        read_global(is_private);
      } while (cursor_.accept(","));
    } else if (cursor_.accept("probe")) {
      read_probe(token.location);
    } else if (token.kind == TokenKind::kEmbeddedC) {
      script_.embedded_c.push_back(c_code(cursor_.take()));
    } else if (!cursor_.accept(";")) {
      throw unexpected(token, "'probe', 'global', 'private' or 'function'")
          .hint(suggest(token.text, {"probe", "global", "private", "function", "@define"}));
    }
  }

  void read_global(bool is_private) {
    const Token& name = cursor_.expect_name("a global");
    GlobalDecl global{std::string(name.text), is_private, cursor_.accept("%"), 0, {},
                      name.location};
    if (cursor_.accept("[")) {
      const Location location = cursor_.peek().location;
      const std::int64_t size = cursor_.expect_number();
      if (size < 1 || size > TVM_MAX_CAPACITY) {
        throw CompileError(location,
                           fmt::format("an array's size must be from 1 to {}", TVM_MAX_CAPACITY));
      }
      global.size = static_cast<std::uint32_t>(size);
      cursor_.expect("]");
    }
    if (cursor_.accept("=")) {
      Nesting nesting;
      global.initial = ExpressionParser(cursor_, nesting).literal();
      if (global.wraps || global.size != 0) {
        throw CompileError(global.initial.location, "an array cannot have an initial value")
            .hint("fill it in a begin probe");
      }
    }
    script_.globals.push_back(std::move(global));
  }

  Type read_annotation() {
    if (!cursor_.accept(":")) return Type::kUnknown;
    if (cursor_.accept("long")) return Type::kLong;
    if (cursor_.accept("string")) return Type::kString;
    throw unexpected(cursor_.peek(), "'long' or 'string'");
  }

  void read_parameters(std::vector<Parameter>& parameters) {
    cursor_.expect("(");
    while (!cursor_.accept(")")) {
      const Token& name = cursor_.expect_name("a parameter");
      if (parameters.size() == TVM_MAX_ARGUMENTS) {
        throw CompileError(name.location,
                           fmt::format("more than the limit of {} parameters", TVM_MAX_ARGUMENTS));
      }
      for (const Parameter& earlier : parameters) {
        if (earlier.name != name.text) continue;
        throw CompileError(name.location, fmt::format("duplicate parameter '{}'", name.text));
      }
      parameters.push_back({std::string(name.text), read_annotation(), name.location});
      if (!cursor_.accept(",") && !cursor_.at(")")) throw unexpected(cursor_.peek(), "',' or ')'");
    }
  }

  void read_function(bool is_private) {
    const Token& name = cursor_.expect_name("a function");
    FunctionDecl& function = script_.functions.emplace_back();
    function.name = name.text;
    function.location = name.location;
    function.is_private = is_private;
    function.result = read_annotation();
    read_parameters(function.parameters);
    if (cursor_.accept(":")) function.priority = cursor_.expect_number();
    function.body = cursor_.peek().kind == TokenKind::kEmbeddedC
                        ? c_function_body(cursor_.take(), function)
                        : parse_body(cursor_, BodyKind::kFunction);
  }

  void read_probe(Location location) {
    std::vector<ProbePoint> points = parse_probe_points(cursor_, point_budget_);
    if (!cursor_.at("=") && !cursor_.at("+=")) {
      script_.probes.push_back(
          {std::move(points), parse_body(cursor_, BodyKind::kProbe), location});
      return;
    }
    for (const ProbePoint& name : points) check_alias_name(name);
    const bool is_epilogue = cursor_.take().is("+=");
    AliasDecl alias{
        std::move(points), parse_probe_points(cursor_, point_budget_), {}, {}, location};
    (is_epilogue ? alias.epilogue : alias.prologue) = parse_body(cursor_, BodyKind::kProbe);
    if (!is_epilogue && cursor_.accept(",")) alias.epilogue = parse_body(cursor_, BodyKind::kProbe);
    script_.aliases.push_back(std::move(alias));
  }

  Cursor cursor_;
  Script script_;
  std::size_t point_budget_ = limits::kProbePoints;
};

Tokens preprocess(FileId file, std::string_view text, const Environment& environment,
                  const MacroLookup& library) {
  return select_conditionals(expand_macros(tokenize(file, text, environment.arguments), library),
                             environment.condition);
}

}  // namespace

Script parse_script(FileId file, std::string_view text, const Environment& environment,
                    const MacroLookup& library) {
  const Tokens tokens = preprocess(file, text, environment, library);
  return ScriptParser(file, tokens).run();
}

Script parse_listing(FileId file, std::string_view text, const Environment& environment,
                     const MacroLookup& library) {
  const Tokens tokens = preprocess(file, text, environment, library);
  Cursor cursor(tokens);
  std::size_t budget = limits::kProbePoints;
  Script script;
  script.file = file;
  script.probes.push_back({parse_probe_points(cursor, budget), {}, tokens.front().location});
  if (!cursor.at_end()) throw unexpected(cursor.peek(), "the end of the probe point");
  return script;
}

std::vector<Macro> parse_macros(FileId file, std::string_view text,
                                const Environment& environment) {
  const Tokens tokens =
      select_conditionals(tokenize(file, text, environment.arguments), environment.condition);
  std::vector<Macro> macros;
  for (Cursor cursor(tokens); !cursor.at_end();) macros.push_back(read_macro(cursor));
  return macros;
}

}  // namespace tapvm
