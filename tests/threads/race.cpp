// SPDX-License-Identifier: GPL-2.0-or-later
// Usage: race FILE.tvm THREADS HITS
//
// Hosts a program as the module does, with a thread for each CPU, the reader and the grower.
// Prints how many records were read or dropped, and fails if the script has an error.
#include <fmt/core.h>

#include <atomic>
#include <cstring>
#include <fstream>
#include <iterator>
#include <latch>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "bytecode/runtime/machine.h"

namespace {

constexpr int kHitsPerTick = 50;

class Host {
 public:
  Host(const std::string& file, u32 cpus) : cpus_(cpus) {
    const tvm_host host{.owner = this,
                        .cpus = cpus,
                        .memory_limit = u64{1} << 30,
                        .wake = [](void*, bool) {},
                        .wait_for_reader = [](void*) { return std::this_thread::yield(), true; },
                        .breathe = [](void*) { return true; },
                        // So little that arrays start small, and have to grow under the hits.
                        .growth_limit = u64{16} << 20,
                        .ask_for_room = [](void* self, bool) { of(self).ask_for_room(); },
                        .between_hits = between_hits,
                        .targets = nullptr};
    tvm_parameters parameters{};
    tvm_default_parameters(&parameters);
    parameters.flags |= TVM_RUN_GROWING_ARRAYS;
    parameters.overload_percent = 0;
    parameters.lock_wait_us = TVM_UNLIMITED;
    parameters.ring_size = 0;
    tvm_refusal refusal{};
    machine_ = tvm_machine_create(file.data(), file.size(), &parameters, &host, &refusal);
    if (machine_ == nullptr) throw std::runtime_error(refusal.reason);
    buffer_.resize(parameters.ring_size);
  }
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;
  ~Host() { tvm_machine_destroy(machine_); }

  u64 run(int hits) {
    {
      const std::jthread reader([this](const std::stop_token& stop) {
        while (!stop.stop_requested() || tvm_machine_has_output(machine_)) read();
      });
      tvm_machine_begin(machine_);
      fire_everywhere(hits);
      tvm_machine_stop(machine_, TVM_STOP_LOADER);
      tvm_machine_end(machine_);
    }
    if (tvm_error error{}; tvm_machine_take_error(machine_, &error)) {
      throw std::runtime_error(error.message);
    }
    if (!is_in_order_) throw std::runtime_error("records came out of order");
    tvm_status status{};
    tvm_machine_status(machine_, &status);
    return records_ + status.records_dropped;
  }

 private:
  static Host& of(void* self) { return *static_cast<Host*>(self); }

  // The core gives this callback no owner, so the grower's thread says whose it is.
  static Host*& grower_of_this_thread() {
    thread_local Host* host = nullptr;
    return host;
  }

  static void between_hits(void (*work)(void*), void* data) {
    std::vector<std::unique_lock<std::mutex>> held;
    for (std::mutex& cpu : grower_of_this_thread()->cpus_) held.emplace_back(cpu);
    work(data);
  }

  void ask_for_room() { wants_room_.store(true, std::memory_order_relaxed); }

  void fire_everywhere(int hits) {
    const std::jthread grower([this](const std::stop_token& stop) {
      grower_of_this_thread() = this;
      for (; !stop.stop_requested(); std::this_thread::yield()) {
        if (!wants_room_.load(std::memory_order_relaxed)) continue;
        tvm_machine_grow_arrays(machine_, 0);
        wants_room_.store(false, std::memory_order_relaxed);
      }
    });
    std::latch start(std::ssize(cpus_));  // So that they also race to add the first keys.
    std::vector<std::jthread> threads;
    for (u32 cpu = 0; cpu < cpus_.size(); ++cpu) {
      threads.emplace_back([this, cpu, hits, &start] {
        start.arrive_and_wait();
        for (int hit = 1; hit <= hits; ++hit) {
          fire(TVM_PROBE_KPROBE, cpu);
          if (hit % kHitsPerTick == 0) fire(TVM_PROBE_TIMER, cpu);
        }
      });
    }
  }

  // Relaxed operations order nothing, so the host hides no race between two CPUs' hits.
  void fire(u32 kind, u32 cpu) {
    while (wants_room_.load(std::memory_order_relaxed)) std::this_thread::yield();
    const std::lock_guard running(cpus_[cpu]);
    const tvm_image& image = *tvm_machine_image(machine_);
    for (u32 site = 0; site < image.site_count; ++site) {
      if (image.sites[site].kind == kind) tvm_machine_fire_on(machine_, site, cpu);
    }
  }

  void read() {
    const long size = tvm_machine_read(machine_, buffer_.data(), buffer_.size());
    tvm_record record{};
    for (long at = 0; at < size; at += record.size) {
      std::memcpy(&record, &buffer_[at], sizeof record);
      is_in_order_ &= record.sequence == records_++;
    }
    std::this_thread::yield();
  }

  std::vector<std::mutex> cpus_;
  tvm_machine* machine_ = nullptr;
  std::atomic<bool> wants_room_ = false;
  std::vector<char> buffer_;
  u64 records_ = 0;
  bool is_in_order_ = true;
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) throw std::runtime_error("give FILE.tvm THREADS HITS");
  std::ifstream file(argv[1], std::ios::binary);
  Host host(std::string(std::istreambuf_iterator<char>(file), {}),
            static_cast<u32>(std::stoul(argv[2])));
  fmt::print("{}\n", host.run(std::stoi(argv[3])));
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}: {}\n", argv[0], error.what());
  return 1;
}
