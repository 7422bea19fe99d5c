// SPDX-License-Identifier: GPL-2.0-or-later
#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>

#include "loader/base/text.hpp"
#include "loader/commands/tapvm/options.hpp"

namespace tapvm::loader {

namespace {

using Value = const std::string&;

constexpr char kOnlyRoot[] =
    "only root can trace; begin, end and timer scripts need no privilege with --runtime=user";
constexpr char kNoServers[] = "tapvm compiles locally, with no toolchain";

// There is one verbosity for all passes.
void add_pass_verbosity(CommonOptions& options, Value digits) {
  if (digits.empty() || digits.size() > kRunPass ||
      digits.find_first_not_of("0123456789") != std::string::npos) {
    throw Failure(fmt::format("--vp takes up to five digits, not '{}'", digits));
  }
  options.verbosity += *std::max_element(digits.begin(), digits.end()) - '0';
}

Flag::Action limit_resource(decltype(RLIMIT_AS) resource) {
  return [resource](Value text) {
    const auto value = parse_integer(text);
    if (!value || *value < 0) throw Failure(fmt::format("--rlimit takes a number, not '{}'", text));
    const rlimit limit{static_cast<rlim_t>(*value), static_cast<rlim_t>(*value)};
    if (::setrlimit(resource, &limit) != 0) throw system_failure("set a resource limit");
  };
}

// Ignoring this would grant a script more than was meant.
void check_privilege(Value level) {
  if (level != "stapdev") unsupported("a privilege level below stapdev", kOnlyRoot)(level);
}

Flag hidden(const char* names, const char* value, Flag::Action action) {
  return {names, value, nullptr, std::move(action)};
}

}  // namespace

std::vector<Flag> stap_only_flags(TapvmOptions& options) {
  CommonOptions& common = options.common;
  return {
      hidden("--vp", "DIGITS", [&](Value digits) { add_pass_verbosity(common, digits); }),
      hidden("--tmpdir", "DIR", store_in(options.keep_in)),

      hidden("--rlimit-as", "BYTES", limit_resource(RLIMIT_AS)),
      hidden("--rlimit-cpu", "SECONDS", limit_resource(RLIMIT_CPU)),
      hidden("--rlimit-nproc", "COUNT", limit_resource(RLIMIT_NPROC)),
      hidden("--rlimit-stack", "BYTES", limit_resource(RLIMIT_STACK)),
      hidden("--rlimit-fsize", "BYTES", limit_resource(RLIMIT_FSIZE)),

      // These steer the building of a module, and change nothing that a script does.
      hidden("-R,--modinfo,--sysenv", "VALUE", ignore()),
      hidden("-P,--prologue-searching,--all-modules,--check-version,"
             "--save-uprobes,--sign-module,--debug,--semantic-keep-going,--use-server,"
             "--use-server-on-error",
             nullptr, ignore()),

      hidden("-q", nullptr, warn_that(common, "-q has no effect: tapvm records no coverage")),
      hidden("--download-debuginfo", nullptr,
             warn_that(common, "--download-debuginfo has no effect: set DEBUGINFOD_URLS instead")),

      hidden("--privilege", nullptr, check_privilege),
      hidden("--unprivileged", nullptr, unsupported("--unprivileged", kOnlyRoot)),
      hidden(
          "--build-as", "USER",
          unsupported("--build-as",
                      "compile as that user with -p4, and run the result as root with tapvm-run")),
      hidden("--bpf,--dyninst", nullptr,
             unsupported("another back end (--bpf, --dyninst)", "leave the option out")),
      hidden("-i,--interactive", nullptr,
             unsupported("interactive mode", "give each script with -e")),
      hidden("--monitor", nullptr, unsupported("--monitor", "-t reports each probe's hits")),
      hidden("--list-servers,--trust-servers", nullptr,
             unsupported("a compile server", kNoServers)),
  };
}

}  // namespace tapvm::loader
