// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/native/engines.hpp"

#include <fmt/core.h>

#include "kvm-module/tapvm.h"
#include "loader/base/files.hpp"
#include "loader/base/text.hpp"
#include "loader/native/profile.hpp"

namespace tapvm::loader {

namespace {

constexpr std::chrono::milliseconds kLookInterval{500};
// A handler is hot if it is hit this often.
constexpr std::chrono::milliseconds kHotPeriod{1};

Failure no_native_part(const Program& program) {
  return Failure(fmt::format("{} has no native code", program.name()),
                 "compile it with `tapvm -p4 --native`");
}

}  // namespace

Engines::Engines(const Program& program, const EngineOptions& options, bool in_kernel,
                 Messages& messages)
    : options_(options),
      messages_(messages),
      required_(requires_native(program, options, in_kernel)) {
  const bool asked = options.native != NativeUse::kIfCarried || !options.module_path.empty();
  if (!in_kernel) {
    if (asked) messages.warning("--runtime=user has no native engine, so the bytecode runs");
    return;
  }
  remove_idle_native_modules();
  if (!asked && !required_ && options.engine != TVM_ENGINE_AUTO) return;
  module_ = options.module_path.empty() ? std::string(program.native_module())
                                        : read_file(options.module_path, TVM_MAX_FILE_SIZE);
  watching_ = options.native == NativeUse::kWhenHot && !required_;
  if (!module_.empty() || (watching_ && options.build)) return;
  if (required_) throw no_native_part(program);
  if (asked) give_up(no_native_part(program));
}

tvm_engine Engines::first_engine() const {
  return required_ ? TVM_ENGINE_INTERPRETER : options_.engine;
}

void Engines::prepare(const Program& program, Session& session) {
  program_ = &program;
  session_ = &session;
  last_look_ = Clock::now();
  if (!watching_ && !module_.empty()) load_at_start();
  if (options_.engine == TVM_ENGINE_JIT || options_.engine == TVM_ENGINE_NATIVE) {
    require_named_engine();
  }
}

void Engines::load_at_start() {
  try {
    loaded_.load(std::exchange(module_, {}), session_->output_descriptor());
    messages_.detail("Pass 5: loaded the native module.");
  } catch (const Failure& failure) {
    if (required_) throw;
    give_up(failure);
  }
}

void Engines::require_named_engine() {
  const std::vector<tvm_site_report> reports = session_->site_reports();
  for (std::size_t site = 0; site < reports.size(); ++site) {
    const tvm_site& declared = program_->sites()[site];
    if (reports[site].engine == options_.engine &&
        (declared.entry_handler == 0 || reports[site].entry_engine == options_.engine)) {
      continue;
    }
    throw Failure(fmt::format("the {} engine has no code for probe {}",
                              engine_name(options_.engine), program_->text(declared.point)),
                  "without --engine, such a probe runs on another engine");
  }
}

Deadline Engines::next_look() const {
  if (!watching_) return std::nullopt;
  return (pending_ ? Clock::now() : last_look_) + kLookInterval;
}

void Engines::advance() try {
  if (!watching_) return;
  if (!pending_ && Clock::now() >= last_look_ + kLookInterval) {
    std::vector<u32> hot = newly_hot();
    if (hot.empty()) return;
    if (!module_.empty()) {
      watching_ = false;
      return swap_in(std::exchange(module_, {}));
    }
    messages_.detail(fmt::format("Pass 5: building {}.", count_of(hot.size(), "hot handler")));
    pending_ = options_.build(*program_, std::move(hot));
  }
  if (pending_ && pending_->is_ready()) swap_in(std::exchange(pending_, nullptr)->take());
} catch (const Failure& failure) {
  give_up(failure);
}

std::vector<u32> Engines::newly_hot() {
  const Clock::time_point now = Clock::now();
  const auto least = static_cast<u64>((now - std::exchange(last_look_, now)) / kHotPeriod);
  const u64 all_hits = session_->status().hits;
  const bool is_busy = all_hits - std::exchange(hits_at_last_look_, all_hits) >= least;
  // A script may have many thousands of sites, so an idle one is not asked about them.
  if (!is_busy) {
    site_hits_at_last_look_.clear();
    return {};
  }
  std::vector<u64> totals;
  std::vector<u64> recent;
  for (const tvm_site_report& report : session_->site_reports()) {
    const bool counts = report.engine != TVM_ENGINE_NATIVE && !site_hits_at_last_look_.empty();
    recent.push_back(counts ? report.estimated_hits - site_hits_at_last_look_[totals.size()] : 0);
    totals.push_back(report.estimated_hits);
  }
  site_hits_at_last_look_ = std::move(totals);
  return hot_handlers(*program_, recent, least);
}

void Engines::swap_in(std::string module) {
  const std::vector<tvm_site_report> before = session_->site_reports();
  loaded_.load(std::move(module), session_->output_descriptor());
  const std::vector<tvm_site_report> after = session_->site_reports();
  std::size_t swapped = 0;
  for (std::size_t site = 0; site < after.size(); ++site) {
    if (after[site].engine == before[site].engine) continue;
    swaps_[site] = after[site];
    swaps_[site].engine = before[site].engine;
    ++swapped;
  }
  messages_.detail(fmt::format("Pass 5: native code took over {}.", count_of(swapped, "probe")));
  if (loaded_.count() == TAPVM_MAX_NATIVE_MODULES) watching_ = false;
}

void Engines::give_up(const Failure& failure) {
  watching_ = false;
  pending_.reset();
  messages_.warning(fmt::format("running the bytecode: {}", failure.what()), failure.hint());
}

}  // namespace tapvm::loader
