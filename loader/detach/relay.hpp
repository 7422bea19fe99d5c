// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "loader/base/messages.hpp"
#include "loader/base/waiting_thread.hpp"
#include "loader/detach/backlog.hpp"
#include "loader/detach/session_name.hpp"
#include "loader/events/sink.hpp"

namespace tapvm::loader {

// The daemon's side of a detached session: it keeps a backlog, and passes it to one client at a
// time. While a client is attached nothing is overwritten; the script's output waits instead.
class Relay {
 public:
  // Claims the name, or throws.
  Relay(SessionName name, std::size_t backlog_size, bool json, std::function<void()> stop_script);
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;
  ~Relay();

  const SessionName& name() const { return name_; }
  std::unique_ptr<EventSink> inlet();
  void add(const Message& message);

  // Starts the thread that answers clients.
  void serve();
  // Gives the rest to the client, or else leaves it in the run directory for a later one.
  void finish(int exit_status);
  // For a script that ended before it was detached: gives `output` the backlog.
  void abandon(EventSink& output, Messages& messages);

 private:
  class Inlet;

  template <typename Item>
  void keep(const Item& item);
  void end_thread(int exit_status);

  void run();
  void accept_client();
  void dump_to(Descriptor client);
  void take_orders();
  bool refill();
  void send();
  void set_client(Descriptor client);

  SessionName name_;
  Descriptor listener_;
  std::function<void()> stop_script_;
  bool json_;
  WaitingThread thread_;

  std::mutex mutex_;
  std::condition_variable room_;
  Backlog backlog_;
  bool attached_ = false;
  std::optional<int> exit_status_;

  // The serving thread's own.
  Descriptor client_;
  std::string unsent_;
  bool closing_ = false;  // The client's last frame is queued.
  bool ending_sent_ = false;
};

}  // namespace tapvm::loader
