// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/probes/points/netfilter_provider.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <optional>
#include <span>

#include "compiler/diagnostics/text.hpp"
#include "compiler/probes/values/packet_scope.hpp"

namespace tapvm::probes {
namespace {

// All of these numbers are part of the kernel's interface to user space.
constexpr std::string_view kRoutingHooks[] = {"PRE_ROUTING", "LOCAL_IN", "FORWARD", "LOCAL_OUT",
                                              "POST_ROUTING"};
constexpr std::string_view kArpHooks[] = {"IN", "OUT", "FORWARD"};

struct Family {
  std::string_view name;
  int number;
  std::string_view option;
  std::string_view prefix;  // Of its hooks' and priorities' names.
  std::span<const std::string_view> hooks;
  bool is_inet;
};

constexpr Family kFamilies[] = {
    {"NFPROTO_IPV4", 2, "CONFIG_INET", "NF_IP_", kRoutingHooks, true},
    {"NFPROTO_ARP", 3, "CONFIG_NETFILTER_FAMILY_ARP", "NF_ARP_", kArpHooks, false},
    {"NFPROTO_BRIDGE", 7, "CONFIG_NETFILTER_FAMILY_BRIDGE", "NF_BR_", kRoutingHooks, false},
    {"NFPROTO_IPV6", 10, "CONFIG_IPV6", "NF_IP6_", kRoutingHooks, true},
};

struct Priority {
  std::string_view name;
  int value;
};

constexpr Priority kInetPriorities[] = {
    {"FIRST", std::numeric_limits<int>::min()},
    {"RAW_BEFORE_DEFRAG", -450},
    {"CONNTRACK_DEFRAG", -400},
    {"RAW", -300},
    {"SELINUX_FIRST", -225},
    {"CONNTRACK", -200},
    {"MANGLE", -150},
    {"NAT_DST", -100},
    {"FILTER", 0},
    {"SECURITY", 50},
    {"NAT_SRC", 100},
    {"SELINUX_LAST", 225},
    {"CONNTRACK_HELPER", 300},
    {"CONNTRACK_CONFIRM", std::numeric_limits<int>::max()},
    {"LAST", std::numeric_limits<int>::max()},
};

std::optional<int> number_in(std::string_view text) {
  int value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

CompileError unknown(const Component& component, std::string_view what,
                     const std::vector<std::string>& choices) {
  return CompileError(component.location,
                      fmt::format("{} is not {}", quote(component.argument.text), what))
      .hint(fmt::format("use {}", fmt::join(choices, ", ")));
}

const Family& family_of(const Component& component) {
  const std::string& text = component.argument.text;
  std::vector<std::string> choices;
  for (const Family& family : kFamilies) {
    if (text == family.name || number_in(text) == family.number) return family;
    choices.emplace_back(family.name);
  }
  throw unknown(component, "a protocol family that has hooks", choices);
}

int hook_of(const Component& component, const Family& family) {
  const std::string& text = component.argument.text;
  std::vector<std::string> choices;
  for (const std::string_view hook : family.hooks) {
    const int number = static_cast<int>(choices.size());
    choices.push_back(fmt::format("{}{}", family.is_inet ? "NF_INET_" : family.prefix, hook));
    if (text == choices.back() || text == fmt::format("{}{}", family.prefix, hook) ||
        number_in(text) == number) {
      return number;
    }
  }
  throw unknown(component, fmt::format("a hook of {}", family.name), choices);
}

int priority_of(const Component& component, const Family& family) {
  if (const auto number = number_in(component.argument.text)) return *number;
  std::vector<std::string> choices{"a 32-bit number"};
  for (const Priority& priority : kInetPriorities) {
    if (!family.is_inet) break;
    choices.push_back(fmt::format("{}PRI_{}", family.prefix, priority.name));
    if (component.argument.text == choices.back()) return priority.value;
  }
  throw unknown(component, fmt::format("a priority of {}", family.name), choices);
}

class NetfilterProvider final : public ProbeProvider {
 public:
  explicit NetfilterProvider(target::Target& target) : target_(target) {}

  std::vector<std::string> patterns() const override {
    return {"netfilter.hook(string).pf(string)", "netfilter.pf(string).hook(string)",
            "netfilter.hook(string).pf(string).priority(string)",
            "netfilter.pf(string).hook(string).priority(string)"};
  }

  std::vector<ResolvedSite> resolve(const ProbePoint& point, Diagnostics& /*warnings*/) override {
    const Family& family = family_of(*point.find("pf"));
    const int hook = hook_of(*point.find("hook"), family);
    const Component* priority = point.find("priority");
    const Site site{.kind = SiteKind::kNetfilter,
                    .offset = family.number,
                    .amount = hook,
                    .spread = priority != nullptr ? priority_of(*priority, family) : 0,
                    .point = point.text()};
    require_option("CONFIG_NETFILTER", family);
    require_option(family.option, family);
    return {{site, make_packet_scope(target_, hook)}};
  }

 private:
  // Where the configuration is not known, the module refuses the probe instead.
  void require_option(std::string_view option, const Family& family) {
    if (!target_.has_config() || !target_.config(option).empty()) return;
    throw CompileError(fmt::format("this kernel has no netfilter hooks for {}", family.name))
        .hint(fmt::format("build it with {}, or make the probe optional with ?", option));
  }

  target::Target& target_;
};

}  // namespace

std::unique_ptr<ProbeProvider> make_netfilter_provider(target::Target& target) {
  return std::make_unique<NetfilterProvider>(target);
}

}  // namespace tapvm::probes
