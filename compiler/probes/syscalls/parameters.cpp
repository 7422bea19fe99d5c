// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/probes/syscalls/parameters.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "bytecode/isa/isa.h"
#include "compiler/probes/values/lower.hpp"
#include "compiler/syntax/build.hpp"

namespace tapvm::probes::syscalls {
namespace {

using Form = Parameters::Variable::Form;

constexpr std::string_view kAddressSuffix = "_uaddr";
// From this number on, the calls of 32-bit tasks take 64-bit times.
constexpr std::int32_t kFirstTime64Call = 403;
constexpr std::int32_t kGateMask = (1 << TVM_SYSCALL_SUBCALL_SHIFT) - 1;

std::string_view conversion(char type) {
  if (type == 'p' || type == 'x') return "%p";
  if (type == 'o') return "%#o";
  return type == 'z' ? "%u" : "%d";
}

}  // namespace

Parameters::Parameters(const Call& call) : call_(call) {
  unsigned word = 0;
  for (std::string_view rest = call.signature->parameters; !rest.empty();) {
    Parameter& parameter = parameters_.emplace_back(parse(take_until(rest, ' ')));
    if (parameter.is_derived()) continue;
    const bool is_pair = parameter.type == 'q' && call.abi->word_size == 4;
    if (is_pair && call.abi->aligns_pairs) word += word % 2;
    parameter.word = TVM_SYSCALL_ARGUMENTS + word;
    word += is_pair ? 2 : 1;
  }
}

Parameters::Parameter Parameters::parse(std::string_view text) {
  Parameter parameter;
  if (text.front() == '-' || text.front() == '+' || text.front() == '=') {
    parameter.mark = text.front();
    text.remove_prefix(1);
  }
  std::string_view kind = take_until(text, '?');
  parameter.condition = text;
  parameter.text_names = take_until(kind, ':');
  parameter.names = take_until(parameter.text_names, '>');
  const std::string_view type = take_until(kind, '.');
  const char usual = parameter.names.ends_with(kAddressSuffix) ? 'p' : 'd';
  parameter.type = type.empty() ? usual : type.front();
  parameter.decoder = parameter.type == 's' ? "string" : kind;
  return parameter;
}

std::size_t Parameters::count() const {
  return static_cast<std::size_t>(std::ranges::count(parameters_, false, &Parameter::is_derived));
}

std::vector<Parameters::Variable> Parameters::variables() const {
  std::vector<Variable> all;
  for (std::size_t index = 0; index < parameters_.size(); ++index) {
    const Parameter& parameter = parameters_[index];
    const auto add = [&](std::string_view names, std::string_view suffix, Form form) {
      while (!names.empty()) {
        all.push_back({std::string(take_until(names, '/')).append(suffix), index, form});
      }
    };
    std::string_view stem = parameter.names;
    const bool is_address = stem.ends_with(kAddressSuffix);
    if (is_address) stem.remove_suffix(kAddressSuffix.size());
    const bool is_named = !parameter.text_names.empty();
    const bool is_plain_string = parameter.type == 's' && !is_named && !is_address;
    add(parameter.names, is_plain_string ? kAddressSuffix : "", Form::kValue);
    if (parameter.decoder.empty() || parameter.is_derived()) continue;
    const std::string_view text_names = is_named ? parameter.text_names : stem;
    const bool is_bare = is_named || is_plain_string;
    add(text_names, is_bare ? "" : "_str", Form::kText);
    if (parameter.type != 's') continue;
    add(text_names, is_bare ? "_unquoted" : "_str_unquoted", Form::kUnquoted);
  }
  return all;
}

Expr Parameters::read(const Variable& variable) const {
  if (variable.form == Form::kText) return text(variable.parameter);
  Expr raw = value(variable.parameter);
  return variable.form == Form::kValue ? raw : apply("unquoted", build::list(std::move(raw)));
}

Expr Parameters::value(std::size_t index) const {
  const Parameter& parameter = parameters_.at(index);
  if (parameter.is_derived()) return apply(parameter.decoder, {});
  const bool is_narrow = call_.abi->word_size == 4;
  Expr word = event_word(parameter.word);
  switch (parameter.type) {
    case 'd':
      return extend(std::move(word), 32, true);
    case 'u':
    case 'x':
      return is_narrow ? word : extend(std::move(word), 32, false);
    case 'o':
      return extend(std::move(word), 16, false);
    case 'h':
      return apply("id16", build::list(std::move(word)));
    case 'l':
      return extend(std::move(word), call_.abi->word_size * 8, true);
    case 'q':
    case 'Q':
      if (!is_narrow) return word;
      return build::binary(Op::kBitOr, std::move(word),
                           shifted(event_word(parameter.word + 1), 32));
    default:
      return word;
  }
}

Expr Parameters::text(std::size_t index) const {
  return apply(parameters_[index].decoder, build::list(value(index)));
}

Expr Parameters::apply(std::string_view function, std::vector<Expr> arguments) const {
  const std::string_view name = take_until(function, '(');
  for (function = take_until(function, ')'); !function.empty();) {
    const std::string_view argument = take_until(function, ',');
    const int digit = argument.back() - '0';
    if (argument == "w" || argument == "t") {
      arguments.push_back(build::number(argument == "w" ? call_.abi->word_size : time_size()));
    } else {
      arguments.push_back(argument.front() == '#' ? build::number(digit)
                                                  : value(static_cast<std::size_t>(digit)));
    }
  }
  return build::call(fmt::format("__sys_{}", name), std::move(arguments));
}

unsigned Parameters::time_size() const {
  return (call_.number & kGateMask) >= kFirstTime64Call ? 8 : call_.abi->word_size;
}

Expr Parameters::argstr() const {
  std::string format;
  std::vector<Expr> values;
  for (std::size_t index = 0; index < parameters_.size(); ++index) {
    const Parameter& parameter = parameters_[index];
    if (parameter.mark == '-' || parameter.mark == '+') continue;
    const bool is_text = !parameter.decoder.empty() && !parameter.is_derived();
    std::string piece(format.empty() ? "" : ", ");
    piece += is_text ? "%s" : conversion(parameter.type);
    Expr shown = is_text ? text(index) : value(index);
    if (!parameter.condition.empty()) {
      shown =
          build::ternary(apply(parameter.condition, {}),
                         build::sprintf(std::exchange(piece, "%s"), build::list(std::move(shown))),
                         build::string(""));
    }
    format += piece;
    values.push_back(std::move(shown));
  }
  return values.empty() ? build::string("") : build::sprintf(format, std::move(values));
}

}  // namespace tapvm::probes::syscalls
