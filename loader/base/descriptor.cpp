// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/base/descriptor.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "loader/base/failure.hpp"

namespace tapvm::loader {

Pipe::Pipe() {
  int ends[2];
  if (::pipe2(ends, O_CLOEXEC) != 0) throw system_failure("make a pipe");
  read_end = Descriptor(ends[0]);
  write_end = Descriptor(ends[1]);
}

Bell::Bell() : event_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (!event_ && errno == ENOSYS) {
    throw Failure("this kernel has no event descriptors", "build it with CONFIG_EVENTFD");
  }
  if (!event_) throw system_failure("make an event descriptor");
}

void Bell::ring() const {
  ::eventfd_write(event_.get(), 1);
}

void Bell::silence() const {
  eventfd_t rings = 0;
  ::eventfd_read(event_.get(), &rings);
}

unsigned wait_for(std::initializer_list<Watch> watches, Deadline deadline) {
  std::array<pollfd, 4> polled{};
  nfds_t count = 0;
  for (const Watch& watch : watches) polled.at(count++) = {watch.descriptor, watch.events, 0};

  timespec timeout{};
  if (deadline) {
    const std::chrono::nanoseconds left = std::max(*deadline - Clock::now(), Clock::duration{});
    const auto seconds = std::chrono::duration_cast<std::chrono::seconds>(left);
    timeout.tv_sec = static_cast<time_t>(std::min<std::int64_t>(seconds.count(), INT32_MAX));
    timeout.tv_nsec = static_cast<long>((left - seconds).count());
  }
  if (::ppoll(polled.data(), count, deadline ? &timeout : nullptr, nullptr) < 0) {
    if (errno == EINTR) return 0;
    throw system_failure("wait for events");
  }
  unsigned ready = 0;
  for (nfds_t i = 0; i < count; ++i) {
    if (polled[i].revents != 0) ready |= 1U << i;
  }
  return ready;
}

void write_all(int descriptor, std::string_view bytes, const std::string& name) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno == EAGAIN) {
      wait_for({{descriptor, POLLOUT}});
    } else if (errno != EINTR) {
      throw system_failure("write to " + name);
    }
  }
}

bool read_some(int descriptor, std::string& bytes, std::size_t most, const std::string& name) {
  const std::size_t had = bytes.size();
  bytes.resize(had + most);
  for (;;) {
    const ssize_t got = ::read(descriptor, bytes.data() + had, most);
    if (got >= 0 || errno == ECONNRESET) {
      bytes.resize(had + static_cast<std::size_t>(std::max<ssize_t>(got, 0)));
      return got > 0;
    }
    if (errno == EAGAIN) {
      wait_for({{descriptor, POLLIN}});
    } else if (errno != EINTR) {
      bytes.resize(had);
      throw system_failure("read " + name);
    }
  }
}

}  // namespace tapvm::loader
