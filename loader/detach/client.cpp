// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/detach/client.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdlib>

#include "loader/base/files.hpp"
#include "loader/base/text.hpp"
#include "loader/detach/protocol.hpp"
#include "loader/detach/session_name.hpp"
#include "loader/run/signals.hpp"

namespace tapvm::loader {

namespace {

constexpr std::size_t kReadSize = std::size_t{64} << 10;

class Client {
 public:
  // Output is discarded if `output` is null.
  Client(const std::string& name, const OutputOptions* output, Messages& messages)
      : name_(name), output_(output), messages_(messages) {}

  int run() {
    source_ = name_.connect();
    if (source_) {
      order(output_ != nullptr ? Order::kAttach : Order::kRemove);
      if (const auto status = follow()) return *status;
      if (greeted_) throw cut_off();
      // It ended just as we called.
    }
    if (!is_regular_file(name_.remains_path())) throw no_such_session();
    source_ = open_to_read(name_.remains_path());
    const auto status = follow();
    if (!status) throw cut_off();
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
      while (const auto frame = take_frame(received)) status = show(*frame);
    }
    // Even no stacks make a picture.
    if (status && output_ != nullptr && is_of_stacks(output_->format)) write({});
    if (destination_) destination_->close();
    return status;
  }

  void obey(unsigned requests) {
    if ((requests & kStopRequest) != 0) order(Order::kStop);
    if ((requests & kDetachRequest) != 0) order(Order::kDetach);
    if ((requests & kSwitchFileRequest) != 0 && destination_) destination_->switch_file();
  }

  std::optional<int> show(const Frame& frame) {
    if (!greeted_ && (frame.kind != Frame::kGreeting || frame.text != kGreeting)) {
      throw Failure(
          fmt::format("session {} does not speak this release's protocol", name_.text()),
          "use the tapvm-run of the release that started it, or remove " + name_.remains_path());
    }
    greeted_ = true;
    switch (frame.kind) {
      case Frame::kGreeting:
        messages_.detail("Attached to " + name_.text() + ".");
        break;
      case Frame::kJson:
        is_json_ = true;
        break;
      case Frame::kOutput:
        write(frame.text);
        break;
      case Frame::kMessage:
        pass_on(frame.text);
        break;
      case Frame::kBusy:
        throw Failure(fmt::format("another tapvm-run is attached to {}", name_.text()),
                      "detach that one first, with Ctrl-\\ or SIGQUIT");
      case Frame::kDetached:
        messages_.note(name_.detached_notice());
        return EXIT_SUCCESS;
      case Frame::kEnded:
        return output_ != nullptr && !frame.text.empty() ? frame.text[0] : EXIT_SUCCESS;
    }
    return std::nullopt;
  }

  // The file is made only now, so that being turned away destroys nothing.
  void write(std::string_view text) {
    if (output_ == nullptr) return;
    if (!destination_) {
      destination_ = open_text_destination(*output_, &messages_);
      if (!is_json_) destination_ = encoded_as(output_->format, std::move(destination_));
    }
    destination_->write(0, text);
    destination_->flush();
  }

  void pass_on(std::string_view message) {
    messages_.style().json && !is_json_ ? messages_.note(message) : messages_.pass_on(message);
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
  const OutputOptions* output_;
  Messages& messages_;
  Signals signals_;
  Descriptor source_;
  std::unique_ptr<Destination> destination_;
  bool greeted_ = false;
  bool is_json_ = false;
};

}  // namespace

int attach_to_session(const std::string& name, const OutputOptions& output, Messages& messages) {
  check_output_options(output);
  return Client(name, &output, messages).run();
}

int remove_sessions(const std::string& name, Messages& messages) {
  int status = EXIT_SUCCESS;
  for (const std::string& each : name == "*" ? SessionName::all() : std::vector{name}) {
    try {
      Client(each, nullptr, messages).run();
    } catch (const Failure& failure) {
      messages.error(failure);
      status = EXIT_FAILURE;
    }
  }
  return status;
}

}  // namespace tapvm::loader
