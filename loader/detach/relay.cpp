// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/detach/relay.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdlib>

#include "loader/base/files.hpp"
#include "loader/detach/protocol.hpp"
#include "loader/events/wire.hpp"

namespace tapvm::loader {

namespace {

// For a new connection to say what it wants.
constexpr std::chrono::seconds kPatience{5};

std::string greeting(bool json) {
  std::string bytes;
  append_signal(bytes, Signal::kGreeting, kGreeting);
  if (json) append_signal(bytes, Signal::kJson);
  return bytes;
}

void append_ending(std::string& bytes, int exit_status) {
  append_signal(bytes, Signal::kEnded, std::string(1, static_cast<char>(exit_status)));
}

ssize_t send_some(const Descriptor& socket, std::string_view bytes) {
  return ::send(socket.get(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
}

std::optional<Order> first_order(const Descriptor& socket) {
  const Clock::time_point deadline = Clock::now() + kPatience;
  while (wait_for({{socket.get(), POLLIN}}, deadline) == 0 && Clock::now() < deadline) {
  }
  Order order{};
  if (::recv(socket.get(), &order, 1, MSG_DONTWAIT) != 1) return std::nullopt;
  return order;
}

}  // namespace

template <typename Item>
void Relay::keep(const Item& item) {
  std::unique_lock lock(mutex_);
  room_.wait(lock, [&] { return !attached_ || !backlog_.is_full(); });
  const bool was_empty = backlog_.empty();
  backlog_.add(item);
  if (!attached_) return backlog_.overwrite_excess();
  if (was_empty) thread_.bell().ring();
}

class Relay::Inlet final : public EventSink {
 public:
  explicit Inlet(Relay& relay) : relay_(relay) {}
  void take(const Event& event) override { relay_.keep(event); }

 private:
  Relay& relay_;
};

Relay::Relay(SessionName name, std::size_t backlog_size, bool json,
             std::function<void()> stop_script)
    : name_(std::move(name)),
      listener_(name_.listen()),
      stop_script_(std::move(stop_script)),
      json_(json),
      backlog_(backlog_size) {}

Relay::~Relay() {
  end_thread(EXIT_FAILURE);
  if (listener_) ::unlink(name_.socket_path().c_str());
}

std::unique_ptr<EventSink> Relay::inlet() {
  return std::make_unique<Inlet>(*this);
}

void Relay::add(const Message& message) {
  keep(message);
}

void Relay::serve() {
  thread_.adopt(std::thread([this] { run(); }));
}

void Relay::end_thread(int exit_status) {
  {
    const std::lock_guard lock(mutex_);
    exit_status_ = exit_status;
  }
  thread_.end();
}

void Relay::finish(int exit_status) {
  end_thread(exit_status);
  if (!ending_sent_ && (!backlog_.empty() || exit_status != EXIT_SUCCESS)) {
    std::string remains = greeting(json_);
    while (backlog_.take(remains)) {
    }
    append_ending(remains, exit_status);
    write_file_atomically(name_.remains_path(), remains, 0600);
  }
  ::unlink(name_.socket_path().c_str());
  listener_ = Descriptor();
  // The client waits for this connection to close. Leaving that to the end of the process tells it
  // that the name is free and the module unused.
  client_.release();
}

void Relay::abandon(EventSink& output, Messages& messages) {
  for (std::string frames; backlog_.take(frames);) {
    take_frames(frames, "the backlog", [&](const RawFrame& frame) {
      if (const auto event = event_in(frame)) output.take(*event);
      if (const auto message = message_in(frame)) messages.say(*message);
    });
  }
  output.close();
}

void Relay::run() {
  while (refill()) {
    const short events = unsent_.empty() ? POLLIN : POLLIN | POLLOUT;
    const unsigned ready = wait_for({{thread_.bell().descriptor(), POLLIN},
                                     {client_.get(), events},
                                     {listener_.get(), POLLIN}});
    if ((ready & 1) != 0) thread_.bell().silence();
    if ((ready & 2) != 0) take_orders();
    if ((ready & 2) != 0 && client_) send();
    if ((ready & 4) != 0) accept_client();
  }
}

// Queues the client's next frame. False once the script has ended and no client is owed anything.
bool Relay::refill() {
  const std::lock_guard lock(mutex_);
  if (!client_) return !exit_status_;
  if (ending_sent_) return !unsent_.empty();
  if (unsent_.empty() && !closing_ && backlog_.take(unsent_)) room_.notify_all();
  if (unsent_.empty() && exit_status_) {
    append_ending(unsent_, *exit_status_);
    closing_ = ending_sent_ = true;
  }
  return true;
}

void Relay::accept_client() {
  Descriptor caller(::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
  const auto order = caller ? first_order(caller) : std::nullopt;
  if (order != Order::kAttach && order != Order::kRemove && order != Order::kDump) return;
  if (client_) {
    std::string answer = greeting(json_);
    append_signal(answer, Signal::kBusy);
    send_some(caller, answer);
    return;
  }
  if (order == Order::kDump) return dump_to(std::move(caller));
  set_client(std::move(caller));
  if (order == Order::kRemove) stop_script_();
}

// It does not count as attached, so the script never waits for it.
void Relay::dump_to(Descriptor client) {
  std::unique_lock lock(mutex_);
  Backlog copy = backlog_;
  lock.unlock();
  client_ = std::move(client);
  unsent_ = greeting(json_);
  while (copy.take(unsent_)) {
  }
  append_signal(unsent_, Signal::kDumped);
  closing_ = true;
}

void Relay::take_orders() {
  Order order{};
  ssize_t got = 0;
  while ((got = ::recv(client_.get(), &order, 1, MSG_DONTWAIT)) == 1) {
    if (order == Order::kStop) stop_script_();
    if (order == Order::kDetach && !closing_) {
      append_signal(unsent_, Signal::kDetached);
      closing_ = true;
    }
  }
  if (got == 0 || (errno != EAGAIN && errno != EINTR)) set_client(Descriptor());
}

void Relay::send() {
  const ssize_t sent = send_some(client_, unsent_);
  if (sent > 0) unsent_.erase(0, static_cast<std::size_t>(sent));
  const bool broken = sent < 0 && errno != EAGAIN && errno != EINTR;
  if (broken || (closing_ && !ending_sent_ && unsent_.empty())) set_client(Descriptor());
}

void Relay::set_client(Descriptor client) {
  client_ = std::move(client);
  unsent_ = client_ ? greeting(json_) : "";
  closing_ = false;
  const std::lock_guard lock(mutex_);
  attached_ = static_cast<bool>(client_);
  room_.notify_all();
}

}  // namespace tapvm::loader
