// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/syntax/printer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/diagnostics/text.hpp"
#include "compiler/syntax/operators.hpp"
#include "compiler/syntax/record_functions.hpp"
#include "compiler/syntax/walk.hpp"

namespace tapvm {
namespace {

// Deeper code is indented no further, or the text would grow with the square of its depth.
constexpr std::size_t kMaxIndent = 30;

bool needs_parentheses(const Expr& operand) {
  return (operand.kind >= ExprKind::kContains && operand.kind <= ExprKind::kMatch) ||
         operand.kind == ExprKind::kAddressOf ||
         (operand.kind == ExprKind::kNumber && operand.number < 0 && operand.number != INT64_MIN);
}

// An expression that stands inside another.
struct Operand {
  const Expr& expr;
};

// What `[` or `$` follows. A bare name or number would take that for its own.
struct Accessed {
  const Expr& expr;
};

class Printer {
 public:
  std::string take() { return std::move(text_); }

  template <typename... Parts>
  void write(const Parts&... parts) {
    (put(parts), ...);
  }

  void put_braced(const Stmt& stmt) {
    text_ += '{';
    ++depth_;
    for (const Stmt& inner :
         stmt.kind == StmtKind::kBlock ? std::span(stmt.body) : std::span(&stmt, 1)) {
      new_line();
      put(inner);
    }
    --depth_;
    new_line();
    text_ += '}';
  }

 private:
  void new_line() { text_.append(1, '\n').append(2 * std::min(depth_, kMaxIndent), ' '); }

  void put(std::string_view text) { text_ += text; }
  void put(std::int64_t number) { text_ += std::to_string(number); }

  void put(Operand operand) {
    const bool wrap = needs_parentheses(operand.expr);
    write(wrap ? "(" : "", operand.expr, wrap ? ")" : "");
  }

  void put(Accessed base) {
    const ExprKind kind = base.expr.kind;
    if (kind == ExprKind::kNumber || kind == ExprKind::kVariable) {
      return write("(", base.expr, ")");
    }
    put(Operand{base.expr});
  }

  void put(std::span<const Expr> list) {
    for (const Expr& item : list) {
      write(&item == list.data() ? "" : ", ", item.present() ? "" : "*", item);
    }
  }

  void put_call(std::string_view name, std::span<const Expr> arguments) {
    write(name, "(", arguments, ")");
  }

  void put(const Expr& expr) {
    if (expr.kind < ExprKind::kCall) {
      put_operation(expr);
    } else if (expr.kind < ExprKind::kRegister) {
      put_builtin(expr);
    } else {
      put_target(expr);
    }
  }

  void put_operation(const Expr& expr) {
    const std::vector<Expr>& in = expr.operands;
    const std::string_view op = spelling(expr.op);
    switch (expr.kind) {
      case ExprKind::kNumber:
        // Its digits alone would read as itself, and so gain a minus sign at each printing.
        return expr.number == INT64_MIN ? put("0x8000000000000000") : put(expr.number);
      case ExprKind::kString:
        return put(quote(expr.text));
      case ExprKind::kElement:
        return write(in[0], "[", expr.keys(), "]");
      case ExprKind::kContains:
        return write("[", expr.keys(), "] in ", in[0]);
      case ExprKind::kUnary:
        return write(op, Operand{in[0]});
      case ExprKind::kBinary:
        return write(Operand{in[0]}, " ", op, " ", Operand{in[1]});
      case ExprKind::kTernary:
        return write(Operand{in[0]}, " ? ", Operand{in[1]}, " : ", Operand{in[2]});
      case ExprKind::kAssign:
        return write(Operand{in[0]}, " ", op, "= ", in[1]);
      case ExprKind::kPrefix:
        return write(op, op, Operand{in[0]});
      case ExprKind::kPostfix:
        return write(Operand{in[0]}, op, op);
      case ExprKind::kSample:
        return write(Operand{in[0]}, " <<< ", in[1]);
      case ExprKind::kMatch:
        return write(Operand{in[0]}, " =~ ", in[1]);
      case ExprKind::kSequence:
        return put_call("", in);
      default:
        return put(expr.text);
    }
  }

  void put_record(const Expr& print) {
    const std::span<const Expr> rest = std::span(print.operands).subspan(1);
    const char* comma = rest.empty() ? "" : ", ";
    const auto* function = std::ranges::find(kRecordFunctions, print.number, &RecordFunction::kind);
    if (function == std::end(kRecordFunctions)) {
      return write("printf(", quote(print.text), comma, rest, ")");
    }
    if (function->kind == TVM_MEANS_PLAIN_RECORD) return put_call(function->name, print.operands);
    write(function->name, "(", print.operands[0], ", ", quote(print.text), comma, rest, ")");
  }

  void put_builtin(const Expr& expr) {
    const std::vector<Expr>& in = expr.operands;
    switch (expr.kind) {
      case ExprKind::kPrint:
      case ExprKind::kSprint:
        if (has_meaning(expr)) return put_record(expr);
        put(expr.kind == ExprKind::kPrint ? "print" : "sprint");
        if (expr.text.empty()) return put_call("", in);
        return write("f(", quote(expr.text), in.empty() ? "" : ", ", std::span(in), ")");
      case ExprKind::kExtract:
        write(spelling(expr.extractor), "(", in[0]);
        if (expr.number != 0) write(", ", expr.number);
        return put(")");
      case ExprKind::kHistogram:
        return put_call(in.size() == 1 ? "@hist_log" : "@hist_linear", in);
      case ExprKind::kBucket:
        return write(in[0], "[", in[1], "]");
      default:
        return put_call(expr.text, in);
    }
  }

  void put_target(const Expr& expr) {
    const std::vector<Expr>& in = expr.operands;
    const char* space = expr.space == Space::kKernel ? "@k" : "@u";
    switch (expr.kind) {
      case ExprKind::kRegister:
        return write(space, "register(", expr.number, ")");
      case ExprKind::kLoad:
        return write(space, expr.is_signed ? "deref_signed(" : "deref(", expr.number, ", ", in[0],
                     ")");
      case ExprKind::kAddress:
        return write("@address(", std::span(in), ", ", expr.number, ")");
      case ExprKind::kEntrySlot:
        return write("@slot(", std::int64_t{expr.index}, ")");
      case ExprKind::kEntry:
        return put_call("@entry", in);
      case ExprKind::kCast:
        return put_call("@cast", in);
      case ExprKind::kVar:
        return put_call("@var", in);
      case ExprKind::kMember:
        return write(Operand{in[0]}, "->", expr.text);
      case ExprKind::kSubscript:
        return write(Accessed{in[0]}, "[", in[1], "]");
      case ExprKind::kAddressOf:
        return write("&", Operand{in[0]});
      case ExprKind::kPretty:
        return write(Accessed{in[0]}, std::string(static_cast<std::size_t>(expr.number), '$'));
      case ExprKind::kDefined:
        return put_call(in.size() == 1 ? "@defined" : "@choose_defined", in);
      case ExprKind::kProbeWrite:
        return write("@probewrite(", expr.text, ")");
      case ExprKind::kConstant:
        return write(expr.number == 0 ? "@const(" : "@enum(", quote(expr.text), ")");
      case ExprKind::kEnumName:
        if (in.size() == 1) return put_call("@enumname", in);
        return write("@enumname(", in[0], ", ", std::span(in[1].operands).subspan(1), ")");
      case ExprKind::kFailure:
        return write("%{ /* ", expr.text, " */ %}");
      default:
        return put(expr.text);
    }
  }

  void put(const Stmt& stmt) {
    const std::vector<Expr>& in = stmt.expressions;
    switch (stmt.kind) {
      case StmtKind::kBlock:
        return put_braced(stmt);
      case StmtKind::kExpression:
        return write(in[0], ";");
      case StmtKind::kIf:
        return put_if(stmt);
      case StmtKind::kLoop:
        write("for (", in[0], "; ", in[1], "; ", in[2], ") ");
        return put_braced(stmt.body[0]);
      case StmtKind::kForeach:
        return put_foreach(stmt);
      case StmtKind::kBreak:
        return put("break;");
      case StmtKind::kContinue:
        return put("continue;");
      case StmtKind::kNext:
        return put("next;");
      case StmtKind::kReturn:
        return write(in[0].present() ? "return " : "return", in[0], ";");
      case StmtKind::kDelete:
        return write("delete ", in[0], ";");
      case StmtKind::kTry:
        put("try ");
        put_braced(stmt.body[0]);
        put(" catch ");
        if (in[0].present()) write("(", in[0], ") ");
        return put_braced(stmt.body[1]);
    }
  }

  void put_if(const Stmt& stmt) {
    write("if (", stmt.expressions[0], ") ");
    put_braced(stmt.body[0]);
    const Stmt& otherwise = stmt.body[1];
    if (otherwise.empty()) return;
    put(" else ");
    otherwise.kind == StmtKind::kIf ? put_if(otherwise) : put_braced(otherwise);
  }

  void put_foreach(const Stmt& stmt) {
    const std::vector<Expr>& in = stmt.expressions;
    const auto direction = [&](std::size_t column) {
      if (stmt.sort.direction == 0 || stmt.sort.column != column) return "";
      return stmt.sort.direction > 0 ? "+" : "-";
    };
    write("foreach (", in[kForeachValue], in[kForeachValue].present() ? " = [" : "[");
    for (std::size_t i = kForeachKeys; i < in.size(); ++i) {
      write(i == kForeachKeys ? "" : ", ", in[i], direction(i - kForeachKeys + 1));
    }
    write("] in ", in[kForeachSource]);
    if (stmt.sort.extractor != Extractor::kCount) write(" ", spelling(stmt.sort.extractor));
    write(direction(0), in[kForeachLimit].present() ? " limit " : "", in[kForeachLimit], ") ");
    put_braced(stmt.body[0]);
  }

  std::string text_;
  std::size_t depth_ = 0;
};

std::string annotation(Type type) {
  return type == Type::kUnknown ? "" : fmt::format(":{}", spelling(type));
}

std::string global_text(const GlobalDecl& global) {
  return fmt::format("{}global {}{}{}{}\n", global.is_private ? "private " : "", global.name,
                     global.wraps ? "%" : "",
                     global.size == 0 ? "" : fmt::format("[{}]", global.size),
                     global.initial.present() ? " = " + to_text(global.initial) : "");
}

std::string function_text(const FunctionDecl& function) {
  std::string parameters;
  for (const Parameter& parameter : function.parameters) {
    parameters += (parameters.empty() ? "" : ", ") + parameter.name + annotation(parameter.type);
  }
  return fmt::format("{}function {}{}({}){} {}\n", function.is_private ? "private " : "",
                     function.name, annotation(function.result), parameters,
                     function.priority ? fmt::format(":{}", *function.priority) : "",
                     to_text(function.body));
}

}  // namespace

std::string to_text(const Expr& expr) {
  Printer printer;
  printer.write(expr);
  return printer.take();
}

std::string to_text(const Stmt& body) {
  Printer printer;
  printer.put_braced(body);
  return printer.take();
}

std::string to_text(const std::vector<ProbePoint>& points) {
  std::string text;
  for (const ProbePoint& point : points) {
    text += (text.empty() ? "" : ", ") + point.text();
    if (point.optional) text += point.sufficient ? '!' : '?';
    if (point.condition.present()) text += fmt::format(" if ({})", to_text(point.condition));
  }
  return text;
}

std::string to_text(const Script& script) {
  std::string text;
  for (const GlobalDecl& global : script.globals) text += global_text(global);
  for (const FunctionDecl& function : script.functions) text += function_text(function);
  for (const AliasDecl& alias : script.aliases) {
    text += fmt::format("probe {} = {} {}{}\n", to_text(alias.names), to_text(alias.points),
                        to_text(alias.prologue),
                        alias.epilogue.empty() ? "" : ", " + to_text(alias.epilogue));
  }
  for (const ProbeDecl& probe : script.probes) {
    text += fmt::format("probe {} {}\n", to_text(probe.points), to_text(probe.body));
  }
  return text;
}

}  // namespace tapvm
