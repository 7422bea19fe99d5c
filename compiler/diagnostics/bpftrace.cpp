// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/diagnostics/bpftrace.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <vector>

#include "base/paths.hpp"
#include "compiler/diagnostics/text.hpp"

namespace tapvm {
namespace {

// bpftrace's spellings, with spaces between them, and ours.
using Equivalent = std::pair<std::string_view, std::string_view>;

constexpr Equivalent kBuiltins[] = {
    {"comm", "execname()"},
    {"retval", "$return, or returnval() where there is no debug information"},
    {"nsecs", "local_clock_ns(), or gettimeofday_ns() for the time of day"},
    {"elapsed", "local_clock_ns() less its value in a begin probe"},
    {"kstack", "backtrace()"},
    {"ustack", "ubacktrace()"},
    {"func", "ppfunc()"},
    {"curtask", "task_current()"},
    {"cpid", "target()"},
    {"rand", "randint(N)"},
    {"args", "$NAME for each argument; tapvm -L 'PROBE POINT' lists them"},
};

constexpr Equivalent kFunctions[] = {
    {"str", "user_string() or kernel_string()"},
    {"count", "NAME++"},
    {"sum avg min max stats", "NAME <<< VALUE, and then @sum(NAME), @avg, @min, @max or @count"},
    {"hist", "NAME <<< VALUE, and then print(@hist_log(NAME))"},
    {"lhist", "NAME <<< VALUE, and then print(@hist_linear(NAME, LOW, HIGH, STEP))"},
    {"clear zero", "delete NAME"},
    {"has_key", "[KEY] in NAME"},
    {"ksym", "symname()"},
    {"usym", "usymname()"},
    {"kaddr uaddr", "&@var(\"NAME\")"},
    {"reg", "register()"},
    {"ntop", "format_ipaddr()"},
    {"time strftime", "ctime() or tz_ctime()"},
    {"strcontains", "isinstr()"},
    {"strerror", "errno_str()"},
    {"signal", "raise(), with -g"},
};

// {0} is the last part of the probe, and {1} the one before it.
constexpr Equivalent kProbes[] = {
    {"BEGIN", "begin"},
    {"END", "end"},
    {"kprobe k fentry f kfunc", "kernel.function({0})"},
    {"kretprobe kr fexit fr kretfunc", "kernel.function({0}).return"},
    {"tracepoint t rawtracepoint rt", "kernel.trace({0})"},
    {"uprobe u", "process({1}).function({0})"},
    {"uretprobe ur", "process({1}).function({0}).return"},
    {"usdt U", "process({1}).mark({0})"},
    {"software s", "perf.sw.NAME.sample(N)"},
    {"hardware h", "perf.hw.NAME.sample(N)"},
    {"watchpoint w", "process.data(ADDRESS).write"},
};

std::string_view equivalent_of(std::string_view name, std::span<const Equivalent> table) {
  for (const auto& [theirs, ours] : table) {
    if (std::ranges::count(base::split_at(theirs, ' '), name) != 0) return ours;
  }
  return {};
}

std::string as_hint(std::string_view theirs, std::string_view ours) {
  return ours.empty() ? "" : fmt::format("for bpftrace's {}, write {}", theirs, ours);
}

std::string point_for(const std::vector<std::string>& parts) {
  const std::string& kind = parts.front();
  const std::string& last = parts.back();
  if (parts.size() == 3 && (kind == "interval" || kind == "i")) {
    return fmt::format("timer.{}({})", parts[1], last);
  }
  if (parts.size() == 3 && (kind == "profile" || kind == "p")) {
    return parts[1] == "hz" ? fmt::format("timer.profile.freq.hz({})", last) : "timer.profile";
  }
  if (parts.size() == 3 && parts[1] == "syscalls") {
    constexpr std::string_view kEnter = "sys_enter_";
    constexpr std::string_view kExit = "sys_exit_";
    if (last.starts_with(kEnter)) return "syscall." + last.substr(kEnter.size());
    if (last.starts_with(kExit)) return "syscall." + last.substr(kExit.size()) + ".return";
  }
  const std::string_view form = equivalent_of(kind, kProbes);
  if (parts.size() == 1 && form.find('(') != std::string_view::npos) return {};
  return fmt::format(fmt::runtime(form), quote(last), quote(parts.size() > 2 ? parts[1] : "PATH"));
}

std::string map_hint(std::string_view statement) {
  const std::size_t equals = statement.find('=');
  const std::size_t call = statement.find_first_not_of(' ', equals + 1);
  const std::string_view function =
      equals == std::string_view::npos || call == std::string_view::npos
          ? ""
          : statement.substr(call, statement.find('(', call) - call);
  const std::string_view ours = equivalent_of(function, kFunctions);
  const std::string hint = "bpftrace's maps are globals here, with no @: declare `global NAME`";
  return ours.empty() ? hint : fmt::format("{}, and for {}() write {}", hint, function, ours);
}

}  // namespace

std::string bpftrace_syntax_hint(std::string_view script, std::size_t offset) {
  constexpr std::size_t kLongest = 256;
  constexpr std::string_view kNameLetters =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
  constexpr std::string_view kWordEnds = " \t\r\n{},;";
  const std::string_view rest = script.substr(std::min(offset, script.size()), kLongest);
  if (rest.starts_with('/')) {
    const std::string_view before = script.substr(0, offset);
    const bool is_in_body = std::ranges::count(before, '{') > std::ranges::count(before, '}');
    return is_in_body ? "" : as_hint("/FILTER/", "{ if (!(FILTER)) next; ... }");
  }
  if (rest.starts_with('@')) {
    const std::size_t next = rest.find_first_not_of(' ', rest.find_first_not_of(kNameLetters, 1));
    const bool is_map = next != std::string_view::npos &&
                        (rest[next] == '[' || rest[next] == '=' || rest.substr(next, 2) == "++" ||
                         rest.substr(next, 2) == "+=");
    return is_map ? map_hint(rest.substr(0, rest.find_first_of(";}\n"))) : "";
  }
  if (rest.empty()) return {};
  const std::size_t start = offset == 0 ? 0 : script.find_last_of(kWordEnds, offset - 1) + 1;
  const std::string_view word =
      script.substr(start, script.find_first_of(kWordEnds, offset) - start).substr(0, kLongest);
  const std::vector<std::string> parts = base::split_at(word, ':');
  const std::string point = parts.empty() ? "" : point_for(parts);
  return as_hint(word, point.empty() ? "" : "probe " + point);
}

std::string bpftrace_variable_hint(std::string_view name) {
  if (name.size() == 4 && name.starts_with("arg") && name[3] >= '0' && name[3] <= '8') {
    return as_hint(
        name, fmt::format("$NAME, or long_arg({}): arguments count from 1", name[3] - '0' + 1));
  }
  return as_hint(name, equivalent_of(name, kBuiltins));
}

std::string bpftrace_function_hint(std::string_view name) {
  const std::string_view ours = equivalent_of(name, kFunctions);
  return as_hint(fmt::format("{}()", name), ours.empty() ? equivalent_of(name, kBuiltins) : ours);
}

}  // namespace tapvm
