// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// One session's metrics, read from Prometheus's text format.

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace tapvm::loader {

// Names that start so are the exporter's own.
constexpr std::string_view kOwnMetrics = "tapvm_exporter_";

// All text here is escaped UTF-8, fit to be written as it is.
struct Metric {
  std::string help;
  std::string type;
  std::vector<std::string> samples;  // What follows the name: `{LABELS} VALUE`.
  bool all_have_le = true;           // With a number in it, as a histogram's buckets must.
  bool all_have_quantile = true;     // Likewise, for a summary.
};

using Metrics = std::map<std::string, Metric, std::less<>>;

struct ParsedMetrics {
  Metrics metrics;
  std::size_t rejected_lines = 0;
  std::string first_fault;  // "line N: WHY"
};

// Takes any bytes. A line that Prometheus would refuse is left out and counted. Each sample gets
// the label `session`.
ParsedMetrics parse_metrics(std::string_view text, std::string_view session);

// `session="NAME"`.
std::string session_label(std::string_view session);

}  // namespace tapvm::loader
