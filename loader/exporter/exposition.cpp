// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/exporter/exposition.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <set>

namespace tapvm::loader {

namespace {

constexpr char kUntyped[] = "untyped";

// The other names under which a metric of this type has samples.
std::vector<std::string> parts_of(const std::string& name, const std::string& type) {
  if (type == "histogram") return {name + "_bucket", name + "_sum", name + "_count"};
  if (type == "summary") return {name + "_sum", name + "_count"};
  return {};
}

std::string sample_lines(const std::string& name, const Metric& metric) {
  std::string lines;
  for (const std::string& sample : metric.samples) lines += name + sample + '\n';
  return lines;
}

}  // namespace

void Exposition::add(Metrics metrics) {
  metrics_.merge(metrics);
  for (auto& [name, more] : metrics) {  // Those whose names were taken.
    Metric& metric = metrics_[name];
    if (metric.help.empty()) metric.help = more.help;
    if (metric.type.empty()) metric.type = more.type;
    if (!more.type.empty() && more.type != metric.type) metric.type = kUntyped;
    metric.all_have_le &= more.all_have_le;
    metric.all_have_quantile &= more.all_have_quantile;
    std::ranges::move(more.samples, std::back_inserter(metric.samples));
  }
}

const Metric* Exposition::find(const std::string& name) const {
  const auto found = metrics_.find(name);
  return found != metrics_.end() ? &found->second : nullptr;
}

bool Exposition::has_true_type(const std::string& name, const Metric& metric) const {
  if (metric.type.empty() || metric.type == kUntyped) return false;
  if (metric.type == "histogram" && !metric.samples.empty()) return false;
  if (metric.type == "summary" && !metric.all_have_quantile) return false;
  return std::ranges::all_of(parts_of(name, metric.type), [&](const std::string& part_name) {
    const Metric* part = find(part_name);
    return part == nullptr || (part->type.empty() && part->help.empty() &&
                               (part->all_have_le || !part_name.ends_with("_bucket")));
  });
}

std::string Exposition::text() const {
  std::string text;
  std::set<std::string> written_parts;  // A part sorts after its whole.
  for (const auto& [name, metric] : metrics_) {
    if (written_parts.contains(name)) continue;
    const bool typed = has_true_type(name, metric);
    std::string samples = sample_lines(name, metric);
    for (const std::string& part_name : parts_of(name, typed ? metric.type : kUntyped)) {
      if (const Metric* part = find(part_name)) samples += sample_lines(part_name, *part);
      written_parts.insert(part_name);
    }
    if (samples.empty()) continue;
    if (!metric.help.empty()) text += fmt::format("# HELP {} {}\n", name, metric.help);
    if (typed) text += fmt::format("# TYPE {} {}\n", name, metric.type);
    text += samples;
  }
  return text;
}

}  // namespace tapvm::loader
