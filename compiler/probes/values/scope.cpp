// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/probes/values/scope.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "bytecode/format/image.h"
#include "compiler/diagnostics/text.hpp"
#include "compiler/probes/values/access.hpp"
#include "compiler/probes/values/globals.hpp"
#include "compiler/probes/values/lower.hpp"
#include "compiler/probes/values/modules.hpp"
#include "compiler/probes/values/pretty.hpp"
#include "compiler/syntax/build.hpp"

namespace tapvm::probes {
namespace {

using Root = TargetExpression::Root;
using target::Variable;

// For returnval(): $return, where that does not fill its register.
constexpr std::string_view kNarrowResult = "$__narrow_result";

// For the tapset: the constant that tells where the kernel is.
constexpr std::string_view kAnchor = "__kernel_anchor";

// A cast names the object at an address. But alone or with `$` it is the pointer, and so it is
// before an index, unless the object has elements of its own.
Expr evaluate_cast(Reader& reader, Place object, const TargetExpression& expression) {
  const target::TypeKind kind = object.type.stripped()->kind;
  const bool has_elements = kind == target::TypeKind::Array || kind == target::TypeKind::Pointer;
  if (expression.path.empty() && expression.pretty == 0) return reader.address(std::move(object));
  if (kind != target::TypeKind::Void &&
      (expression.path.empty() || (expression.path[0].member.empty() && !has_elements))) {
    object.kind = Place::Kind::kPointer;
    object.type = object.type.pointer_to();
  }
  return evaluate(reader, std::move(object), expression);
}

class GlobalScope : public TargetScope {
 public:
  GlobalScope(target::Target& target, target::Object* object) : target_(target), object_(object) {}

  Expr expand(const TargetExpression& expression, Temporaries& temporaries) const override {
    const Globals globals(target_, object_, site());
    if (expression.root == Root::kConstant || expression.root == Root::kEnumerator) {
      require_bare(expression);
      if (expression.root == Root::kEnumerator)
        return build::number(globals.enumerator(expression.name));
      if (expression.name == kAnchor) return build::address({}, TVM_KERNEL_ANCHOR, 0);
      return build::number(globals.constant(expression.name));
    }
    if (expression.root == Root::kVariable) return context_variable(expression, temporaries);
    Reader reader = make_reader(temporaries);
    if (expression.root == Root::kCast) {
      return evaluate_cast(
          reader, globals.cast(expression.base, expression.name, expression.module), expression);
    }
    return evaluate(reader,
                    expression.root == Root::kVar ? named_variable(globals, expression)
                                                  : Place::of_typed_value(expression.base),
                    expression);
  }

 protected:
  virtual const target::Site* site() const { return nullptr; }

  virtual Expr context_variable(const TargetExpression& expression, Temporaries&) const {
    throw CompileError(
        fmt::format("there are no context variables such as {} here", expression.name))
        .hint(
            "they exist in handlers of .function, .statement and .trace probes; "
            "@var(\"NAME\") reads a global anywhere");
  }

  virtual Place named_variable(const Globals& globals, const TargetExpression& expression) const {
    return globals.variable(expression.name, expression.module,
                            expression.address_of && expression.path.empty());
  }

  Reader make_reader(Temporaries& temporaries) const {
    return {target_.architecture().word_size, temporaries};
  }

  target::Target& target_;
  target::Object* object_;
};

class SymbolScope final : public GlobalScope {
 public:
  SymbolScope(target::Target& target, target::Object* object, bool returns)
      : GlobalScope(target, object), returns_(returns) {}

  ScopePtr at_entry() const override {
    return returns_ ? make_symbol_scope(target_, object_, false) : nullptr;
  }

 private:
  Expr context_variable(const TargetExpression& expression, Temporaries&) const override {
    throw CompileError(fmt::format("a kprobe.* probe has no variables such as {}", expression.name))
        .hint(
            "use kernel.function or module.function, or else int_arg(N), pointer_arg(N) and "
            "returnval()");
  }

  bool returns_;
};

class SiteScope : public GlobalScope {
 public:
  SiteScope(target::Target& target, target::Object& object, target::Site site)
      : GlobalScope(target, &object), site_(std::move(site)) {}

  std::vector<std::string> variables() const override {
    std::vector<std::string> lines;
    if (!has_prototype()) return lines;
    for (const Variable& variable : in_scope()) {
      if (!variable.location.is_gone()) lines.push_back(listed(variable));
    }
    return lines;
  }

  void complete(Site& site) const override {
    site.lacks_arguments |=
        site_.instance != target::Instance::Whole || !(site_.is_entry || starts_its_function());
  }

 protected:
  const target::Site* site() const override { return &site_; }

  Expr context_variable(const TargetExpression& expression,
                        Temporaries& temporaries) const override {
    const std::string& name = expression.name;
    if (name == "$return" || name == "$$return") {
      throw CompileError(fmt::format("{} exists only once the function has returned", name))
          .hint("use it in a .return probe, outside @entry()");
    }
    Reader reader = make_reader(temporaries);
    if (!name.starts_with("$$")) return evaluate(reader, find(name), expression);

    require_bare(expression);
    if (name == "$$name") return build::string(site_.function);
    if (name != "$$parms" && name != "$$locals" && name != "$$vars") {
      throw CompileError(fmt::format("there is no {}", name))
          .hint("there are $$parms, $$locals, $$vars, $$return and $$name");
    }
    if (is_undescribed()) return build::string("?");
    std::vector<Variable> chosen;
    for (const Variable& variable : in_scope()) {
      if (name == "$$vars" || variable.is_parameter == (name == "$$parms")) {
        chosen.push_back(variable);
      }
    }
    return pretty_list(reader, chosen, expression.pretty, space_of(*object_));
  }

  Place named_variable(const Globals& globals, const TargetExpression& expression) const override {
    if (expression.module.empty() && has_prototype()) {
      if (const Variable* local = find_local(expression.name)) return place_of(*local);
    }
    return GlobalScope::named_variable(globals, expression);
  }

  virtual Place place_of(const Variable& local) const {
    return Place::of(local, "$" + local.name, space_of(*object_));
  }

  // Assembly functions have none, whatever the source of facts.
  bool has_prototype() const {
    try {
      return object_->has_types() && (static_cast<void>(in_scope()), true);
    } catch (const target::Error&) {
      return false;
    }
  }

  // A wildcard may match such functions among others that can be described.
  bool is_undescribed() const { return object_->has_types() && !has_prototype(); }

  target::Site site_;

 private:
  bool starts_its_function() const {
    const std::optional<target::Symbol> symbol = object_->symbol_at(site_.address);
    return symbol && symbol->address == site_.address;
  }

  const std::vector<Variable>& in_scope() const {
    if (!in_scope_) in_scope_ = object_->variables(site_);
    return *in_scope_;
  }

  const Variable* find_local(std::string_view name) const {
    const auto found = std::find_if(in_scope().begin(), in_scope().end(),
                                    [&](const Variable& each) { return each.name == name; });
    return found == in_scope().end() ? nullptr : &*found;
  }

  Place find(const std::string& written) const {
    const std::string name = written.substr(1);
    if (const Variable* local = find_local(name)) return place_of(*local);
    if (const auto global = object_->global_seen_from(site_, name)) {
      return Place::of(*global, written, space_of(*object_));
    }
    throw unknown_variable(written);
  }

  CompileError unknown_variable(const std::string& written) const {
    std::vector<std::string> names;
    std::string all;
    for (const Variable& variable : in_scope()) {
      names.push_back("$" + variable.name);
      all += " " + names.back();
    }
    const std::string similar = suggest(written, names);
    CompileError error =
        CompileError(fmt::format("there is no {} in '{}' at this point", written, site_.function))
            .hint(similar.empty() && !all.empty() ? "it has" + all : similar);
    if (object_->has_debug_info()) return error;
    const target::Error missing = object_->missing("reading a local or global variable");
    return std::move(error).hint(missing.what()).hint(missing.hint());
  }

  mutable std::optional<std::vector<Variable>> in_scope_;
};

// Only the result is left when a function has returned; every other variable is saved at entry.
class ReturnScope final : public SiteScope {
 public:
  using SiteScope::SiteScope;

  ScopePtr at_entry() const override {
    if (!entry_) entry_ = make_site_scope(target_, *object_, site_, false);
    return entry_;
  }

  std::vector<std::string> variables() const override {
    std::vector<std::string> lines = SiteScope::variables();
    if (!has_prototype()) return lines;
    const std::optional<Variable> value = result();
    if (value && !value->location.is_gone()) lines.insert(lines.begin(), listed(*value));
    return lines;
  }

 private:
  Expr context_variable(const TargetExpression& expression,
                        Temporaries& temporaries) const override {
    Reader reader = make_reader(temporaries);
    if (expression.name == "$$return") {
      require_bare(expression);
      if (is_undescribed()) return build::string("return=?");
      const std::optional<Variable> value = result();
      if (!value) return build::string("");
      return pretty_list(reader, {*value}, expression.pretty, space_of(*object_));
    }
    if (expression.name == "$return" || expression.name == kNarrowResult) {
      const std::optional<Variable> value = result();
      if (!value) throw CompileError(fmt::format("'{}' returns no value", site_.function));
      if (expression.name == kNarrowResult && !is_narrow_integer(value->type)) {
        throw CompileError(fmt::format("'{}' returns no narrow integer", site_.function));
      }
      return evaluate(reader, Place::of(*value, "$return", space_of(*object_)), expression);
    }
    if (expression.name == "$$name") return SiteScope::context_variable(expression, temporaries);
    return saved(expression, temporaries);
  }

  Expr saved(const TargetExpression& expression, Temporaries& temporaries) const {
    for (const Accessor& step : expression.path) {
      if (step.member.empty() && step.index.kind != ExprKind::kNumber) {
        throw CompileError(step.location, fmt::format("{} is read on entry to the function, before "
                                                      "this index is known",
                                                      expression.name))
            .hint("put the whole expression in @entry(), or index what @entry() gives");
      }
    }
    return saved_on_entry(at_entry()->expand(expression, temporaries));
  }

  Place place_of(const Variable& local) const override {
    throw CompileError(fmt::format("'{}' is gone once the function has returned", local.name))
        .hint(fmt::format("write @entry(${})", local.name));
  }

  bool is_narrow_integer(const target::Type& type) const {
    const target::TypeKind kind = type.stripped()->kind;
    return (kind == target::TypeKind::Integer || kind == target::TypeKind::Enum) &&
           type.size() < object_->architecture().word_size;
  }

  std::optional<Variable> result() const {
    std::optional<Variable> value = object_->return_value(site_);
    if (value) value->name = "return";
    return value;
  }

  mutable ScopePtr entry_;
};

}  // namespace

ScopePtr make_global_scope(target::Target& target) {
  return std::make_shared<GlobalScope>(target, nullptr);
}

ScopePtr make_symbol_scope(target::Target& target, target::Object* object, bool returns) {
  return std::make_shared<SymbolScope>(target, object, returns);
}

ScopePtr make_site_scope(target::Target& target, target::Object& object, target::Site site,
                         bool returns) {
  if (returns) return std::make_shared<ReturnScope>(target, object, std::move(site));
  return std::make_shared<SiteScope>(target, object, std::move(site));
}

}  // namespace tapvm::probes
