// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// A call's parameters as signatures.inc writes them, and the expressions that read and show them.
//
//   [MARK]NAMES[>TEXT_NAMES][:[TYPE][.DECODER[(ARGUMENTS)]]][?CONDITION(ARGUMENTS)]
//
// NAMES, with `/` between them, are the variables that hold the value. TEXT_NAMES hold what the
// decoder makes of it; the default is the name, less any `_uaddr`, with `_str`. The types are:
//
//   d int (the default)   u unsigned   x the same, in hex   o mode, in octal   h 16-bit id
//   l long                z unsigned long                   p pointer (the default for NAME_uaddr)
//   q 64 bits             Q the same, as this word and the next parameter's
//   s string: NAME is the quoted text, with NAME_unquoted and NAME_uaddr, unless `>` says otherwise
//
// A decoder or condition is the tapset's function __sys_NAME. A decoder takes the value first. An
// argument is a parameter's index, #NUMBER, `w` for the size of a long, or `t` for that of a
// time_t. `argstr` leaves out a parameter whose condition fails, or which has the mark `-`. With
// the mark `+` or `=` it is no parameter but the decoder's result; `argstr` shows only the latter.

#include <string>
#include <string_view>
#include <vector>

#include "compiler/probes/syscalls/table.hpp"
#include "compiler/syntax/tree.hpp"

namespace tapvm::probes::syscalls {

class Parameters {
 public:
  struct Variable {
    enum class Form : std::uint8_t { kValue, kText, kUnquoted };
    std::string name;
    std::size_t parameter;
    Form form;
  };

  explicit Parameters(const Call& call);

  // Of those that the call really takes.
  std::size_t count() const;
  std::vector<Variable> variables() const;
  Expr read(const Variable& variable) const;
  Expr value(std::size_t index) const;
  Expr argstr() const;

 private:
  struct Parameter {
    char mark = '\0';
    char type = '\0';
    unsigned word = 0;
    std::string_view names;
    std::string_view text_names;
    std::string_view decoder;
    std::string_view condition;

    bool is_derived() const { return mark == '+' || mark == '='; }
  };

  static Parameter parse(std::string_view text);
  Expr text(std::size_t index) const;
  Expr apply(std::string_view function, std::vector<Expr> arguments) const;
  unsigned time_size() const;

  Call call_;
  std::vector<Parameter> parameters_;
};

}  // namespace tapvm::probes::syscalls
