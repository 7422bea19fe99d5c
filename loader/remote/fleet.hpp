// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <termios.h>

#include <deque>
#include <string>
#include <vector>

#include "loader/remote/connection.hpp"
#include "loader/remote/options.hpp"
#include "loader/run/signals.hpp"

namespace tapvm::loader {

// The devices of --remote. A call that waits serves all of them meanwhile.
class Fleet {
 public:
  using Group = std::vector<Connection*>;

  Fleet(const RemoteOptions& options, Merger& merger);

  // Waits until each has connected or failed, and groups them by kernel. Throws if interrupted.
  std::vector<Group> connect(Signals& signals);
  // Finds nothing if the device fails, or on an interruption.
  Fetched fetch(Connection& device, const std::string& path, Signals& signals);
  void require_no_interruption() const;

  bool has_ready_device() const { return any_is(Connection::State::kIdle); }
  // Does nothing if the device has failed. `arguments` are options of tapvm-run.
  void start(Connection& device, std::string_view program, std::vector<std::string> arguments);
  // Passes output on until every script has ended.
  void follow(Signals& signals);
  bool has_failures() const;

 private:
  bool any_is(Connection::State state) const;
  void serve(Signals& signals);

  const RemoteOptions& options_;
  Merger& merger_;
  Descriptor terminal_;  // If ssh may ask questions on one.
  termios terminal_modes_{};
  std::deque<Connection> devices_;
  bool is_interrupted_ = false;
};

}  // namespace tapvm::loader
