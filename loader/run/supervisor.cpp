// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/run/supervisor.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "loader/base/files.hpp"
#include "loader/base/progress.hpp"
#include "loader/base/text.hpp"
#include "loader/detach/daemon.hpp"
#include "loader/native/profile.hpp"
#include "loader/output/bulk_writer.hpp"
#include "loader/output/output.hpp"
#include "loader/program/limits.hpp"
#include "loader/run/readiness.hpp"

namespace tapvm::loader {

namespace {

constexpr std::size_t kDefaultBacklog = std::size_t{4} << 20;
// A script that never stops failing must not keep signals waiting.
constexpr int kErrorsBetweenRequests = 256;

Deadline deadline_of(const Settings& settings) {
  const auto timeout = number_setting(settings, setting::kTimeoutMilliseconds);
  if (!timeout) return std::nullopt;
  return Clock::now() + std::chrono::milliseconds(std::min(*timeout, u64{1} << 42));
}

Deadline earlier(Deadline one, Deadline other) {
  return one && other ? std::min(one, other) : one ? one : other;
}

std::string unique_name(const std::string& name) {
  return fmt::format("{}_{}", name.empty() ? "tapvm" : name, ::getpid());
}

}  // namespace

Supervisor::Supervisor(const Job& job)
    : job_(job),
      reporter_(job.program, job.in_force, job.messages),
      relay_(job.options.detach ? make_relay(job.options.name) : nullptr),
      shell_commands_(job.in_force.string_size, job.options.output.needs_standard_output_alone(),
                      job.messages),
      supplier_(job.program, stack_channel(), likely_files(), job.messages),
      namer_(supplier_, stack_channel(),
             format() == Format::kPprof || job.options.output.sends_events || job.options.detach),
      printer_(
          job.program, namer_, first_sink(), job.messages, [this] { signals_.post(kStopRequest); },
          [this](std::string_view command) { queue_command(command); }),
      reader_(job.session, printer_, job.messages) {}

bool Supervisor::writes_files() const {
  return !job_.options.output.path.empty() || job_.settings.contains(setting::kBulk);
}

std::unique_ptr<Relay> Supervisor::make_relay(const std::string& name) {
  const bool sized = job_.settings.contains(setting::kBufferMegabytes);
  return std::make_unique<Relay>(SessionName(name.empty() ? unique_name(name) : name),
                                 sized ? job_.in_force.ring_size : kDefaultBacklog,
                                 format() == Format::kJson,
                                 [this] { signals_.post(kStopRequest); });
}

std::unique_ptr<EventSink> Supervisor::first_sink() {
  if (job_.settings.contains(setting::kBulk)) {
    const long cpus = job_.options.runtime == Runtime::kUser ? 1 : ::sysconf(_SC_NPROCESSORS_ONLN);
    return open_bulk_files(job_.options.output, static_cast<u32>(cpus), job_.options.detach);
  }
  if (relay_ && !writes_files()) return relay_->inlet();
  return open_output(job_.options.output, job_.messages);
}

LikelyFiles Supervisor::likely_files() const {
  if (!stack_channel().takes_tables()) return {};
  return {job_.program, job_.options.targets, job_.options.command};
}

// The main thread starts it, and so not before the probes are attached.
void Supervisor::queue_command(std::string_view command) {
  shell_commands_.add(command);
  signals_.post(kChildRequest);
}

int Supervisor::run() {
  const Clock::time_point started = Clock::now();
  try {
    const bool runs = start();
    const Clock::time_point armed = Clock::now();
    if (runs) supervise();
    const Clock::duration duration = Clock::now() - armed;
    stop();
    if (is_of_stacks(format())) report_measure(duration);
    report_ending();
  } catch (const Failure& failure) {
    failed_ = true;
    job_.messages.error(failure);
    reader_.pause();
  }
  printer_.close();
  shell_commands_.finish();
  job_.messages.detail(fmt::format("Pass 5: run completed in {} ms.",
                                   (Clock::now() - started) / std::chrono::milliseconds(1)));

  const int status = failed_ || printer_.failed() ? EXIT_FAILURE : EXIT_SUCCESS;
  if (detached_) {
    job_.messages.forward_to({});
    relay_->finish(status);
  } else if (relay_ && !writes_files()) {
    relay_->abandon(*open_output(job_.options.output, job_.messages), job_.messages);
  }
  return status;
}

// False if the script is to stop at once.
bool Supervisor::start() {
  if (job_.command != nullptr) job_.command->wait_until_held();
  supplier_.resume();
  reader_.resume();
  if (!start_session()) {
    job_.messages.warning("interrupted before all probes were attached");
    return false;
  }
  const tvm_status status = job_.session.status();
  if (status.sites_refused != 0 && !reporter_.refused_sites(job_.session.site_reports())) {
    failed_ = true;
    job_.messages.error("none of the script's probes could be attached", {}, "not_attached");
    return false;
  }
  job_.messages.detail("Pass 5: starting run.");
  // A script that fails at once does so in the foreground, where it is seen.
  if (status.stop_cause == TVM_STOP_ERRORS || !obey(signals_.take())) return false;
  if (job_.options.notifies) notify_ready();
  if (job_.command != nullptr) {
    job_.command->release();
    signals_.post(kChildRequest);  // It may have been killed before signals were handled.
  }
  if (job_.options.detach) detach();
  return status.state == TVM_STATE_RUNNING;
}

bool Supervisor::start_session() {
  const Progress progress(job_.messages,
                          "Starting " + count_of(job_.program.sites().size(), "probe"));
  supplier_.prepare(signals_.descriptor());
  const Signals::Shield shield(Signals::Shield::kYieldsToStop);
  return job_.session.start();
}

void Supervisor::supervise() {
  const Deadline deadline = deadline_of(job_.settings);
  if (!detached_ && Input::is_wanted_by(job_.program)) {
    input_.emplace(job_.program, job_.session, job_.in_force.string_size, job_.messages);
  }
  do {
    job_.session.wait(signals_.descriptor(), input_ ? input_->descriptor() : -1,
                      earlier(deadline, job_.engines.next_look()));
    // Input from a file could otherwise come faster than its output is taken.
    if (input_ && input_->pass_on()) reader_.catch_up();
    if (job_.session.status().state != TVM_STATE_RUNNING) return;
    report_errors();
    job_.engines.advance();
  } while (obey(signals_.take()) && (!deadline || Clock::now() < *deadline));
}

// False if the script is to stop.
bool Supervisor::obey(unsigned requests) {
  if ((requests & kStopRequest) != 0) return false;
  if ((requests & kChildRequest) != 0 && job_.command != nullptr && job_.command->has_ended()) {
    // The Ctrl-C that ended the command may have come since the requests were taken.
    if ((signals_.take() & (kStopRequest | kDetachRequest)) != 0) return false;
    if (const auto complaint = job_.command->complaint()) {
      failed_ = true;
      reader_.catch_up();
      job_.messages.warning(*complaint);
    }
    return false;
  }
  if ((requests & kChildRequest) != 0) shell_commands_.advance();
  if ((requests & kSwitchFileRequest) != 0) reader_.switch_file();
  if ((requests & kDetachRequest) != 0 && !relay_) {
    // The terminal has sent the same signal to the command.
    if (job_.command != nullptr) return false;
    detach_on_request();
  }
  return true;
}

void Supervisor::detach_on_request() {
  try {
    if (is_one_document(format()) && !writes_files()) {
      throw Failure(fmt::format("the {} still to be written to standard output",
                                is_of_stacks(format()) ? "stacks are" : "timeline is"),
                    "a session with -o FILE can be detached");
    }
    const std::string& name = job_.options.name;
    relay_ = make_relay(name.empty() || !SessionName(name).is_taken() ? name : unique_name(name));
  } catch (const Failure& failure) {
    job_.messages.loss(fmt::format("staying attached: {}", failure.what()), failure.hint());
    return;
  }
  detach();
}

void Supervisor::detach() {
  job_.engines.interrupt();  // The daemon could not wait for this process's child.
  input_.reset();
  if (Input::is_wanted_by(job_.program)) {
    job_.messages.warning("input probes get nothing in a detached session");
  }
  reader_.pause();
  supplier_.pause();
  pid_t daemon = 0;
  try {
    daemon = fork_daemon();
  } catch (const Failure&) {
    supplier_.resume();
    reader_.resume();
    throw;
  }
  if (daemon != 0) leave_to(daemon);

  detached_ = true;
  job_.messages.set_style({.json = format() == Format::kJson});
  job_.messages.forward_to([this](const Message& message) { relay_->add(message); });
  if (!writes_files()) printer_.redirect(relay_->inlet());
  relay_->serve();
  supplier_.resume();
  reader_.resume();
}

// The files and the socket are the daemon's now, so no destructor may run.
void Supervisor::leave_to(pid_t daemon) {
  const bool prints_pid = job_.options.detach && writes_files();
  try {
    if (format() == Format::kJson) {
      write_standard_output(
          JsonObject("detached").text("name", relay_->name().text()).number("pid", daemon).line());
    } else if (prints_pid) {
      write_standard_output(fmt::format("{}\n", daemon));
    }
  } catch (const Failure& failure) {
    job_.messages.error(failure.what(), relay_->name().detached_notice());
    std::_Exit(EXIT_FAILURE);
  }
  if (!prints_pid || job_.messages.verbosity() > 0) {
    job_.messages.note(relay_->name().detached_notice());
  }
  std::_Exit(EXIT_SUCCESS);
}

void Supervisor::report_errors() {
  const bool suppressed = job_.settings.contains(setting::kSuppressErrors);
  for (int count = 0; count < kErrorsBetweenRequests; ++count) {
    const auto error = job_.session.take_error();
    if (!error) return;
    if (suppressed) continue;
    if (count == 0) reader_.catch_up();
    failed_ = true;
    reporter_.script_error(*error);
  }
}

void Supervisor::stop() {
  job_.engines.interrupt();
  input_.reset();
  report_errors();
  {
    const Progress progress(job_.messages,
                            "Ending " + count_of(job_.program.sites().size(), "probe"));
    const Signals::Shield shield(Signals::Shield::kAgainstAll);
    job_.session.stop();
  }
  report_errors();
  reader_.finish();
}

void Supervisor::report_hits(Reporter::SiteReports reports) {
  reporter_.timings(reports, job_.engines.swaps(),
                    [this](const Event& event) { printer_.print(event); });
  printer_.flush();
}

// What a script that does not describe its stacks has measured is best told by its probes.
void Supervisor::report_measure(Clock::duration duration) {
  std::string_view probe;
  for (const tvm_site& site : job_.program.sites()) {
    const bool runs_alone = (tvm_probe_kinds[site.kind].context & TVM_CONTEXT_ALONE) != 0;
    if (probe.empty() && !runs_alone) probe = job_.program.text(site.name);
  }
  const std::int64_t duration_ns = duration / std::chrono::nanoseconds(1);
  printer_.print({Record{kMeasureRecord, {{"probe", probe}, {"duration_ns", duration_ns}}, {}}});
}

void Supervisor::report_ending() {
  const tvm_status status = job_.session.status();
  const std::vector<tvm_site_report> reports = job_.session.site_reports();
  if ((requested_parameters(job_.settings).flags & TVM_RUN_TIMING) != 0) report_hits(reports);
  if (status.errors_unreported != 0 && !job_.settings.contains(setting::kSuppressErrors)) {
    failed_ = true;
    job_.messages.lost("errors_unshown", status.errors_unreported,
                       fmt::format("{} came too fast to be shown",
                                   count_of(status.errors_unreported, "more error")));
  }
  // A site in a module is only tried when that loads.
  reporter_.refused_sites(reports);
  reporter_.unmet_points(reports);
  reporter_.other_copies(reports);
  failed_ |= !reporter_.stop_cause(status);
  reporter_.losses(status, reports);
  if (const std::string& path = job_.options.engines.profile_path; !path.empty()) {
    write_file_atomically(path, write_profile(job_.program, reports));
  }
}

}  // namespace tapvm::loader
