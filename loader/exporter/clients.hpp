// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <chrono>
#include <deque>
#include <memory>

#include "loader/base/descriptor.hpp"

struct bufferevent;
struct event_base;

namespace tapvm::loader {

// Bounds the number and the age of connections. evhttp bounds neither: its own time-out starts
// again with every byte.
class Clients {
 public:
  explicit Clients(std::chrono::seconds patience) : patience_(patience) {}

  // The stream for a new connection. If there are too many, the oldest makes way, so idle clients
  // cannot lock a scraper out.
  bufferevent* admit(event_base* base);
  // Closes the connections that are done with or overdue.
  void sweep();
  bool empty() const { return clients_.empty(); }

 private:
  struct HangUp {
    void operator()(bufferevent* stream) const;
  };
  struct Client {
    std::unique_ptr<bufferevent, HangUp> stream;
    Clock::time_point deadline;
  };

  std::chrono::seconds patience_;
  std::deque<Client> clients_;
};

}  // namespace tapvm::loader
