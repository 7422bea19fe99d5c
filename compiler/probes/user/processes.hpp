// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "compiler/sema/model/provider.hpp"
#include "compiler/target/object/object.hpp"
#include "compiler/target/target.hpp"

namespace tapvm::probes {

inline constexpr const char* kProcessHeads[] = {"process", "process(string)", "process(number)"};

// What the start of a `process` probe point picks.
struct Processes {
  std::string head;                // As pp() shows it: `process("/bin/ls").library("...")`.
  std::string selector;            // See TVM_SITE_SELECTS.
  target::Object* file = nullptr;  // The one whose code is meant.
};

// For events of a task. None has a file.
std::vector<Processes> select_tasks(target::Target& target, const Component& head);
// A copy of the site for each choice of processes that the point's `process` makes.
std::vector<ResolvedSite> for_processes(target::Target& target, const ProbePoint& point, Site site);
// For code: each program that the point names, or each of their libraries. There is at least one.
std::vector<Processes> select_files(target::Target& target, const ProbePoint& point);

}  // namespace tapvm::probes
