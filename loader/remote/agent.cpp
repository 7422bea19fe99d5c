// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/remote/agent.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>
#include <csignal>
#include <cstdlib>

#include "base/paths.hpp"
#include "loader/base/failure.hpp"
#include "loader/base/files.hpp"
#include "loader/base/text.hpp"
#include "loader/program/kernel_match.hpp"
#include "loader/remote/fingerprint.hpp"
#include "loader/remote/link.hpp"
#include "loader/remote/uplink.hpp"

namespace tapvm::loader {

namespace {

void send_and_wait(Link& link, Word word, std::string_view text = {}) {
  link.send(word, text);
  for (int out = 0; (out = link.out_if_behind()) >= 0; link.flush()) wait_for({{out, POLLOUT}});
}

Found send_directory(Link& link, const std::string& path) {
  std::optional<std::vector<std::string>> names = list_directory(path);
  if (!names) return Found::kNothing;
  const std::string start = path + '/';
  for (std::string& name : *names) {
    struct stat status {};
    if (::lstat((start + name).c_str(), &status) == 0 && S_ISDIR(status.st_mode)) name += '/';
  }
  link.send_in_pieces(Word::kContents, pack_fields(*names));
  return Found::kDirectory;
}

std::optional<Found> send_first_link(Link& link, const std::string& path) {
  std::string start;
  for (const std::string& name : split(path, "/")) {
    start.append("/").append(name);
    struct stat status {};
    if (::lstat(start.c_str(), &status) != 0) return std::nullopt;
    if (!S_ISLNK(status.st_mode)) continue;
    const std::optional<base::ProcessPath> place = base::as_process_path(start);
    // The text of such a link may lead to another file, or nowhere, though the link itself works.
    const bool is_handle = place && place->is_handle();
    if (is_handle && !is_regular_file(start)) continue;
    char text[PATH_MAX];
    if (is_handle &&
        (::realpath(start.c_str(), text) == nullptr || !base::is_same_file(start, text))) {
      return std::nullopt;
    }
    const std::string real = is_handle ? text : base::real_path({}, start);
    if (::access(real.c_str(), F_OK) != 0) return Found::kNothing;
    link.send(Word::kContents, pack_fields({start, real}));
    return Found::kLink;
  }
  return std::nullopt;
}

// Piece by piece, since the file may be large beside this machine's memory.
Found read_in_pieces(const std::string& path, const std::function<void(std::string_view)>& take) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  char piece[kLinkPiece];
  for (std::size_t taken = 0; taken <= kLargestFetch;) {
    const ssize_t size = ::read(file.get(), piece, sizeof piece);
    if (size <= 0) return size == 0 ? Found::kFile : Found::kNothing;
    take({piece, static_cast<std::size_t>(size)});
    taken += static_cast<std::size_t>(size);
  }
  return Found::kTooLarge;
}

bool has_fingerprint(Link& link, const std::string& path, const std::string& known) {
  Fingerprint fingerprint;
  Clock::time_point last_sign = Clock::now();
  const Found found = read_in_pieces(path, [&](std::string_view piece) {
    fingerprint.add(piece);
    if (Clock::now() - last_sign < std::chrono::milliseconds(250)) return;
    send_and_wait(link, Word::kAlive);
    last_sign = Clock::now();
  });
  return found == Found::kFile && fingerprint.text() == known;
}

Found send_path(Link& link, const std::string& path, const std::string& known) {
  if (const std::optional<Found> found = send_first_link(link, path)) return *found;
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return Found::kNothing;
  if (S_ISDIR(status.st_mode)) return send_directory(link, path);
  if (!S_ISREG(status.st_mode)) return Found::kNothing;
  if (status.st_size > off_t{kLargestFetch}) return Found::kTooLarge;
  if (!known.empty() && has_fingerprint(link, path, known)) return Found::kSame;
  return read_in_pieces(
      path, [&](std::string_view piece) { send_and_wait(link, Word::kContents, piece); });
}

// Answers the host until it gives the fields of kRun. None if it leaves instead.
std::vector<std::string> await_job(Link& link, RemoteJob& job) {
  std::string known;
  do {
    while (const std::optional<Link::Said> said = link.next()) {
      if (said->word == Word::kRun) return unpack_fields(said->text);
      if (said->word == Word::kKnown) {
        known = said->text;
      } else if (said->word == Word::kFetch) {
        const auto found = static_cast<char>(send_path(link, said->text, std::exchange(known, {})));
        send_and_wait(link, Word::kFound, {&found, 1});
      } else if (said->word == Word::kProgram) {
        job.program += said->text;
        send_and_wait(link, Word::kAlive);
      } else if (said->word == Word::kWantsEvents) {
        job.wants_events = true;
        job.arguments = unpack_fields(said->text);
      }
    }
    wait_for({{link.in(), POLLIN}});
  } while (link.receive());
  return {};
}

Descriptor taken_over(int standard) {
  Descriptor copy(::fcntl(standard, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  const Descriptor nothing(::open("/dev/null", O_RDWR));
  if (!copy || ::dup2(nothing.get(), standard) < 0) throw system_failure("set up the link");
  return copy;
}

// Unlike an ignored signal, a handled one is back to its default in the command of -c.
void survive(int signal) {
  struct sigaction action {};
  action.sa_handler = [](int) {};
  action.sa_flags = SA_RESTART;
  ::sigaction(signal, &action, nullptr);
}

// With direct://, this process starts as shielded as ssh does.
void restore_signals() {
  for (const int signal : {SIGINT, SIGQUIT, SIGTERM, SIGHUP}) std::signal(signal, SIG_DFL);
  sigset_t none;
  ::sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
}

}  // namespace

int serve_host(const std::function<int(RemoteJob)>& work) {
  if (::isatty(STDIN_FILENO) != 0) {
    throw Failure("--serve talks to `tapvm --remote`, not to a terminal",
                  "run `tapvm --remote HOST` on the other machine");
  }
  survive(SIGPIPE);
  Link link(taken_over(STDIN_FILENO), taken_over(STDOUT_FILENO));
  const RunningKernel kernel = RunningKernel::here();
  link.greet();
  send_and_wait(link, Word::kKernel,
                pack_fields({kernel.machine, kernel.release, kernel.version, kernel.build_id()}));

  RemoteJob job{};
  const std::vector<std::string> fields = await_job(link, job);
  if (fields.empty()) return EXIT_SUCCESS;
  const std::chrono::seconds patience(parse_option_number("the timeout", fields[0], 1, INT32_MAX));
  job.arguments.insert(job.arguments.end(), fields.begin() + 1, fields.end());

  // The uplink signals this group as a terminal would, and nothing else may be in it.
  ::setpgid(0, 0);
  restore_signals();
  survive(SIGINT);
  survive(SIGHUP);
  Uplink uplink(link, patience, job.wants_events);
  job.output = uplink.output();
  job.messages = uplink.messages();
  const int status = work(std::move(job));
  uplink.finish(status);
  return status;
}

}  // namespace tapvm::loader
