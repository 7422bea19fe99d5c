// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/remote/connection.hpp"

#include <fmt/core.h>

#include "loader/events/wire.hpp"

namespace tapvm::loader {

namespace {

constexpr int kStatusOfSshFailure = 255;
constexpr std::chrono::seconds kTimeToExit{2};

}  // namespace

Connection::Connection(std::size_t number, std::vector<std::string> command, Merger& merger)
    : number_(number),
      merger_(merger),
      ssh_(std::move(command)),
      link_(std::move(ssh_.output), std::move(ssh_.input)) {
  make_nonblocking(ssh_.errors);
}

void Connection::request(const std::string& path, const std::string& known) {
  state_ = State::kFetching;
  if (!known.empty()) link_.send(Word::kKnown, known);
  link_.send(Word::kFetch, path);
}

void Connection::run(const DeviceJob& job, std::chrono::seconds patience) {
  state_ = State::kRunning;
  link_.send_in_pieces(Word::kProgram, job.program);
  link_.send(Word::kWantsEvents, pack_fields(job.event_arguments));
  link_.send(Word::kRun,
             pack_fields({std::to_string(patience.count())}) + pack_fields(job.arguments));
}

void Connection::fail(const Failure& failure) {
  if (state_ == State::kOver) return;
  has_failed_ = true;
  close();
  merger_.report(number_, failure);
}

void Connection::close() {
  state_ = State::kOver;
  link_.hang_up();
  ssh_.end({});
  while (pass_on_complaints()) {
  }
  merger_.finish(number_);
}

void Connection::watch(std::vector<pollfd>& watches) {
  const bool is_open = state_ != State::kOver;
  watches.push_back({is_open ? link_.in() : -1, POLLIN, 0});
  watches.push_back({is_open ? ssh_.errors.get() : -1, POLLIN, 0});
  watches.push_back({is_open ? link_.out_if_behind() : -1, POLLOUT, 0});
}

Clock::duration Connection::advance(std::span<const pollfd> watches, Clock::duration waited) {
  if (state_ == State::kOver) return {};
  silence_ = state_ == State::kIdle ? Clock::duration{} : silence_ + waited;
  link_.flush();
  if (watches[1].revents != 0) pass_on_complaints();
  if (watches[0].revents == 0) return silence_;

  if (!link_.receive()) {
    fail(ended_early());
    return {};
  }
  is_greeted_ = is_greeted_ || link_.find_greeting();
  if (!is_greeted_) return silence_;
  try {
    for (std::optional<Link::Said> said; state_ != State::kOver && (said = link_.next());) {
      hear(*said);
    }
  } catch (const Failure& failure) {
    fail(failure);
  }
  return silence_ = {};
}

void Connection::hear(const Link::Said& said) {
  const auto require = [](bool is_sound) {
    if (!is_sound) throw Failure("what the device sent is damaged");
  };
  const bool is_rendered = said.word == Word::kOutput || said.word == Word::kMessage;
  if (is_rendered && !std::exchange(sends_text_, true)) merger_.expect_rendered(number_);
  switch (said.word) {
    case Word::kKernel: {
      const std::vector<std::string> fields = unpack_fields(said.text);
      require(state_ == State::kConnecting && fields.size() >= 4);
      // The release becomes a part of paths on this machine.
      require(!fields[1].empty() && fields[1][0] != '.' &&
              fields[1].find('/') == std::string::npos);
      kernel_ = {fields[0], fields[1], fields[2], fields[3]};
      state_ = State::kIdle;
      return;
    }
    case Word::kContents:
      require(state_ == State::kFetching && fetched_.contents.size() <= kLargestFetch);
      fetched_.contents += said.text;
      return;
    case Word::kFound:
      require(state_ == State::kFetching && !said.text.empty());
      fetched_.found = static_cast<Found>(said.text[0]);
      state_ = State::kIdle;
      return;
    case Word::kOutput:
      return merger_.add(number_, {Print{said.text}});
    case Word::kEvents:
      return hear_events(events_, said.text);
    case Word::kTypedMessages:
      return hear_events(messages_, said.text);
    case Word::kCommandOutput:
      return merger_.add(number_, Merger::kCommandOutput, said.text);
    case Word::kCommandErrors:
      return merger_.add(number_, Merger::kCommandErrors, said.text);
    case Word::kMessage:
      return merger_.add(number_, Merger::kRenderedMessages, said.text);
    case Word::kEnded:
      require(!said.text.empty());
      has_failed_ = said.text[0] != 0;
      return close();
    default:
      return;
  }
}

void Connection::hear_events(std::string& stream, std::string_view piece) {
  take_frames(stream.append(piece), "the device", [this](const RawFrame& frame) {
    if (const auto event = event_in(frame)) merger_.add(number_, *event);
    if (auto message = message_in(frame)) merger_.say(number_, std::move(*message));
  });
}

// False once there is nothing more for now.
bool Connection::pass_on_complaints() {
  std::string text;
  if (ssh_.errors && !read_waiting(ssh_.errors.get(), text)) ssh_.errors = Descriptor();
  merger_.add(number_, Merger::kSshMessages, text);
  return !text.empty();
}

Failure Connection::ended_early() {
  const std::optional<int> status = ssh_.end(kTimeToExit);
  if (is_greeted_) {
    return Failure(
        "the link was lost, or tapvm-run was killed",
        state_ == State::kRunning ? "the script ends there, and its last output is lost" : "");
  }
  if (status == kStatusOfSshFailure) {
    return Failure("ssh could not log in",
                   fmt::format("try `ssh {}`; with several devices, it must need no password and "
                               "ask no question",
                               address()));
  }
  return Failure("tapvm-run did not start there",
                 "install it in /usr/bin on the device, or name it with --remote-command");
}

}  // namespace tapvm::loader
