// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/probes/syscalls/scope.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "bytecode/isa/isa.h"
#include "compiler/diagnostics/text.hpp"
#include "compiler/probes/syscalls/parameters.hpp"
#include "compiler/probes/values/access.hpp"
#include "compiler/probes/values/globals.hpp"
#include "compiler/probes/values/lower.hpp"
#include "compiler/syntax/build.hpp"

namespace tapvm::probes::syscalls {
namespace {

using Form = Parameters::Variable::Form;
using Root = TargetExpression::Root;

// One parameter of the kernel's definition.
struct Declared {
  std::string_view type;
  std::string_view name;
};

std::vector<Declared> prototype_of(const Call& call) {
  std::vector<Declared> all;
  for (std::string_view rest = call.kernel == nullptr ? "" : call.kernel->prototype;
       !rest.empty();) {
    const std::string_view text = take_until(rest, ',');
    const std::size_t name = text.find_last_of(" *") + 1;
    all.push_back({text.substr(0, text[name - 1] == ' ' ? name - 1 : name), text.substr(name)});
  }
  return all;
}

Expr tapset_call(const char* name) {
  return build::call(name, {});
}

// return_str()'s number for a format.
int format_of(Return returns) {
  if (returns == Return::kAddress) return 2;
  return returns == Return::kMode ? 3 : 1;
}

// What every site has: the call's number, its result, and the kernel's types and globals.
class AnyCallScope : public TargetScope {
 public:
  AnyCallScope(target::Target& target, bool returns) : target_(target), returns_(returns) {}

  Expr expand(const TargetExpression& expression, Temporaries& temporaries) const override {
    if (expression.root != Root::kVariable) {
      return make_global_scope(target_)->expand(expression, temporaries);
    }
    const std::string& name = expression.name;
    const bool is_result = name == "$return" || name == "$ret" || name == "$$return";
    if (is_result && !returns_) {
      throw CompileError(fmt::format("{} exists only once the system call has returned", name))
          .hint("use it in a .return probe, outside @entry()");
    }
    if (!is_result && name != "$id") return argument(expression, temporaries);
    require_bare(expression);
    Expr value = tapset_call(is_result ? "__sys_result" : "__sys_number");
    if (name == "$$return") return build::sprintf("return=%#x", build::list(std::move(value)));
    return expression.pretty == 0 ? value : build::sprintf("%d", build::list(std::move(value)));
  }

  ScopePtr at_entry() const override {
    return returns_ ? make_scope(target_, nullptr, 0, false) : nullptr;
  }

  std::vector<std::string> variables() const override {
    if (returns_) return {"$return:long int"};
    return {};
  }

 protected:
  virtual Expr argument(const TargetExpression& expression, Temporaries&) const {
    throw CompileError(fmt::format("a probe on every system call has no {}", expression.name))
        .hint("use int_arg(N) and pointer_arg(N), or name the call: syscall.NAME");
  }

  target::Target& target_;
  bool returns_;
};

class CallScope final : public AnyCallScope {
 public:
  CallScope(target::Target& target, Group group, std::size_t index, bool returns)
      : AnyCallScope(target, returns), group_(std::move(group)), index_(index) {}

  ScopePtr at_entry() const override {
    return returns_ ? make_scope(target_, group_, index_, false) : nullptr;
  }

  std::vector<std::string> variables() const override {
    std::vector<std::string> lines = AnyCallScope::variables();
    const auto names = [](const Call& call) { return !prototype_of(call).empty(); };
    const auto shown = std::ranges::find_if(*group_, names);
    if (shown == group_->end()) return lines;
    const Parameters parameters(call());
    for (const auto& [type, name] : prototype_of(*shown)) {
      std::string spelt(type);
      if (const std::size_t star = spelt.find(" *"); star != std::string::npos)
        spelt.erase(star, 1);
      if (find_parameter(name, parameters)) lines.push_back(fmt::format("${}:{}", name, spelt));
    }
    return lines;
  }

  // What differs between the group's calls is left as a target variable without a `$`.
  std::vector<Stmt> prologue(const Wanted& wanted) const override {
    std::vector<Stmt> code;
    const auto set = [&](const std::string& name, const auto& make) {
      if (wanted.has(name)) {
        code.push_back(build::evaluate(build::assign(build::variable(name), make())));
      }
    };
    const Return returns = call().signature->returns;
    if (returns_ && returns == Return::kTwice) {
      code.push_back(build::branch(build::unary(Op::kNot, event_word(TVM_SYSCALL_RESULT)),
                                   build::statement(StmtKind::kNext, {}, {})));
    }
    if (wanted.is_empty()) return code;
    set("name", [] { return tapset_call("__sys_name"); });
    set("syscall_nr", [] { return tapset_call("__sys_number"); });
    if (returns_) {
      set("retval", [] { return tapset_call("__sys_result"); });
      set("retstr", [&] {
        return build::call("return_str", build::list(build::number(format_of(returns)),
                                                     tapset_call("__sys_result")));
      });
      return code;
    }
    std::vector<std::string> names;
    for (const Parameters::Variable& variable : group_variables()) {
      if (std::ranges::find(names, variable.name) == names.end()) names.push_back(variable.name);
    }
    names.emplace_back("argstr");
    for (const std::string& name : names) {
      set(name, [&] { return build::named(ExprKind::kTargetVariable, name); });
    }
    return code;
  }

 private:
  const Call& call() const { return (*group_)[index_]; }

  std::vector<Parameters::Variable> group_variables() const {
    std::vector<Parameters::Variable> all;
    const Signature* last = nullptr;
    for (const Call& each : *group_) {
      if (std::exchange(last, each.signature) == each.signature) continue;
      std::ranges::move(Parameters(each).variables(), std::back_inserter(all));
    }
    return all;
  }

  // A variable that only others of the group have is 0 or "", as pipe's `flags` are.
  Expr named_argument(const std::string& name, const Parameters& parameters) const {
    if (name == "argstr") return parameters.argstr();
    for (const Parameters::Variable& variable : parameters.variables()) {
      if (variable.name == name) return parameters.read(variable);
    }
    const std::vector<Parameters::Variable> others = group_variables();
    const auto other = std::ranges::find(others, name, &Parameters::Variable::name);
    return other->form == Form::kValue ? build::number(0) : build::string("");
  }

  Expr argument(const TargetExpression& expression, Temporaries& temporaries) const override {
    const std::string& name = expression.name;
    const Parameters parameters(call());
    if (!name.starts_with('$')) return named_argument(name, parameters);
    if (name == "$$name") return tapset_call("__sys_name");
    if (name == "$$locals") return build::string("");
    // The registers still hold the arguments at the return, but what they point to may change.
    const bool is_bare = expression.path.empty() && expression.pretty == 0;
    if (returns_ && (!is_bare || call().signature->returns == Return::kAnew)) {
      return saved_on_entry(at_entry()->expand(expression, temporaries));
    }
    if (name == "$$parms" || name == "$$vars") return all_parameters(parameters);
    const std::optional<std::size_t> index = find_parameter(name.substr(1), parameters);
    if (!index) return absent(expression);
    return follow(expression, parameters.value(*index), *index, temporaries);
  }

  // By the kernel's name for it in any form of the call, or else by the name of its variable.
  std::optional<std::size_t> find_parameter(std::string_view name,
                                            const Parameters& parameters) const {
    for (const Call& each : *group_) {
      if (each.signature != call().signature) continue;
      const std::vector<Declared> declared = prototype_of(each);
      const auto found = std::ranges::find(declared, name, &Declared::name);
      if (found != declared.end()) return found - declared.begin();
    }
    for (const Parameters::Variable& variable : parameters.variables()) {
      if (variable.name == name) return variable.parameter;
    }
    // Another form's name for a variable that this one has too, such as mmap's `$len`.
    for (const Call& each : *group_) {
      const std::vector<Declared> declared = prototype_of(each);
      const auto found = std::ranges::find(declared, name, &Declared::name);
      if (found == declared.end()) continue;
      for (const Parameters::Variable& theirs : Parameters(each).variables()) {
        if (std::cmp_not_equal(theirs.parameter, found - declared.begin())) continue;
        for (const Parameters::Variable& ours : parameters.variables()) {
          if (ours.name == theirs.name) return ours.parameter;
        }
      }
    }
    return std::nullopt;
  }

  Expr absent(const TargetExpression& expression) const {
    std::vector<std::string> names;
    for (const Call& each : *group_) {
      for (const Declared& declared : prototype_of(each)) {
        std::string name = fmt::format("${}", declared.name);
        if (std::ranges::find(names, name) == names.end()) names.push_back(std::move(name));
      }
    }
    if (std::ranges::find(names, expression.name) != names.end()) {
      require_bare(expression);
      return expression.pretty == 0 ? build::number(0) : build::string("0");
    }
    std::string hint = suggest(expression.name, names);
    if (hint.empty()) hint = fmt::format("tapvm -L syscall.{} lists what it has", probe());
    throw CompileError(fmt::format("system call '{}' has no {}", probe(), expression.name))
        .hint(hint);
  }

  std::string_view probe() const { return call().signature->probe; }

  Expr all_parameters(const Parameters& parameters) const {
    std::string format;
    std::vector<Expr> values;
    for (const Declared& declared : prototype_of(call())) {
      format += fmt::format("{}{}=%#x", format.empty() ? "" : " ", declared.name);
      values.push_back(parameters.value(values.size()));
    }
    return values.empty() ? build::string("") : build::sprintf(format, std::move(values));
  }

  // Only a pointer that is followed needs the target's types.
  Expr follow(const TargetExpression& expression, Expr value, std::size_t index,
              Temporaries& temporaries) const {
    const std::vector<Declared> declared = prototype_of(call());
    const std::string_view type = index < declared.size() ? declared[index].type : "";
    if (!type.ends_with('*') || type == "void *" || expression.path.empty()) {
      require_bare(expression);
      if (expression.pretty == 0) return value;
      if (type == "char *") return build::call("__sys_string", build::list(std::move(value)));
      if (!type.starts_with("struct ")) {
        return build::sprintf(type.ends_with('*') ? "%p" : "%d", build::list(std::move(value)));
      }
    }
    if (type == "struct stat64 *" || type == "struct epoll_event *" || type == "struct sembuf *") {
      value = build::call("__sys_aligned_structure", build::list(std::move(value)));
    }
    target::Type pointer = Globals(target_, nullptr, nullptr)
                               .cast(value, std::string(type.substr(0, type.find(" *"))), "kernel")
                               .type;
    for (auto stars = std::ranges::count(type, '*'); stars > 0; --stars) {
      pointer = pointer.pointer_to();
    }
    TargetExpression typed = expression;
    typed.root = Root::kValue;
    typed.base = Place::typed(std::move(value), pointer, Space::kUser);
    return make_global_scope(target_)->expand(typed, temporaries);
  }

  Group group_;
  std::size_t index_;
};

}  // namespace

ScopePtr make_scope(target::Target& target, Group group, std::size_t index, bool returns) {
  if (group == nullptr) return std::make_shared<AnyCallScope>(target, returns);
  return std::make_shared<CallScope>(target, std::move(group), index, returns);
}

}  // namespace tapvm::probes::syscalls
