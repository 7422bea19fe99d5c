// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/probes/points/trace_provider.hpp"

#include <fmt/core.h>

#include <utility>

#include "compiler/diagnostics/text.hpp"
#include "compiler/probes/values/modules.hpp"
#include "compiler/probes/values/trace_scope.hpp"

namespace tapvm::probes {
namespace {

std::string head_of(const target::Object& object) {
  return object.name().empty() ? "kernel" : fmt::format("module({})", quote(object.name()));
}

class TraceResolution {
 public:
  TraceResolution(target::Target& target, const ProbePoint& point)
      : target_(target), point_(point), trace_(point.components.back()) {
    const std::string& text = trace_.argument.text;
    const std::size_t colon = text.find(':');
    system_ = colon == std::string::npos ? "*" : text.substr(0, colon);
    name_ = text.substr(colon + 1);
    if (is_numbered() && colon != std::string::npos) {
      throw CompileError(trace_.location, ".tracepoint takes a name without its system")
          .hint(fmt::format("write .tracepoint({}), or .trace({})", quote(name_), quote(text)));
    }
    if (system_.empty() || name_.empty() || name_.find(':') != std::string::npos) {
      throw CompileError(trace_.location, fmt::format("{} is not a tracepoint's name", quote(text)))
          .hint(R"(write "NAME" or "SYSTEM:NAME"; either part may have wildcards)");
    }
  }

  std::vector<ResolvedSite> run() && {
    if (const Component* module = point_.find("module")) {
      search_named(module->argument.text);
    } else {
      search_everywhere();
    }
    return std::move(sites_);
  }

 private:
  bool is_numbered() const { return trace_.name == "tracepoint"; }

  void search_named(const std::string& module) {
    if (target::is_pattern(module)) {
      if (target_.module_names(module).empty()) throw unknown_module(target_, module);
      add_modules(module);
      if (!sites_.empty()) return;
      throw CompileError(trace_.location, fmt::format("no module that matches {} has tracepoint {}",
                                                      quote(module), quote(trace_.argument.text)));
    }
    target::Object* object = find_module(target_, module);
    if (object == nullptr) throw unknown_module(target_, module);
    add(*object);
    if (sites_.empty()) throw no_match(*object);
  }

  // Whether a subsystem is built in or a module is not the script's concern. Opening every module
  // is slow, so those named like the tracepoint come first, and an optional point stops at them.
  void search_everywhere() {
    add(target_.kernel());
    const std::string subject = system_ != "*" ? system_ : name_.substr(0, name_.find('_'));
    if (sites_.empty() && !target::is_pattern(subject)) add_modules(subject + "*");
    if (sites_.empty() && !point_.optional) add_modules("*");
    if (sites_.empty()) throw no_match(target_.kernel());
  }

  void add_modules(const std::string& pattern) {
    for (const std::string& name : target_.module_names(pattern)) {
      try {
        if (target::Object* object = target_.module(name)) add(*object);
      } catch (const target::Error& error) {
        if (unread_.empty()) unread_ = error.what();
      }
    }
  }

  void add(target::Object& object) {
    for (target::Tracepoint& tracepoint : object.tracepoints(name_)) {
      if (is_numbered()) {
        tracepoint.system.clear();
      } else if (target::is_pattern(name_)) {
        tracepoint.system = system_of(target_, tracepoint);
      }
      if (!is_in_system(object, tracepoint)) continue;
      Site site{.kind = SiteKind::kTracepoint,
                .module = object.name(),
                .symbol = tracepoint.name,
                .point = text(object, tracepoint)};
      sites_.push_back({std::move(site),
                        make_trace_scope(target_, object, std::move(tracepoint), is_numbered())});
    }
  }

  bool is_in_system(target::Object& object, const target::Tracepoint& tracepoint) const {
    if (system_ == "*") return true;
    if (!tracepoint.system.empty()) return target::matches(system_, tracepoint.system);
    // The system may not be known, but no two tracepoints of one object share a name.
    if (!target::is_pattern(name_) || target::matches(system_, object.name())) return true;
    if (object.has_debug_info() || !target_.trace_systems().empty()) return false;
    const target::Error missing = object.missing("choosing tracepoints by their system");
    throw target::Error(missing.what(),
                        "run tapvm as root on that kernel, which then tells the systems, or choose "
                        "by name alone, as in \"sched_*\"\n" +
                            missing.hint());
  }

  std::string text(const target::Object& object, const target::Tracepoint& tracepoint) const {
    return fmt::format(
        "{}.{}({}){}", point_.find("module") != nullptr ? head_of(object) : "kernel", trace_.name,
        quote((tracepoint.system.empty() ? "" : tracepoint.system + ":") + tracepoint.name),
        point_.sufficient ? "!" : (point_.optional ? "?" : ""));
  }

  CompileError no_match(target::Object& object) const {
    CompileError error(trace_.location, fmt::format("{} has no tracepoint {}", object.title(),
                                                    quote(trace_.argument.text)));
    if (point_.optional) return error;
    constexpr std::string_view kPrefix = "__traceiter_";
    std::vector<std::string> names;
    for (const target::Symbol& symbol : object.symbols(std::string(kPrefix) + "*")) {
      names.push_back(symbol.name.substr(kPrefix.size()));
    }
    if (names.empty()) {
      return std::move(error).hint(object.name().empty() ? "it was built without CONFIG_TRACEPOINTS"
                                                         : "it has none");
    }
    const std::vector<target::Tracepoint> namesakes = object.tracepoints(name_);
    return std::move(error)
        .hint(namesakes.empty() ? suggest(name_, names)
                                : fmt::format("'{}' is in system '{}'", namesakes[0].name,
                                              system_of(target_, namesakes[0])))
        .hint(unread_.empty() ? "" : "some modules could not be searched: " + unread_)
        .hint(fmt::format("tapvm -l '{}.trace(\"*\")' lists them", head_of(object)));
  }

  target::Target& target_;
  const ProbePoint& point_;
  const Component& trace_;
  std::string system_;
  std::string name_;
  std::string unread_;  // Why the first module that could not be searched was not.
  std::vector<ResolvedSite> sites_;
};

class TraceProvider final : public ProbeProvider {
 public:
  explicit TraceProvider(target::Target& target) : target_(target) {}

  std::vector<std::string> patterns() const override {
    return {"kernel.trace(string)", "module(string).trace(string)", "kernel.tracepoint(string)",
            "module(string).tracepoint(string)"};
  }

  std::vector<ResolvedSite> resolve(const ProbePoint& point, Diagnostics&) override {
    return TraceResolution(target_, point).run();
  }

 private:
  target::Target& target_;
};

}  // namespace

std::unique_ptr<ProbeProvider> make_trace_provider(target::Target& target) {
  return std::make_unique<TraceProvider>(target);
}

}  // namespace tapvm::probes
