// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/probes/events/watchpoints.hpp"

#include <fmt/core.h>

#include <bit>

#include "bytecode/format/image.h"
#include "compiler/diagnostics/text.hpp"
#include "compiler/probes/user/processes.hpp"
#include "compiler/sema/points/arguments.hpp"
#include "compiler/target/object/object.hpp"

namespace tapvm::probes {
namespace {

constexpr std::int64_t kLongestWatch = 8;

void watch_address(const Expr& address, const Component* length, Site& site) {
  site.offset = address.number;
  if (length != nullptr) {
    site.spread = static_cast<std::int64_t>(
        std::bit_ceil(static_cast<unsigned>(argument_within(*length, 1, kLongestWatch))));
  }
  if (site.offset == 0) throw CompileError(address.location, "there is no data at address 0");
  if (site.offset % site.spread != 0) {
    throw CompileError(
        address.location,
        fmt::format("a watch of {0} bytes must start at a multiple of {0}", site.spread))
        .hint("watch fewer bytes, or use several probes");
  }
}

void watch_symbol(target::Object& kernel, const Expr& name, Site& site) {
  constexpr const char* kByAddress = "give its address from /proc/kallsyms: kernel.data(ADDRESS)";
  std::vector<target::Symbol> symbols = kernel.symbols(name.text);
  std::erase_if(symbols, [&](const target::Symbol& symbol) {
    return symbol.is_code || symbol.name != name.text;
  });
  if (symbols.empty()) {
    throw CompileError(name.location,
                       fmt::format("the kernel has no data symbol {}", quote(name.text)))
        .hint(fmt::format("if it is a module's, {}", kByAddress));
  }
  if (symbols.front().address != symbols.back().address) {
    throw CompileError(name.location,
                       fmt::format("the kernel has several variables named {}", quote(name.text)))
        .hint(fmt::format("choose one, and {}", kByAddress));
  }
  if (symbols.front().is_per_cpu) {
    throw CompileError(name.location,
                       fmt::format("{} has a copy for each CPU, so it cannot be watched by name",
                                   quote(name.text)));
  }
  target::SymbolicAddress address = kernel.data_address(symbols.front().address);
  site.symbol = std::move(address.symbol);
  site.offset = address.offset;
}

class WatchpointProvider final : public ProbeProvider {
 public:
  explicit WatchpointProvider(target::Target& target) : target_(target) {}

  std::vector<std::string> patterns() const override {
    std::vector<std::string> forms;
    for (const char* access : {"write", "rw"}) {
      forms.push_back(fmt::format("kernel.data(string).{}", access));
      for (const char* head : {"kernel", "process", "process(number)"}) {
        forms.push_back(fmt::format("{}.data(number).{}", head, access));
        forms.push_back(fmt::format("{}.data(number).length(number).{}", head, access));
      }
    }
    return forms;
  }

  std::vector<ResolvedSite> resolve(const ProbePoint& point, Diagnostics& /*warnings*/) override {
    if (const target::Architecture& machine = target_.architecture();
        !machine.kernel->has_watchpoints) {
      throw CompileError(point.location, fmt::format("{}.data probes are not supported on {}",
                                                     point.components[0].name, machine.name))
          .hint("probe the functions that use the variable, and read it there with @var");
    }
    Site site = site_for(point);
    site.kind = SiteKind::kWatchpoint;
    site.spread = 1;
    if (point.find("rw") != nullptr) site.flags |= TVM_SITE_READS;
    const Expr& place = point.find("data")->argument;
    if (place.kind == ExprKind::kString) {
      watch_symbol(target_.kernel(), place, site);
    } else {
      watch_address(place, point.find("length"), site);
    }
    if (point.find("process") != nullptr) return for_processes(target_, point, std::move(site));
    return {{std::move(site), nullptr}};
  }

 private:
  target::Target& target_;
};

}  // namespace

std::unique_ptr<ProbeProvider> make_watchpoint_provider(target::Target& target) {
  return std::make_unique<WatchpointProvider>(target);
}

}  // namespace tapvm::probes
