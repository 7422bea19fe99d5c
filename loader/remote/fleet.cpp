// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/remote/fleet.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "loader/base/text.hpp"

namespace tapvm::loader {

namespace {

using State = Connection::State;

constexpr std::chrono::milliseconds kFleetTick{250};
// Devices that connect within this of the first start with it, so that their traces cover one time.
constexpr std::chrono::seconds kTimeToJoin{1};

// Several prompts at once would be answered at random.
bool may_prompt(const RemoteOptions& options) {
  return options.addresses.size() == 1;
}

}  // namespace

// Keeps the devices from giving up, even while a slow reader of the output holds this process.
class Fleet::Heartbeat {
 public:
  Heartbeat(std::deque<Connection>& devices, Clock::duration period)
      : thread_([this, &devices, period] {
          const Signals::Shield shield(Signals::Shield::kAgainstAll);
          while (wait_for({{stop_.descriptor(), POLLIN}}, Clock::now() + period) == 0) {
            for (Connection& device : devices) device.tell(Word::kAlive);
          }
        }) {}
  Heartbeat(const Heartbeat&) = delete;
  Heartbeat& operator=(const Heartbeat&) = delete;
  ~Heartbeat() {
    stop_.ring();
    thread_.join();
  }

 private:
  Bell stop_;
  std::thread thread_;
};

Fleet::Fleet(const RemoteOptions& options, Merger& merger) : options_(options), merger_(merger) {
  if (may_prompt(options)) terminal_ = Descriptor(::open("/dev/tty", O_RDONLY | O_CLOEXEC));
  if (terminal_ && ::tcgetattr(terminal_.get(), &terminal_modes_) != 0) terminal_ = Descriptor();
  for (const std::string& address : options.addresses) {
    devices_.emplace_back(devices_.size(),
                          serving_command(address, options.command, may_prompt(options)), merger);
  }
}

Fleet::~Fleet() = default;

std::vector<Fleet::Group> Fleet::gather(Signals& signals, bool waits_for_all) {
  for (Deadline departure; any_is(State::kConnecting);) {
    if (!waits_for_all && any_is(State::kIdle)) {
      if (!departure) departure = Clock::now() + kTimeToJoin;
      if (has_started() || Clock::now() >= *departure) break;
    }
    serve(signals);
    // ssh is about to be killed, perhaps at a prompt for which it has turned the echo off.
    if (is_interrupted_ && terminal_ && ::tcgetpgrp(terminal_.get()) == ::getpgrp()) {
      ::tcsetattr(terminal_.get(), TCSANOW, &terminal_modes_);
    }
    heed_interruption();
  }
  std::vector<Group> groups;
  for (Connection& device : devices_) {
    if (device.state() != State::kIdle) continue;
    const auto same = std::ranges::find(groups, device.kernel(),
                                        [](const Group& group) { return group[0]->kernel(); });
    (same != groups.end() ? *same : groups.emplace_back()).push_back(&device);
  }
  return groups;
}

Fetched Fleet::fetch(Connection& device, const std::string& path, const std::string& known,
                     Signals& signals) {
  if (device.state() != State::kIdle) return {};
  device.request(path, known);
  while (device.state() == State::kFetching && !is_interrupted_) serve(signals);
  return device.take_answer();
}

void Fleet::heed_interruption() {
  if (!is_interrupted_ && !merger_.has_failed()) return;
  const Failure interrupted("interrupted before the script was started");
  if (!has_started()) throw Failure(interrupted);
  for (Connection& device : devices_) {
    if (device.state() != State::kRunning) device.fail(interrupted);
  }
}

void Fleet::start(Connection& device, const DeviceJob& job) {
  if (device.state() != State::kIdle) return;
  merger_.open();
  device.run(job, options_.patience);
  if (heartbeat_) return;
  heartbeat_ =
      std::make_unique<Heartbeat>(devices_, Clock::duration(options_.patience) / kSignsPerSilence);
}

void Fleet::follow(Signals& signals) {
  for (bool has_told = false; any_is(State::kRunning); serve(signals)) {
    if ((is_interrupted_ || merger_.has_failed()) && !std::exchange(has_told, true)) {
      for (Connection& device : devices_) device.tell(Word::kStop);
    }
  }
}

bool Fleet::has_failures() const {
  return std::ranges::any_of(devices_, &Connection::has_failed);
}

bool Fleet::any_is(State state) const {
  return std::ranges::find(devices_, state, &Connection::state) != devices_.end();
}

void Fleet::serve(Signals& signals) {
  std::vector<pollfd> watches;
  for (Connection& device : devices_) device.watch(watches);
  watches.push_back({signals.descriptor(), POLLIN, 0});
  const Clock::time_point start = Clock::now();
  ::poll(watches.data(), watches.size(), static_cast<int>(kFleetTick.count()));
  // Time for which this process was held or suspended does not count against a device.
  const auto waited = std::min<Clock::duration>(Clock::now() - start, kFleetTick);

  const unsigned requests = signals.take();
  is_interrupted_ |= (requests & (kStopRequest | kDetachRequest)) != 0;
  if ((requests & kSwitchFileRequest) != 0) merger_.switch_file();
  for (Connection& device : devices_) {
    const auto own = std::span(watches).subspan(device.number() * Connection::kWatches);
    if (device.advance(own, waited) <= options_.patience) continue;
    const bool is_connecting = device.state() == State::kConnecting;
    if (is_connecting && terminal_) continue;  // The user may be typing.
    device.fail(
        Failure(fmt::format("no answer for {}{}", count_of(options_.patience.count(), "second"),
                            device.state() == State::kRunning ? ", so the script ends there" : ""),
                "if the device or the network is only slow, raise --remote-timeout"));
  }
  merger_.flush();
}

}  // namespace tapvm::loader
