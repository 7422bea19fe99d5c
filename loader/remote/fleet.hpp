// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <termios.h>

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "loader/base/signals.hpp"
#include "loader/remote/connection.hpp"
#include "loader/remote/options.hpp"

namespace tapvm::loader {

// The devices of --remote. A call that waits serves all of them meanwhile.
class Fleet {
 public:
  using Group = std::vector<Connection*>;

  Fleet(const RemoteOptions& options, Merger& merger);
  Fleet(const Fleet&) = delete;
  Fleet& operator=(const Fleet&) = delete;
  ~Fleet();

  // Waits for devices that have connected and have no job, and groups them by kernel. Unless
  // `waits_for_all`, it gives the slower ones only a moment. Empty once no more can come.
  std::vector<Group> gather(Signals& signals, bool waits_for_all);
  // Finds nothing if the device fails, or on an interruption.
  Fetched fetch(Connection& device, const std::string& path, const std::string& known,
                Signals& signals);
  // Gives up on the devices that have no job, if tapvm is to end. Throws if that is all of them.
  void heed_interruption();

  // Does nothing if the device has failed.
  void start(Connection& device, const DeviceJob& job);
  bool has_started() const { return heartbeat_ != nullptr; }
  // Passes output on until every script has ended.
  void follow(Signals& signals);
  bool has_failures() const;

 private:
  class Heartbeat;

  bool any_is(Connection::State state) const;
  void serve(Signals& signals);

  const RemoteOptions& options_;
  Merger& merger_;
  Descriptor terminal_;  // If ssh may ask questions on one.
  termios terminal_modes_{};
  std::deque<Connection> devices_;
  std::unique_ptr<Heartbeat> heartbeat_;
  bool is_interrupted_ = false;
};

}  // namespace tapvm::loader
