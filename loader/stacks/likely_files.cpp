// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/stacks/likely_files.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <tuple>

#include "base/paths.hpp"
#include "bytecode/format/user_table.h"
#include "loader/base/files.hpp"
#include "loader/base/text.hpp"

namespace tapvm::loader {

namespace {

constexpr std::chrono::seconds kPatienceForTargets{30};
constexpr std::chrono::seconds kPatienceForMachine{2};

// Samples come slowly enough to be kept until their tables are there.
bool can_wait_for_tables(const Program& program) {
  constexpr unsigned kAtOnce = TVM_USER_NEEDS_SYMBOLS | TVM_USER_NEEDS_LINES |
                               TVM_USER_GIVES_ADDRESSES | TVM_USER_CANNOT_WAIT;
  const auto is_paced = [](const tvm_site& site) {
    return site.kind == TVM_PROBE_BEGIN || site.kind == TVM_PROBE_END ||
           site.kind == TVM_PROBE_ERROR || site.kind == TVM_PROBE_TIMER ||
           site.kind == TVM_PROBE_PROFILE;
  };
  return (program.user_needs() & kAtOnce) == 0 && std::ranges::all_of(program.sites(), is_paced);
}

}  // namespace

LikelyFiles::LikelyFiles(const Program& program, const base::TargetChoice& targets,
                         const std::optional<std::string>& command) {
  if (can_wait_for_tables(program)) return;
  const bool has_targets = command || targets.size() != 0;
  patience_ = has_targets ? kPatienceForTargets : kPatienceForMachine;
  for (const base::Process& process : base::Targets::look_at({}, targets).processes) {
    add_process(process);
  }
  const std::string_view prefix = setting::kLibraryPrefix;
  for (const auto& [key, value] : program.settings()) {
    if (key.starts_with(prefix)) files_.push_back({key.substr(prefix.size())});
  }
  if (command) add_programs_in(*command);
  if ((program.user_needs() & TVM_USER_NEEDS_RULES) == 0) return;
  if (command || !has_targets) add_c_library();
  if (!has_targets) add_all_processes();
}

void LikelyFiles::add_process(const base::Process& process) {
  for (const base::ProcessFile& file : process.mapped()) {
    if (listed_.insert(file.key).second) files_.push_back({file.way, process.thread});
  }
}

// Nearly every process that starts later will have the same as this one.
void LikelyFiles::add_c_library() {
  const auto own = base::Process::look_at({}, static_cast<std::uint32_t>(::getpid()));
  for (const base::ProcessFile& file : own ? own->libraries : std::vector<base::ProcessFile>()) {
    const std::string_view name = base::file_name_of(file.name);
    if (name.starts_with("libc.") || name.starts_with("ld-")) files_.push_back({file.way});
  }
}

// Any word may be a program, and one that is not does no harm.
void LikelyFiles::add_programs_in(const std::string& command) {
  const char* path = std::getenv("PATH");
  for (const std::string& word : split(command, " \t\n;&|()<>`'\"=")) {
    const bool is_path = word.find('/') != std::string::npos;
    for (const std::string& folder : split(is_path || path == nullptr ? "." : path, ":")) {
      const std::string way = is_path ? word : std::string(folder).append("/").append(word);
      if (::access(way.c_str(), X_OK) != 0 || !is_regular_file(way)) continue;
      files_.push_back({way});
      break;
    }
  }
}

void LikelyFiles::add_all_processes() {
  std::vector<std::tuple<bool, std::uint64_t, std::uint32_t>> ranked;
  for (const auto& [pid, status] : base::all_processes({})) {
    if (status.code_address != 0) ranked.emplace_back(status.is_running, status.user_ticks, pid);
  }
  std::ranges::sort(ranked, std::greater());
  for (const auto& each : ranked) processes_.push_back(std::get<std::uint32_t>(each));
}

std::optional<LikelyFiles::File> LikelyFiles::next() {
  for (; files_.empty() && !processes_.empty(); processes_.pop_front()) {
    if (const auto process = base::Process::look_at({}, processes_.front())) add_process(*process);
  }
  if (files_.empty()) return std::nullopt;
  File file = std::move(files_.front());
  files_.pop_front();
  return file;
}

}  // namespace tapvm::loader
