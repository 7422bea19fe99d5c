// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/run/report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "loader/base/text.hpp"

namespace tapvm::loader {

namespace {

// Without -v, a list of probes is cut to this many.
constexpr std::size_t kListedProbes = 20;

struct SkipWording {
  const char* cause;
  const char* noun;
  const char* reason;
  const char* hint;
};

constexpr SkipWording kSkipWordings[] = {
    {"reentered", "hit", "skipped, having come inside another handler", ""},
    {"lock_timeout", "hit", "skipped, as a lock on a global was not had in time",
     "wait longer with -DMAXTRYLOCK=N, or keep the other handlers short"},
    {"return_missed", "return", "missed, as too many calls were in flight",
     "raise or remove any bound that .maxactive(N) or -DKRETACTIVE=N sets"},
    {"timer_late", "period", "skipped, as the timer ran late", "choose a longer period"},
    {"beginning_unseen", "beginning", "not seen, as the task made no system call during the trace",
     "next_tid() lists the threads that exist, asleep or not"},
};
static_assert(std::size(kSkipWordings) == TVM_SKIP_CAUSES);

constexpr SkipWording kUnseenReturns = {
    "return_missed", "return", "missed, as the call could not be followed to its end",
    "if the function ends in a call of another, probe that one's return instead"};

// In the order of tvm_error_code.
constexpr const char* kErrorCodes[] = {"runtime",     "max_action",       "too_slow",
                                       "max_nesting", "array_full",       "array_full",
                                       "bad_address", "division_by_zero", "empty_aggregate"};
static_assert(std::size(kErrorCodes) == TVM_ERROR_CODES);

bool runs_alone(const tvm_site& site) {
  return (tvm_probe_kinds[site.kind].context & TVM_CONTEXT_ALONE) != 0;
}

bool is_file(const tvm_site& site) {
  return site.kind == TVM_PROBE_PROCFS_READ || site.kind == TVM_PROBE_PROCFS_WRITE;
}

std::string refusal_reason(const tvm_site& site, int error, std::string_view session) {
  if (is_file(site) && error == EEXIST) {
    return fmt::format(
        "another script has /proc/systemtap/{}, or the path is both a file and a folder", session);
  }
  if (site.kind == TVM_PROBE_PERF && (error == ENOENT || error == EOPNOTSUPP || error == ENODEV)) {
    return "this machine cannot sample that event; timer.profile works on all";
  }
  if (site.kind == TVM_PROBE_TRACEPOINT && error == EOPNOTSUPP) {
    return "this kernel's control-flow integrity allows no such probe; probe the function that "
           "holds the tracepoint";
  }
  if (site.kind == TVM_PROBE_WATCHPOINT && error == ENOSPC) {
    return "the processor's debug registers are all in use";
  }
  if ((site.flags & TVM_SITE_SELECTS) != 0) {
    constexpr int kNotSupported = 524;  // The kernel's own ENOTSUPP.
    if (error == ESRCH) return "there is no such process";
    if (error == ENOENT) return "there is no such file";
    if (error == EIO) return "the file's filesystem does not support uprobes";
    if (error == kNotSupported || error == ENOEXEC)
      return "the kernel cannot step over the instruction there";
  }
  if (site.kind == TVM_PROBE_KRETPROBE && error == E2BIG) {
    return "the kernel keeps at most 4,096 bytes of @entry values for a call; save fewer strings, "
           "or lower MAXSTRINGLEN";
  }
  switch (error) {
    case EINVAL:
    case EPERM:
      return "the kernel does not allow a probe there";
    case ENOENT:
      return "the running kernel has no such symbol";
    case EILSEQ:
      return "the address is not the start of an instruction";
    case ESTALE:
      return "its module was loaded from another build than the script was compiled for";
    case EADDRNOTAVAIL:
      return "several symbols have that name";
    default:
      return std::strerror(error);
  }
}

std::string stretch(u32 engine, u64 hits, u64 total_ns) {
  return fmt::format("{} for {} at {}avg", engine_name(engine), count_of(hits, "hit"),
                     total_ns / std::max<u64>(hits, 1));
}

std::string engines_of(const tvm_site_report& report, const Swaps& swaps, std::size_t site) {
  const auto swap = swaps.find(site);
  if (swap == swaps.end() || swap->second.hits == 0) return engine_name(report.engine);
  const tvm_site_report& before = swap->second;
  return fmt::format(
      "{}, then {}", stretch(before.engine, before.hits, before.total_ns),
      stretch(report.engine, report.hits - before.hits, report.total_ns - before.total_ns));
}

tvm_error_code code_of(const tvm_error& error) {
  const u32 code = error.flags >> TVM_ERROR_CODE_SHIFT;
  return code < TVM_ERROR_CODES ? static_cast<tvm_error_code>(code) : TVM_CODE_OTHER;
}

std::vector<Message::Note> notes_on(const std::vector<Place>& chain, const tvm_error& error,
                                    const std::string& probe) {
  std::vector<Message::Note> notes;
  if ((error.flags & TVM_ERROR_RAISED) != 0) notes.push_back({"raised at", chain.front().position});
  for (const Place& call : std::span(chain).subspan(1))
    notes.push_back({"called from", call.position});
  if (error.trace[TVM_TRACE_DEPTH - 1] != UINT32_MAX || chain.size() > TVM_TRACE_DEPTH) {
    notes.push_back({"any further calls are not recorded", {}});
  }
  if (!probe.empty()) notes.push_back({"in probe " + probe, {}});
  return notes;
}

std::string raise_hint(std::string_view name, u32 value) {
  return fmt::format("{} is {}; raise it with -D{}=N", name, value, name);
}

}  // namespace

Reporter::Reporter(const Program& program, const tvm_parameters& in_force, Messages& messages)
    : program_(program),
      in_force_(in_force),
      messages_(messages),
      refusal_reported_(program.sites().size()) {}

void Reporter::script_error(const tvm_error& error) {
  const bool is_raised = (error.flags & TVM_ERROR_RAISED) != 0;
  const std::vector<Place> chain = chain_of(error);
  const auto place = chain.empty() ? program_.place_of(error.trace[0]) : chain.front();
  Message message{.kind = Message::Kind::kError,
                  .text = std::string(field_text(error.message)),
                  .code = is_raised ? "raised" : kErrorCodes[code_of(error)],
                  .position = place ? place->position : SourcePosition(),
                  .probe = probe_at(error.site)};
  if (chain.size() > 1) message.notes = notes_on(chain, error, message.probe);
  if (is_raised) return messages_.say(message);

  if (place) {
    if (!place->token.empty()) message.text += fmt::format(" near {}", place->token);
    message.text += " at " + place->position.text();
  } else if (!message.probe.empty()) {
    message.text += " in probe " + message.probe;
  }
  message.hint = cure_for(error);
  messages_.say(message);
}

std::string Reporter::probe_at(std::size_t site) const {
  if (site >= program_.sites().size()) return {};
  return std::string(program_.text(program_.sites()[site].point));
}

// The places that the script's author wrote, from the innermost.
std::vector<Place> Reporter::chain_of(const tvm_error& error) const {
  std::vector<Place> chain;
  for (const u32 instruction : error.trace) {
    std::ranges::copy_if(program_.places_of(instruction), std::back_inserter(chain),
                         [](const Place& place) { return !place.in_library; });
  }
  return chain;
}

std::string Reporter::budget_cure(u32 site) const {
  const tvm_site* probe = site < program_.sites().size() ? &program_.sites()[site] : nullptr;
  if (probe != nullptr && runs_alone(*probe)) {
    return raise_hint("MAXACTION_INTERRUPTIBLE", in_force_.actions_alone);
  }
  if (probe != nullptr && (probe->kind == TVM_PROBE_TIMER || probe->kind == TVM_PROBE_JIFFIES)) {
    return fmt::format("a timer may take {} actions; -DMAXACTION=N allows it ten times N",
                       in_force_.actions_timer);
  }
  if (probe != nullptr && (tvm_probe_kinds[probe->kind].context & TVM_CONTEXT_REQUEST) != 0) {
    return fmt::format(
        "this handler may take {} actions, and a read one more for every two bytes of .maxsize; "
        "-DMAXACTION=N allows it ten times N",
        in_force_.actions_timer);
  }
  return raise_hint("MAXACTION", in_force_.actions);
}

std::string Reporter::cure_for(const tvm_error& error) const {
  switch (code_of(error)) {
    case TVM_CODE_ACTIONS:
      return budget_cure(error.site);
    case TVM_CODE_NESTING:
      return raise_hint("MAXNESTING", in_force_.nesting);
    case TVM_CODE_MAP_ENTRIES:
      if ((in_force_.flags & TVM_RUN_GROWING_ARRAYS) == 0) {
        return raise_hint("MAXMAPENTRIES", in_force_.map_entries);
      }
      return "the array could not grow far or fast enough; delete old keys, or take its memory at "
             "the start with a size, as in `global a[500000]`, or with -DMAXMAPENTRIES=N";
    case TVM_CODE_ARRAY_SIZE:
      return "declare the array larger, as in `global a[10000]`, or let it wrap, as in `global a%`";
    case TVM_CODE_FAULT:
      return "check the address first, or put the read inside try { } catch { }";
    default:
      return {};
  }
}

bool Reporter::refused_sites(SiteReports reports) {
  std::vector<ProbeLoss> refusals;
  bool any_refused = false;
  bool any_accepted = false;
  for (std::size_t index = 0; index < reports.size(); ++index) {
    const tvm_site& site = program_.sites()[index];
    const int error = std::abs(reports[index].error);
    any_accepted |= error == 0 && !runs_alone(site);
    if (error == 0) continue;
    const bool optional = (site.flags & TVM_SITE_OPTIONAL) != 0;
    any_refused |= !optional;
    if (refusal_reported_[index] || (optional && messages_.verbosity() == 0)) continue;
    refusal_reported_[index] = true;
    refusals.push_back({index, 1,
                        fmt::format("probe {} is not attached: {}", program_.text(site.point),
                                    refusal_reason(site, error, field_text(in_force_.name)))});
  }
  list_losses("not_attached", refusals, {});
  return any_accepted || !any_refused;
}

void Reporter::unmet_points(SiteReports reports) {
  const std::span<const tvm_site> sites = program_.sites();
  // Of several sites at one place, the kernel may ask only one whether it wants a process.
  std::set<std::pair<u32, u32>> met_files;
  for (std::size_t i = 0; i < reports.size(); ++i) {
    if (reports[i].awaits_target == 0) met_files.emplace(sites[i].symbol, sites[i].module);
  }
  // One file is enough for a point that matches several.
  const auto is_event = [&](const tvm_site& site) {
    return !program_.text(site.symbol).starts_with('/');
  };
  const auto file_of = [&](const tvm_site& site) {
    return is_event(site) ? site.module : site.symbol;
  };
  const auto point_of = [&](const tvm_site& site) {
    return std::pair(tvm_site_origin(&site), tvm_site_origin(&site) != 0 ? 0 : file_of(site));
  };
  std::set<std::pair<u32, u32>> settled_points;
  for (const tvm_site& site : sites) {
    if (met_files.contains({site.symbol, site.module})) settled_points.insert(point_of(site));
  }
  std::vector<ProbeLoss> unmet;
  for (std::size_t i = 0; i < reports.size(); ++i) {
    const tvm_site& site = sites[i];
    if (reports[i].armed == 0 || (site.flags & TVM_SITE_OPTIONAL) != 0 ||
        !settled_points.insert(point_of(site)).second) {
      continue;
    }
    unmet.push_back({i, 1,
                     fmt::format("probe {} {} {}", program_.text(site.name),
                                 is_event(site) ? "never fired: no target was seen to run"
                                                : "was never placed: no target was seen to load",
                                 program_.text(file_of(site)))});
  }
  list_losses("not_mapped", unmet, "/proc/PID/maps lists the files that a process has loaded");
}

void Reporter::other_copies(SiteReports reports) {
  std::vector<ProbeLoss> missed;
  for (std::size_t i = 0; i < reports.size(); ++i) {
    if (reports[i].other_copy_of == 0) continue;
    missed.push_back({i, 1,
                      fmt::format("probe {} missed a process that ran another copy of {}",
                                  program_.text(program_.sites()[i].name),
                                  program_.text(reports[i].other_copy_of - 1))});
  }
  list_losses("other_copy", missed,
              "probes are placed in the files that the targets have at the start; trace again once "
              "the process is running, and choose it with -x, --cgroup or --name");
}

bool Reporter::stop_cause(const tvm_status& status) {
  if (status.stop_cause == TVM_STOP_SKIPPED) {
    messages_.error("Skipped too many probes, check MAXSKIPPED",
                    raise_hint("MAXSKIPPED", in_force_.skipped), "max_skipped");
    return false;
  }
  if (status.stop_cause == TVM_STOP_OVERLOAD) {
    messages_.error(
        fmt::format("probe overhead exceeded threshold: handlers took over {}% of a CPU",
                    in_force_.overload_percent),
        "probe less or filter earlier; -DSTP_NO_OVERLOAD turns this check off", "overload");
    return false;
  }
  return true;
}

void Reporter::losses(const tvm_status& status, SiteReports reports) {
  if (status.records_dropped != 0) {
    messages_.lost("buffer_full", status.records_dropped,
                   fmt::format("dropped the output of {}, as the buffer was full",
                               count_of(status.records_dropped, "hit")),
                   fmt::format("each CPU's buffer holds {} KB; enlarge it with -s MEGABYTES "
                               "(tapvm-run -b), write to a file with -o, or print less",
                               in_force_.ring_size >> 10));
  }
  if (status.strings_cut != 0) cut_strings(status.strings_cut);
  if (status.values_unread != 0) unread_values(status.values_unread);
  if (status.files_unknown != 0) {
    messages_.lost("file_unknown", status.files_unknown,
                   fmt::format("left {} without a name, as too many different files had been met",
                               count_of(status.files_unknown, "user frame")),
                   "trace for a shorter time, or choose targets with -x or --cgroup");
  }
  if (status.stacks_cut != 0) {
    messages_.lost("stack_cut", status.stacks_cut,
                   fmt::format("cut {}, as a file's unwind table had not come yet",
                               count_of(status.stacks_cut, "user stack")),
                   "-d FILE has a file's table there from the start");
  }
  for (int cause = 0; cause < TVM_SKIP_CAUSES; ++cause) {
    if (status.skipped[cause] != 0) skipped_hits(reports, static_cast<tvm_skip_cause>(cause));
  }
  const u64 skipped = std::accumulate(std::begin(status.skipped), std::end(status.skipped), u64{0});
  if ((status.errors != 0 || skipped != 0) && !messages_.suppresses_warnings()) {
    messages_.say(
        {.kind = Message::Kind::kWarning,
         .text = fmt::format("Number of errors: {}, skipped probes: {}", status.errors, skipped),
         .totals = Message::Totals{status.errors, skipped}});
  }
}

// -w hides it, but a program that reads JSON gets every loss.
void Reporter::minor_loss(const char* cause, u64 count, std::string_view text,
                          std::string_view hint) {
  if (messages_.suppresses_warnings() && !messages_.style().json) return;
  messages_.lost(cause, count, text, hint);
}

void Reporter::cut_strings(u64 count) {
  const auto replies = [](const tvm_site& site) { return site.kind == TVM_PROBE_PROCFS_READ; };
  std::string text =
      fmt::format("cut {} to {} bytes", count_of(count, "string"), in_force_.string_size - 1);
  std::string hint = raise_hint("MAXSTRINGLEN", in_force_.string_size);
  if (std::ranges::any_of(program_.sites(), replies)) {
    text = fmt::format("cut {}", count_of(count, "procfs file or string"));
    hint.insert(0, "enlarge a file with .maxsize(N) or -DSTP_PROCFS_BUFSIZE=N; ");
  }
  minor_loss("string_cut", count, text, hint);
}

void Reporter::unread_values(u64 count) {
  const std::string text = fmt::format("could not read {}", count_of(count, "value"));
  const std::string hint =
      "each was given as 0, \"\" or a mark; the tapset's reference says when a function does that";
  minor_loss("value_unread", count, text, hint);
}

void Reporter::skipped_hits(SiteReports reports, tvm_skip_cause cause) {
  std::vector<std::size_t> sites;
  for (std::size_t site = 0; site < reports.size(); ++site) {
    if (reports[site].skipped[cause] != 0) sites.push_back(site);
  }
  std::stable_sort(sites.begin(), sites.end(), [&](std::size_t one, std::size_t other) {
    return reports[one].skipped[cause] > reports[other].skipped[cause];
  });

  const auto is_user_return = [&](std::size_t site) {
    return program_.sites()[site].kind == TVM_PROBE_URETPROBE;
  };
  const bool is_unseen = cause == TVM_SKIP_RETURN && std::ranges::all_of(sites, is_user_return);
  const SkipWording& wording = is_unseen ? kUnseenReturns : kSkipWordings[cause];
  std::vector<ProbeLoss> losses;
  for (const std::size_t site : sites) {
    const u64 count = reports[site].skipped[cause];
    losses.push_back({site, count,
                      fmt::format("probe {}: {} {}", program_.text(program_.sites()[site].point),
                                  count_of(count, wording.noun), wording.reason)});
  }
  list_losses(wording.cause, losses, wording.hint);
}

void Reporter::list_losses(std::string_view cause, const std::vector<ProbeLoss>& losses,
                           std::string_view hint) {
  const bool json = messages_.style().json;
  const std::size_t shown =
      json || messages_.verbosity() > 0 ? losses.size() : std::min(losses.size(), kListedProbes);
  for (std::size_t i = 0; i < shown; ++i) {
    const ProbeLoss& loss = losses[i];
    messages_.say({.kind = Message::Kind::kLoss,
                   .text = loss.text,
                   .hint = std::string(json || i + 1 == losses.size() ? hint : ""),
                   .code = std::string(cause),
                   .count = loss.count,
                   .probe = probe_at(loss.site)});
  }
  if (shown == losses.size()) return;
  messages_.loss(
      fmt::format("likewise for {}, which -v lists", count_of(losses.size() - shown, "more probe")),
      hint);
}

void Reporter::timings(SiteReports reports, const Swaps& swaps,
                       const std::function<void(const Event&)>& take) const {
  take({Print{"----- probe hit report: \n", Print::Role::kHeading}});
  for (std::size_t index = 0; index < reports.size(); ++index) {
    const tvm_site_report& report = reports[index];
    if (report.hits == 0) continue;
    const tvm_site& site = program_.sites()[index];
    const auto place = program_.place_of_function(site.handler);
    const u64 average = report.total_ns / report.hits;
    const std::string line = printable(
        fmt::format("{}, ({}), hits: {}, nsecs: {}min/{}avg/{}max, from: {}, index: {}, engine: {}",
                    program_.text(site.point), place ? place->position.text() : "no source",
                    report.hits, report.min_ns, average, report.max_ns, program_.text(site.name),
                    index, engines_of(report, swaps, index)));
    take({Timing{program_.text(site.point), program_.text(site.name),
                 place ? place->position : SourcePosition(), report.hits, report.min_ns, average,
                 report.max_ns, engine_name(report.engine), line + '\n'}});
  }
}

}  // namespace tapvm::loader
