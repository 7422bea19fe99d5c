// SPDX-License-Identifier: GPL-2.0-or-later
#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>

#include "bytecode/runtime/machine.h"
#include "loader/session/session.hpp"
#include "loader/session/timers.hpp"

namespace tapvm::loader {

namespace {

// Timers that never catch up must not keep signals waiting.
constexpr std::chrono::milliseconds kLongestBurst{20};

void require_user_sites(const Program& program) {
  for (const tvm_site& site : program.sites()) {
    if (site.kind == TVM_PROBE_BEGIN || site.kind == TVM_PROBE_END ||
        site.kind == TVM_PROBE_ERROR || site.kind == TVM_PROBE_TIMER ||
        site.kind == TVM_PROBE_INPUT) {
      continue;
    }
    throw Failure(
        fmt::format("probe {} needs the kernel", program.text(site.point)),
        "--runtime=user has only begin, end, error, input and interval timer probes: leave it out");
  }
}

u64 half_of_memory() {
  const u64 bytes = static_cast<u64>(::sysconf(_SC_PHYS_PAGES)) * ::sysconf(_SC_PAGESIZE);
  return std::min<u64>(bytes, SIZE_MAX) / 2;
}

// Handlers run on the controlling thread, as CPU 0.
class UserSession final : public Session {
 public:
  UserSession(const Program& program, tvm_parameters& parameters) : program_(program) {
    require_user_sites(program);
    host_.owner = this;
    host_.cpus = 1;
    host_.memory_limit = host_.growth_limit = half_of_memory();
    host_.wake = [](void* self, bool) { static_cast<UserSession*>(self)->announce_output(); };
    host_.wait_for_reader = [](void* self) {
      return static_cast<UserSession*>(self)->await_read();
    };
    host_.breathe = [](void*) { return true; };

    tvm_refusal refusal{};
    machine_ = tvm_machine_create(program.bytes().data(), program.bytes().size(), &parameters,
                                  &host_, &refusal);
    if (machine_ == nullptr) throw program.refused(refusal);
  }
  ~UserSession() override { tvm_machine_destroy(machine_); }

  bool start() override {
    tvm_machine_begin(machine_);
    timers_ = Timers(program_.sites(), Clock::now());
    return true;
  }

  void wait(int requests, int input, Deadline deadline) override {
    if (needs_attention()) return;
    const Deadline due = timers_.next_due();
    wait_for({{requests, POLLIN}, {input, POLLIN}},
             due && (!deadline || *due < *deadline) ? due : deadline);
    fire_timers(deadline);
  }

  void input(u32 site, std::string_view text) override {
    tvm_machine_input(machine_, site, text.data(), static_cast<u32>(text.size()));
  }

  void stop() override {
    tvm_machine_stop(machine_, TVM_STOP_LOADER);
    tvm_machine_end(machine_);
  }

  tvm_status status() override {
    tvm_status status{};
    tvm_machine_status(machine_, &status);
    return status;
  }

  std::optional<tvm_error> take_error() override {
    tvm_error error{};
    if (!tvm_machine_take_error(machine_, &error)) return std::nullopt;
    return error;
  }

  std::vector<tvm_site_report> site_reports() override {
    std::vector<tvm_site_report> reports(program_.sites().size());
    for (u32 site = 0; site < reports.size(); ++site) {
      tvm_machine_site_report(machine_, site, &reports[site]);
    }
    return reports;
  }

  int output_descriptor() const override { return output_bell_.descriptor(); }

  std::optional<std::size_t> read(std::span<std::byte> buffer) override {
    output_bell_.silence();
    output_announced_ = false;
    const long size = tvm_machine_read(machine_, buffer.data(), buffer.size());
    if (size < 0) return std::nullopt;
    if (tvm_machine_has_output(machine_)) announce_output();

    const std::lock_guard lock(mutex_);
    ++reads_;
    was_read_.notify_one();
    return static_cast<std::size_t>(size);
  }

 private:
  bool needs_attention() const {
    return tvm_machine_state(machine_) != TVM_STATE_RUNNING || tvm_machine_has_error(machine_);
  }

  void fire_timers(Deadline deadline) {
    const Clock::time_point burst_end = Clock::now() + kLongestBurst;
    for (auto now = Clock::now(); now < burst_end && !needs_attention(); now = Clock::now()) {
      const auto tick = timers_.take_due(deadline ? std::min(now, *deadline) : now);
      if (!tick) return;
      if (tick->missed != 0) tvm_machine_skip(machine_, tick->site, TVM_SKIP_TIMER, tick->missed);
      tvm_machine_fire(machine_, tick->site);
    }
  }

  void announce_output() {
    if (!output_announced_.exchange(true)) output_bell_.ring();
  }

  bool await_read() {
    std::unique_lock lock(mutex_);
    const u64 seen = reads_;
    output_bell_.ring();
    was_read_.wait(lock, [&] { return reads_ != seen; });
    return true;
  }

  const Program& program_;
  tvm_host host_{};
  tvm_machine* machine_ = nullptr;
  Timers timers_;

  Bell output_bell_;
  std::atomic<bool> output_announced_ = false;
  std::mutex mutex_;
  std::condition_variable was_read_;
  u64 reads_ = 0;
};

}  // namespace

std::unique_ptr<Session> open_user_session(const Program& program, tvm_parameters& parameters) {
  return std::make_unique<UserSession>(program, parameters);
}

}  // namespace tapvm::loader
