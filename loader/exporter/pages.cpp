// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/exporter/pages.hpp"

#include <fmt/core.h>

#include "loader/exporter/exposition.hpp"

namespace tapvm::loader {

namespace {

constexpr char kExpositionType[] = "text/plain; version=0.0.4; charset=utf-8";
constexpr std::string_view kOneSession = "/metrics/";
constexpr char kGuide[] =
    "tapvm-exporter serves the metrics of scripts that have a prometheus probe:\n"
    "  /metrics       of all that are running\n"
    "  /metrics/NAME  of the session NAME\n";

Metrics own_gauge(std::string_view name, const char* help, std::vector<std::string> samples) {
  return {{fmt::format("{}{}", kOwnMetrics, name), Metric{help, "gauge", std::move(samples)}}};
}

std::string session_sample(const std::string& session, std::size_t value) {
  return fmt::format("{{{}}} {}", session_label(session), value);
}

}  // namespace

Page Pages::get(std::string_view path) const {
  try {
    if (path == "/metrics" || path == kOneSession) return scrape(files_.names(), false);
    if (path.starts_with(kOneSession)) {
      return scrape({std::string(path.substr(kOneSession.size()))}, true);
    }
    return {path == "/" ? Page::kOk : Page::kNotFound, kGuide};
  } catch (const Failure& failure) {
    return {Page::kFailed, report(failure)};
  } catch (const std::bad_alloc&) {
    return {Page::kFailed, report(Failure("out of memory"))};
  }
}

Page Pages::scrape(const std::vector<std::string>& names, bool must_exist) const {
  Exposition exposition;
  std::vector<std::string> up;
  std::vector<std::string> rejected;
  std::string failures;
  for (const std::string& name : names) {
    try {
      const auto text = files_.read(name);
      if (!text) continue;
      ParsedMetrics parsed = parse_metrics(*text, name);
      if (parsed.rejected_lines != 0) {
        messages_.warning(fmt::format("session {}: left out {}", name, parsed.first_fault),
                          "each line must be NAME{LABEL=\"TEXT\",...} NUMBER, or a comment");
      }
      exposition.add(std::move(parsed.metrics));
      up.push_back(session_sample(name, 1));
      rejected.push_back(session_sample(name, parsed.rejected_lines));
    } catch (const Failure& failure) {
      failures += report(failure);
      up.push_back(session_sample(name, 0));
    }
  }
  const bool read_any = !rejected.empty();
  if (!read_any && !failures.empty()) return {Page::kFailed, failures};
  if (!read_any && must_exist) {
    return {Page::kNotFound, "no running session of that name has a prometheus probe\n"};
  }
  exposition.add(own_gauge("sessions", "Sessions that have a prometheus probe.",
                           {fmt::format(" {}", up.size())}));
  exposition.add(own_gauge("session_up", "Whether the session could be read.", std::move(up)));
  exposition.add(own_gauge("rejected_lines", "Lines of the session that were left out as invalid.",
                           std::move(rejected)));
  return {Page::kOk, exposition.text(), kExpositionType};
}

// Logs the failure, and returns it as lines for the client.
std::string Pages::report(const Failure& failure) const {
  messages_.warning(failure.what(), failure.hint());
  std::string lines;
  Messages([&lines](std::string_view text) { lines += text; }).error(failure);
  return lines;
}

}  // namespace tapvm::loader
