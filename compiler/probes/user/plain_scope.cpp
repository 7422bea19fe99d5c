// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/probes/user/plain_scope.hpp"

#include <fmt/core.h>

#include "compiler/probes/values/access.hpp"
#include "compiler/syntax/build.hpp"

namespace tapvm::probes {
namespace {

class PlainScope final : public TargetScope {
 public:
  explicit PlainScope(PlainContext context) : context_(std::move(context)) {}

  Expr expand(const TargetExpression& expression, Temporaries& temporaries) const override {
    const std::string& name = expression.name;
    if (expression.root != TargetExpression::Root::kVariable) {
      return context_.outer->expand(expression, temporaries);
    }
    for (const PlainVariable& variable : context_.variables) {
      if (variable.name == name) return read(variable, expression);
    }
    for (const auto& [known, text] : context_.texts) {
      if (known == name) return require_bare(expression), build::string(text);
    }
    if (name == "$$parms" || name == "$$vars") return require_bare(expression), all_values();
    const bool is_argument =
        name.starts_with("$arg") && name.find_first_not_of("0123456789", 4) == std::string::npos;
    if (context_.has_more && !is_argument) return context_.outer->expand(expression, temporaries);
    throw unknown(name);
  }

  ScopePtr at_entry() const override { return context_.entry; }

  std::vector<std::string> variables() const override {
    std::vector<std::string> lines;
    for (const PlainVariable& variable : context_.variables) {
      if (can_read(variable)) lines.push_back(variable.name + ":long");
    }
    return lines;
  }

 private:
  static bool can_read(const PlainVariable& variable) {
    try {
      return variable.value(), true;
    } catch (const CompileError&) {
      return false;
    }
  }

  static Expr read(const PlainVariable& variable, const TargetExpression& expression) {
    if (expression.address_of || !expression.path.empty()) {
      throw CompileError(
          fmt::format("{} is a plain integer, with no members and no address", variable.name))
          .hint(fmt::format("say what it points to: @cast({}, \"TYPE\")", variable.name));
    }
    return expression.pretty == 0 ? variable.value()
                                  : build::sprintf("%d", build::list(variable.value()));
  }

  Expr all_values() const {
    std::string format;
    std::vector<Expr> values;
    for (const PlainVariable& variable : context_.variables) {
      const bool is_known = can_read(variable);
      format +=
          fmt::format("{}{}={}", format.empty() ? "" : " ", variable.name, is_known ? "%#x" : "?");
      if (is_known) values.push_back(variable.value());
    }
    return values.empty() ? build::string(format) : build::sprintf(format, std::move(values));
  }

  CompileError unknown(const std::string& name) const {
    std::string known;
    for (const PlainVariable& variable : context_.variables)
      known.append(" ").append(variable.name);
    for (const auto& [text_name, text] : context_.texts) known.append(" ").append(text_name);
    return CompileError(fmt::format("there is no {} at this probe", name))
        .hint(known.empty() ? "it has no context variables" : "it has" + known);
  }

  PlainContext context_;
};

}  // namespace

ScopePtr make_plain_scope(PlainContext context) {
  return std::make_shared<PlainScope>(std::move(context));
}

}  // namespace tapvm::probes
