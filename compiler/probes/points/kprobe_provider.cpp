// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/probes/points/kprobe_provider.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "compiler/diagnostics/text.hpp"
#include "compiler/probes/points/site_list.hpp"
#include "compiler/probes/values/modules.hpp"
#include "compiler/probes/values/scope.hpp"
#include "compiler/target/model/symbol_table.hpp"

namespace tapvm::probes {
namespace {

// These lie within or before a function that has a symbol of its own.
bool is_no_entry(std::string_view symbol) {
  return symbol.find(".cold") != std::string_view::npos || symbol.starts_with("__pfx_") ||
         symbol.starts_with("__cfi_");
}

class KprobeResolution {
 public:
  KprobeResolution(target::Target& target, const ProbePoint& point)
      : target_(target),
        point_(point),
        module_(point.find("module")),
        function_(*point.find("function")),
        sites_(point) {}

  std::vector<ResolvedSite> run(Diagnostics& warnings) && {
    target::Object* object =
        module_ != nullptr ? find_module(target_, module_->argument.text) : &target_.kernel();
    if (object == nullptr) {
      add_unchecked(warnings);
    } else {
      add_symbols(*object);
      if (sites_.empty()) throw no_match(*object);
    }
    return std::move(sites_).finish(warnings);
  }

 private:
  const std::string& name() const { return function_.argument.text; }

  void add_symbols(target::Object& object) {
    const ScopePtr scope = make_symbol_scope(target_, &object, sites_.returns());
    std::optional<target::Address> last;
    std::vector<target::Symbol> symbols = object.symbols(name());
    // LLVM's link-time optimizer renames static functions.
    if (symbols.empty()) symbols = object.symbols(name() + ".llvm.*");
    for (const target::Symbol& symbol : symbols) {
      if (!symbol.is_code || symbol.address == last) continue;
      if (symbol.name != name() && is_no_entry(symbol.name)) continue;
      last = symbol.address;
      if (!sites_.admit(object, symbol.address, symbol.name)) continue;
      sites_.add(object, symbol.address, text(symbol.name), std::string(symbol.name), scope);
      sites_.last().lacks_arguments = target::instance_of(symbol.name) != target::Instance::Whole;
    }
  }

  // The kernel can still find the symbol, once a module of that name is loaded.
  void add_unchecked(Diagnostics& warnings) {
    std::string module = module_->argument.text;
    if (point_.optional || target::is_pattern(name()) || target::is_pattern(module) ||
        module.empty() || name().empty() || module.find('/') != std::string::npos) {
      throw unknown_module(target_, module);
    }
    warnings.warning(module_->location,
                     fmt::format("module {} was not found, so {} is not checked until it loads",
                                 quote(module), quote(name())),
                     suggest(module, target_.module_names("*")));
    std::replace(module.begin(), module.end(), '-', '_');
    sites_.add({module, name(), 0}, text(name()), name(),
               make_symbol_scope(target_, nullptr, sites_.returns()));
  }

  std::string text(std::string_view symbol) const {
    if (module_ == nullptr) {
      return fmt::format("kprobe.function({}){}", quote(symbol), sites_.suffix(2));
    }
    return fmt::format("kprobe.module({}).function({}){}", quote(module_->argument.text),
                       quote(symbol), sites_.suffix(3));
  }

  CompileError no_match(target::Object& object) const {
    CompileError error(function_.location,
                       fmt::format("{} has no function symbol {}", object.title(), quote(name())));
    if (point_.optional) return error;
    return std::move(error)
        .hint(suggest_function(object, name()))
        .hint(
            "kernel.function and module.function also find a function that the compiler "
            "renamed or inlined");
  }

  target::Target& target_;
  const ProbePoint& point_;
  const Component* module_;
  const Component& function_;
  SiteList sites_;
};

class KprobeProvider final : public ProbeProvider {
 public:
  explicit KprobeProvider(target::Target& target) : target_(target) {}

  std::vector<std::string> patterns() const override {
    std::vector<std::string> all;
    for (const char* start :
         {"kprobe.function(string)", "kprobe.module(string).function(string)"}) {
      for (const char* end : {"", ".call", ".return", ".return.maxactive(number)"}) {
        all.push_back(std::string(start) + end);
      }
    }
    return all;
  }

  std::vector<ResolvedSite> resolve(const ProbePoint& point, Diagnostics& warnings) override {
    return KprobeResolution(target_, point).run(warnings);
  }

 private:
  target::Target& target_;
};

}  // namespace

std::unique_ptr<ProbeProvider> make_kprobe_provider(target::Target& target) {
  return std::make_unique<KprobeProvider>(target);
}

}  // namespace tapvm::probes
