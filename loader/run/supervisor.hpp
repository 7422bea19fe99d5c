// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <memory>
#include <optional>

#include "loader/base/signals.hpp"
#include "loader/detach/relay.hpp"
#include "loader/events/printer.hpp"
#include "loader/native/engines.hpp"
#include "loader/run/input.hpp"
#include "loader/run/reader.hpp"
#include "loader/run/report.hpp"
#include "loader/run/run.hpp"
#include "loader/run/shell_commands.hpp"
#include "loader/run/target_command.hpp"
#include "loader/session/session.hpp"
#include "loader/stacks/namer.hpp"

namespace tapvm::loader {

// A program that is loaded, and all that bears on running it.
struct Job {
  const Program& program;
  const RunOptions& options;
  const Settings& settings;  // The program's and the options', merged.
  const tvm_parameters& in_force;
  Session& session;
  Engines& engines;
  TargetCommand* command;  // Null without -c.
  Messages& messages;
};

// Takes a session from start to stop on the main thread, while a Reader takes its output.
class Supervisor {
 public:
  explicit Supervisor(const Job& job);

  // Returns the exit status.
  int run();

 private:
  bool writes_files() const;
  Format format() const { return job_.options.output.format; }
  std::unique_ptr<Relay> make_relay(const std::string& name);
  std::unique_ptr<EventSink> first_sink();

  StackChannel stack_channel() const { return {job_.session.device(), job_.in_force}; }
  LikelyFiles likely_files() const;
  void queue_command(std::string_view command);

  bool start();
  bool start_session();
  void supervise();
  bool obey(unsigned requests);
  void detach_on_request();
  void detach();
  [[noreturn]] void leave_to(pid_t daemon);
  void report_errors();
  void stop();
  void report_hits(Reporter::SiteReports reports);
  void report_measure(Clock::duration duration);
  void report_ending();

  Job job_;
  Reporter reporter_;
  Signals signals_;
  std::unique_ptr<Relay> relay_;
  ShellCommands shell_commands_;
  std::optional<Input> input_;
  Supplier supplier_;
  Namer namer_;
  Printer printer_;
  Reader reader_;
  bool detached_ = false;
  bool failed_ = false;
};

}  // namespace tapvm::loader
