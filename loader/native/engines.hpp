// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "loader/base/messages.hpp"
#include "loader/native/module.hpp"
#include "loader/native/options.hpp"
#include "loader/session/session.hpp"

namespace tapvm::loader {

// What a site had done when native code took it over from another engine.
using Swaps = std::map<std::size_t, tvm_site_report>;

// Gets a session's handlers onto the engines that were asked for. It must outlive the session.
class Engines {
 public:
  // Throws if the program cannot run with these options.
  Engines(const Program& program, const EngineOptions& options, bool in_kernel, Messages& messages);

  // What to load the bytecode for.
  tvm_engine first_engine() const;
  // Before the session starts. `program` is the one that it has loaded.
  void prepare(const Program& program, Session& session);

  // For --native=hot: call advance() at this time, and after any SIGCHLD.
  Deadline next_look() const;
  void advance();
  // Abandons a build, which advance() will start again if it is still wanted.
  void interrupt() { pending_.reset(); }

  const Swaps& swaps() const { return swaps_; }

 private:
  void load_at_start();
  void require_named_engine();
  std::vector<u32> newly_hot();
  void swap_in(std::string module);
  void give_up(const Failure& failure);

  const EngineOptions& options_;
  Messages& messages_;
  bool required_;
  std::string module_;  // Made beforehand, and not loaded yet.
  NativeModules loaded_;
  const Program* program_ = nullptr;
  Session* session_ = nullptr;

  bool watching_ = false;
  Clock::time_point last_look_;
  u64 hits_at_last_look_ = 0;
  std::vector<u64> site_hits_at_last_look_;
  std::unique_ptr<PendingModule> pending_;
  Swaps swaps_;
};

}  // namespace tapvm::loader
