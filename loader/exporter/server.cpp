// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/exporter/server.hpp"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <fmt/core.h>

#include <csignal>
#include <memory>

#include "loader/exporter/clients.hpp"

namespace tapvm::loader {

namespace {

constexpr ev_ssize_t kLargestRequestPart = 8192;
constexpr timeval kSweepPeriod{1, 0};

template <typename Object>
using Owned = std::unique_ptr<Object, void (*)(Object*)>;

template <typename Object>
Object* required(Object* made) {
  if (made == nullptr) throw system_failure("set up the HTTP server");
  return made;
}

void send_page(evhttp_request* request, const Page& page) {
  evkeyvalq* headers = evhttp_request_get_output_headers(request);
  evhttp_add_header(headers, "Content-Type", page.content_type);
  evhttp_add_header(headers, "Content-Length", std::to_string(page.text.size()).c_str());
  evhttp_add_header(headers, "X-Content-Type-Options", "nosniff");
  evhttp_add_header(headers, "Connection", "close");
  if (page.status == Page::kBadMethod) evhttp_add_header(headers, "Allow", "GET, HEAD");
  evbuffer* body = evhttp_request_get_output_buffer(request);
  if (evhttp_request_get_command(request) != EVHTTP_REQ_HEAD &&
      evbuffer_add(body, page.text.data(), page.text.size()) != 0) {
    evhttp_send_error(request, Page::kFailed, nullptr);
    return;
  }
  evhttp_send_reply(request, page.status, nullptr, nullptr);
}

class Server {
 public:
  Server(const Pages& pages, std::chrono::seconds patience, Messages& messages)
      : pages_(pages), messages_(messages), clients_(patience) {
    evhttp_set_max_headers_size(http_.get(), kLargestRequestPart);
    evhttp_set_max_body_size(http_.get(), kLargestRequestPart);
    evhttp_set_timeout(http_.get(), static_cast<int>(patience.count()));
    // Otherwise evhttp would answer some with 501, and no list of those allowed.
    evhttp_set_allowed_methods(http_.get(), UINT16_MAX);
    evhttp_set_bevcb(http_.get(), on_connection, this);
    evhttp_set_gencb(http_.get(), on_request, this);
    for (const Owned<event>* signal : {&interrupt_, &terminate_}) event_add(signal->get(), nullptr);
  }

  void accept_from(const Listener& listener) {
    Owned<evconnlistener> accepter(
        required(evconnlistener_new(base_.get(), nullptr, nullptr, LEV_OPT_CLOSE_ON_EXEC, 0,
                                    listener.socket.get())),
        evconnlistener_free);
    required(evhttp_bind_listener(http_.get(), accepter.get()));
    static_cast<void>(accepter.release());  // evhttp has it now.
  }

  void run() {
    if (event_base_dispatch(base_.get()) < 0) throw system_failure("wait for requests");
  }

 private:
  static bufferevent* on_connection(event_base* base, void* self) {
    Server& server = *static_cast<Server*>(self);
    if (server.clients_.empty()) event_add(server.sweeper_.get(), &kSweepPeriod);
    return server.clients_.admit(base);
  }

  // The timer runs only while there are clients, so that an idle device can sleep.
  static void on_sweep(evutil_socket_t, short, void* self) {
    Server& server = *static_cast<Server*>(self);
    server.clients_.sweep();
    if (server.clients_.empty()) event_del(server.sweeper_.get());
  }

  static void on_request(evhttp_request* request, void* self) {
    static_cast<Server*>(self)->answer(request);
  }

  static void on_stop(evutil_socket_t, short, void* base) {
    event_base_loopbreak(static_cast<event_base*>(base));
  }

  void answer(evhttp_request* request) const {
    const char* given = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
    const std::string_view path = given != nullptr ? given : "";
    const bool reads =
        (evhttp_request_get_command(request) & (EVHTTP_REQ_GET | EVHTTP_REQ_HEAD)) != 0;
    const Page page = reads ? pages_.get(path) : Page{Page::kBadMethod, "use GET or HEAD\n"};
    messages_.detail(fmt::format("{}: status {}, {} bytes", path, static_cast<int>(page.status),
                                 page.text.size()));
    bufferevent* stream = evhttp_connection_get_bufferevent(evhttp_request_get_connection(request));
    send_page(request, page);
    // A client such as nc closes its own half, which evhttp would take for the end of both.
    bufferevent_disable(stream, EV_READ);
  }

  Owned<event> new_event(int signal, short kind, event_callback_fn action, void* argument) const {
    return {required(event_new(base_.get(), signal, kind, action, argument)), event_free};
  }

  const Pages& pages_;
  Messages& messages_;
  Owned<event_base> base_{required(event_base_new()), event_base_free};
  Owned<evhttp> http_{required(evhttp_new(base_.get())), evhttp_free};
  Owned<event> interrupt_ = new_event(SIGINT, EV_SIGNAL, on_stop, base_.get());
  Owned<event> terminate_ = new_event(SIGTERM, EV_SIGNAL, on_stop, base_.get());
  Owned<event> sweeper_ = new_event(-1, EV_PERSIST, on_sweep, this);
  Clients clients_;
};

}  // namespace

void serve_pages(const Pages& pages, const std::vector<Listener>& listeners,
                 std::chrono::seconds patience, Messages& messages) {
  std::signal(SIGPIPE, SIG_IGN);
  Server server(pages, patience, messages);
  for (const Listener& listener : listeners) {
    server.accept_from(listener);
    messages.note(fmt::format("Serving http://{}/metrics", listener.place));
  }
  server.run();
}

}  // namespace tapvm::loader
