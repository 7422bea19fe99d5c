// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <poll.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "loader/base/failure.hpp"
#include "loader/remote/link.hpp"
#include "loader/remote/merger.hpp"
#include "loader/remote/ssh.hpp"

namespace tapvm::loader {

// Devices with equal ones can share a program.
struct DeviceKernel {
  std::string machine;
  std::string release;
  std::string version;
  std::string build_id;  // In hex; "" if it has none.

  bool operator==(const DeviceKernel&) const = default;
};

struct Fetched {
  Found found = Found::kNothing;
  std::string contents;
};

struct DeviceJob {
  std::string_view program;
  std::vector<std::string> arguments;        // Of tapvm-run.
  std::vector<std::string> event_arguments;  // More, for a device that sends events.
};

// The host's end of the link to one device. Whatever goes wrong is said, and ends only this.
class Connection {
 public:
  enum class State : std::uint8_t { kConnecting, kIdle, kFetching, kRunning, kOver };
  static constexpr std::size_t kWatches = 3;

  // `number` is the device's to the merger.
  Connection(std::size_t number, std::vector<std::string> command, Merger& merger);

  std::size_t number() const { return number_; }
  const std::string& address() const { return merger_.address(number_); }
  State state() const { return state_; }
  bool has_failed() const { return has_failed_; }
  // Once it has connected.
  const DeviceKernel& kernel() const { return kernel_; }

  // `known` is the fingerprint of a copy that this machine has, or "".
  void request(const std::string& path, const std::string& known);
  Fetched take_answer() { return std::exchange(fetched_, {}); }
  void run(const DeviceJob& job, std::chrono::seconds patience);
  // Any thread may.
  void tell(Word word) { link_.send(word); }
  void fail(const Failure& failure);

  void watch(std::vector<pollfd>& watches);
  // Acts on what poll() found after this long. Returns how long the device has owed a word.
  Clock::duration advance(std::span<const pollfd> watches, Clock::duration waited);

 private:
  void hear(const Link::Said& said);
  void hear_events(std::string& stream, std::string_view piece);
  bool pass_on_complaints();
  Failure ended_early();
  void close();

  std::size_t number_;
  Merger& merger_;
  SshProcess ssh_;
  Link link_;
  State state_ = State::kConnecting;
  bool is_greeted_ = false;
  bool sends_text_ = false;
  bool has_failed_ = false;
  Clock::duration silence_{};
  DeviceKernel kernel_;
  Fetched fetched_;
  // The frames of which only a part has come.
  std::string events_;
  std::string messages_;
};

}  // namespace tapvm::loader
