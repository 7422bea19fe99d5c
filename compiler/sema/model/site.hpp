// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <string>

#include "bytecode/isa/isa.h"

namespace tapvm {

enum class SiteKind : std::uint8_t {
  kBegin = TVM_PROBE_BEGIN,
  kEnd = TVM_PROBE_END,
  kError = TVM_PROBE_ERROR,
  kTimer = TVM_PROBE_TIMER,
  kJiffies = TVM_PROBE_JIFFIES,
  kKprobe = TVM_PROBE_KPROBE,
  kKretprobe = TVM_PROBE_KRETPROBE,
  kTracepoint = TVM_PROBE_TRACEPOINT,
  kSyscall = TVM_PROBE_SYSCALL,
  kSysreturn = TVM_PROBE_SYSRETURN,
  kProfile = TVM_PROBE_PROFILE,
  kPerf = TVM_PROBE_PERF,
  kWatchpoint = TVM_PROBE_WATCHPOINT,
  kNetfilter = TVM_PROBE_NETFILTER,
  kProcfsRead = TVM_PROBE_PROCFS_READ,
  kProcfsWrite = TVM_PROBE_PROCFS_WRITE,
  kInput = TVM_PROBE_INPUT,
  kUprobe = TVM_PROBE_UPROBE,
  kUretprobe = TVM_PROBE_URETPROBE,
  kProcess = TVM_PROBE_PROCESS,
  kNever = TVM_PROBE_KIND_COUNT,  // Checked like any other, but left out of the program.
};

inline bool is_in_program(SiteKind kind) {
  return kind == SiteKind::kUprobe || kind == SiteKind::kUretprobe;
}

// One place or event at which a handler runs.
struct Site {
  SiteKind kind = SiteKind::kNever;

  std::int64_t sequence = 0;  // begin, end, error: lower runs first; then in the order of sites.

  // bytecode/isa/probe_kinds.def says what these mean for each kind.
  std::uint32_t flags = 0;  // TVM_SITE_*
  std::string module{};     // "" is the kernel itself.
  std::string symbol{};
  std::int64_t offset = 0;
  std::int64_t amount = 0;
  std::int64_t spread = 0;
  std::string exits{};  // A table of bytecode/format/exits.h, or nothing.
  // In code: a statement, a marker, an inlined copy or a clone, where int_arg() would be wrong.
  bool lacks_arguments = false;

  std::string point{};     // pp(): the resolved probe point.
  std::string name{};      // pn(): as the script named it, wildcards expanded. Sema sets it.
  std::string function{};  // ppfunc(), or the name of a counter

  // It is never hit, and @perf reads it.
  bool is_counter() const { return kind == SiteKind::kPerf && amount == 0; }
};

}  // namespace tapvm
