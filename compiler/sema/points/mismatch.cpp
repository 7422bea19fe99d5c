// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/sema/points/mismatch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "compiler/diagnostics/text.hpp"
#include "compiler/library/absent.hpp"
#include "compiler/sema/points/pattern.hpp"

namespace tapvm {
namespace {

constexpr std::size_t kMaxListed = 12;

// SystemTap's points that no provider answers to, as patterns for dotted names without arguments.
constexpr std::pair<const char*, const char*> kUnsupportedFamilies[] = {
    {"debuginfod",
     "name the program with process(\"PATH\"); its debug file comes from DEBUGINFOD_URLS"},
    {"hotspot", "probe the virtual machine's markers with process(\"PATH\").mark(\"NAME\")"},
    {"java", "probe the virtual machine's markers with process(\"PATH\").mark(\"NAME\")"},
    {"python[23]", "probe the interpreter's markers with process(\"PATH\").mark(\"NAME\")"},
    {"kernel.mark", "Linux has replaced its markers with tracepoints: use kernel.trace"},
    {"process.insn", "SystemTap has removed them too; probe statements instead"},
    {"lsm", "they need SystemTap's BPF back end; probe the kernel's security_* functions"},
    {"kernel.lsm", "they need SystemTap's BPF back end; probe the kernel's security_* functions"},
    {"xdp", "they need SystemTap's BPF back end; use a netfilter probe"},
    {"kernel.xdp", "they need SystemTap's BPF back end; use a netfilter probe"}};

// How far the best forms agree with the point, and how they go on from there.
struct Divergence {
  std::size_t agreed = 0;
  std::set<std::string> continuations;  // "ms(number)"
};

Divergence diverge(const ProbePoint& point, const std::vector<std::string>& forms) {
  Divergence best;
  const std::span<const Component> given = point.components;
  for (const std::string& form : forms) {
    const std::vector<Component> pattern = parse_pattern(form);
    std::size_t agreed = 0;
    while (agreed < std::min(given.size(), pattern.size()) &&
           match_pattern(given.subspan(agreed, 1), std::span(pattern).subspan(agreed, 1))) {
      ++agreed;
    }
    if (agreed > best.agreed) best = {agreed, {}};
    if (agreed < best.agreed || agreed == pattern.size()) continue;
    const ExprKind argument = pattern[agreed].argument.kind;
    best.continuations.insert(pattern[agreed].name +
                              (argument == ExprKind::kString ? "(string)" : "") +
                              (argument == ExprKind::kNumber ? "(number)" : ""));
  }
  return best;
}

std::string advise(const std::string& name, const std::set<std::string>& continuations) {
  std::vector<std::string> names;
  std::string same_name;
  std::string all;
  for (const std::string& continuation : continuations) {
    names.push_back(continuation.substr(0, continuation.find('(')));
    if (names.back() == name) same_name += (same_name.empty() ? "" : " or ") + continuation;
    all += (all.empty() ? "" : ", ") + continuation;
  }
  if (!same_name.empty()) return "write it as " + same_name;
  if (std::string similar = suggest(name, names); !similar.empty()) return similar;
  if (continuations.empty()) return "nothing can follow the component before this one";
  if (continuations.size() <= kMaxListed) return "what can come next: " + all;
  return "--dump-probe-types and --dump-probe-aliases list the probe points";
}

}  // namespace

CompileError explain_mismatch(const ProbePoint& point, const std::vector<std::string>& forms) {
  const Divergence divergence = diverge(point, forms);
  if (divergence.agreed == point.components.size()) {
    return CompileError(point.location, fmt::format("probe point '{}' is incomplete", point.text()))
        .hint(advise("", divergence.continuations));
  }
  if (const auto reason = reason_for_absence(dotted_name(point.components))) {
    return {point.location, fmt::format("there is no probe '{}': {}", point.text(), *reason)};
  }
  const std::string family = dotted_name(std::span(point.components).first(divergence.agreed + 1));
  for (const auto& [pattern, way_forward] : kUnsupportedFamilies) {
    if (!wildcard_match(pattern, family)) continue;
    return CompileError(point.location, fmt::format("'{}' probes are not supported", family))
        .hint(way_forward);
  }
  const Component& culprit = point.components[divergence.agreed];
  return CompileError(culprit.location, fmt::format("unknown probe point '{}'", point.text()))
      .hint(advise(culprit.name, divergence.continuations));
}

}  // namespace tapvm
