// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/exporter/listeners.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include "loader/base/failure.hpp"

namespace tapvm::loader {

namespace {

constexpr int kBacklog = 128;

class Endpoint {
 public:
  // Names are not looked up: a static command has no resolver.
  Endpoint(std::string address, std::uint16_t port) : text_(std::move(address)) {
    if (text_.starts_with('[') && text_.ends_with(']')) text_ = text_.substr(1, text_.size() - 2);
    if (::inet_pton(AF_INET, text_.c_str(), &address_.v4.sin_addr) == 1) {
      address_.v4.sin_family = AF_INET;
      address_.v4.sin_port = htons(port);
    } else if (::inet_pton(AF_INET6, text_.c_str(), &address_.v6.sin6_addr) == 1) {
      address_.v6.sin6_family = AF_INET6;
      address_.v6.sin6_port = htons(port);
    } else {
      throw Failure(fmt::format("--listen takes an IP address or localhost, not '{}'", text_),
                    "0.0.0.0 is every IPv4 address and :: every IPv6 one; the port goes in --port");
    }
  }

  // Returns 0, or else errno.
  int listen(Descriptor& socket) {
    socket =
        Descriptor(::socket(address_.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    const int on = 1;
    socklen_t size = is_v6() ? sizeof address_.v6 : sizeof address_.v4;
    const int number = socket.get();
    const bool listens =
        socket && ::setsockopt(number, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
        (!is_v6() || ::setsockopt(number, IPPROTO_IPV6, IPV6_V6ONLY, &on, sizeof on) == 0) &&
        ::bind(number, &address_.any, size) == 0 && ::listen(number, kBacklog) == 0 &&
        ::getsockname(number, &address_.any, &size) == 0;
    return listens ? 0 : errno;
  }

  std::uint16_t port() const {
    return ntohs(is_v6() ? address_.v6.sin6_port : address_.v4.sin_port);
  }
  std::string place() const {
    return fmt::format("{}:{}", is_v6() ? '[' + text_ + ']' : text_, port());
  }

 private:
  bool is_v6() const { return address_.any.sa_family == AF_INET6; }

  std::string text_;
  union {
    sockaddr_in6 v6;  // The largest comes first, so that all of it is cleared.
    sockaddr_in v4;
    sockaddr any;
  } address_{};
};

const char* listening_hint(int error) {
  switch (error) {
    case EADDRINUSE:
      return "one exporter serves every session; if another program has the port, use --port";
    case EACCES:
      return "only root may use so low a port; choose another with --port";
    case EADDRNOTAVAIL:
      return "give --listen an address of an interface that is up; `ip address` lists them";
    default:
      return "";
  }
}

}  // namespace

std::vector<Listener> listen_at(const std::vector<std::string>& addresses, std::uint16_t port) {
  std::vector<Listener> listeners;
  const auto add = [&](const std::string& address, bool may_be_absent) {
    Endpoint endpoint(address, port);
    Descriptor socket;
    const int error = endpoint.listen(socket);
    if (may_be_absent && (error == EAFNOSUPPORT || error == EADDRNOTAVAIL)) return;
    if (error != 0) {
      throw Failure(system_failure("listen at " + endpoint.place(), error).what(),
                    listening_hint(error));
    }
    port = endpoint.port();
    listeners.push_back({std::move(socket), endpoint.place()});
  };
  for (const std::string& address : addresses) {
    add(address == kLoopback ? "127.0.0.1" : address, false);
    if (address == kLoopback) add("::1", true);
  }
  return listeners;
}

}  // namespace tapvm::loader
