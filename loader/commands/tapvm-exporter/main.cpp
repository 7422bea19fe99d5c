// SPDX-License-Identifier: GPL-2.0-or-later
// tapvm-exporter: serves the metrics of running scripts to Prometheus.

#include <fmt/core.h>

#include <cstdlib>

#include "loader/base/text.hpp"
#include "loader/commands/common.hpp"
#include "loader/exporter/server.hpp"

namespace tapvm::loader {

namespace {

constexpr std::uint32_t kLongestTimeout = 3600;

struct Options {
  CommonOptions common;
  std::vector<std::string> addresses;
  std::uint32_t port = 9900;
  std::uint32_t timeout = 30;
  std::string procfs = "/proc";
};

Syntax syntax_for(Options& options) {
  using Value = const std::string&;
  CommonOptions& common = options.common;
  return {
      "tapvm-exporter",
      "Usage: tapvm-exporter [OPTIONS]\n"
      "Serves the metrics of running scripts that have a prometheus probe: all of them at\n"
      "/metrics, and those of one session at /metrics/NAME.",
      {
          {"-h,--help", nullptr, "Show this help", set_to(common.wants_help)},
          {"-V,--version", nullptr, "Show the version", set_to(common.wants_version)},
          {"-v,--verbose", nullptr, "Log each request; twice, repeat warnings",
           [&](Value) { ++common.verbosity; }},
          {"-l,--listen", "ADDRESS", "Listen at this IP address, not loopback; may be repeated",
           append_to(options.addresses)},
          {"-p,--port", "PORT", "Listen on this port, not 9900; 0 takes a free one",
           [&](Value port) { options.port = parse_option_number("--port", port, 0, UINT16_MAX); }},
          {"--timeout", "SECONDS", "Close a connection after this long; by default 30",
           [&](Value seconds) {
             options.timeout = parse_option_number("--timeout", seconds, 1, kLongestTimeout);
           }},
          {"--procfs", "DIR", "Where /proc is mounted", store_in(options.procfs)},
      }};
}

int tapvm_exporter(std::vector<std::string> arguments, Messages& messages) {
  Options options;
  const Syntax syntax = syntax_for(options);
  const std::vector<std::string> operands = parse_arguments(syntax, std::move(arguments));
  if (answer_query(options.common, syntax)) return EXIT_SUCCESS;
  set_up_messages(options.common, messages);
  if (!operands.empty()) {
    throw Failure(
        fmt::format("unexpected argument '{}': the exporter starts no scripts", operands[0]),
        "run one beside it, or both at once with `tapvm SCRIPT -c tapvm-exporter`");
  }
  if (options.addresses.empty()) options.addresses = {kLoopback};
  const Pages pages(SessionFiles(options.procfs), messages);
  serve_pages(pages, listen_at(options.addresses, static_cast<std::uint16_t>(options.port)),
              std::chrono::seconds(options.timeout), messages);
  return EXIT_SUCCESS;
}

}  // namespace

}  // namespace tapvm::loader

int main(int argc, char** argv) {
  return tapvm::loader::run_command(argc, argv, tapvm::loader::tapvm_exporter);
}
