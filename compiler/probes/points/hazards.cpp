// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/probes/points/hazards.hpp"

#include <array>

namespace tapvm::probes {
namespace {

struct Hazard {
  std::string_view architecture;  // Empty for all.
  std::string_view pattern;
  bool returns_only;
  std::string_view reason;
};

constexpr std::string_view kInTrap = "it runs while a probe's own trap is being taken";
constexpr std::string_view kInUnwinder = "it can hold the lock that a backtrace needs";
constexpr std::string_view kPatched = "the kernel rewrites its code while running";
constexpr std::string_view kNoReturn = "it does not return as an ordinary function does";

constexpr std::array kHazards{
#define TVM_HAZARD(architecture, pattern, returns_only, reason) \
  Hazard{architecture, pattern, returns_only, k##reason},
#include "bytecode/isa/hazards.def"
#undef TVM_HAZARD
};

}  // namespace

std::optional<std::string> why_unsafe(target::Object& object, target::Address address,
                                      std::string_view function, bool returns) {
  if (object.name() == "tapvm") return "it is part of the tracer itself";
  for (const Hazard& hazard : kHazards) {
    if ((returns || !hazard.returns_only) &&
        (hazard.architecture.empty() || hazard.architecture == object.architecture().name) &&
        target::matches(hazard.pattern, function)) {
      return std::string(hazard.reason);
    }
  }
  return object.why_unprobeable(address);
}

}  // namespace tapvm::probes
