// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/stacks/supplier.hpp"

#include <fmt/format.h>
#include <malloc.h>
#include <poll.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include <climits>
#include <span>

#include "bytecode/format/user_table.h"
#include "compiler/target/model/error.hpp"
#include "loader/base/text.hpp"
#include "loader/base/vital_thread.hpp"

namespace tapvm::loader {

namespace {

constexpr unsigned kNeedsOfHits =
    TVM_USER_NEEDS_RULES | TVM_USER_NEEDS_SYMBOLS | TVM_USER_NEEDS_LINES;
// For the symbols of files that cannot be cached.
constexpr std::size_t kRoomForSymbols = std::size_t{sizeof(long) == 8 ? 256 : 2} << 20;
constexpr std::size_t kLongestBuildId = 64;
constexpr std::uint64_t kLargestVdso = 1 << 20;

std::string path_of(const Descriptor& file) {
  std::string path(PATH_MAX, '\0');
  const ssize_t size = ::readlink(way_to(file).c_str(), path.data(), path.size());
  path.resize(static_cast<std::size_t>(std::max<ssize_t>(size, 0)));
  if (path.ends_with(base::kDeleted)) path.resize(path.size() - base::kDeleted.size());
  return path;
}

// This process's is the same, unless it has another word size, and outlasts the one that met it.
Descriptor copy_of_vdso(const tapvm_met_file& met) {
  const bool is_own = (met.address > UINT32_MAX) == (sizeof(long) == 8);
  const Descriptor memory =
      target::open_to_read(is_own ? "/proc/self/mem" : fmt::format("/proc/{}/mem", met.pid));
  std::string bytes(static_cast<std::size_t>(std::min(met.size, kLargestVdso)), '\0');
  const auto address = static_cast<off_t>(is_own ? ::getauxval(AT_SYSINFO_EHDR) : met.address);
  Descriptor copy(::memfd_create("vdso", MFD_CLOEXEC));
  if (!copy || ::pread(memory.get(), bytes.data(), bytes.size(), address) <= 0) return Descriptor();
  write_all(copy.get(), bytes, "a copy of the vDSO");
  return copy;
}

}  // namespace

Supplier::Supplier(const Program& program, StackChannel channel, LikelyFiles likely,
                   Messages& messages)
    : needs_(program.user_needs()),
      patience_(likely.patience()),
      channel_(channel),
      messages_(messages),
      likely_(std::move(likely)) {
  for (const tvm_table& table : std::span(program.image().tables, program.image().table_count)) {
    if (table.kind == TVM_TABLE_USER_FILE) carried_tables_.push_back(table.bytes);
  }
  if (channel_.takes_tables()) guard_.emplace();
}

void Supplier::resume() {
  if (!channel_.takes_tables()) return;
  // Each thread would otherwise keep a heap of its own, with all that making a table has freed.
  ::mallopt(M_ARENA_MAX, 1);
  thread_.adopt(start_vital_thread(messages_, [this] { run(); }));
}

void Supplier::prepare(int requests) {
  constexpr std::chrono::milliseconds kBetweenLooks{50};
  const Clock::time_point deadline = Clock::now() + patience_;
  std::unique_lock lock(mutex_);
  while (thread_.is_running() && Clock::now() < deadline &&
         !progress_.wait_for(lock, kBetweenLooks, [&] { return is_prepared_; }) &&
         wait_for({{requests, POLLIN}}, Clock::now()) == 0) {
  }
}

void Supplier::run() {
  for (bool has_worked = false;;) {
    thread_.bell().silence();
    if (thread_.must_end()) return;
    std::unique_lock lock(mutex_);
    const unsigned questions = questions_;
    const bool is_prepared = is_prepared_;
    lock.unlock();

    const bool had_met_file = serve_met_file();
    const bool is_asked = answered_ != questions;
    const bool had_likely_file = !had_met_file && !is_asked && !is_prepared && serve_likely_file();
    lock.lock();
    if (!had_met_file) answered_ = questions;
    is_prepared_ |= !had_met_file && !is_asked && !had_likely_file;
    lock.unlock();
    progress_.notify_all();

    has_worked |= had_met_file || had_likely_file;
    if (had_met_file || had_likely_file || is_asked) continue;
    if (std::exchange(has_worked, false)) ::malloc_trim(0);
    wait_for({{thread_.bell().descriptor(), POLLIN}, {channel_.descriptor(), POLLRDBAND}});
  }
}

bool Supplier::serve_met_file() {
  const std::optional<tapvm_met_file> met = channel_.take_met_file();
  if (!met) return false;
  KnownFile known{std::string(field_text(met->name))};
  Descriptor file(met->descriptor);
  if (file) {
    known.path = path_of(file);
  } else if (met->kind == TAPVM_MET_FILE) {
    messages_.lost(
        "table_unused", 1,
        system_failure("read " + known.path + " for its unwind table", -met->descriptor).what());
  }
  if (met->kind == TAPVM_MET_SPECIAL && known.path == "[vdso]") file = copy_of_vdso(*met);
  if (met->kind == TAPVM_MET_MADE && (needs_ & TVM_USER_NEEDS_LOADER) != 0) {
    known.made_code = std::make_unique<PerfMap>(met->pid);
    known.made_code_base = met->address >> 32 << 32;
  }
  const std::string path = known.path;
  if (!serve(met->number, file, std::move(known), met->pid) && without_room_.insert(path).second) {
    messages_.lost("table_unused", 1,
                   fmt::format("there is no room for the unwind table of {}, so stacks through it "
                               "may be cut or inexact",
                               path),
                   "trace fewer programs, or name this one with -d");
  }
  return true;
}

// False once there are no more, or no more fit.
bool Supplier::serve_likely_file() {
  const std::optional<LikelyFiles::File> likely = likely_.next();
  if (!likely) return false;
  const Descriptor file = target::open_to_read(likely->way);
  const std::optional<u32> number = file ? channel_.offer_file(file.get()) : std::nullopt;
  return !number || serve(*number, file, {path_of(file)}, likely->pid);
}

// False if the module has no room for the table.
bool Supplier::serve(u32 number, const Descriptor& file, KnownFile known, u32 pid) {
  Table table;
  try {
    if (file) {
      CodeFile code(file, known.path, pid != 0 ? fmt::format("/proc/{}/root", pid) : "");
      known.build_id = code.build_id();
      if ((needs_ & kNeedsOfHits) != 0) table = code.table(needs_ & kNeedsOfHits);
      if ((needs_ & TVM_USER_NEEDS_LOADER) != 0) {
        const bool has_symbols = (needs_ & TVM_USER_NEEDS_SYMBOLS) != 0;
        known.symbols = has_symbols ? table : code.table(TVM_USER_NEEDS_SYMBOLS);
        known.debug_info = code.debug_info();
      }
      messages_.detail(fmt::format("Read the tables of {}.", known.path));
    }
  } catch (const std::exception& error) {
    // Any process can map any file, and its frames are marked or cut.
    messages_.detail(fmt::format("No tables for {}: {}.", known.path, error.what()));
  }
  remember(number, std::move(known));
  return channel_.supply_table(number, table.bytes);
}

// A file whose table was dropped comes again, and the other thread may be using what is known of
// it.
void Supplier::remember(u32 number, KnownFile known) {
  const std::lock_guard lock(mutex_);
  if (files_.contains(number)) return;
  const std::size_t size = known.symbols.is_in_cache ? 0 : known.symbols.bytes.size();
  if (symbol_memory_ + size <= kRoomForSymbols) {
    symbol_memory_ += size;
  } else {
    messages_.lost("table_unused", 1,
                   fmt::format("there is no room for the symbols of {}", known.path),
                   "trace fewer programs, or name this one with -d");
    known.symbols = {};
  }
  files_.emplace(number, std::move(known));
}

// Its symbols are those that the compiler found, which this machine may lack.
KnownFile Supplier::carried_file(tvm_bytes table) {
  const tvm_bytes mark = tvm_user_part(table, TVM_USER_MARK);
  KnownFile known{tvm_user_path(table).data, {}, {{table.data, table.size}}};
  if (mark.size <= kLongestBuildId) {
    known.build_id = target::to_hex({mark.data, mark.data + mark.size});
  }
  try {
    const Descriptor file = target::open_to_read(known.path);
    CodeFile code(file, known.path, {});
    if (code.build_id() == known.build_id) known.debug_info = code.debug_info();
  } catch (const target::Error&) {
    return known;
  }
  return known;
}

void Supplier::await(const std::function<bool()>& is_done) {
  std::unique_lock lock(mutex_);
  if (is_done() || !thread_.is_running()) return;
  const unsigned question = ++questions_;
  thread_.bell().ring();
  progress_.wait(lock, [&] { return is_done() || answered_ == question; });
}

KnownFile* Supplier::file(u32 number) {
  if (number == 0) return nullptr;
  KnownFile* found = nullptr;
  await([&] {
    if (number <= carried_tables_.size() && !files_.contains(number)) {
      files_.emplace(number, carried_file(carried_tables_[number - 1]));
    }
    const auto known = files_.find(number);
    found = known != files_.end() ? &known->second : nullptr;
    return found != nullptr;
  });
  return found;
}

std::optional<std::string> Supplier::completed_stack(u32 number) {
  std::optional<std::string> placed;
  await([&] { return (placed = channel_.completed_stack(number)).has_value(); });
  return placed;
}

}  // namespace tapvm::loader
