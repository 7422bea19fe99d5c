// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// What the module is told before it gets a program: whom to trace, and which files are meant.

#include <cstddef>
#include <memory>
#include <vector>

#include "base/targets.hpp"
#include "loader/program/file_match.hpp"

namespace tapvm::loader {

struct Subjects {
  base::TargetChoice targets{};  // The first pid is in the parameters too.
  u32 namespaces_pid = 0;
  std::vector<MatchedFile> files{};
};

void tell_module(int device, const Subjects& subjects);

struct Unmapper {
  std::size_t size;
  void operator()(void* start) const;
};
using FileCopies = std::vector<std::unique_ptr<void, Unmapper>>;

// Maps the probed files, so that the module can try its breakpoints: see kvm-module/probes/trial.h.
FileCopies map_for_trials(const std::vector<MatchedFile>& files);

// Throws if there is no such cgroup.
std::string require_cgroup(const std::string& cgroup);

}  // namespace tapvm::loader
