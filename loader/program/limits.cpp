// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/program/limits.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "loader/base/failure.hpp"
#include "loader/base/text.hpp"

namespace tapvm::loader {

namespace {

struct Limit {
  std::string_view name;
  u32 least;
  u32 tvm_parameters::*field;  // Null for one that only goes into working out another.
};

constexpr Limit kLimits[] = {
    {"MAXSTRINGLEN", 1, &tvm_parameters::string_size},
    {"MAXMAPENTRIES", 1, &tvm_parameters::map_entries},
    {"MAXNESTING", 0, &tvm_parameters::nesting},
    {"MAXACTION", 1, &tvm_parameters::actions},
    {"MAXACTION_INTERRUPTIBLE", 1, &tvm_parameters::actions_alone},
    {"MAXERRORS", 0, &tvm_parameters::errors},
    {"MAXSKIPPED", 0, &tvm_parameters::skipped},
    {"MAXBACKTRACE", 1, &tvm_parameters::backtrace_depth},
    {"MAXTRYLOCK", 0, nullptr},
    {"TRYLOCKDELAY", 0, nullptr},
    {"STP_OVERLOAD_THRESHOLD", 1, nullptr},
    {"STP_OVERLOAD_INTERVAL", 1, nullptr},
    {"KRETACTIVE", 1, nullptr},
    {"STP_PROCFS_BUFSIZE", 1, nullptr},
};

// Switches, and SystemTap's tuning of things that tapvm does not have.
constexpr std::string_view kOtherDefines[] = {"STP_NO_OVERLOAD",    "STP_TIMING", "INTERRUPTIBLE",
                                              "MAPHASHBIAS",        "MAXUPROBES", "MINSTACKSPACE",
                                              "STP_NO_VERREL_CHECK"};

// SystemTap's, against which people choose their values.
constexpr u32 kDefaultLockTries = 1000;
constexpr u32 kDefaultLockDelayUs = 10;
constexpr u64 kDefaultOverloadThreshold = 500'000'000;
constexpr u64 kDefaultOverloadInterval = 1'000'000'000;
constexpr u32 kMegabyte = 1U << 20;

const Limit* find_limit(std::string_view name) {
  const Limit* found = std::find_if(std::begin(kLimits), std::end(kLimits),
                                    [&](const Limit& limit) { return limit.name == name; });
  return found == std::end(kLimits) ? nullptr : found;
}

std::string key_of(std::string_view name) {
  return setting::kDefinePrefix + std::string(name);
}

std::optional<u64> defined_number(const Settings& settings, std::string_view name) {
  return number_setting(settings, key_of(name));
}

u32 saturated(u64 value) {
  return static_cast<u32>(std::min<u64>(value, TVM_UNLIMITED));
}

std::string checked_value(const Limit& limit, std::string_view text) {
  // SystemTap hands the value to C, so people write suffixes such as LL.
  const auto number = parse_integer(text.substr(0, text.find_last_not_of("uUlL") + 1));
  if (!number || *number < limit.least) {
    throw Failure(fmt::format("-D{} takes a whole number of at least {}, not '{}'", limit.name,
                              limit.least, text));
  }
  return std::to_string(*number);
}

// Some of our defaults are far above SystemTap's. What is a raise there must not lower them here.
u32 never_lowering(u64 value, bool is_raise, u32 our_default) {
  return std::max(saturated(value), is_raise ? our_default : 0);
}

void derive_budgets(const Settings& settings, const tvm_parameters& defaults,
                    tvm_parameters& parameters) {
  if (defined_limit(settings, "MAXACTION_INTERRUPTIBLE")) {
    parameters.actions_timer = parameters.actions_alone;
  } else if (defined_limit(settings, "MAXACTION")) {
    parameters.actions_alone =
        never_lowering(u64{parameters.actions} * 10, parameters.actions >= defaults.actions,
                       defaults.actions_alone);
  }
}

std::optional<u32> chosen_lock_wait(const Settings& settings, const tvm_parameters& defaults) {
  const auto tries = defined_limit(settings, "MAXTRYLOCK");
  const auto delay = defined_limit(settings, "TRYLOCKDELAY");
  if (!tries && !delay) return std::nullopt;
  const u64 wait = u64{tries.value_or(kDefaultLockTries)} * delay.value_or(kDefaultLockDelayUs);
  return never_lowering(wait, wait >= kDefaultLockTries * kDefaultLockDelayUs,
                        defaults.lock_wait_us);
}

std::optional<u32> chosen_overload_percent(const Settings& settings) {
  if (settings.contains(key_of("STP_NO_OVERLOAD"))) return 0;
  const auto threshold = defined_number(settings, "STP_OVERLOAD_THRESHOLD");
  const auto interval = defined_number(settings, "STP_OVERLOAD_INTERVAL");
  if (!threshold && !interval) return std::nullopt;
  const double percent = 100.0 *
                         static_cast<double>(threshold.value_or(kDefaultOverloadThreshold)) /
                         static_cast<double>(interval.value_or(kDefaultOverloadInterval));
  // All of a CPU can never be exceeded, and a tiny share must not round to "off".
  return percent < 100 ? std::max(static_cast<u32>(percent), 1U) : 0;
}

void apply_options(const Settings& settings, tvm_parameters& parameters) {
  if (settings.contains(setting::kTiming) || settings.contains(key_of("STP_TIMING"))) {
    parameters.flags |= TVM_RUN_TIMING;
  }
  if (settings.contains(setting::kTraceLoader)) parameters.flags |= TVM_RUN_TRACE_LOADER;
  if (settings.contains(setting::kGuru)) parameters.flags |= TVM_RUN_GURU;
  if (settings.contains(setting::kSuppressErrors)) {
    parameters.errors = parameters.skipped = TVM_UNLIMITED;
  }
  if (settings.contains(setting::kSuppressTimeLimits)) {
    parameters.actions = parameters.actions_alone = parameters.actions_timer = TVM_UNLIMITED;
    parameters.lock_wait_us = TVM_UNLIMITED;
    parameters.overload_percent = 0;
  }
  if (const auto megabytes = number_setting(settings, setting::kBufferMegabytes)) {
    parameters.ring_size = saturated(u64{saturated(*megabytes)} * kMegabyte);
  }
}

}  // namespace

bool is_known_define(std::string_view name) {
  return find_limit(name) != nullptr ||
         std::count(std::begin(kOtherDefines), std::end(kOtherDefines), name) != 0;
}

std::string add_define(std::string_view definition, Settings& settings) {
  const std::size_t equals = definition.find('=');
  const std::string_view name = definition.substr(0, equals);
  if (name.empty()) throw Failure("-D needs a name, as in -DMAXACTION=10000");
  const std::string_view value = equals == name.size() ? definition.substr(equals + 1) : "";

  const Limit* limit = find_limit(name);
  settings[key_of(name)] = limit != nullptr ? checked_value(*limit, value) : std::string(value);
  if (is_known_define(name)) return {};
  return fmt::format("-D{} has no effect: tapvm has no such limit", name);
}

std::optional<u64> number_setting(const Settings& settings, std::string_view key) {
  const auto found = settings.find(key);
  if (found == settings.end()) return std::nullopt;
  const auto number = parse_integer(found->second);
  if (!number || *number < 0) {
    throw Failure(fmt::format("the program's setting {} is '{}', not a count", key, found->second),
                  "compile the script again");
  }
  return static_cast<u64>(*number);
}

std::optional<u32> defined_limit(const Settings& settings, std::string_view name) {
  const auto number = defined_number(settings, name);
  return number ? std::optional(saturated(*number)) : std::nullopt;
}

tvm_parameters requested_parameters(const Settings& settings) {
  tvm_parameters defaults{};
  tvm_default_parameters(&defaults);
  tvm_parameters parameters = defaults;
  if (const auto nesting = number_setting(settings, setting::kNesting)) {
    parameters.nesting = saturated(*nesting);
  }
  for (const Limit& limit : kLimits) {
    const auto value = defined_limit(settings, limit.name);
    if (value && limit.field != nullptr) parameters.*limit.field = *value;
  }
  if (!defined_limit(settings, "MAXMAPENTRIES")) parameters.flags |= TVM_RUN_GROWING_ARRAYS;
  derive_budgets(settings, defaults, parameters);
  parameters.lock_wait_us = chosen_lock_wait(settings, defaults).value_or(defaults.lock_wait_us);
  parameters.overload_percent =
      chosen_overload_percent(settings).value_or(defaults.overload_percent);
  apply_options(settings, parameters);
  return parameters;
}

std::vector<std::string> changed_limits(const Settings& settings, const tvm_parameters& in_force) {
  const tvm_parameters requested = requested_parameters(settings);
  std::vector<std::string> changes;
  const auto compare = [&](std::string_view name, u64 asked, u32 given) {
    if (saturated(asked) == given) return;
    changes.push_back(fmt::format("{} is {} from {} to {}", name,
                                  given < asked ? "lowered" : "raised", asked, given));
  };
  for (const Limit& limit : kLimits) {
    const auto asked = defined_number(settings, limit.name);
    // An option such as --suppress-time-limits may have overridden it.
    if (asked && limit.field != nullptr && requested.*limit.field == saturated(*asked)) {
      compare(limit.name, *asked, in_force.*limit.field);
    }
  }
  if (chosen_lock_wait(settings, requested) && !settings.contains(setting::kSuppressTimeLimits)) {
    compare("the wait for a lock (MAXTRYLOCK times TRYLOCKDELAY, in microseconds)",
            requested.lock_wait_us, in_force.lock_wait_us);
  }
  if (chosen_overload_percent(settings)) {
    compare("the overload limit (percent of a CPU)", requested.overload_percent,
            in_force.overload_percent);
  }
  if (settings.contains(setting::kBufferMegabytes) && in_force.ring_size < requested.ring_size) {
    compare("the buffer size (bytes for each CPU)", requested.ring_size, in_force.ring_size);
  }
  return changes;
}

}  // namespace tapvm::loader
