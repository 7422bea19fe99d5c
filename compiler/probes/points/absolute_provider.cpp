// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/probes/points/absolute_provider.hpp"

#include <fmt/core.h>

#include <utility>

#include "compiler/probes/points/site_list.hpp"
#include "compiler/probes/values/scope.hpp"
#include "compiler/target/files/file.hpp"

namespace tapvm::probes {
namespace {

// The loaded module whose memory starts nearest below an address, or "" if there is none.
std::string module_below(target::Address address) {
  std::string nearest;
  target::Address highest = 0;
  target::each_line("/proc/modules", [&](std::string_view line) {
    const std::size_t hex = line.find(" 0x");
    if (hex == std::string_view::npos) return true;
    const target::Address start = std::stoull(std::string(line.substr(hex)), nullptr, 16);
    if (start > highest && start <= address) {
      highest = start;
      nearest = line.substr(0, line.find(' '));
    }
    return true;
  });
  return nearest;
}

class AbsoluteProvider final : public ProbeProvider {
 public:
  AbsoluteProvider(target::Target& target, bool guru) : target_(target), guru_(guru) {}

  std::vector<std::string> patterns() const override {
    return {"kernel.statement(number).absolute", "kprobe.statement(number).absolute"};
  }

  std::vector<ResolvedSite> resolve(const ProbePoint& point, Diagnostics& warnings) override {
    if (!guru_) {
      throw CompileError(point.location, "an absolute address is not checked, so it needs -g")
          .hint("kernel.statement(ADDRESS) takes a statement's address as in System.map");
    }
    target::TargetOptions options;
    options.source = target::Source::Symbols;
    target::Target running(options);
    if (running.release() != target_.release() || running.build_id() != target_.build_id()) {
      throw CompileError(point.location,
                         "an absolute address means something only in the running "
                         "kernel, and this script is being compiled for another")
          .hint("compile it on that machine, or use kernel.statement(ADDRESS)");
    }

    const Component& statement = point.components.at(1);
    const auto address = static_cast<target::Address>(statement.argument.number);
    for (target::Object* object : {&running.kernel(), running.module(module_below(address))}) {
      const auto symbol = object != nullptr ? object->symbol_at(address) : std::nullopt;
      if (!symbol || !symbol->is_code) continue;
      SiteList sites(point);
      if (sites.admit(*object, address, symbol->name)) {
        sites.add(*object, address,
                  fmt::format("{}.statement({:#x}){}", point.components[0].name, address,
                              sites.suffix(2)),
                  symbol->name, make_symbol_scope(target_, nullptr, false));
      }
      return std::move(sites).finish(warnings);
    }
    throw CompileError(statement.location, fmt::format("there is no code at {:#x}", address))
        .hint("give the address as /proc/kallsyms has it");
  }

 private:
  target::Target& target_;
  bool guru_;
};

}  // namespace

std::unique_ptr<ProbeProvider> make_absolute_provider(target::Target& target, bool guru) {
  return std::make_unique<AbsoluteProvider>(target, guru);
}

}  // namespace tapvm::probes
