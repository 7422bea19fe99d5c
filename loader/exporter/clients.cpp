// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/exporter/clients.hpp"

#include <event2/bufferevent.h>
#include <event2/event.h>

namespace tapvm::loader {

namespace {

constexpr std::size_t kMostClients = 32;
constexpr std::size_t kMostUnreadBytes = 64 << 10;

// evhttp takes its callbacks off a stream when it lets go of it.
bool is_in_use(bufferevent* stream) {
  bufferevent_event_cb on_event = nullptr;
  bufferevent_getcb(stream, nullptr, nullptr, &on_event, nullptr);
  return on_event != nullptr;
}

}  // namespace

void Clients::HangUp::operator()(bufferevent* stream) const {
  if (is_in_use(stream)) bufferevent_trigger_event(stream, BEV_EVENT_TIMEOUT, 0);
  bufferevent_decref(stream);
}

bufferevent* Clients::admit(event_base* base) {
  sweep();
  if (clients_.size() == kMostClients) clients_.pop_front();
  bufferevent* stream = bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE);
  if (stream == nullptr) return nullptr;
  bufferevent_setwatermark(stream, EV_READ, 0, kMostUnreadBytes);
  bufferevent_incref(stream);
  clients_.push_back({{stream, {}}, Clock::now() + patience_});
  return stream;
}

void Clients::sweep() {
  std::erase_if(clients_, [now = Clock::now()](const Client& client) {
    return client.deadline <= now || !is_in_use(client.stream.get());
  });
}

}  // namespace tapvm::loader
