// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/target/file_server.hpp"

#include <fmt/core.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <stdexcept>
#include <utility>

namespace tapvm::target::testing {

FileServer::FileServer(std::string directory)
    : directory_(std::move(directory)), listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (bind(listener_.get(), generic, size) != 0 || listen(listener_.get(), 1) != 0 ||
      getsockname(listener_.get(), generic, &size) != 0) {
    throw std::runtime_error("cannot listen on the loopback interface");
  }
  url_ = fmt::format("http://127.0.0.1:{}", ntohs(address.sin_port));
  thread_ = std::thread([this] {
    for (int client = 0; (client = accept(listener_.get(), nullptr, nullptr)) >= 0;) {
      answer(Descriptor(client));
    }
  });
}

FileServer::~FileServer() {
  shutdown(listener_.get(), SHUT_RDWR);
  thread_.join();
}

void FileServer::answer(const Descriptor& client) const {
  std::string request;
  for (char next = 0; !request.ends_with("\r\n\r\n"); request += next) {
    if (recv(client.get(), &next, 1, 0) != 1) return;
  }
  const std::size_t start = request.find(' ') + 1;
  const std::optional<std::string> body =
      read_file(directory_ + request.substr(start, request.find(' ', start) - start));
  const std::string reply =
      fmt::format("HTTP/1.0 {}\r\nContent-Length: {}\r\n\r\n{}", body ? "200 OK" : "404 Not Found",
                  body.value_or("").size(), body.value_or(""));
  send(client.get(), reply.data(), reply.size(), MSG_NOSIGNAL);
}

}  // namespace tapvm::target::testing
