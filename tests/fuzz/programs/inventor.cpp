// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/fuzz/programs/inventor.hpp"

#include "bytecode/format/user_table.h"
#include "bytecode/runtime/format.h"
#include "tests/fuzz/programs/constants.hpp"

namespace tapvm::fuzz {
namespace {

constexpr int kTries = 20;

bool suits(const tvm_global& global, char letter) {
  const bool is_array = (global.flags & TVM_GLOBAL_ARRAY) != 0;
  if (is_array == (letter == 'G' || letter == 'H')) return false;
  if (letter == 'G' || letter == 'i') return global.type == TVM_TYPE_INT;
  if (letter == 'H' || letter == 's') return global.type == TVM_TYPE_STRING;
  return letter == 'A' || (letter == 'a' ? global.type == TVM_TYPE_AGGREGATE : global.histogram);
}

tvm_global random_global(Random& random) {
  tvm_global global{};
  global.type = random.of({TVM_TYPE_INT, TVM_TYPE_STRING, TVM_TYPE_AGGREGATE});
  if (global.type == TVM_TYPE_AGGREGATE || random.percent(60)) {
    global.flags = TVM_GLOBAL_ARRAY;
    global.key_count = random.of({0, 1, 1, 1, 1, 2, 3, TVM_MAX_KEYS});
    global.string_keys = random.below(1U << global.key_count);
  }
  reshape(global, random);
  return global;
}

std::string format_types(std::string_view format) {
  std::string types;
  tvm_piece piece{};
  const char* end = format.data() + format.size();
  for (const char* at = format.data(); at < end && tvm_format_next(&at, end, &piece) == nullptr;) {
    if ((piece.flags & TVM_FORMAT_WIDTH_ARGUMENT) != 0) types += 'i';
    if ((piece.flags & TVM_FORMAT_PRECISION_ARGUMENT) != 0) types += 'i';
    if (piece.conversion != 0) types += tvm_takes_string(&piece) ? 's' : 'i';
  }
  return types;
}

// The value of the operand for the first of these letters that a step has; -1 if it has none.
int64_t operand_for(const Step& step, std::string_view letters) {
  const size_t at = std::string_view(tvm_opcodes[step.opcode].operands).find_first_of(letters);
  return at < step.operands.size() ? step.operands[at].value : -1;
}

constexpr std::string_view kArrayLetters = "Aisah";

}  // namespace

void reshape(tvm_global& global, Random& random) {
  if ((global.flags & TVM_GLOBAL_ARRAY) != 0) {
    global.flags = TVM_GLOBAL_ARRAY | (random.percent(30) ? TVM_GLOBAL_WRAPS : 0);
    if (random.percent(20)) {
      global.flags |= (global.string_keys & random.below(1U << TVM_MAX_KEYS))
                      << TVM_GLOBAL_STACK_KEYS_SHIFT;
    }
    global.capacity = random.of({0, 0, 1, 2, 3, 8, 33});
  } else if (global.type == TVM_TYPE_INT) {
    global.initial = random_integer(random);
  }
  if (global.type == TVM_TYPE_AGGREGATE) {
    if (random.percent(60)) global.flags |= TVM_GLOBAL_VARIANCE;
    global.variance_shift = random.of({0, 0, 3, 62});
    global.histogram = std::max(random.below(3), global.histogram != 0 ? 1U : 0U);
    global.step = std::max<int64_t>(random_integer(random), 1);
    global.low = random_integer(random);
    const int steps = random.of({0, 1, 5, 40, TVM_MAX_BUCKETS - 3});
    if (__builtin_mul_overflow(global.step, steps, &global.high) ||
        __builtin_add_overflow(global.high, global.low, &global.high)) {
      global.high = global.low;
    }
  }
  const bool adds_up = global.type != TVM_TYPE_STRING && (global.flags & TVM_GLOBAL_WRAPS) == 0;
  global.lock =
      adds_up && random.percent(40) ? TVM_LOCK_PER_CPU : random.of({1, 1, 2, 3, 30, TVM_LOCK_NONE});
}

uint32_t add_function(Draft& draft, Random& random, bool is_handler) {
  tvm_function declared{};
  if (!is_handler) {
    declared.result = random.of({TVM_TYPE_NONE, TVM_TYPE_INT, TVM_TYPE_STRING});
    declared.int_registers = declared.int_parameters = random.of({0, 1, 2, 7, 32});
    declared.string_registers = declared.string_parameters = random.of({0, 0, 1, 2, 32});
  }
  const auto index = static_cast<uint32_t>(draft.functions.size());
  draft.functions.push_back({declared, {}});
  Step last = Inventor(draft, index, random).step(TVM_RET);
  draft.functions[index].steps.push_back(std::move(last));
  return index;
}

// What it names exists in the guests, so that the site fires when the program is replayed there.
tvm_site random_site(Draft& draft, Random& random, uint32_t handler, uint32_t context) {
  tvm_site site{};
  for (int tries = 0; tries < 10 * kTries; tries++) {
    site.kind = random.below(TVM_PROBE_KIND_COUNT);
    if ((context & ~tvm_probe_kinds[site.kind].context) == 0) break;
  }
  site.handler = handler;
  site.point = site.name = site.function_name = random.below(draft.strings.size());
  site.module = site.symbol = draft.intern("");
  switch (site.kind) {
    case TVM_PROBE_TIMER:
    case TVM_PROBE_PROFILE:
      site.amount = 5'000'000;
      break;
    case TVM_PROBE_JIFFIES:
      site.amount = 1;
      break;
    case TVM_PROBE_KPROBE:
    case TVM_PROBE_KRETPROBE:
      site.symbol = draft.intern("ktime_get_real_ts64");
      break;
    case TVM_PROBE_TRACEPOINT:
      site.symbol = draft.intern("sys_enter");
      site.amount = random.of({0, 2, TVM_MAX_EVENT_WORDS});
      break;
    case TVM_PROBE_SYSCALL:
    case TVM_PROBE_SYSRETURN:
      site.amount = TVM_SYSCALL_EVERY_CALL;
      break;
    case TVM_PROBE_PERF:
      site.offset = 1;  // The software clock
      site.amount = -200;
      break;
    case TVM_PROBE_WATCHPOINT:
      site.offset = random_integer(random);
      site.spread = 4;
      break;
    case TVM_PROBE_PROCFS_READ:
    case TVM_PROBE_PROCFS_WRITE:
      site.symbol = draft.intern("file");
      site.offset = 0600;
      site.amount = random.of({0, 1, 100});
      break;
    case TVM_PROBE_UPROBE:
    case TVM_PROBE_URETPROBE:
      // But for this: a breakpoint at a random offset would break a real program.
      site.symbol = draft.intern("/absent");
      break;
    default:
      break;
  }
  return site;
}

Step Inventor::any_step() {
  // There are more intrinsics than opcodes.
  return step(random_.percent(30) ? int{TVM_INTR}
                                  : static_cast<int>(random_.below(TVM_OPCODE_COUNT)));
}

Step Inventor::step(int opcode) {
  // Each of these families lists its members in the order of enum tvm_type.
  uint32_t called = 0;
  if (opcode <= TVM_RET_S) {
    opcode = TVM_RET + static_cast<int>(function().declared.result);
  } else if (opcode >= TVM_CALL && opcode <= TVM_CALL_S) {
    called = callee();
    opcode = TVM_CALL + static_cast<int>(draft_.functions[called].declared.result);
  } else if (opcode >= TVM_INTR && opcode <= TVM_INTR_S) {
    called = intrinsic();
    const char result = *tvm_intrinsics[called].result;
    opcode = result == 0 ? TVM_INTR : result == 'i' ? TVM_INTR_I : TVM_INTR_S;
  }
  Step made{opcode};
  for (const char letter : std::string_view(tvm_opcodes[opcode].operands)) {
    if (letter == '*') {
      for (const char type : list_types(made)) made.operands.push_back(value(type == 's'));
    } else if (letter == 'D' || letter == 'T') {
      made.operands.push_back(destination(letter == 'T'));
    } else if (letter == 'I' || letter == 'S') {
      made.operands.push_back(value(letter == 'S'));
    } else {
      made.operands.push_back(
          test::ix(letter == 'F' || letter == 'N' ? called : index(letter, made)));
    }
  }
  return made;
}

tvm_operand Inventor::value(bool string) {
  const tvm_function& declared = function().declared;
  if (const uint32_t count = string ? declared.string_registers : declared.int_registers;
      count != 0 && random_.percent(55)) {
    return string ? test::s(random_.below(count)) : test::r(random_.below(count));
  }
  if (!string) return test::num(random_integer(random_));
  return {random_.percent(50) ? random_.below(draft_.strings.size())
                              : draft_.intern(random_text(random_)),
          TVM_OPERAND_STRING};
}

tvm_operand Inventor::destination(bool string) {
  tvm_function& declared = function().declared;
  uint32_t& count = string ? declared.string_registers : declared.int_registers;
  const uint32_t number = count == 0 || random_.percent(15) ? count++ : random_.below(count);
  return string ? test::s(number) : test::r(number);
}

uint32_t Inventor::index(char letter, const Step& step) {
  if (tvm_is_global_operand(letter)) return global(letter);
  switch (letter) {
    case 'L':
      return random_.below(function().steps.size());
    case 'P':
      return draft_.intern(random_format(random_));
    case 'X':
      return table(TVM_TABLE_REGEX);
    case 'Y':
      if (draft_.addresses.empty()) {
        draft_.addresses.push_back({draft_.intern(""), draft_.intern(TVM_KERNEL_ANCHOR), 0});
      }
      return random_.below(draft_.addresses.size());
    case 'e':
    case 'f':
      return random_.of({0, 0, 1, 2, TVM_MAX_ENTRY_SLOTS - 1});
    case 'k':
    case 'M':
    case 'E':
    case 'O':
      return selector(letter, step);
    default:
      return random_.below(2);
  }
}

uint32_t Inventor::global(char letter) {
  for (int tries = 0; tries < kTries && !draft_.globals.empty(); tries++) {
    const uint32_t index = random_.below(draft_.globals.size());
    if (suits(draft_.globals[index], letter) && random_.percent(90)) return index;
    if (random_.percent(3)) break;
  }
  tvm_global added{};
  do {
    added = random_global(random_);
  } while (!suits(added, letter));
  draft_.globals.push_back(added);
  return static_cast<uint32_t>(draft_.globals.size() - 1);
}

uint32_t Inventor::table(tvm_table_kind kind) {
  const uint32_t index = random_.below(draft_.tables.size() + 1);
  if (index < draft_.tables.size() && draft_.tables[index].kind == kind) return index;
  const auto make = kind == TVM_TABLE_REGEX   ? random_regex_table
                    : kind == TVM_TABLE_NAMES ? random_names_table
                                              : random_user_table;
  draft_.tables.push_back({kind, make(random_)});
  return static_cast<uint32_t>(draft_.tables.size() - 1);
}

uint32_t Inventor::callee() {
  return random_.percent(25) ? add_function(draft_, random_, false)
                             : random_.below(draft_.functions.size());
}

// Guru mode is rare, since a program that needs it is not replayed in a guest.
uint32_t Inventor::intrinsic() {
  uint32_t chosen = 0;
  do {
    chosen = random_.below(TVM_INTRINSIC_COUNT);
  } while ((tvm_intrinsics[chosen].flags & TVM_FX_GURU) != 0 && random_.percent(75));
  // Intrinsics name their tables by plain integers, so there must be some to hit upon.
  if (draft_.tables.size() < 2 && random_.percent(20)) table(TVM_TABLE_NAMES);
  if (tvm_user_needs_of(chosen) != 0 && random_.percent(70)) table(TVM_TABLE_USER_FILE);
  return chosen;
}

uint32_t Inventor::selector(char letter, const Step& step) {
  const tvm_global& array = draft_.globals[operand_for(step, kArrayLetters)];
  const bool has_variance = (array.flags & TVM_GLOBAL_VARIANCE) != 0;
  const uint32_t figure = random_.below(has_variance ? TVM_FIGURES : TVM_FIGURE_VARIANCE);
  if (letter == 'E') return figure;
  if (letter == 'M') return random_.below(1U << array.key_count);
  if (letter == 'O' && (array.key_count == 0 || random_.percent(50))) {
    return TVM_SORT_VALUE + (array.type == TVM_TYPE_AGGREGATE ? figure : 0);
  }
  return random_.below(array.key_count);
}

std::string Inventor::list_types(const Step& step) {
  if (const int64_t called = operand_for(step, "N"); called >= 0) {
    return tvm_intrinsics[called].arguments;
  }
  if (const int64_t format = operand_for(step, "P"); format >= 0) {
    return format_types(draft_.strings[format]);
  }
  if (const int64_t called = operand_for(step, "F"); called >= 0) {
    const tvm_function& declared = draft_.functions[called].declared;
    return std::string(declared.int_parameters, 'i').append(declared.string_parameters, 's');
  }
  std::string types;
  if (const int64_t index = operand_for(step, kArrayLetters); index >= 0) {
    const tvm_global& array = draft_.globals[index];
    for (uint32_t key = 0; key < array.key_count; key++) {
      if ((operand_for(step, "M") >> key & 1) != 0) types += "is"[array.string_keys >> key & 1];
    }
  }
  return types;
}

}  // namespace tapvm::fuzz
