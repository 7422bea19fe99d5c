// SPDX-License-Identifier: GPL-2.0-or-later
// What released .tvm files, loaders and modules rely on. Add to it, but change nothing that is
// here.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <numeric>

#include "bytecode/format/digest.h"
#include "bytecode/format/exits.h"
#include "bytecode/format/user_table.h"
#include "bytecode/isa/packet.h"
#include "kvm-module/tapvm.h"
#include "tests/unit/bytecode/assembler.hpp"

namespace tapvm::test {
namespace {

using Lines = std::vector<std::string>;
using Numbers = std::vector<int64_t>;

constexpr const char* kFrozenTables = "tests/unit/bytecode/frozen_tables.txt";

// An entry's number, and all of it that decides whether a program is accepted.
Lines table_entries() {
  Lines lines;
  for (int i = 0; i < TVM_OPCODE_COUNT; i++) {
    const tvm_opcode_info& it = tvm_opcodes[i];
    lines.push_back(fmt::format("opcode {} {}({}) uses {:#x}", i, it.mnemonic, it.operands,
                                it.flags & ~TVM_OP_FAILS));
  }
  for (int i = 0; i < TVM_INTRINSIC_COUNT; i++) {
    const tvm_intrinsic_info& it = tvm_intrinsics[i];
    lines.push_back(fmt::format("intrinsic {} {}({}){} needs {:#x}{}", i, it.name, it.arguments,
                                it.result, it.context, it.flags & TVM_FX_GURU ? " guru" : ""));
  }
  for (int i = 0; i < TVM_PROBE_KIND_COUNT; i++) {
    const tvm_probe_kind_info& it = tvm_probe_kinds[i];
    lines.push_back(fmt::format("kind {} {} offers {:#x}", i, it.name, it.context));
  }
#define TVM_RULE(name, ...) lines.push_back(fmt::format("rule {} " #name, int{TVM_RULE_##name}));
#include "bytecode/format/rules.def"
#undef TVM_RULE
  return lines;
}

Lines frozen_entries() {
  Lines lines;
  std::ifstream file(kFrozenTables);
  for (std::string line; std::getline(file, line);) lines.push_back(line);
  return lines;
}

Lines missing_from(const Lines& all, Lines sought) {
  std::erase_if(sought, [&](const std::string& line) { return std::ranges::count(all, line) > 0; });
  return sought;
}

TEST(Frozen, TablesKeepEveryEntry) {
  EXPECT_EQ(missing_from(table_entries(), frozen_entries()), Lines{})
      << "these have moved or changed: put them back, and add new entries at the table's end";
}

TEST(Frozen, NewEntriesAreRecorded) {
  if (std::getenv("TAPVM_UPDATE_DOCS") != nullptr) {
    for (const std::string& line : missing_from(frozen_entries(), table_entries())) {
      std::ofstream(kFrozenTables, std::ios::app) << line << '\n';
    }
  }
  EXPECT_EQ(missing_from(frozen_entries(), table_entries()), Lines{})
      << "run with TAPVM_UPDATE_DOCS=1 to add them to " << kFrozenTables;
}

// Each field is set by name to its place in the record, so the bytes count up.
TEST(Frozen, RecordsKeepTheirEncoding) {
  Assembler a;
  a.intern("s");
  a.globals.emplace_back();
  a.functions.emplace_back();
  a.guards.emplace_back();
  a.sites.emplace_back();
  a.addresses.emplace_back();
  a.tables.push_back({TVM_TABLE_NAMES, {"t", 1}});
  a.settings.emplace_back();
  a.locations.emplace_back();
  a.emit(TVM_AADD, {ix(1), r(2), s(3), num(-4), {5, TVM_OPERAND_STRING}});
  const auto number = [](auto&... fields) {
    int next = 0;
    ((fields = ++next), ...);
  };
  tvm_global& g = a.globals[0];
  number(g.name, g.type, g.flags, g.lock, g.initial, g.key_count, g.string_keys, g.capacity,
         g.variance_shift, g.histogram, g.low, g.high, g.step);
  tvm_function& f = a.functions[0];
  number(f.name, f.instruction_count, f.result, f.int_parameters, f.string_parameters,
         f.int_registers, f.string_registers, f.read_locks, f.write_locks, f.context, f.entry_ints,
         f.entry_strings);
  number(a.guards[0].start, a.guards[0].end, a.guards[0].target);
  tvm_site& site = a.sites[0];
  number(site.kind, site.flags, site.handler, site.entry_handler, site.point, site.name,
         site.function_name, site.module, site.symbol, site.offset, site.amount, site.spread);
  number(a.addresses[0].module, a.addresses[0].symbol, a.addresses[0].offset);
  number(a.settings[0].key, a.settings[0].value);
  tvm_location& place = a.locations[0];
  number(place.instruction, place.file, place.line, place.column, place.token, place.flags);

  const Bytes file = a.file();
  EXPECT_EQ(Bytes(file.begin(), file.begin() + 8), (Bytes{0x7f, 'T', 'V', 'M', 1, 0, 0, 0}));
  // clang-format off
  EXPECT_EQ(Bytes(file.begin() + 16, file.end()), (Bytes{
      // Id, size, count and records. A signed number is doubled.
      1, 4, 2, 0, 1, 's',
      2, 14, 1, 1, 2, 3, 4, 10, 6, 7, 8, 9, 10, 22, 24, 26,
      3, 13, 1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12,
      4, 9, 1, 48, 1, 2 << 2, 3, 3 << 2 | 1, 2, 7, 5 << 2 | 3,
      5, 4, 1, 1, 2, 3,
      6, 13, 1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 20, 22, 24,
      7, 4, 1, 1, 2, 6,
      8, 4, 1, 1, 1, 't',
      64, 3, 1, 1, 2,
      65, 7, 1, 1, 2, 3, 4, 5, 6}));
  // clang-format on
}

Numbers counting(std::size_t count) {
  Numbers numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

#define EXPECT_NUMBERS(expected, ...) EXPECT_EQ((Numbers{__VA_ARGS__}), expected)
#define EXPECT_COUNTING(...) EXPECT_NUMBERS(counting(Numbers{__VA_ARGS__}.size()), __VA_ARGS__)

TEST(Frozen, ConstantsOfTheFile) {
  EXPECT_COUNTING(TVM_TYPE_NONE, TVM_TYPE_INT, TVM_TYPE_STRING, TVM_TYPE_AGGREGATE);
  EXPECT_COUNTING(TVM_HISTOGRAM_NONE, TVM_HISTOGRAM_LOG, TVM_HISTOGRAM_LINEAR);
  EXPECT_COUNTING(TVM_TABLE_REGEX, TVM_TABLE_NAMES, TVM_TABLE_USER_FILE, TVM_TABLE_EXITS,
                  TVM_TABLE_KERNEL_LINES);
  EXPECT_COUNTING(TVM_EXIT_STAYS, TVM_EXIT_ENTERS, TVM_EXIT_LOOPS, TVM_EXIT_JUMPS, TVM_EXIT_PASSES,
                  TVM_EXIT_LEAVES, TVM_EXIT_RETURNS, TVM_EXIT_ENDS);
  EXPECT_COUNTING(TVM_FIGURE_COUNT, TVM_FIGURE_SUM, TVM_FIGURE_MIN, TVM_FIGURE_MAX, TVM_FIGURE_AVG,
                  TVM_FIGURE_VARIANCE);
  EXPECT_COUNTING(TVM_COMMAND_SYSTEM, TVM_COMMAND_SWITCH_FILE);
  EXPECT_COUNTING(TVM_PACKET_BUFFER, TVM_PACKET_DEVICE_IN, TVM_PACKET_DEVICE_OUT,
                  TVM_PACKET_VERDICT, TVM_PACKET_PIECE_COUNT, TVM_PACKET_PIECES);
  EXPECT_NUMBERS((Numbers{1, 2, 4, 8}), TVM_GLOBAL_ARRAY, TVM_GLOBAL_WRAPS, TVM_GLOBAL_VARIANCE,
                 TVM_GLOBAL_STACK_KEYS_SHIFT);
  EXPECT_NUMBERS((Numbers{1, 2, 4}), TVM_SITE_OPTIONAL, TVM_SITE_READS, TVM_SITE_SELECTS);
  EXPECT_NUMBERS((Numbers{1, 2, 1}), TVM_PROCESS_END, TVM_PROCESS_THREAD, TVM_LOCATION_LIBRARY);
  EXPECT_NUMBERS((Numbers{0, 31, 16}), TVM_LOCK_PER_CPU, TVM_LOCK_NONE, TVM_SORT_VALUE);
  EXPECT_NUMBERS((Numbers{0, 1, 7, 8}), TVM_SYSCALL_NUMBER, TVM_SYSCALL_ARGUMENTS,
                 TVM_SYSCALL_COMPAT, TVM_SYSCALL_RESULT);
  EXPECT_NUMBERS((Numbers{-1, 2, 24}), TVM_SYSCALL_EVERY_CALL, TVM_SYSCALL_BOTH_ABIS,
                 TVM_SYSCALL_SUBCALL_SHIFT);
  EXPECT_STREQ(TVM_KERNEL_ANCHOR, "register_kprobe");
}

TEST(Frozen, Meanings) {
  EXPECT_COUNTING(TVM_MEANS_FIELD, TVM_MEANS_GLOBAL, TVM_MEANS_AGGREGATE, TVM_MEANS_RECORD,
                  TVM_MEANS_PLAIN_RECORD, TVM_MEANS_HISTOGRAM_KEYS, TVM_MEANS_PART,
                  TVM_MEANS_RECORD_END, TVM_MEANS_STACK, TVM_MEANS_USER_FRAMES);
  tvm_meaning meaning{.kind = 1, .name = 2, .subject = 3};
  tvm_image image{};
  image.meanings = &meaning;
  image.meaning_count = 1;
  Bytes file(tvm_image_write(&image, nullptr, 0));
  tvm_image_write(&image, file.data(), file.size());
  EXPECT_EQ(Bytes(file.begin() + 16, file.end()), (Bytes{66, 4, 1, 1, 2, 3}));
}

TEST(Frozen, TablesOfUserFiles) {
  EXPECT_NUMBERS((Numbers{0, 1, 2, 3, 4, 6, 8, 10, 12, 14}), TVM_USER_VERSION, TVM_USER_WORD_SIZE,
                 TVM_USER_END, TVM_USER_MARK_PLACE, TVM_USER_MARK, TVM_USER_STRINGS,
                 TVM_USER_SYMBOLS, TVM_USER_LINES, TVM_USER_ROWS, TVM_USER_RULES);
  EXPECT_NUMBERS((Numbers{3, 3, 2}), TVM_USER_SYMBOL_WORDS, TVM_USER_LINE_WORDS,
                 TVM_USER_ROW_WORDS);
  EXPECT_NUMBERS((Numbers{0x3f, 0x100, 0x200, 32, 33}), TVM_UNWIND_STEPS, TVM_UNWIND_OUTERMOST,
                 TVM_UNWIND_SIGNAL, TVM_UNWIND_FRAME, TVM_UNWIND_PC);
  EXPECT_COUNTING(TVM_UNWIND_LOST, TVM_UNWIND_IS, TVM_UNWIND_AT);
}

// Saved profiles hold it.
TEST(Frozen, TheDigestOfAProgram) {
  std::ifstream file("tests/unit/loader/stored/v1.tvm", std::ios::binary);
  const Image image(Bytes(std::istreambuf_iterator<char>(file), {}));
  ASSERT_TRUE(image.accepted());
  EXPECT_EQ(tvm_image_digest(&image.get()), 13673527209420028967U);
}

// A call's number holds the size of its structure.
TEST(Frozen, CallsOfTheDevice) {
  EXPECT_NUMBERS((Numbers{0x8040b940, 0xc150b941, 0xb942, 0xb943, 0x8098b944, 0x8228b945,
                          0x4010b946, 0x4010b947}),
                 TAPVM_GET_VERSION, TAPVM_LOAD, TAPVM_START, TAPVM_STOP, TAPVM_GET_STATUS,
                 TAPVM_TAKE_ERROR, TAPVM_GET_SITES, TAPVM_INPUT);
  EXPECT_NUMBERS((Numbers{0x8060b94a, 0xc060b94b, 0x4010b94c, 0xc010b94d, 0xc308b94e}),
                 TAPVM_TAKE_MET_FILE, TAPVM_OFFER_FILE, TAPVM_SUPPLY_TABLE, TAPVM_GET_COMPLETED,
                 TAPVM_NAME_ADDRESS);
}

TEST(Frozen, ConstantsOfTheDevice) {
  EXPECT_COUNTING(TVM_ENGINE_AUTO, TVM_ENGINE_INTERPRETER, TVM_ENGINE_JIT, TVM_ENGINE_NATIVE);
  EXPECT_COUNTING(TVM_STATE_LOADED, TVM_STATE_STARTING, TVM_STATE_RUNNING, TVM_STATE_STOPPING,
                  TVM_STATE_STOPPED);
  EXPECT_COUNTING(TVM_STOP_NONE, TVM_STOP_LOADER, TVM_STOP_EXIT, TVM_STOP_ERRORS, TVM_STOP_SKIPPED,
                  TVM_STOP_OVERLOAD);
  EXPECT_COUNTING(TVM_SKIP_REENTERED, TVM_SKIP_LOCK, TVM_SKIP_RETURN, TVM_SKIP_TIMER,
                  TVM_SKIP_BEGINNING);
  EXPECT_COUNTING(TVM_ITEM_PRINT, TVM_ITEM_HISTOGRAM, TVM_ITEM_WARNING, TVM_ITEM_COMMAND,
                  TVM_ITEM_TEXT);
  EXPECT_COUNTING(TVM_CODE_OTHER, TVM_CODE_ACTIONS, TVM_CODE_TIME, TVM_CODE_NESTING,
                  TVM_CODE_MAP_ENTRIES, TVM_CODE_ARRAY_SIZE, TVM_CODE_FAULT, TVM_CODE_DIVISION,
                  TVM_CODE_EMPTY_AGGREGATE);
  EXPECT_NUMBERS((Numbers{8, 8}), TVM_SITE_ORIGIN_SHIFT, TVM_ERROR_CODE_SHIFT);
  EXPECT_NUMBERS((Numbers{1, 2, 4, 8, 16}), TVM_RUN_TIMING, TVM_RUN_TRACE_LOADER, TVM_RUN_GURU,
                 TVM_RUN_GROWING_ARRAYS, TVM_RUN_SUPPLIED_TABLES);
  EXPECT_NUMBERS((Numbers{1, 4, 0xffffffff, 0xffffffff}), TVM_ERROR_RAISED, TVM_ITEM_KIND_BITS,
                 TVM_NOWHERE, TVM_UNLIMITED);
}

// Where each of the fields starts, and then the structure's size. Reserved ones are left out.
template <typename Structure, typename... Fields>
Numbers layout(Fields Structure::*... fields) {
  const Structure whole{};
  const auto* start = reinterpret_cast<const char*>(&whole);
  return {(reinterpret_cast<const char*>(&(whole.*fields)) - start)..., sizeof whole};
}

TEST(Frozen, RequestsToTheDevice) {
  using P = tvm_parameters;
  EXPECT_EQ(layout(&P::flags, &P::string_size, &P::map_entries, &P::nesting, &P::actions,
                   &P::actions_alone, &P::errors, &P::skipped, &P::backtrace_depth,
                   &P::lock_wait_us, &P::overload_percent, &P::ring_size, &P::target_pid,
                   &P::zone_offset, &P::zone_name, &P::actions_timer, &P::name, &P::engine),
            (Numbers{0, 4, 8, 12, 16, 20, 24, 28, 32, 36, 40, 44, 48, 52, 56, 72, 76, 108, 128}));
  using L = tapvm_load;
  EXPECT_EQ(layout(&L::file, &L::size, &L::parameters, &L::refusal), (Numbers{0, 8, 16, 144, 336}));
  using S = tapvm_site_reports;
  EXPECT_EQ(layout(&S::reports, &S::first, &S::count), (Numbers{0, 8, 12, 16}));
  using I = tapvm_input;
  EXPECT_EQ(layout(&I::text, &I::size, &I::site), (Numbers{0, 8, 12, 16}));
  using T = tapvm_target;
  EXPECT_EQ(layout(&T::kind, &T::number, &T::name), (Numbers{0, 4, 8, 264}));
  EXPECT_COUNTING(TAPVM_TARGET_PROCESS, TAPVM_TARGET_CGROUP, TAPVM_TARGET_NAME,
                  TAPVM_TARGET_NAMESPACES);
  using M = tapvm_met_file;
  EXPECT_EQ(layout(&M::number, &M::kind, &M::descriptor, &M::pid, &M::address, &M::size, &M::name),
            (Numbers{0, 4, 8, 12, 16, 24, 32, 96}));
  EXPECT_COUNTING(TAPVM_MET_FILE, TAPVM_MET_SPECIAL, TAPVM_MET_MADE);
  using N = tapvm_numbered_bytes;
  EXPECT_EQ(layout(&N::bytes, &N::size, &N::number), (Numbers{0, 8, 12, 16}));
  using G = tapvm_given_file;
  EXPECT_EQ(layout(&G::name, &G::name_size, &G::descriptor, &G::address, &G::thread),
            (Numbers{0, 8, 12, 16, 24, 32}));
}

TEST(Frozen, AnswersOfTheDevice) {
  using V = tapvm_version;
  EXPECT_EQ(layout(&V::interface, &V::format, &V::probe_kinds, &V::release, &V::runtime),
            (Numbers{0, 4, 8, 16, 32, 64}));
  using R = tvm_refusal;
  EXPECT_EQ(layout(&R::rule, &R::offset, &R::instruction, &R::reason), (Numbers{0, 4, 8, 16, 192}));
  using S = tvm_status;
  EXPECT_EQ(layout(&S::state, &S::stop_cause, &S::errors, &S::errors_unreported, &S::sites_refused,
                   &S::hits, &S::skipped, &S::records_dropped, &S::strings_cut, &S::values_unread),
            (Numbers{0, 4, 8, 12, 16, 24, 32, 96, 104, 112, 152}));
  using E = tvm_error;
  EXPECT_EQ(layout(&E::site, &E::flags, &E::trace, &E::message), (Numbers{0, 4, 8, 40, 552}));
  using T = tvm_site_report;
  EXPECT_EQ(layout(&T::error, &T::armed, &T::skipped, &T::hits, &T::total_ns, &T::min_ns,
                   &T::max_ns, &T::engine, &T::entry_engine, &T::estimated_hits, &T::awaits_target,
                   &T::other_copy_of),
            (Numbers{0, 4, 8, 72, 80, 88, 96, 104, 108, 112, 120, 124, 128}));
  using O = tvm_record;
  EXPECT_EQ(layout(&O::size, &O::sequence, &O::cpu), (Numbers{0, 4, 8, 16}));
  EXPECT_EQ(layout(&tvm_item::size, &tvm_item::tag), (Numbers{0, 4, 8}));
}

}  // namespace
}  // namespace tapvm::test
