// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/probes/points/code_provider.hpp"

#include <fmt/core.h>

#include <exception>
#include <utility>

#include "compiler/diagnostics/text.hpp"
#include "compiler/probes/points/code_search.hpp"
#include "compiler/probes/points/site_list.hpp"
#include "compiler/probes/values/modules.hpp"
#include "compiler/probes/values/scope.hpp"

namespace tapvm::probes {
namespace {

class Resolution {
 public:
  Resolution(target::Target& target, const ProbePoint& point)
      : target_(target), point_(point), search_(point), sites_(point), suffix_(sites_.suffix(2)) {}

  std::vector<ResolvedSite> run(Diagnostics& warnings) && {
    const Component& head = point_.components.front();
    if (head.name == "kernel") {
      add_one(target_.kernel(), "kernel");
    } else if (const std::string& name = head.argument.text; target::is_pattern(name)) {
      add_matching(name, warnings);
    } else if (target::Object* object = find_module(target_, name)) {
      add_one(*object, module_text(name));
    } else {
      throw unknown_module(target_, name).missing(Miss::kNoSuchFile);
    }
    return std::move(sites_).finish(warnings);
  }

 private:
  static std::string module_text(const std::string& name) {
    return fmt::format("module({})", quote(name));
  }

  void add_one(target::Object& object, const std::string& head) {
    add(object, head);
    if (sites_.empty()) throw search_.explain(object);
  }

  void add_matching(const std::string& pattern, Diagnostics& warnings) {
    const std::vector<std::string> names = target_.module_names(pattern);
    if (names.empty()) throw unknown_module(target_, pattern);
    std::exception_ptr failure;
    std::vector<std::string> unread;
    for (const std::string& name : names) {
      try {
        if (target::Object* object = target_.module(name)) add(*object, module_text(name));
      } catch (const target::Error& error) {
        if (!failure) failure = std::current_exception();
        unread.emplace_back(error.what());
      }
    }
    if (sites_.empty()) {
      if (failure) std::rethrow_exception(failure);
      throw CompileError(point_.location,
                         fmt::format("no module that matches {} has such code", quote(pattern)));
    }
    if (failure) {
      warnings.warning(point_.location, fmt::format("left out {} of {} modules: {}", unread.size(),
                                                    names.size(), unread.front()));
    }
  }

  void add(target::Object& object, const std::string& head) {
    const std::vector<target::Site> found = search_.find(object);
    if (sites_.returns()) sites_.note_inlined(search_.also_inlined(object, found));
    sites_.note_split(search_.split(object));
    sites_.note_repeated(found);
    sites_.note_jumped_to(search_.jumped_to());
    for (const target::Site& site : found) {
      if (!sites_.admit(object, site.address, site.function)) continue;
      sites_.add(object, site.address, head + search_.text(site) + suffix_, site.function,
                 search_.scope(target_, object, site));
    }
  }

  target::Target& target_;
  const ProbePoint& point_;
  CodeSearch search_;
  SiteList sites_;
  std::string suffix_;
};

class CodeProvider final : public ProbeProvider {
 public:
  explicit CodeProvider(target::Target& target) : target_(target) {}

  std::vector<std::string> patterns() const override {
    std::vector<std::string> all;
    for (const std::string head : {"kernel", "module(string)"}) {
      CodeSearch::add_patterns(head, all);
    }
    return all;
  }

  std::vector<ResolvedSite> resolve(const ProbePoint& point, Diagnostics& warnings) override {
    return Resolution(target_, point).run(warnings);
  }

 private:
  target::Target& target_;
};

}  // namespace

std::unique_ptr<ProbeProvider> make_code_provider(target::Target& target) {
  return std::make_unique<CodeProvider>(target);
}

}  // namespace tapvm::probes
