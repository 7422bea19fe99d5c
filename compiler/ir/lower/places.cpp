// SPDX-License-Identifier: GPL-2.0-or-later
// Variables, array elements and aggregates.

#include <algorithm>
#include <utility>

#include "compiler/ir/lower/body.hpp"

namespace tapvm::ir {
namespace {

// The `n` of `g = g + n`, if evaluating it cannot change `g`.
const Expr* plain_addend(const Expr& place, const Expr& sum) {
  if (sum.kind != ExprKind::kBinary || sum.op != Op::kAdd) return nullptr;
  const Expr& left = sum.operands[0];
  const Expr& right = sum.operands[1];
  const bool same = is_global(place) && is_global(left) && left.index == place.index;
  return same && (right.kind == ExprKind::kNumber || right.kind == ExprKind::kVariable) ? &right
                                                                                        : nullptr;
}

}  // namespace

Operand BodyLowering::local_of(const Expr& variable) {
  return {variable.type == Type::kString ? TVM_OPERAND_STRING_REGISTER : TVM_OPERAND_INT_REGISTER,
          variable.index};
}

Operand BodyLowering::global_of(const Expr& place) {
  return selector(place.kind == ExprKind::kVariable ? place.index : place.operands[0].index);
}

// The machine numbers the slots of each type apart.
Operand BodyLowering::entry_slot(const Expr& expr) const {
  const auto earlier = entry_slots_.first(expr.index);
  return selector(static_cast<std::uint32_t>(
      std::count(earlier.begin(), earlier.end(), entry_slots_[expr.index])));
}

tvm_figure BodyLowering::figure_of(Extractor extractor) {
  static_assert(static_cast<int>(Extractor::kCount) == TVM_FIGURE_COUNT &&
                static_cast<int>(Extractor::kSum) == TVM_FIGURE_SUM &&
                static_cast<int>(Extractor::kMin) == TVM_FIGURE_MIN &&
                static_cast<int>(Extractor::kMax) == TVM_FIGURE_MAX &&
                static_cast<int>(Extractor::kAverage) == TVM_FIGURE_AVG &&
                static_cast<int>(Extractor::kVariance) == TVM_FIGURE_VARIANCE);
  return static_cast<tvm_figure>(extractor);
}

BodyLowering::Place BodyLowering::place(const Expr& expr) {
  return {expr, expr.kind == ExprKind::kElement ? values(expr.keys()) : Operands{}};
}

Operand BodyLowering::read(const Place& place) {
  const Expr& expr = place.expr;
  const bool is_string = expr.type == Type::kString;
  if (is_local(expr)) return copy_locals_ ? copy(local_of(expr)) : local_of(expr);
  if (expr.kind == ExprKind::kEntrySlot) {
    return compute(is_string ? TVM_ELOAD_S : TVM_ELOAD, {entry_slot(expr)});
  }
  if (is_global(expr)) return compute(is_string ? TVM_GLOAD_S : TVM_GLOAD, {global_of(expr)});
  return compute(is_string ? TVM_AGET_S : TVM_AGET, joined({global_of(expr)}, place.keys),
                 expr.location);
}

void BodyLowering::write(const Place& place, Operand value, Location location) {
  const Expr& expr = place.expr;
  const bool is_string = value.is_string();
  if (is_local(expr)) {
    store_local(local_of(expr), value);
  } else if (expr.kind == ExprKind::kEntrySlot) {
    emit(is_string ? TVM_ESTORE_S : TVM_ESTORE, {entry_slot(expr), value});
  } else if (is_global(expr)) {
    emit(is_string ? TVM_GSTORE_S : TVM_GSTORE, {global_of(expr), value});
  } else {
    emit(is_string ? TVM_ASET_S : TVM_ASET, joined({global_of(expr), value}, place.keys), location,
         true);
  }
}

// Uses up `value`, unless that is a local.
void BodyLowering::store_local(Operand local, Operand value) {
  if (value.is_register() && value.id() >= initialized_.size()) {
    append_final_move(function_.code, local, value);
  } else {
    function_.code.push_back(make_move(local, value));
  }
}

void BodyLowering::assign(const Expr& variable, Operand value) {
  write({variable, {}}, value, variable.location);
}

// Any assignment, `++` or `--`. The keys come first, then the right side, then the old value.
Operand BodyLowering::update(const Expr& expr, bool result_used) {
  const Expr& target = expr.operands[0];
  const Place where = place(target);
  if (expr.op == Op::kNone && is_local(target)) {
    value_into(local_of(target), expr.operands[1]);
    return result_used ? read(where) : Operand{};
  }
  Operand fresh = expr.kind == ExprKind::kAssign ? value(expr.operands[1]) : number(1);
  Operand old;
  const bool yields_old = result_used && expr.kind == ExprKind::kPostfix;
  if (expr.op != Op::kNone) {
    old = yields_old && is_local(target) ? copy(local_of(target)) : read(where);
    fresh = arithmetic(expr.op, old, fresh, expr.location);
  }
  write(where, fresh, target.location);
  if (yields_old) return old;
  return result_used && is_local(target) ? read(where) : fresh;
}

// Adds to a global without reading it, which lets it be kept per CPU. False if this is no addition.
bool BodyLowering::add_in_place(const Expr& expr) {
  const Expr& target = expr.operands[0];
  if (!is_global(target) && target.kind != ExprKind::kElement) return false;
  const Expr* addend = expr.kind == ExprKind::kAssign ? &expr.operands[1] : nullptr;
  if (expr.op == Op::kNone) {
    addend = plain_addend(target, expr.operands[1]);
    if (addend == nullptr) return false;
  } else if (expr.op != Op::kAdd && expr.op != Op::kSubtract) {
    return false;
  }

  const Place where = place(target);
  Operand amount = addend != nullptr ? value(*addend) : number(1);
  if (expr.op == Op::kSubtract) amount = compute(TVM_SUB, {number(0), amount});
  if (is_global(target)) {
    emit(TVM_GADD, {global_of(target), amount});
  } else {
    emit(TVM_AADD, joined({global_of(target), amount}, where.keys), target.location, true);
  }
  return true;
}

Operand BodyLowering::sample(const Expr& expr) {
  const Expr& target = expr.operands[0];
  const Place where = place(target);
  const Operand sampled = value(expr.operands[1]);
  emit(TVM_ASAMPLE, joined({global_of(target), sampled}, where.keys), target.location,
       !where.keys.empty());
  return sampled;
}

// The cursor of an aggregate.
Operand BodyLowering::find(const Expr& target) {
  return compute(TVM_AFIND, joined({global_of(target)}, place(target).keys), target.location);
}

// The cursor of an entry that fits the keys, or 0.
Operand BodyLowering::contains(const Expr& expr) {
  const Operand array = global_of(expr);
  const Slice wanted = slice(expr);
  if (wanted.keys.size() == expr.keys().size()) {
    return compute(TVM_AFIND, joined({array}, wanted.keys), expr.location);
  }
  const Operand first = compute(TVM_AFIRST, {array});
  if (wanted.keys.empty()) return first;
  return compute(TVM_ASEEK, joined({array, first, selector(wanted.mask)}, wanted.keys),
                 expr.location);
}

Operand BodyLowering::extract(const Expr& expr) {
  const Expr& aggregate = expr.operands[0];
  const bool needs_samples =
      expr.extractor != Extractor::kCount && expr.extractor != Extractor::kSum;
  return compute(TVM_EXTRACT,
                 {global_of(aggregate), find(aggregate), selector(figure_of(expr.extractor))},
                 expr.location, needs_samples);
}

// The bucket number comes before the look-up, since evaluating it could remove the entry.
Operand BodyLowering::bucket(const Expr& expr) {
  const Expr& aggregate = expr.operands[0].operands[0];
  const Operand array = global_of(aggregate);
  const Place where = place(aggregate);
  const Operand which = value(expr.operands[1]);
  const Operand cursor = compute(TVM_AFIND, joined({array}, where.keys), aggregate.location);
  return compute(TVM_BUCKET, {array, cursor, which}, expr.location, true);
}

BodyLowering::Slice BodyLowering::slice(const Expr& element) {
  Slice result;
  if (element.kind == ExprKind::kVariable) return result;
  std::uint32_t bit = 1;
  for (const Expr& key : element.keys()) {
    if (key.present()) {
      result.mask |= bit;
      result.keys.push_back(value(key));
    }
    bit <<= 1;
  }
  return result;
}

}  // namespace tapvm::ir
