// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/detach/daemon.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>

#include "base/child.hpp"
#include "loader/base/failure.hpp"
#include "loader/base/files.hpp"

namespace tapvm::loader {

namespace {

// Whoever reads the other end of one would wait for as long as the daemon lives.
// Every descriptor of our own is close-on-exec, and no inherited one can be.
void close_inherited_descriptors() {
  DIR* directory = ::opendir("/proc/self/fd");
  if (directory == nullptr) return;
  while (const dirent* entry = ::readdir(directory)) {
    const int number = std::atoi(entry->d_name);
    if (number > STDERR_FILENO && (::fcntl(number, F_GETFD) & FD_CLOEXEC) == 0) ::close(number);
  }
  ::closedir(directory);
}

}  // namespace

pid_t fork_daemon() {
  const Descriptor nothing(::open("/dev/null", O_RDWR | O_CLOEXEC));
  if (!nothing) throw system_failure("open /dev/null");
  Pipe settled;
  Pipe left;
  const pid_t daemon = base::fork_child({.input = nothing.get(),
                                         .output = nothing.get(),
                                         .errors = nothing.get(),
                                         .leads = base::ChildSetup::Leads::kSession});
  if (daemon < 0) throw system_failure("start a daemon");
  if (daemon != 0) {
    settled.write_end = Descriptor();
    read_to_end(settled.read_end.get(), 0, "the daemon's answer");
    left.write_end.release();  // Exiting closes it.
    return daemon;
  }
  close_inherited_descriptors();
  settled.write_end = Descriptor();
  // Probes spare only the last process to read, so they would see the parent's parting words.
  left.write_end = Descriptor();
  read_to_end(left.read_end.get(), 0, "the parent's end");
  return 0;
}

}  // namespace tapvm::loader
