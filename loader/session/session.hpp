// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "bytecode/format/abi.h"
#include "loader/base/descriptor.hpp"
#include "loader/program/program.hpp"
#include "loader/session/subjects.hpp"

namespace tapvm::loader {

// A program that a runtime has verified and loaded. Destroying the session removes its probes.
//
// One thread controls it, and another takes its output: start() and stop() run handlers that wait
// for the reader. A session has no threads of its own, so it survives a fork.
class Session {
 public:
  virtual ~Session() = default;

  // Runs the begin handlers, then attaches the sites. False if a signal cut that short.
  virtual bool start() = 0;
  // Lets the script run. Returns when it has an error or wants to stop, when either descriptor is
  // readable or at the deadline, and possibly sooner.
  virtual void wait(int requests, int input, Deadline deadline) = 0;
  // Runs the handler of an input site.
  virtual void input(u32 site, std::string_view text) = 0;
  // Detaches the sites, then runs the end or error handlers.
  virtual void stop() = 0;

  virtual tvm_status status() = 0;
  virtual std::optional<tvm_error> take_error() = 0;
  virtual std::vector<tvm_site_report> site_reports() = 0;

  // /dev/tapvm, for StackChannel; negative if the program runs in this process.
  virtual int device() const { return -1; }

  // Readable when output is worth reading.
  virtual int output_descriptor() const = 0;
  // Takes whole records without blocking. Gives their size, or nothing if the next does not fit.
  virtual std::optional<std::size_t> read(std::span<std::byte> buffer) = 0;
};

// Both replace `parameters` with the ones in force, and throw if the program cannot be loaded.
// The program must outlive the session.
std::unique_ptr<Session> open_kernel_session(const Program& program, tvm_parameters& parameters,
                                             const Subjects& subjects = {});
std::unique_ptr<Session> open_user_session(const Program& program, tvm_parameters& parameters);

}  // namespace tapvm::loader
