// SPDX-License-Identifier: GPL-2.0-or-later
// DWARF's call frame information. libdw reads it too, but a device's build has no libdw, and it
// runs a function's whole program again for each row. A test compares the two on the C library.
#include <fmt/core.h>

#include <memory>
#include <optional>
#include <utility>

#include "compiler/target/model/error.hpp"
#include "compiler/target/stacks/cursor.hpp"
#include "compiler/target/stacks/frame_expression.hpp"
#include "compiler/target/stacks/unwind_rules.hpp"

namespace tapvm::target {
namespace {

enum FrameOpcode : std::uint8_t {
  kNop,
  kSetLocation,
  kAdvance1,
  kAdvance2,
  kAdvance4,
  kOffsetExtended,
  kRestoreExtended,
  kUndefined,
  kSameValue,
  kInRegister,
  kRememberState,
  kRestoreState,
  kFrame,
  kFrameRegister,
  kFrameOffset,
  kFrameExpression,
  kExpression,
  kOffsetSigned,
  kFrameSigned,
  kFrameOffsetSigned,
  kValueOffset,
  kValueOffsetSigned,
  kValueExpression,
  kToggleSigning = 0x2d,
  kArgumentsSize,
  // These three hold an operand in their low bits.
  kAdvance = 0x40,
  kOffset = 0x80,
  kRestore = 0xc0,
};

constexpr std::uint8_t kRelativeToItself = 0x10;
constexpr std::size_t kMostRemembered = 256;

/// What the entries of several functions share.
struct Common {
  unsigned word_size = 0;
  std::uint64_t code_unit = 1;
  std::uint64_t data_unit = 1;
  std::uint8_t address_encoding = 0;
  bool has_augmentation = false;
  UnwindRule initial;
};

Address read_address(Cursor& in, std::uint8_t encoding, unsigned word_size) {
  const Address base = (encoding & 0x70) == kRelativeToItself ? in.address() : 0;
  const bool is_signed = (encoding & 8) != 0;
  const unsigned form = encoding & 7U;
  if (form == 1) return base + in.number(is_signed);
  const unsigned size = form == 0 ? word_size : 1U << (std::min(form, 4U) - 1);
  return base + (is_signed ? in.signed_fixed(size) : in.fixed(size));
}

/// Runs the instructions of one entry, and gives a rule for each stretch of code that they pass.
class FrameProgram {
 public:
  FrameProgram(const Common& common, Range code, RuleVisitor visit)
      : common_(common), code_(code), visit_(std::move(visit)), state_{common.initial, {}} {}

  /// False at an instruction that is not known, which leaves the rest of the code without rules.
  bool run(Cursor in) {
    while (!in.empty()) {
      if (!execute(in) || in.overrun()) return false;
    }
    advance_to(code_.end);
    return true;
  }

  [[nodiscard]] const UnwindRule& rule() const { return state_.rule; }

 private:
  struct State {
    UnwindRule rule;
    Cursor frame_expression;  ///< Overrides the rule's frame, unless it is empty.
  };

  void advance_to(Address end) {
    end = std::min(end, code_.end);
    if (state_.frame_expression.empty()) {
      if (code_.begin < end) visit_({std::exchange(code_.begin, end), end}, state_.rule);
      return;
    }
    UnwindRule rule = state_.rule;
    while (code_.begin < end) {
      const FrameExpression frame =
          reduce(state_.frame_expression, rule.return_register, code_.begin);
      rule.frame = frame.value;
      const Address next = frame.depends_on_pc ? code_.begin + 1 : end;
      visit_({code_.begin, next}, rule);
      code_.begin = next;
    }
  }

  void advance(std::uint64_t units) { advance_to(code_.begin + units * common_.code_unit); }

  void set(std::uint64_t number, const Recovery& recovery) {
    if (number < TVM_UNWIND_REGISTERS) state_.rule.registers[number] = recovery;
  }

  void restore(std::uint64_t number) {
    if (number < TVM_UNWIND_REGISTERS) set(number, common_.initial.registers[number]);
  }

  std::int32_t scaled(Cursor& in, bool is_signed) const {
    return static_cast<std::int32_t>(in.number(is_signed) * common_.data_unit);
  }

  static Recovery from_register(std::uint64_t number, std::int32_t offset) {
    if (number >= TVM_UNWIND_REGISTERS) return {Recovery::kLost};
    return {Recovery::kIs, static_cast<std::uint8_t>(number), offset};
  }

  bool define_frame(std::uint8_t opcode, Cursor& in) {
    Recovery& frame = state_.rule.frame;
    state_.frame_expression = opcode == kFrameExpression ? in.take(in.number()) : Cursor();
    if (opcode == kFrame || opcode == kFrameSigned || opcode == kFrameRegister) {
      frame = from_register(in.number(), frame.offset);
    }
    if (opcode == kFrame || opcode == kFrameOffset) {
      frame.offset = static_cast<std::int32_t>(in.number());
    } else if (opcode == kFrameSigned || opcode == kFrameOffsetSigned) {
      frame.offset = scaled(in, true);
    }
    return true;
  }

  Recovery computed(std::uint8_t opcode, Cursor& in) const {
    Recovery value = reduce(in.take(in.number()), common_.initial.return_register, {}).value;
    if (opcode == kExpression) value.how = value.how == Recovery::kIs ? value.kAt : value.kLost;
    return value;
  }

  bool define_register(std::uint8_t opcode, Cursor& in) {
    const std::uint64_t number = in.number();
    Recovery recovery;
    if (opcode == kUndefined) {
      recovery.how = Recovery::kLost;
    } else if (opcode == kInRegister || opcode == kExpression || opcode == kValueExpression) {
      recovery = opcode == kInRegister ? from_register(in.number(), 0) : computed(opcode, in);
      // It would be taken for the end of the stack.
      if (recovery.how == Recovery::kLost && number == common_.initial.return_register)
        return false;
    } else if (opcode != kSameValue) {
      const bool is_value = opcode == kValueOffset || opcode == kValueOffsetSigned;
      recovery.how = is_value ? Recovery::kIs : Recovery::kAt;
      recovery.offset = scaled(in, opcode == kOffsetSigned || opcode == kValueOffsetSigned);
    }
    set(number, recovery);
    return true;
  }

  bool execute(Cursor& in) {
    const std::uint8_t opcode = in.byte();
    const unsigned operand = opcode % kAdvance;
    switch (opcode < kAdvance ? opcode : opcode - operand) {
      case kNop:
      case kToggleSigning:
        return true;
      case kArgumentsSize:
        in.number();
        return true;
      case kSetLocation:
        advance_to(read_address(in, common_.address_encoding, common_.word_size));
        return true;
      case kAdvance:
        advance(operand);
        return true;
      case kAdvance1:
      case kAdvance2:
      case kAdvance4:
        advance(in.fixed(1U << (opcode - kAdvance1)));
        return true;
      case kOffset:
        set(operand, {Recovery::kAt, TVM_UNWIND_FRAME, scaled(in, false)});
        return true;
      case kRestore:
      case kRestoreExtended:
        restore(opcode == kRestoreExtended ? in.number() : operand);
        return true;
      case kRememberState:
        remembered_.push_back(state_);
        return remembered_.size() <= kMostRemembered;
      case kRestoreState:
        if (remembered_.empty()) return false;
        state_ = remembered_.back();
        remembered_.pop_back();
        return true;
      case kFrame:
      case kFrameRegister:
      case kFrameOffset:
      case kFrameExpression:
      case kFrameSigned:
      case kFrameOffsetSigned:
        return define_frame(opcode, in);
      default:
        return opcode <= kValueExpression && define_register(opcode, in);
    }
  }

  const Common& common_;
  Range code_;  ///< What has no rule yet.
  RuleVisitor visit_;
  State state_;
  std::vector<State> remembered_;
};

bool read_augmentation(std::string_view letters, Cursor data, Common& common) {
  for (const char letter : letters) {
    if (letter == 'R') {
      common.address_encoding = data.byte();
    } else if (letter == 'P') {
      const std::uint8_t encoding = data.byte();
      read_address(data, encoding, common.word_size);
    } else if (letter == 'L') {
      data.byte();
    } else if (letter == 'S') {
      common.initial.is_signal = true;
    } else if (letter != 'B' && letter != 'G') {
      return false;
    }
  }
  return common.address_encoding < 2 * kRelativeToItself;
}

/// Nothing if it is of an unknown kind.
std::optional<Common> read_common(Cursor in, unsigned word_size) {
  Common common;
  common.word_size = word_size;
  const std::uint8_t version = in.byte();
  const std::string_view letters = in.text();
  if (version >= 4) in.take(2);  // The sizes of an address and of a segment.
  common.code_unit = in.number();
  common.data_unit = in.number(true);
  const std::uint64_t return_register = version == 1 ? in.byte() : in.number();
  common.initial.return_register = static_cast<std::uint8_t>(return_register);
  common.has_augmentation = !letters.empty();
  if (return_register >= TVM_UNWIND_REGISTERS ||
      (common.has_augmentation &&
       (letters[0] != 'z' ||
        !read_augmentation(letters.substr(1), in.take(in.number()), common)))) {
    return std::nullopt;
  }
  FrameProgram program(common, {}, {});
  if (in.overrun() || !program.run(in)) return std::nullopt;
  common.initial = program.rule();
  return common;
}

using SharedCommon = std::shared_ptr<const std::optional<Common>>;

void read_function(Cursor in, const SharedCommon& shared, ElfFile& file,
                   std::vector<DescribedCode>& all) {
  const Common& common = shared->value();
  const Address begin = read_address(in, common.address_encoding, common.word_size);
  const Address size = read_address(in, common.address_encoding & 0x0f, common.word_size);
  if (common.has_augmentation) in.take(in.number());
  // Linkers leave the entries of discarded code at 0.
  if (begin == 0 || size > file.bytes_at(begin).size()) return;
  const Range code{begin, begin + size};
  all.push_back({code, [shared, code, in](const RuleVisitor& visit) {
                   FrameProgram(shared->value(), code, visit).run(in);
                 }});
}

}  // namespace

std::vector<DescribedCode> described_code(ElfFile& holder, std::string_view name, ElfFile& file) {
  std::vector<DescribedCode> all;
  const Section* section = holder.find_section(name);
  if (section == nullptr) return all;
  const bool is_debug = name == ".debug_frame";
  std::unordered_map<Address, SharedCommon> commons;
  for (Cursor in(holder.contents(*section), section->address); !in.empty();) {
    const Address start = in.address();
    const std::uint64_t length = in.fixed(4);
    const bool is_wide = length == UINT32_MAX;
    Cursor entry = in.take(is_wide ? in.fixed(8) : length);
    if (in.overrun()) {
      throw Error(fmt::format("cannot use {}: its section {} is damaged", holder.path(), name));
    }
    if (entry.empty()) continue;
    const Address here = entry.address();
    const std::uint64_t link = entry.signed_fixed(is_wide && is_debug ? 8 : 4);
    if (link == (is_debug ? UINT64_MAX : 0)) {
      commons[start] = std::make_shared<std::optional<Common>>(
          read_common(entry, file.architecture().word_size));
    } else if (const auto& common = commons[is_debug ? link : here - link]; common && *common) {
      read_function(entry, common, file, all);
    }
  }
  return all;
}

void read_call_frames(ElfFile& holder, std::string_view name, ElfFile& file, UnwindRules& rules) {
  std::vector<std::pair<Address, UnwindRule>> signal_returns;
  const std::vector<DescribedCode> functions = described_code(holder, name, file);
  // There are far fewer of these to sort than of their rows.
  std::vector<const DescribedCode*> in_order;
  in_order.reserve(functions.size());
  for (const DescribedCode& code : functions) in_order.push_back(&code);
  std::ranges::stable_sort(in_order, {},
                           [](const DescribedCode* code) { return code->range.begin; });
  for (const DescribedCode* code : in_order) {
    code->each_rule([&](Range part, const UnwindRule& rule) {
      rules.add(part.begin, part.end, rule);
      if (rule.is_signal && part.begin == code->range.begin) {
        signal_returns.emplace_back(part.begin, rule);
      }
    });
  }
  rules.end_layer();
  if (signal_returns.empty()) return;
  // A return address is looked up in the byte before it, which not every such table covers.
  for (const auto& [start, rule] : signal_returns) rules.add(start - 1, start, rule);
  rules.end_layer();
}

}  // namespace tapvm::target
