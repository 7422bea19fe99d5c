// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/detach/session_name.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <set>

#include "loader/base/failure.hpp"
#include "loader/base/files.hpp"

namespace tapvm::loader {

namespace {

constexpr char kElsewhere[] = "set TAPVM_RUN_DIR to a directory that only you can enter";
constexpr std::size_t kLongestFileStem = 48;

bool is_name_character(char character) {
  return std::isalnum(static_cast<unsigned char>(character)) != 0 || character == '_' ||
         character == '-' || character == '.';
}

bool is_fit_name(const std::string& name) {
  return !name.empty() && std::all_of(name.begin(), name.end(), is_name_character);
}

std::string choose_run_directory() {
  if (const char* chosen = std::getenv("TAPVM_RUN_DIR"); chosen != nullptr && *chosen != '\0') {
    return chosen;
  }
  if (::geteuid() == 0 && ::access("/run", W_OK) == 0) return "/run/tapvm";
  if (const char* own = std::getenv("XDG_RUNTIME_DIR"); own != nullptr && ::geteuid() != 0) {
    return std::string(own) + "/tapvm";
  }
  return fmt::format("/tmp/tapvm-{}", ::geteuid());
}

// Whoever can reach a socket can read the script's output and stop it.
std::string private_run_directory() {
  std::string path = choose_run_directory();
  struct stat status {};
  if ((::mkdir(path.c_str(), 0700) != 0 && errno != EEXIST) ||
      ::lstat(path.c_str(), &status) != 0) {
    throw Failure(system_failure("create the run directory " + path).what(), kElsewhere);
  }
  if (!S_ISDIR(status.st_mode) || status.st_uid != ::geteuid() || (status.st_mode & 077) != 0) {
    throw Failure(fmt::format("the run directory {} is not yours alone", path), kElsewhere);
  }
  return path;
}

// `operation` is bind or connect. Leaves errno set if it fails.
Descriptor open_socket(const std::string& path, int (*operation)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  if (path.size() >= sizeof address.sun_path) {
    throw Failure(fmt::format("{} is too long for a socket's name", path),
                  "choose a shorter name, or a shorter TAPVM_RUN_DIR");
  }
  path.copy(address.sun_path, path.size());
  Descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!socket && (errno == ENOSYS || errno == EAFNOSUPPORT)) {
    throw Failure("a detached session needs Unix sockets, which this kernel lacks",
                  "build it with CONFIG_UNIX, or run the script in the background with -o FILE");
  }
  if (!socket) throw system_failure("make a socket");
  if (operation(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0) {
    return Descriptor();
  }
  return socket;
}

}  // namespace

SessionName::SessionName(std::string name) : name_(std::move(name)) {
  if (!is_fit_name(name_)) {
    throw Failure(fmt::format("'{}' cannot name a session", name_),
                  "use letters, digits, '_', '-' and '.'");
  }
  directory_ = private_run_directory();
}

std::vector<std::string> SessionName::all() {
  const std::string path = private_run_directory();
  const auto files = list_directory(path);
  if (!files) throw system_failure("list " + path);
  std::set<std::string> names;
  for (const std::string& file : *files) {
    if (!file.ends_with(".socket") && !file.ends_with(".ended")) continue;
    const std::string name = file.substr(0, file.rfind('.'));
    if (is_fit_name(name) && SessionName(name).is_taken()) names.insert(name);
  }
  return {names.begin(), names.end()};
}

std::string SessionName::detached_notice() const {
  return fmt::format("Detached from {0}. To attach: tapvm-run -A {0}; to end it: tapvm-run -d {0}",
                     name_);
}

bool SessionName::is_taken() const {
  return connect() || is_regular_file(remains_path());
}

Descriptor SessionName::listen() const {
  // Two that start at once must not both find the name free.
  const Descriptor lock = open_to_read(directory_);
  ::flock(lock.get(), LOCK_EX);
  if (is_taken()) {
    throw Failure(fmt::format("there is already a detached session called {}", name_),
                  fmt::format("read it with `tapvm-run -A {0}`, remove it with `tapvm-run -d {0}`, "
                              "or use another name (tapvm -m, tapvm-run -R)",
                              name_));
  }
  ::unlink(socket_path().c_str());  // A daemon that was killed leaves one.
  Descriptor socket = open_socket(socket_path(), ::bind);
  if (!socket || ::chmod(socket_path().c_str(), 0600) != 0 || ::listen(socket.get(), 16) != 0) {
    throw system_failure("listen on " + socket_path());
  }
  return socket;
}

Descriptor SessionName::connect() const {
  Descriptor socket = open_socket(socket_path(), ::connect);
  if (!socket && errno != ENOENT && errno != ECONNREFUSED) {
    throw system_failure("connect to " + socket_path());
  }
  return socket;
}

std::string session_name_for(const std::string& path) {
  std::string name = path.substr(path.rfind('/') + 1);
  if (name.ends_with(".tvm")) name.resize(name.size() - 4);
  std::replace_if(
      name.begin(), name.end(), [](char c) { return !is_name_character(c); }, '_');
  return name.empty() ? "_" : name.substr(0, kLongestFileStem);
}

}  // namespace tapvm::loader
