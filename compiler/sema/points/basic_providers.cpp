// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/sema/points/basic_providers.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/sema/points/arguments.hpp"

namespace tapvm {
namespace {

constexpr std::int64_t kSecond = 1'000'000'000;
constexpr std::int64_t kShortestInterval = 100'000;
constexpr std::int64_t kLongestInterval = 86'400 * kSecond;
constexpr std::int64_t kMostJiffies = 1'000'000;

struct Unit {
  std::string_view name;
  std::int64_t nanoseconds;
};

constexpr Unit kUnits[] = {{"s", kSecond}, {"sec", kSecond}, {"ms", 1'000'000}, {"msec", 1'000'000},
                           {"us", 1'000},  {"usec", 1'000},  {"ns", 1},         {"nsec", 1}};

class LifecycleProvider : public ProbeProvider {
 public:
  std::vector<std::string> patterns() const override {
    return {"begin", "begin(number)", "end", "end(number)", "error", "error(number)", "never"};
  }

  std::vector<ResolvedSite> resolve(const ProbePoint& point, Diagnostics& /*warnings*/) override {
    const Component& event = point.components.front();
    Site site{.sequence = event.argument.number, .point = point.text()};
    if (event.name == "begin") site.kind = SiteKind::kBegin;
    if (event.name == "end") site.kind = SiteKind::kEnd;
    if (event.name == "error") site.kind = SiteKind::kError;
    return {{std::move(site), nullptr}};
  }
};

class TimerProvider : public ProbeProvider {
 public:
  std::vector<std::string> patterns() const override {
    std::vector<std::string> forms{"timer.hz(number)"};
    const auto add = [&](std::string_view unit) {
      forms.push_back(fmt::format("timer.{}(number)", unit));
      forms.push_back(forms.back() + ".randomize(number)");
    };
    add("jiffies");
    for (const Unit& unit : kUnits) add(unit.name);
    return forms;
  }

  std::vector<ResolvedSite> resolve(const ProbePoint& point, Diagnostics& /*warnings*/) override {
    const Component& period = point.components[1];
    Site site{.kind = SiteKind::kTimer, .point = point.text()};
    std::int64_t scale = 1;
    std::int64_t count = 0;
    if (period.name == "jiffies") {
      site.kind = SiteKind::kJiffies;
      count = argument_within(period, 1, kMostJiffies);
    } else if (period.name == "hz") {
      count = kSecond / argument_within(period, 1, kSecond / kShortestInterval);
    } else {
      const auto named = [&](const Unit& unit) { return unit.name == period.name; };
      scale = std::find_if(std::begin(kUnits), std::end(kUnits), named)->nanoseconds;
      count = argument_within(period, std::max<std::int64_t>(kShortestInterval / scale, 1),
                              kLongestInterval / scale);
    }
    site.amount = count * scale;
    if (const Component* spread = point.find("randomize")) {
      site.spread = argument_within(*spread, 0, count) * scale;
    }
    return {{std::move(site), nullptr}};
  }
};

}  // namespace

void add_basic_providers(Providers& providers) {
  providers.probes.push_back(std::make_unique<LifecycleProvider>());
  providers.probes.push_back(std::make_unique<TimerProvider>());
}

}  // namespace tapvm
