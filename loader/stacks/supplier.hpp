// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "loader/base/messages.hpp"
#include "loader/base/waiting_thread.hpp"
#include "loader/program/program.hpp"
#include "loader/session/stack_channel.hpp"
#include "loader/stacks/known_file.hpp"
#include "loader/stacks/likely_files.hpp"

namespace tapvm::loader {

// The thread that gives the module a table for each file that hits meet.
class Supplier {
 public:
  Supplier(const Program& program, StackChannel channel, LikelyFiles likely, Messages& messages);
  Supplier(const Supplier&) = delete;
  Supplier& operator=(const Supplier&) = delete;
  ~Supplier() { pause(); }

  void resume();
  // Ends the thread.
  void pause() { thread_.end(); }
  // Waits a while for the tables of the likely files, or until `requests` is readable.
  void prepare(int requests);

  // These two wait for the thread to catch up with the hits, and are for one other thread at a
  // time. Null if the file is not known.
  KnownFile* file(u32 number);
  std::optional<std::string> completed_stack(u32 number);

 private:
  void run();
  bool serve_met_file();
  bool serve_likely_file();
  bool serve(u32 number, const Descriptor& file, KnownFile known, u32 pid);
  void remember(u32 number, KnownFile known);
  static KnownFile carried_file(tvm_bytes table);
  void await(const std::function<bool()>& is_done);

  const unsigned needs_;
  std::vector<tvm_bytes> carried_tables_;
  const std::chrono::seconds patience_;
  StackChannel channel_;
  Messages& messages_;
  std::optional<TruncationGuard> guard_;
  // The thread's own.
  LikelyFiles likely_;
  std::size_t symbol_memory_ = 0;
  std::set<std::string> without_room_;

  std::mutex mutex_;
  std::map<u32, KnownFile> files_;
  unsigned questions_ = 0;
  unsigned answered_ = 0;  // Of those, how many came before it last found no file waiting.
  bool is_prepared_ = false;
  std::condition_variable progress_;
  WaitingThread thread_;
};

}  // namespace tapvm::loader
