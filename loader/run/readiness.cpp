// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/run/readiness.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include <cstddef>
#include <cstdlib>

#include "loader/base/descriptor.hpp"
#include "loader/base/failure.hpp"

namespace tapvm::loader {

// One datagram is all of the protocol, which is not worth a library in a static command.
void notify_ready() {
  const char* given = std::getenv("NOTIFY_SOCKET");
  const std::string name = given != nullptr ? given : "";
  sockaddr_un address{AF_UNIX, {}};
  if (name.empty() || name.size() > sizeof address.sun_path) {
    throw Failure("--notify needs the name of a socket in NOTIFY_SOCKET",
                  "systemd sets that for a unit of Type=notify");
  }
  name.copy(address.sun_path, name.size());
  if (name[0] == '@') address.sun_path[0] = '\0';

  constexpr std::string_view kReady = "READY=1";
  const Descriptor socket(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + name.size());
  if (!socket || ::sendto(socket.get(), kReady.data(), kReady.size(), 0,
                          reinterpret_cast<const sockaddr*>(&address), size) < 0) {
    throw system_failure("notify " + name);
  }
}

}  // namespace tapvm::loader
