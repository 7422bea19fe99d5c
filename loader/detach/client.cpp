// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/detach/client.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdlib>

#include "loader/base/files.hpp"
#include "loader/base/json.hpp"
#include "loader/base/signals.hpp"
#include "loader/base/text.hpp"
#include "loader/detach/protocol.hpp"
#include "loader/detach/session_name.hpp"
#include "loader/events/wire.hpp"
#include "loader/output/output.hpp"

namespace tapvm::loader {

namespace {

constexpr std::size_t kReadSize = std::size_t{64} << 10;

class Client {
 public:
  // Output is discarded if `output` is empty.
  Client(const std::string& name, std::optional<OutputOptions> output, Messages& messages)
      : name_(name), output_(std::move(output)), messages_(messages) {}

  int run(Order first) {
    is_dump_ = first == Order::kDump;
    source_ = name_.connect();
    if (source_) {
      order(first);
      if (const auto status = follow()) return *status;
      if (greeted_) throw cut_off();
      if (is_dump_ && name_.connect()) {
        throw Failure(fmt::format("session {} is of a release that cannot dump", name_.text()),
                      fmt::format("read it with `tapvm-run -A {}`", name_.text()));
      }
      // It ended just as we called.
    }
    if (!is_regular_file(name_.remains_path())) throw no_such_session();
    source_ = open_to_read(name_.remains_path());
    const auto status = follow();
    if (!status) throw cut_off();
    if (is_dump_) return EXIT_SUCCESS;
    ::unlink(name_.remains_path().c_str());
    return *status;
  }

 private:
  void order(Order order) const { ::send(source_.get(), &order, 1, MSG_NOSIGNAL); }

  // The exit status, or nothing if the frames end before their last.
  std::optional<int> follow() {
    std::string received;
    std::optional<int> status;
    for (;;) {
      const unsigned ready = wait_for({{signals_.descriptor(), POLLIN}, {source_.get(), POLLIN}});
      if ((ready & 1) != 0) obey(signals_.take());
      if ((ready & 2) == 0) continue;
      if (!read_some(source_.get(), received, kReadSize, "session " + name_.text())) break;
      // The session has room for one client, so a slow reader of the dump must not hold that.
      while (is_dump_ && read_some(source_.get(), received, kReadSize, "session " + name_.text())) {
      }
      take_frames(received, "the detached session",
                  [&](const RawFrame& frame) { status = show(frame); });
      if (sink_) sink_->flush();
    }
    // Even no stacks make a picture.
    if (status && output_ && is_one_document(output_->format)) write({Print{}});
    if (sink_) sink_->close();
    return status;
  }

  void obey(unsigned requests) {
    if (is_dump_ && (requests & kStopRequest) != 0) throw Failure("the dump was interrupted");
    if ((requests & kStopRequest) != 0) order(Order::kStop);
    if ((requests & kDetachRequest) != 0) order(Order::kDetach);
    if ((requests & kSwitchFileRequest) != 0 && sink_) sink_->switch_file();
  }

  std::optional<int> show(const RawFrame& frame) {
    if (!greeted_) {
      greet(frame);
    } else if (const auto event = event_in(frame)) {
      write(*event);
    } else if (const auto message = message_in(frame)) {
      if (sink_) sink_->flush();
      messages_.say(*message);
    } else {
      return heed(static_cast<Signal>(frame.kind), frame.text);
    }
    return std::nullopt;
  }

  void greet(const RawFrame& frame) {
    is_rendered_ = frame.text == kFirstGreeting;
    if (static_cast<Signal>(frame.kind) != Signal::kGreeting ||
        (frame.text != kGreeting && !is_rendered_)) {
      throw Failure(
          fmt::format("session {} does not speak this release's protocol", name_.text()),
          "use the tapvm-run of the release that started it, or remove " + name_.remains_path());
    }
    greeted_ = true;
    messages_.detail("Attached to " + name_.text() + ".");
  }

  std::optional<int> heed(Signal signal, std::string_view text) {
    switch (signal) {
      case Signal::kGreeting:
        break;
      case Signal::kJson:
        stay_in_json();
        break;
      case Signal::kRenderedMessage:
        messages_.style().json ? messages_.note(text) : messages_.pass_on(text);
        break;
      case Signal::kBusy:
        throw Failure(fmt::format("another tapvm-run is attached to {}", name_.text()),
                      "detach that one first, with Ctrl-\\ or SIGQUIT");
      case Signal::kDetached:
        messages_.note(name_.detached_notice());
        return EXIT_SUCCESS;
      case Signal::kDumped:
        return EXIT_SUCCESS;
      case Signal::kEnded:
        return output_ && !text.empty() ? text[0] : EXIT_SUCCESS;
    }
    return std::nullopt;
  }

  // Unless stacks or a timeline are asked for. What is JSON already is passed on as text.
  void stay_in_json() {
    if (output_ && is_one_document(output_->format)) return;
    if (output_) output_->format = is_rendered_ ? Format::kText : Format::kJson;
    messages_.set_style({.json = !is_rendered_});
  }

  // The file is made only now, so that being turned away destroys nothing.
  void write(const Event& event) {
    if (!output_) return;
    if (!sink_) sink_ = open_output(*output_, messages_);
    sink_->take(event);
  }

  Failure cut_off() const {
    return Failure(fmt::format("session {} was cut off before its end", name_.text()));
  }

  Failure no_such_session() const {
    const std::vector<std::string> names = SessionName::all();
    return Failure(fmt::format("there is no detached session called {}", name_.text()),
                   names.empty()
                       ? "you have none: one that ends with nothing unread leaves no trace"
                       : "yours are: " + join(names, ", "));
  }

  SessionName name_;
  std::optional<OutputOptions> output_;
  Messages& messages_;
  Signals signals_;
  Descriptor source_;
  std::unique_ptr<EventSink> sink_;
  bool is_dump_ = false;
  bool greeted_ = false;
  bool is_rendered_ = false;  // By a session of version 1.
};

}  // namespace

int attach_to_session(const std::string& name, const OutputOptions& output, Messages& messages) {
  check_output_options(output);
  return Client(name, output, messages).run(Order::kAttach);
}

int dump_session(const std::string& name, const OutputOptions& output, Messages& messages) {
  check_output_options(output);
  return Client(name, output, messages).run(Order::kDump);
}

int list_sessions(Messages& messages) {
  const std::vector<std::string> names = SessionName::all();
  std::size_t width = 0;
  for (const std::string& name : names) width = std::max(width, name.size());
  for (const std::string& name : names) {
    const char* state = SessionName(name).connect() ? "running" : "ended";
    write_standard_output(messages.style().json
                              ? JsonObject("session").text("name", name).text("state", state).line()
                              : fmt::format("{:{}}  {}\n", name, width, state));
  }
  return EXIT_SUCCESS;
}

int remove_sessions(const std::string& name, Messages& messages) {
  const Style style = messages.style();  // A session in JSON changes it.
  int status = EXIT_SUCCESS;
  for (const std::string& each : name == "*" ? SessionName::all() : std::vector{name}) {
    try {
      messages.set_style(style);
      Client(each, std::nullopt, messages).run(Order::kRemove);
    } catch (const Failure& failure) {
      messages.error(failure);
      status = EXIT_FAILURE;
    }
  }
  return status;
}

}  // namespace tapvm::loader
