// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/native/function.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "compiler/syntax/c_text.hpp"

namespace tapvm::native {
namespace {

using Operands = std::span<const tvm_operand>;

// Both bound what a function can take of the kernel's stack.
constexpr std::int64_t kRegistersInVariables = 12;
constexpr std::size_t kMostValues = 10;

constexpr std::uint32_t kLongestPrepaidLoop = 64;

struct Spelling {
  tvm_opcode opcode;
  std::string_view text;
};

constexpr Spelling kArithmetic[] = {
#define TVM_BINARY(opcode, value) {TVM_##opcode, "do_" #opcode},
#define TVM_BRANCH(opcode, comparison) {TVM_##opcode, #comparison},
#define TVM_FORM(name)
#define TVM_FUSE(first, second)
#include "bytecode/interpreter/forms.def"
};

// The function for a binary opcode, the operator for a branch, and otherwise "".
std::string_view spelling(tvm_opcode opcode) {
  for (const Spelling& each : kArithmetic) {
    if (each.opcode == opcode) return each.text;
  }
  return {};
}

bool is_jump(tvm_opcode opcode) {
  return std::string_view(tvm_opcodes[opcode].operands).ends_with('L');
}

bool is_arithmetic(tvm_opcode opcode) {
  return opcode == TVM_MOVE || (!is_jump(opcode) && !spelling(opcode).empty());
}

bool same(const tvm_operand& one, const tvm_operand& other) {
  return one.kind == other.kind && one.value == other.value;
}

bool has_variable(const tvm_operand& operand) {
  return operand.kind == TVM_OPERAND_INT_REGISTER && operand.value < kRegistersInVariables;
}

std::string integer(const tvm_operand& operand) {
  if (operand.kind == TVM_OPERAND_INT) return c_integer(operand.value);
  return has_variable(operand) ? fmt::format("r{}", operand.value)
                               : fmt::format("INT({})", operand.value);
}

// An operand that is a register or a constant, and where struct tvm_code keeps it.
struct Field {
  tvm_operand operand;
  std::string name;
  bool is_written = false;
  bool is_listed = false;
};

// Follows the rule given at struct tvm_code.
std::vector<Field> value_fields(tvm_opcode opcode, Operands operands) {
  constexpr std::string_view kNamingLetters = "LFNPXY";
  std::vector<Field> fields;
  const char* letter = tvm_opcodes[opcode].operands;
  char next = 'a';
  std::size_t listed = 0;
  for (const tvm_operand& operand : operands) {
    if (*letter == '*') {
      fields.push_back({operand, fmt::format("list[{}]", listed++), false, true});
      continue;
    }
    if (tvm_is_value_operand(*letter)) {
      fields.push_back({operand, {next}, *letter == 'D' || *letter == 'T', false});
    }
    if (!tvm_is_global_operand(*letter) && kNamingLetters.find(*letter) == std::string::npos)
      ++next;
    ++letter;
  }
  return fields;
}

class Writer {
 public:
  Writer(const Listing& listing, std::uint32_t function, Operations operations)
      : listing_(listing),
        function_(listing.image().functions[function]),
        first_(listing.first_instruction(function)),
        operations_(operations) {}

  std::string run() {
    find_labels();
    open();
    for (std::uint32_t at = 0; at < function_.instruction_count; ++at) {
      if (labels_.contains(at)) text_ += fmt::format("at_{}:\n", at);
      if (const auto loop = counted_loops_.find(at); loop != counted_loops_.end()) {
        prepaid_loop(at, loop->second);
      }
      if (const std::string place = listing_.location_starting_at(first_ + at); !place.empty()) {
        line(c_comment(place));
      }
      instruction(at);
    }
    close();
    return std::move(text_);
  }

 private:
  tvm_opcode opcode(std::uint32_t at) const {
    return static_cast<tvm_opcode>(listing_.image().instructions[first_ + at].opcode);
  }
  Operands operands(std::uint32_t at) const { return listing_.operands(first_ + at); }
  std::uint32_t target(std::uint32_t jump) const {
    return static_cast<std::uint32_t>(operands(jump).back().value);
  }
  std::optional<std::uint32_t> guard_target(std::uint32_t at) const {
    const tvm_guard* guard = tvm_guard_at(&listing_.image(), first_ + at);
    return guard != nullptr ? std::optional(guard->target - first_) : std::nullopt;
  }

  void line(std::string_view statement, std::string_view comment = {}) {
    text_ += fmt::format("{:\t>{}}{}{}{}\n", "", depth_, statement, comment.empty() ? "" : "\t",
                         comment);
  }

  void find_labels() {
    for (std::uint32_t at = 0; at < function_.instruction_count; ++at) {
      if (const auto caught_at = guard_target(at)) labels_.insert(*caught_at);
      if (!is_jump(opcode(at))) continue;
      labels_.insert(target(at));
      if (ends_counted_loop(at)) {
        counted_loops_[target(at)] = at;
        labels_.insert(at + 1);
      }
    }
  }

  // Whether this jump closes a run of arithmetic whose number of turns is known on entering it.
  bool ends_counted_loop(std::uint32_t jump) const {
    const std::uint32_t head = target(jump);
    if ((opcode(jump) != TVM_JLT && opcode(jump) != TVM_JLE) || head >= jump ||
        jump - head > kLongestPrepaidLoop || opcode(jump - 1) != TVM_ADD) {
      return false;
    }
    const tvm_operand& counter = operands(jump)[0];
    const tvm_operand& bound = operands(jump)[1];
    const Operands step = operands(jump - 1);
    if (!same(step[0], counter) || !same(step[1], counter) || same(counter, bound) ||
        !same(step[2], {1, TVM_OPERAND_INT})) {
      return false;
    }
    for (std::uint32_t at = head; at < jump - 1; ++at) {
      if (!is_arithmetic(opcode(at))) return false;
      if (same(operands(at)[0], counter) || same(operands(at)[0], bound)) return false;
    }
    return true;
  }

  void open() {
    text_ += "{\n";
    line("PROLOGUE;");
    for (std::int64_t i = 0; i < function_.int_registers && i < kRegistersInVariables; ++i) {
      line(i < function_.int_parameters ? fmt::format("s64 r{0} = INT({0});", i)
                                        : fmt::format("s64 r{} = 0;", i));
    }
    text_ += '\n';
  }

  void close() {
    for (const std::string& guard : guards_) {
      text_ += '\n';
      line(guard == "none" ? "UNCAUGHT;" : fmt::format("CAUGHT_AT({});", guard));
    }
    text_ += "}\n";
  }

  std::string guard(std::uint32_t at) {
    const auto caught_at = guard_target(at);
    return *guards_.insert(caught_at ? std::to_string(*caught_at) : "none").first;
  }

  std::string condition(std::uint32_t jump) const {
    return fmt::format("{} {} {}", integer(operands(jump)[0]), spelling(opcode(jump)),
                       integer(operands(jump)[1]));
  }

  // A second copy of the loop, with no check of the budget in it.
  void prepaid_loop(std::uint32_t head, std::uint32_t jump) {
    line(fmt::format("if (PREPAY_{}({}, {}, {})) {{", opcode(jump) == TVM_JLT ? "BELOW" : "UP_TO",
                     jump, integer(operands(jump)[0]), integer(operands(jump)[1])));
    ++depth_;
    line("do {");
    ++depth_;
    for (std::uint32_t at = head; at < jump; ++at) arithmetic(at);
    --depth_;
    line(fmt::format("}} while ({});", condition(jump)));
    line(fmt::format("goto at_{};", jump + 1));
    --depth_;
    line("}");
  }

  void instruction(std::uint32_t at) {
    const tvm_opcode which = opcode(at);
    if (is_arithmetic(which)) return arithmetic(at);
    if (is_jump(which)) return jump(at);
    if (which == TVM_RET || which == TVM_RET_I || which == TVM_RET_S) return leave(at);
    if (which == TVM_CALL || which == TVM_CALL_I || which == TVM_CALL_S) {
      return through_frame(at, fmt::format("CALL({}, {});", at, guard(at)));
    }
    if (operations_ == Operations::kOutOfLine) {
      return through_frame(at, fmt::format("PERFORM({}, {});", at, guard(at)));
    }
    if (which == TVM_INTR_I && operands(at)[1].value == TVM_INTRINSIC_probe_register) {
      return fast_if_possible(at, "REGISTER");
    }
    if (which == TVM_INTR_I && operands(at)[1].value == TVM_INTRINSIC_target) {
      return fast_if_possible(at, "SET");
    }
    operation(at, listing_.form(first_ + at));
  }

  void arithmetic(std::uint32_t at) {
    const Operands in = operands(at);
    line(opcode(at) == TVM_MOVE
             ? fmt::format("{} = {};", integer(in[0]), integer(in[1]))
             : fmt::format("{} = {}({}, {});", integer(in[0]), spelling(opcode(at)), integer(in[1]),
                           integer(in[2])));
  }

  void jump(std::uint32_t at) {
    const bool conditional = opcode(at) != TVM_JUMP;
    const bool backward = target(at) <= at;
    if (conditional) line(fmt::format("if ({}){}", condition(at), backward ? " {" : ""));
    depth_ += conditional ? 1 : 0;
    if (backward) line(fmt::format("SPEND({});", at));
    line(fmt::format("goto at_{};", target(at)));
    depth_ -= conditional ? 1 : 0;
    if (conditional && backward) line("}");
  }

  void leave(std::uint32_t at) {
    if (opcode(at) == TVM_RET_I) line(fmt::format("RESULT = {};", integer(operands(at)[0])));
    if (opcode(at) == TVM_RET_S) line(fmt::format("PERFORM({}, {});", at, guard(at)));
    line("return TVM_OK;");
  }

  // Whether it has its fast form depends on the kernel's architecture, or on the run's targets.
  void fast_if_possible(std::uint32_t at, const char* fast) {
    line(fmt::format("if (likely(code[{}].plain_form == TVM_FORM_{}))", at, fast));
    for (const char* form : {fast, "INTR_I"}) {
      if (form != fast) line("else");
      ++depth_;
      operation(at, form);
      --depth_;
    }
  }

  void operation(std::uint32_t at, std::string_view form) {
    const std::vector<Field> fields = value_fields(opcode(at), operands(at));
    const auto is_string_register = [](const Field& field) {
      return field.operand.kind == TVM_OPERAND_STRING_REGISTER;
    };
    const bool in_frame = fields.empty() || fields.size() > kMostValues ||
                          std::any_of(fields.begin(), fields.end(), is_string_register);
    std::vector<std::string> values;
    std::vector<std::string> known;
    std::vector<std::string> list;
    for (const Field& field : fields) {
      std::string place = in_frame ? place_in_frame(field) : place_among(values, field);
      if (!field.is_listed) place = fmt::format("op.{} = {}", field.name, place);
      (field.is_listed ? list : known).push_back(std::move(place));
    }
    if (!list.empty()) known.push_back(fmt::format("LIST({})", fmt::join(list, ", ")));
    if (operands(at).size() < std::strlen(tvm_opcodes[opcode(at)].operands)) {
      known.emplace_back("op.count = 0");
    }
    if (form.starts_with("INTR") || form.starts_with("READ")) {
      known.push_back(fmt::format("op.intrinsic = tvm_intrinsic_{}", subject(at)));
    }
    if (known.empty()) known.emplace_back("0");

    const std::string head = fmt::format("{}, {}, {}", at, form, guard(at));
    if (values.empty()) {
      return through_frame(at, fmt::format("DO({}, {});", head, fmt::join(known, ", ")));
    }
    line(fmt::format("{}APPLY({}, ({}), {});",
                     fields[0].is_written ? integer(fields[0].operand) + " = " : "", head,
                     fmt::join(values, ", "), fmt::join(known, ", ")),
         remark(at));
  }

  static std::string place_in_frame(const Field& field) {
    if (field.operand.kind == TVM_OPERAND_INT_REGISTER) {
      return fmt::format("INT_AT({})", field.operand.value);
    }
    const bool is_register = field.operand.kind == TVM_OPERAND_STRING_REGISTER;
    return fmt::format("{}({})", is_register ? "IN_FRAME" : "IN_POOL", field.name);
  }

  static std::string place_among(std::vector<std::string>& values, const Field& field) {
    if (field.operand.kind == TVM_OPERAND_STRING) return place_in_frame(field);
    values.push_back(field.is_written ? "0" : integer(field.operand));
    return fmt::format("VALUE({})", values.size() - 1);
  }

  // For a statement that finds its integers in the frame, and leaves its result there.
  void through_frame(std::uint32_t at, std::string_view statement) {
    const std::vector<Field> fields = value_fields(opcode(at), operands(at));
    std::set<std::int64_t> inputs;
    for (const Field& field : fields) {
      if (has_variable(field.operand) && !field.is_written) inputs.insert(field.operand.value);
    }
    for (const std::int64_t input : inputs) line(fmt::format("INT({0}) = r{0};", input));
    line(statement, remark(at));
    if (!fields.empty() && fields[0].is_written && has_variable(fields[0].operand)) {
      line(fmt::format("r{0} = INT({0});", fields[0].operand.value));
    }
  }

  const tvm_global* global(std::uint32_t at) const {
    const char* letters = tvm_opcodes[opcode(at)].operands;
    for (std::size_t i = 0; letters[i] != '\0'; ++i) {
      if (tvm_is_global_operand(letters[i]))
        return &listing_.image().globals[operands(at)[i].value];
    }
    return nullptr;
  }

  // The global, function, intrinsic or format that an instruction names, or "".
  std::string_view subject(std::uint32_t at) const {
    if (const tvm_global* named = global(at)) return listing_.text(named->name);
    const tvm_image& image = listing_.image();
    const std::string_view letters = tvm_opcodes[opcode(at)].operands;
    for (std::size_t i = 0; i < letters.size() && letters[i] != '*'; ++i) {
      const std::int64_t index = operands(at)[i].value;
      if (letters[i] == 'F') return listing_.text(image.functions[index].name);
      if (letters[i] == 'N') return tvm_intrinsics[index].name;
      if (letters[i] == 'P') return listing_.text(index);
    }
    return {};
  }

  std::string remark(std::uint32_t at) const {
    std::string text(subject(at));
    for (const tvm_operand& operand : operands(at)) {
      if (operand.kind != TVM_OPERAND_STRING) continue;
      text += fmt::format("{}\"{}\"", text.empty() ? "" : " ", listing_.text(operand.value));
    }
    return text.empty() ? text : c_comment(text);
  }

  const Listing& listing_;
  const tvm_function& function_;
  std::uint32_t first_;
  Operations operations_;
  std::set<std::uint32_t> labels_;
  std::map<std::uint32_t, std::uint32_t> counted_loops_;  // The closing jump, by the head.
  std::set<std::string> guards_;
  std::string text_;
  int depth_ = 1;
};

}  // namespace

std::string function_body(const Listing& listing, std::uint32_t function, Operations operations) {
  return Writer(listing, function, operations).run();
}

}  // namespace tapvm::native
