// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/dwarf/prologues.hpp"

#include <algorithm>
#include <map>

#include "compiler/target/dwarf/x86_decoder.hpp"

namespace tapvm::target {
namespace {

constexpr unsigned kRbp = 6;
constexpr unsigned kRsp = 7;
constexpr unsigned kRegisterCount = 33;
constexpr std::int64_t kWordBytes = 8;
/// Rust may copy its last arguments only after the first statements.
constexpr unsigned kMostSteps = 1000;
constexpr std::uint64_t kLargestCopied = 256;

/// Where a byte was when the function was called.
struct Origin {
  enum class Kind : std::uint8_t { kUnknown, kRegister, kMemory };

  Kind kind = Kind::kUnknown;
  unsigned number = 0;      ///< The register that held it, or that pointed to it.
  std::int64_t offset = 0;  ///< Within that register, or from where it pointed.

  [[nodiscard]] Origin plus(std::int64_t bytes) const {
    return kind == Kind::kUnknown ? *this : Origin{kind, number, offset + bytes};
  }
  bool operator==(const Origin&) const = default;
};

struct Content {
  std::array<Origin, 16> bytes{};
  std::optional<std::int64_t> in_stack{};  ///< It points this far from the first stack pointer.

  /// The origin of the first byte, if a whole word came from there.
  [[nodiscard]] std::optional<Origin> word() const {
    for (std::int64_t i = 0; i < kWordBytes; ++i) {
      if (bytes[static_cast<std::size_t>(i)] != bytes[0].plus(i)) return std::nullopt;
    }
    return bytes[0].kind == Origin::Kind::kUnknown ? std::nullopt : std::optional(bytes[0]);
  }
};

bool is_plain_move(const DecodedX86& instruction) {
  constexpr ZydisMnemonic kMoves[] = {
      ZYDIS_MNEMONIC_MOV,    ZYDIS_MNEMONIC_MOVZX,  ZYDIS_MNEMONIC_MOVSX,  ZYDIS_MNEMONIC_MOVSXD,
      ZYDIS_MNEMONIC_MOVD,   ZYDIS_MNEMONIC_MOVQ,   ZYDIS_MNEMONIC_MOVSS,  ZYDIS_MNEMONIC_MOVSD,
      ZYDIS_MNEMONIC_MOVAPS, ZYDIS_MNEMONIC_MOVUPS, ZYDIS_MNEMONIC_MOVAPD, ZYDIS_MNEMONIC_MOVLPD,
      ZYDIS_MNEMONIC_VMOVSS, ZYDIS_MNEMONIC_VMOVSD, ZYDIS_MNEMONIC_VMOVQ,  ZYDIS_MNEMONIC_VMOVAPS,
      ZYDIS_MNEMONIC_VMOVUPS};
  return instruction.head.operand_count_visible == 2 &&
         std::ranges::count(kMoves, instruction.head.mnemonic) != 0;
}

/// Runs a function's first instructions, and keeps only where each byte came from.
class PrologueMachine {
 public:
  PrologueMachine() {
    for (unsigned number = 0; number < kRegisterCount; ++number) {
      for (std::size_t i = 0; i < kWordBytes; ++i) {
        registers_[number].bytes[i] = {Origin::Kind::kRegister, number,
                                       static_cast<std::int64_t>(i)};
      }
    }
    registers_[kRsp] = {.in_stack = 0};
  }

  /// How many bytes further to go on; nothing at the end of what can be followed.
  std::optional<std::uint64_t> step(const DecodedX86& instruction) {
    const ZydisDecodedInstruction& head = instruction.head;
    const ZydisDecodedOperand& first = instruction.operands[0];
    switch (head.meta.category) {
      case ZYDIS_CATEGORY_UNCOND_BR:
        if (first.type != ZYDIS_OPERAND_TYPE_IMMEDIATE || first.imm.value.s < 0) break;
        return head.length + first.imm.value.u;
      case ZYDIS_CATEGORY_COND_BR:
        if (first.imm.value.s < 0) break;
        return head.length;
      case ZYDIS_CATEGORY_CALL:
        for (unsigned number = 0; number < kRegisterCount; ++number) {
          const bool is_kept =
              number == 3 || number == kRbp || number == kRsp || (number >= 12 && number <= 15);
          if (!is_kept) registers_[number] = {};
        }
        return head.length;
      case ZYDIS_CATEGORY_RET:
      case ZYDIS_CATEGORY_INTERRUPT:
        break;
      default:
        if (head.mnemonic == ZYDIS_MNEMONIC_UD2) break;
        execute(instruction);
        if (registers_[kRsp].in_stack) return head.length;
    }
    return std::nullopt;
  }

  /// For a parameter that is passed by its address, as `program` gives that address now.
  [[nodiscard]] Program pointer_origin(const Program& program) const {
    if (program.empty() || program[0].code != Operation::kRegisterValue ||
        program[0].operand >= kRegisterCount) {
      return {};
    }
    const Content& base = registers_[static_cast<std::size_t>(program[0].operand)];
    if (program.size() == 1) return pointed_to(base);
    const bool has_offset = program.size() == 3 && program[1].code == Operation::kPlusConstant;
    if (!base.in_stack || program.back().code != Operation::kLoad ||
        (program.size() != 2 && !has_offset)) {
      return {};
    }
    return pointed_to(load(*base.in_stack + (has_offset ? program[1].operand : 0), now_));
  }

  /// For a parameter that has one place in the frame, by what was first put there.
  [[nodiscard]] Program slot_origin(const Program& program, const Program& base,
                                    std::uint64_t size) const {
    if (program.empty() || program[0].code != Operation::kFrameOffset || base.size() != 1)
      return {};
    std::optional<std::int64_t> start;
    if (base[0].code == Operation::kFrameAddress) start = kWordBytes;
    if (base[0].code == Operation::kRegister && base[0].operand == kRbp) start = settled_rbp_;
    if (base[0].code == Operation::kRegister && base[0].operand == kRsp) start = settled_rsp_;
    if (!start) return {};
    *start += program[0].operand;
    if (program.size() == 2 && program[1].code == Operation::kLoad) {
      return pointed_to(load(*start, first_));
    }
    if (program.size() != 1 || size > kLargestCopied) return {};
    std::vector<Origin> bytes;
    for (std::int64_t at = *start; bytes.size() < size; ++at) bytes.push_back(byte_at(at, first_));
    // Whoever got its address may have filled it, so what was seen to be written may be later.
    for (const auto& [at, known] : escapes_) {
      if (at < *start || at >= *start + static_cast<std::int64_t>(size)) continue;
      for (std::size_t i = 0; i < size; ++i) {
        const auto written = order_.find(*start + static_cast<std::int64_t>(i));
        if (written != order_.end() && written->second >= known) bytes[i] = {};
      }
    }
    return as_pieces(bytes);
  }

 private:
  using Memory = std::map<std::int64_t, Origin>;

  static Program address_of(const Origin& origin) {
    return {{Operation::kRegisterValue, origin.number}, {Operation::kPlusConstant, origin.offset}};
  }

  static Program pointed_to(const Content& pointer) {
    const std::optional<Origin> origin = pointer.word();
    if (!origin) return {};
    Program program = address_of(*origin);
    if (origin->kind == Origin::Kind::kMemory) program.push_back({Operation::kLoad, kWordBytes});
    return program;
  }

  static Program as_pieces(const std::vector<Origin>& bytes) {
    Program program;
    for (std::size_t start = 0, end = 0; start < bytes.size(); start = end) {
      const Origin& origin = bytes[start];
      while (end < bytes.size() &&
             bytes[end] == origin.plus(static_cast<std::int64_t>(end - start))) {
        ++end;
      }
      Program part;
      if (origin.kind == Origin::Kind::kMemory) part = address_of(origin);
      if (origin.kind == Origin::Kind::kRegister) {
        part = origin.offset == 0 ? Program{{Operation::kRegister, origin.number}}
                                  : Program{{Operation::kRegisterValue, origin.number},
                                            {Operation::kConstant, 8 * origin.offset},
                                            {Operation::kShiftRight},
                                            {Operation::kStackValue}};
      }
      if (end - start == bytes.size()) return part;
      program.insert(program.end(), part.begin(), part.end());
      program.push_back({Operation::kPiece, static_cast<std::int64_t>(end - start)});
    }
    return program;
  }

  static Origin byte_at(std::int64_t at, const Memory& memory) {
    if (const auto known = memory.find(at); known != memory.end()) return known->second;
    return at >= kWordBytes ? Origin{Origin::Kind::kMemory, kRsp, at} : Origin{};
  }

  static Content load(std::int64_t at, const Memory& memory) {
    Content content;
    for (Origin& byte : content.bytes) byte = byte_at(at++, memory);
    return content;
  }

  /// Null for ah and its kin, whose bytes are not the register's first.
  [[nodiscard]] const Content* content_of(ZydisRegister name) const {
    const std::optional<unsigned> number = dwarf_number_of(name);
    const bool is_high = name >= ZYDIS_REGISTER_AH && name <= ZYDIS_REGISTER_BH;
    return number && !is_high ? &registers_[*number] : nullptr;
  }

  [[nodiscard]] std::optional<std::int64_t> stack_offset(const ZydisDecodedOperand& operand) const {
    const Content* base = content_of(operand.mem.base);
    if (base == nullptr || !base->in_stack) return std::nullopt;
    return *base->in_stack + operand.mem.disp.value;
  }

  [[nodiscard]] Content read(const ZydisDecodedOperand& operand) const {
    Content content;
    if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER && content_of(operand.reg.value) != nullptr) {
      content = *content_of(operand.reg.value);
    }
    if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY && operand.mem.index == ZYDIS_REGISTER_NONE) {
      const Content* base = content_of(operand.mem.base);
      const std::optional<Origin> pointer = base != nullptr ? base->word() : std::nullopt;
      if (const std::optional<std::int64_t> at = stack_offset(operand)) content = load(*at, now_);
      if (pointer && pointer->kind == Origin::Kind::kRegister) {
        std::int64_t at = operand.mem.disp.value;
        for (Origin& byte : content.bytes) byte = {Origin::Kind::kMemory, pointer->number, at++};
      }
    }
    return cut(content, operand.size / 8);
  }

  static Content cut(Content content, std::size_t size) {
    for (std::size_t i = size; i < content.bytes.size(); ++i) content.bytes[i] = {};
    if (size < kWordBytes) content.in_stack.reset();
    return content;
  }

  void write(const ZydisDecodedOperand& operand, const Content& content) {
    if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) {
      const std::optional<unsigned> number = dwarf_number_of(operand.reg.value);
      if (!number) return;
      const bool is_low = content_of(operand.reg.value) != nullptr;
      registers_[*number] = cut(content, is_low ? operand.size / 8 : 0);
      if (content.in_stack && *number != kRsp && *number != kRbp) {
        escapes_.try_emplace(*content.in_stack, order_.size());
      }
      return;
    }
    if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY) return;
    const std::optional<std::int64_t> start = stack_offset(operand);
    if (!start) return;
    if (operand.mem.index != ZYDIS_REGISTER_NONE) {
      escapes_.try_emplace(*start, order_.size());
      return;
    }
    // The first argument is stored only once the frame has been made.
    if (!settled_rsp_ && content.bytes[0].kind != Origin::Kind::kUnknown) {
      settled_rsp_ = registers_[kRsp].in_stack;
      settled_rbp_ = registers_[kRbp].in_stack;
    }
    for (std::size_t i = 0; i < operand.size / 8U; ++i) {
      const std::int64_t at = *start + static_cast<std::int64_t>(i);
      now_[at] = i < content.bytes.size() ? content.bytes[i] : Origin{};
      if (at < 0 && first_.try_emplace(at, now_[at]).second) order_.emplace(at, order_.size());
    }
  }

  void execute(const DecodedX86& instruction) {
    const ZydisMnemonic mnemonic = instruction.head.mnemonic;
    const ZydisDecodedOperand& first = instruction.operands[0];
    const ZydisDecodedOperand& second = instruction.operands[1];
    const bool is_on_register = first.type == ZYDIS_OPERAND_TYPE_REGISTER;
    const bool is_by_constant = is_on_register && second.type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    std::optional<std::int64_t>& top = registers_[kRsp].in_stack;
    if (is_plain_move(instruction)) {
      write(first, read(second));
    } else if (mnemonic == ZYDIS_MNEMONIC_LEA) {
      write(first, {.in_stack = stack_offset(second)});
      if (second.mem.index != ZYDIS_REGISTER_NONE) write(first, {});
    } else if (mnemonic == ZYDIS_MNEMONIC_PUSH) {
      *top -= kWordBytes;
      now_.erase(now_.lower_bound(*top), now_.lower_bound(*top + kWordBytes));
    } else if (is_by_constant && first.reg.value == ZYDIS_REGISTER_RSP &&
               (mnemonic == ZYDIS_MNEMONIC_SUB || mnemonic == ZYDIS_MNEMONIC_ADD)) {
      *top += mnemonic == ZYDIS_MNEMONIC_ADD ? second.imm.value.s : -second.imm.value.s;
    } else if (is_by_constant && mnemonic == ZYDIS_MNEMONIC_AND && second.imm.value.u == 1) {
      // This is done to a bool, which it does not change.
      write(first, cut(read(first), 1));
    } else {
      for (const ZydisDecodedOperand& operand : instruction.all_operands()) {
        if ((operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0) write(operand, {});
      }
    }
  }

  std::array<Content, kRegisterCount> registers_;
  Memory now_;
  Memory first_;                                 ///< What each byte of the frame was first given,
  std::map<std::int64_t, std::size_t> order_;    ///< and how many bytes had been written by then.
  std::map<std::int64_t, std::size_t> escapes_;  ///< The same, for when its address was taken.
  std::optional<std::int64_t> settled_rsp_;
  std::optional<std::int64_t> settled_rbp_;
};

}  // namespace

void follow_prologue(ElfFile& file, const Range& code, const Program& frame_base,
                     const std::vector<Local*>& parameters) {
  if (file.architecture().elf_machine != EM_X86_64 || parameters.empty()) return;
  PrologueMachine machine;
  const std::string_view bytes = file.bytes_at(code.begin).substr(0, code.end - code.begin);
  std::uint64_t at = 0;
  for (unsigned steps = 0; steps < kMostSteps && at < bytes.size(); ++steps) {
    for (Local* parameter : parameters) {
      for (const LocationEntry& entry : parameter->locations.entries) {
        if (!parameter->on_arrival.empty() || !entry.range.contains(code.begin + at)) continue;
        parameter->on_arrival = machine.pointer_origin(entry.program);
      }
    }
    const std::optional<DecodedX86> instruction = decode_x86_64(bytes.substr(at));
    const std::optional<std::uint64_t> ahead =
        instruction ? machine.step(*instruction) : std::nullopt;
    if (!ahead) break;
    at += *ahead;
  }
  for (Local* parameter : parameters) {
    if (!parameter->on_arrival.empty()) continue;
    parameter->on_arrival =
        machine.slot_origin(parameter->locations.everywhere, frame_base, parameter->type.size());
  }
}

}  // namespace tapvm::target
