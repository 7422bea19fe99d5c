// SPDX-License-Identifier: GPL-2.0-or-later
// Usage: core-plain [--benchmark_OPTION]... THREADS FILE.tvm...
//
// Fires each file's probes in a loop, from 1 to THREADS threads that stand for CPUs.
#include <benchmark/benchmark.h>
#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <vector>

#include "bytecode/runtime/machine.h"

namespace {

class LoadedProgram {
 public:
  LoadedProgram(const std::filesystem::path& file, u32 cpus) {
    std::ifstream stream(file, std::ios::binary);
    if (!stream) throw std::runtime_error(fmt::format("cannot read {}", file.string()));
    const std::string bytes(std::istreambuf_iterator<char>(stream), {});
    const tvm_host host{
        .owner = this,
        .cpus = cpus,
        .memory_limit = u64{1} << 30,
        .wake =
            [](void* self, bool urgent) {
              if (urgent) of(self).wants_reader_ = true;
            },
        .wait_for_reader = [](void* self) { return of(self).discard_output(), true; },
        .breathe = [](void*) { return true; },
        .growth_limit = 0,
        .ask_for_room = nullptr,
        .between_hits = nullptr,
        .targets = nullptr};
    tvm_parameters parameters{};
    tvm_default_parameters(&parameters);
    parameters.overload_percent = 0;
    tvm_refusal refusal{};
    machine_ = tvm_machine_create(bytes.data(), bytes.size(), &parameters, &host, &refusal);
    if (!machine_) throw std::runtime_error(fmt::format("{}: {}", file.string(), refusal.reason));
    records_.resize(parameters.ring_size);

    const tvm_image& image = *tvm_machine_image(machine_);
    for (u32 site = 0; site < image.site_count; ++site) {
      const u32 kind = image.sites[site].kind;
      if (kind == TVM_PROBE_KPROBE || kind == TVM_PROBE_KRETPROBE) sites_.push_back(site);
    }
    tvm_machine_begin(machine_);
  }
  LoadedProgram(const LoadedProgram&) = delete;
  LoadedProgram& operator=(const LoadedProgram&) = delete;
  ~LoadedProgram() { tvm_machine_destroy(machine_); }

  // What one call of the probed function does.
  void fire(u32 cpu) {
    for (const u32 site : sites_) tvm_machine_fire_on(machine_, site, cpu);
    if (wants_reader_.load(std::memory_order_relaxed)) discard_output();
  }

  // A program that has stopped or lost anything would seem quick.
  bool is_sound() const {
    tvm_status status{};
    tvm_machine_status(machine_, &status);
    return !sites_.empty() && status.state == TVM_STATE_RUNNING && status.errors == 0 &&
           status.skipped[TVM_SKIP_LOCK] == 0 && status.records_dropped == 0;
  }

 private:
  static LoadedProgram& of(void* self) { return *static_cast<LoadedProgram*>(self); }

  void discard_output() {
    const std::lock_guard lock(reading_);
    wants_reader_ = false;
    tvm_machine_read(machine_, records_.data(), records_.size());
  }

  tvm_machine* machine_ = nullptr;
  std::vector<u32> sites_;
  std::atomic<bool> wants_reader_ = false;
  std::mutex reading_;
  std::vector<char> records_;
};

std::vector<int> allowed_cpus() {
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof(allowed), &allowed);
  std::vector<int> cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &allowed)) cpus.push_back(cpu);
  }
  return cpus;
}

void time_hits(benchmark::State& state, LoadedProgram& program, const std::vector<int>& cpus) {
  const auto index = static_cast<u32>(state.thread_index());
  cpu_set_t only;
  CPU_ZERO(&only);
  if (index < cpus.size()) CPU_SET(cpus[index], &only);
  if (sched_setaffinity(0, sizeof(only), &only) != 0) {
    state.SkipWithError("this machine has no CPU for each thread");
  }
  for ([[maybe_unused]] auto turn : state) program.fire(index);
  if (!program.is_sound()) state.SkipWithError("the script failed, or lost hits or output");
}

}  // namespace

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  const int threads = argc > 2 ? std::atoi(argv[1]) : 0;
  if (threads < 1) throw std::runtime_error("give [--benchmark_OPTION]... THREADS FILE.tvm...");
  const std::vector<int> cpus = allowed_cpus();
  for (const std::filesystem::path file : std::vector(argv + 2, argv + argc)) {
    // With room for two CPUs at least, as on any machine that needs locks.
    const auto program = std::make_shared<LoadedProgram>(file, std::max(threads, 2));
    benchmark::RegisterBenchmark(file.stem().c_str(), [program, &cpus](benchmark::State& state) {
      time_hits(state, *program, cpus);
    })->DenseThreadRange(1, threads);
  }
  benchmark::RunSpecifiedBenchmarks();
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}: {}\n", argv[0], error.what());
  return 1;
}
