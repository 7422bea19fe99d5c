// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/probes/events/sampling.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/probes/user/processes.hpp"
#include "compiler/sema/points/arguments.hpp"

namespace tapvm::probes {
namespace {

constexpr std::int64_t kSecond = 1'000'000'000;
constexpr std::int64_t kHighestRate = 10'000;
constexpr std::int64_t kDefaultEventsPerSample = 1'000'000;
constexpr std::int64_t kMostEventsPerSample = 86'400 * kSecond;

// From the kernel's perf_type_id, whose other types are not counters.
constexpr std::int64_t kCounterTypes[] = {0, 1, 3, 4};

void make_profile(const ProbePoint& point, Site& site) {
  site.kind = SiteKind::kProfile;
  if (const Component* rate = point.find("hz")) {
    site.amount = kSecond / argument_within(*rate, 1, kHighestRate);
  } else if (point.find("freq") != nullptr) {
    site.amount = kDefaultEventsPerSample;  // As for perf's clock, whose events are nanoseconds.
  }
}

void make_perf(const ProbePoint& point, Site& site) {
  const Expr& type = point.find("type")->argument;
  if (std::ranges::count(kCounterTypes, type.number) == 0) {
    throw CompileError(type.location,
                       fmt::format("perf events of type {} are not supported", type.number))
        .hint("the types are 0 (hardware), 1 (software), 3 (cache) and 4 (raw)");
  }
  site.kind = SiteKind::kPerf;
  site.offset = type.number;
  site.spread = point.find("config")->argument.number;
  site.amount = kDefaultEventsPerSample;
  if (const Component* period = point.find("sample")) {
    site.amount = argument_within(*period, 1, kMostEventsPerSample);
  } else if (const Component* rate = point.find("hz")) {
    site.amount = -argument_within(*rate, 1, kHighestRate);
  } else if (const Component* counter = point.find("counter")) {
    site.amount = 0;
    site.function = counter->argument.text;
  }
}

class SamplingProvider final : public ProbeProvider {
 public:
  explicit SamplingProvider(target::Target& target) : target_(target) {}

  std::vector<std::string> patterns() const override {
    std::vector<std::string> forms{"timer.profile", "timer.profile.tick", "timer.profile.freq",
                                   "timer.profile.freq.hz(number)"};
    for (const char* process : {"", ".process", ".process(string)"}) {
      for (const char* rate : {"", ".sample(number)", ".hz(number)"}) {
        forms.push_back(fmt::format("perf.type(number).config(number){}{}", rate, process));
      }
      forms.push_back(fmt::format("perf.type(number).config(number){}.counter(string)", process));
    }
    return forms;
  }

  std::vector<ResolvedSite> resolve(const ProbePoint& point, Diagnostics& /*warnings*/) override {
    Site site = site_for(point);
    (point.components[0].name == "timer" ? make_profile : make_perf)(point, site);
    if (point.find("process") == nullptr) return {{std::move(site), nullptr}};
    std::vector<ResolvedSite> sites = for_processes(target_, point, site);
    // Whichever thread reads a counter has its own.
    return site.is_counter() ? std::vector<ResolvedSite>{{std::move(site), nullptr}} : sites;
  }

 private:
  target::Target& target_;
};

}  // namespace

std::unique_ptr<ProbeProvider> make_sampling_provider(target::Target& target) {
  return std::make_unique<SamplingProvider>(target);
}

}  // namespace tapvm::probes
