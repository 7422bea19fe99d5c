// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/ir/optimize/repeats.hpp"

#include <algorithm>
#include <array>
#include <vector>

namespace tapvm::ir {
namespace {

// In instructions. A result holds its slot until its last use, and a frame has only so many.
constexpr int kFurthestReuse = 256;

std::uint64_t hash_of_work(Opcode opcode, std::span<const Operand> inputs) {
  std::uint64_t hash = opcode;
  for (const Operand input : inputs) {
    hash = (hash * 8 + input.kind) * 0x9e3779b97f4a7c15 + static_cast<std::uint64_t>(input.value);
  }
  return hash;
}

bool is_repeatable(const Instruction& instruction) {
  return !instruction.is_move() && basis_of(instruction) != Basis::kMoment;
}

}  // namespace

bool Repeats::visit(Instruction& instruction, int position) {
  position_ = position;
  const bool changed =
      reuse_result(instruction) || reuse_cursor(instruction) || store_by_adding(instruction);
  remember(instruction);
  return changed;
}

// Where the first can fail and has not, the second would not either.
bool Repeats::reuse_result(Instruction& instruction) const {
  if (!is_repeatable(instruction)) return false;
  const std::optional<Operand> holder = holder_of(instruction.opcode, instruction.inputs());
  if (holder) instruction = make_move(instruction.result(), *holder);
  return holder.has_value();
}

// After `k in a`, or within `foreach (k in a)`, the entry of a[k] has been found already.
bool Repeats::reuse_cursor(Instruction& lookup) const {
  const Opcode opcode = lookup.opcode;
  if (opcode != TVM_AFIND && opcode != TVM_AGET && opcode != TVM_AGET_S) return false;
  const Operand array = lookup.inputs().front();
  std::optional<Operand> cursor = holder_of(TVM_AFIND, lookup.inputs());
  if (!cursor) cursor = cursor_of_keys(array, lookup.inputs().subspan(1));
  if (!cursor) return false;
  if (opcode == TVM_AFIND) {
    lookup = make_move(lookup.result(), *cursor);
  } else {
    lookup.opcode = opcode == TVM_AGET ? TVM_AVALUE : TVM_AVALUE_S;
    lookup.operands = {lookup.result(), array, *cursor};
  }
  return true;
}

// `a[k] = a[k] + n` becomes `a[k] += n`, which looks k up once, and may need no shared lock.
bool Repeats::store_by_adding(Instruction& store) const {
  if (store.opcode != TVM_ASET) return false;
  const Instruction* sum = definitions_.current_source(store.operands[1]);
  if (sum == nullptr || sum->opcode != TVM_ADD) return false;
  std::vector<Operand> element = store.operands;
  element.erase(element.begin() + 1);
  const std::optional<Operand> old = holder_of(TVM_AGET, element);
  if (old != sum->operands[1] && old != sum->operands[2]) return false;
  store.opcode = TVM_AADD;
  store.operands[1] = sum->operands[old == sum->operands[1] ? 2 : 1];
  return true;
}

void Repeats::remember(const Instruction& instruction) {
  if (instruction.is_label() && labels_.heads_loop(instruction.label())) loop_head_ = position_;
  if (effects_.of(instruction).changes_state) {
    (instruction.uses_global() ? global_changed_[instruction.subject()] : state_changed_) =
        position_;
  }
  if (is_repeatable(instruction)) {
    holders_[hash_of_work(instruction.opcode, instruction.inputs())] = instruction.result();
  }
}

std::optional<Operand> Repeats::holder_of(Opcode opcode, Inputs inputs) const {
  const auto found = holders_.find(hash_of_work(opcode, inputs));
  const Instruction* source = found != holders_.end() ? fresh_source(found->second) : nullptr;
  if (source == nullptr || source->opcode != opcode ||
      !std::ranges::equal(source->inputs(), inputs)) {
    return std::nullopt;
  }
  return found->second;
}

std::optional<Operand> Repeats::cursor_of_keys(Operand array, Inputs keys) const {
  std::optional<Operand> cursor;
  for (std::uint32_t which = 0; which < keys.size(); ++which) {
    const Instruction* key = fresh_source(keys[which]);
    if (key == nullptr || (key->opcode != TVM_AKEY && key->opcode != TVM_AKEY_S)) return {};
    if (!cursor) cursor = key->operands[2];
    const std::array wanted{array, *cursor, selector(which)};
    if (!std::ranges::equal(key->inputs(), wanted)) return {};
  }
  return cursor;
}

// A loop that began since may change state further down, or be waiting for memory to change.
const Instruction* Repeats::fresh_source(Operand value) const {
  const Instruction* source = definitions_.current_source(value);
  if (source == nullptr) return nullptr;
  const auto at = static_cast<int>(source - function_.code.data());
  const Basis basis = basis_of(*source);
  int changed = basis >= Basis::kMemory ? loop_head_ : kEntry;
  if (basis == Basis::kState) changed = std::max(changed, state_changed_);
  if (source->uses_global()) {
    const auto global = global_changed_.find(source->subject());
    if (global != global_changed_.end()) changed = std::max(changed, global->second);
  }
  const bool is_steady = basis == Basis::kInputs || machine_is_steady_;
  return is_steady && at > changed && position_ - at <= kFurthestReuse ? source : nullptr;
}

}  // namespace tapvm::ir
