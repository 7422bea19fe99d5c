// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/probes/user/code_provider.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <exception>
#include <set>
#include <utility>

#include "bytecode/format/image.h"
#include "compiler/diagnostics/text.hpp"
#include "compiler/probes/points/code_search.hpp"
#include "compiler/probes/points/site_list.hpp"
#include "compiler/probes/user/operands.hpp"
#include "compiler/probes/user/plain_scope.hpp"
#include "compiler/probes/user/processes.hpp"
#include "compiler/target/code/exits.hpp"
#include "compiler/target/program/binary.hpp"

namespace tapvm::probes {
namespace {

// DTrace writes a dash where C needs two underscores.
bool is_marker_called(const std::string& pattern, std::string name) {
  if (target::matches(pattern, name)) return true;
  for (std::size_t at = 0; (at = name.find("__")) != std::string::npos;) name.replace(at, 2, "-");
  return target::matches(pattern, name);
}

// Past its entry, a function may keep its variables below the stack pointer.
bool probe_spoils_stack(target::Target& target, target::Object& file, target::Address address) {
  const target::KernelTraits* kernel = file.architecture().kernel;
  const auto is_here = [&](const target::StackSpoiler& spoiler) {
    return file.binary()->file().bytes_at(address).starts_with(spoiler.bytes) &&
           strverscmp(target.release().c_str(), spoiler.first_release) >= 0 &&
           strverscmp(target.release().c_str(), spoiler.mended_release) < 0;
  };
  if (kernel == nullptr || std::ranges::none_of(kernel->stack_spoilers, is_here)) return false;
  const std::optional<target::Symbol> owner = file.symbol_at(address);
  return !owner || owner->address != address;
}

class UserResolution {
 public:
  UserResolution(target::Target& target, const ProbePoint& point)
      : target_(target),
        point_(point),
        mark_(point.find("mark")),
        provider_(point.find("provider")),
        plt_(point.find("plt")),
        sites_(point),
        suffix_(sites_.suffix(2 + (point.find("library") != nullptr ? 1 : 0) +
                              (provider_ != nullptr ? 1 : 0))) {}

  std::vector<ResolvedSite> run(Diagnostics& warnings) && {
    const std::vector<Processes> files = select_files(target_, point_);
    std::exception_ptr failure;
    std::vector<std::string> unread;
    for (const Processes& where : files) {
      try {
        add_all(where);
      } catch (const target::Error& error) {
        if (!failure) failure = std::current_exception();
        unread.emplace_back(error.what());
      }
    }
    if (sites_.empty()) {
      if (failure) std::rethrow_exception(failure);
      if (files.size() == 1) throw explain(*files.front().file);
      throw CompileError(point_.location,
                         fmt::format("none of the {} files that match has such code", files.size()))
          .missing(Miss::kNoSuchCode);
    }
    if (failure) {
      warnings.warning(point_.location, fmt::format("left out {} of {} files: {}", unread.size(),
                                                    files.size(), unread.front()));
    }
    return std::move(sites_).finish(warnings);
  }

  std::vector<ResolvedSite> run_at_address(Diagnostics& warnings) && {
    const Component& statement = *point_.find("statement");
    const Processes process = select_tasks(target_, point_.components.front()).front();
    const auto place = static_cast<target::Address>(statement.argument.number);
    const auto [file, address] = target_.code_at(
        static_cast<std::uint32_t>(point_.components.front().argument.number), place);
    const std::optional<target::Symbol> symbol = file->symbol_at(address);
    const bool is_entry = symbol && symbol->address == address;
    if (sites_.returns() && !is_entry) {
      throw CompileError(statement.location, "no function is known to start at this address")
          .hint("only the address of a function has a .return");
    }
    const std::string function = symbol ? symbol->name : "";
    if (admit(*file, address, function)) {
      Site site = make_site({process.head, process.selector, file}, address,
                            fmt::format(".statement({:#x})", place), function);
      site.lacks_arguments = !is_entry || !file->binary()->has_c_convention(address);
      target::ExitFinder exits(*file->binary());
      if (!sites_.returns() || follow_returns(exits, address, site)) {
        sites_.add({std::move(site), make_symbol_scope(target_, file, sites_.returns())});
      }
    }
    return std::move(sites_).finish(warnings);
  }

 private:
  bool follow_returns(target::ExitFinder& exits, target::Address function, Site& site) {
    site.exits = exits.for_returns(function);
    if (!site.exits.empty() || !exits.stack_can_move()) return true;
    sites_.refuse(site.function, "Go moves its stack, and its calls cannot be followed", false);
    return false;
  }

  void add_all(const Processes& where) {
    if (mark_ != nullptr) return add_markers(where);
    if (plt_ != nullptr) return add_stubs(where);
    CodeSearch search(point_);
    target::ExitFinder exits(*where.file->binary());
    const std::vector<target::Site> found = search.find(*where.file);
    if (sites_.returns()) sites_.note_inlined(search.also_inlined(*where.file, found));
    sites_.note_split(search.split(*where.file));
    sites_.note_repeated(found);
    sites_.note_jumped_to(search.jumped_to());
    for (const target::Site& site : found) {
      // An old version of the name may remain, which hardly any program calls.
      if (site.instance != target::Instance::Inlined &&
          where.file->binary()->is_indirect(site.function)) {
        sites_.refuse(site.function,
                      "it is an indirect function, whose code the dynamic linker chooses", false);
        continue;
      }
      if (!admit(*where.file, site.address, site.function)) continue;
      Site made = make_site(where, site.address, search.text(site), site.function);
      made.lacks_arguments = !where.file->binary()->has_c_convention(site.address);
      if (sites_.returns()) {
        if (!follow_returns(exits, site.address, made)) continue;
      } else if (site.is_entry && site.instance != target::Instance::Inlined) {
        made.exits = exits.for_entries(site.address);
      }
      sites_.add({std::move(made), search.scope(target_, *where.file, site)});
    }
  }

  void add_markers(const Processes& where) {
    target::Object& file = *where.file;
    for (const target::Marker& marker : file.binary()->markers()) {
      if (provider_ != nullptr && !target::matches(provider_->argument.text, marker.provider))
        continue;
      if (!is_marker_called(mark_->argument.text, marker.name) ||
          !admit(file, marker.address, marker.name))
        continue;
      const std::string provider =
          provider_ != nullptr ? fmt::format(".provider({})", quote(marker.provider)) : "";
      const std::optional<target::Site> code = file.site_at(marker.address);
      Site site =
          make_site(where, marker.address, fmt::format("{}.mark({})", provider, quote(marker.name)),
                    code ? code->function : "");
      if (marker.semaphore != 0)
        site.amount = static_cast<std::int64_t>(file.file_offset(marker.semaphore));
      site.lacks_arguments = true;
      sites_.add({std::move(site), marker_scope(file, marker, code)});
    }
  }

  ScopePtr marker_scope(target::Object& file, const target::Marker& marker,
                        const std::optional<target::Site>& code) const {
    PlainContext context{.texts = {{"$$name", marker.name}, {"$$provider", marker.provider}},
                         .outer = code ? make_site_scope(target_, file, *code, false)
                                       : make_symbol_scope(target_, &file, false),
                         .has_more = code.has_value()};
    for (const std::string& operand : split_operands(marker.arguments)) {
      context.variables.push_back({fmt::format("$arg{}", context.variables.size() + 1),
                                   [&file, operand] { return operand_value(file, operand); }});
    }
    return make_plain_scope(std::move(context));
  }

  void add_stubs(const Processes& where) {
    const std::string pattern = plt_->argument.present() ? plt_->argument.text : "*";
    for (const target::Stub& stub : where.file->binary()->stubs()) {
      if (!target::matches(pattern, stub.name) || !admit(*where.file, stub.address, stub.name))
        continue;
      PlainContext context{.texts = {{"$$name", stub.name}},
                           .outer = make_symbol_scope(target_, where.file, false)};
      if (sites_.returns()) context.entry = make_plain_scope(context);
      sites_.add(
          {make_site(where, stub.address, fmt::format(".plt({})", quote(stub.name)), stub.name),
           make_plain_scope(std::move(context))});
    }
  }

  bool admit(target::Object& file, target::Address address, const std::string& name) {
    if (std::optional<std::string> reason = file.why_unprobeable(address)) {
      sites_.refuse(name, *std::move(reason), false);
    } else if (probe_spoils_stack(target_, file, address)) {
      sites_.refuse(name, "on this kernel, a probe there could overwrite the function's variables",
                    false);
    } else if (sites_.returns() && address == file.binary()->entry_point()) {
      sites_.refuse(name, "a process starts there, so it has no return", true);
    } else {
      return true;
    }
    return false;
  }

  Site make_site(const Processes& where, target::Address address, const std::string& text,
                 std::string function) const {
    return {.kind = sites_.returns() ? SiteKind::kUretprobe : SiteKind::kUprobe,
            .flags = TVM_SITE_SELECTS,
            .module = where.selector,
            .symbol = where.file->name(),
            .offset = static_cast<std::int64_t>(where.file->file_offset(address)),
            .spread = where.file->data_address(address).offset,
            .point = where.head + text + suffix_,
            .function = std::move(function)};
  }

  CompileError explain(target::Object& file) const {
    if (mark_ == nullptr && plt_ == nullptr) return CodeSearch(point_).explain(file);
    std::set<std::string> names;
    const Component* culprit = mark_ != nullptr ? mark_ : plt_;
    if (mark_ == nullptr) {
      for (const target::Stub& stub : file.binary()->stubs()) names.insert(stub.name);
    } else {
      const std::vector<target::Marker> markers = file.binary()->markers();
      const auto is_provider = [&](const target::Marker& marker) {
        return target::matches(provider_->argument.text, marker.provider);
      };
      if (provider_ != nullptr && std::ranges::none_of(markers, is_provider)) culprit = provider_;
      for (const target::Marker& marker : markers)
        names.insert(culprit == mark_ ? marker.name : marker.provider);
    }
    if (names.empty()) {
      return {culprit->location, fmt::format("{} has no {}", file.name(),
                                             mark_ != nullptr ? "markers" : "PLT entries")};
    }
    const std::string& name = culprit->argument.text;
    const char* kind = culprit == plt_ ? "PLT entry" : culprit == mark_ ? "marker" : "provider";
    return CompileError(culprit->location,
                        fmt::format("{} has no {} {}", file.name(), kind, quote(name)))
        .hint(suggest(name, {names.begin(), names.end()}))
        .hint("tapvm -l with \"*\" for the name lists them");
  }

  target::Target& target_;
  const ProbePoint& point_;
  const Component* mark_;
  const Component* provider_;
  const Component* plt_;
  SiteList sites_;
  std::string suffix_;
};

class UserCodeProvider final : public ProbeProvider {
 public:
  UserCodeProvider(target::Target& target, bool guru) : target_(target), guru_(guru) {}

  std::vector<std::string> patterns() const override {
    std::vector<std::string> all{"process(number).statement(number).absolute",
                                 "process(number).statement(number).absolute.return"};
    for (const std::string process : kProcessHeads) {
      for (const std::string& head : {process, process + ".library(string)"}) {
        CodeSearch::add_patterns(head, all);
        for (const char* rest : {".mark(string)", ".provider(string).mark(string)", ".plt",
                                 ".plt.return", ".plt(string)", ".plt(string).return"}) {
          all.push_back(head + rest);
        }
      }
    }
    return all;
  }

  std::vector<ResolvedSite> resolve(const ProbePoint& point, Diagnostics& warnings) override {
    if (point.find("absolute") == nullptr) return UserResolution(target_, point).run(warnings);
    if (!guru_) {
      throw CompileError(point.location, "an absolute address is not checked, so it needs -g")
          .hint("without .absolute, it takes a statement's address as nm and objdump show it");
    }
    return UserResolution(target_, point).run_at_address(warnings);
  }

 private:
  target::Target& target_;
  bool guru_;
};

}  // namespace

std::unique_ptr<ProbeProvider> make_user_code_provider(target::Target& target, bool guru) {
  return std::make_unique<UserCodeProvider>(target, guru);
}

}  // namespace tapvm::probes
