// SPDX-License-Identifier: GPL-2.0-or-later
#include <algorithm>
#include <utility>

#include "compiler/ir/lower/body.hpp"

namespace tapvm::ir {
namespace {

bool assigns_local(const Expr& expr) {
  return (is_store(expr) && is_local(expr.operands[0])) ||
         std::any_of(expr.operands.begin(), expr.operands.end(), assigns_local);
}

}  // namespace

void BodyLowering::statement(const Stmt& statement) {
  switch (statement.kind) {
    case StmtKind::kBlock:
      for (const Stmt& inner : statement.body) this->statement(inner);
      return;
    case StmtKind::kExpression:
      return effect_statement(statement.expressions[0]);
    case StmtKind::kIf:
      return if_chain(statement);
    case StmtKind::kLoop:
      return loop(statement);
    case StmtKind::kForeach:
      if (statement.expressions[kForeachSource].kind == ExprKind::kHistogram) {
        return foreach_bucket(statement);
      }
      return foreach_entry(statement);
    case StmtKind::kBreak:
      return jump(loop_.on_break);
    case StmtKind::kContinue:
      return jump(loop_.on_continue);
    case StmtKind::kNext:
      return leave({});
    case StmtKind::kReturn:
      return statement.expressions.empty() ? leave({}) : leave(statement.expressions[0]);
    case StmtKind::kDelete:
      return remove(statement.expressions[0]);
    case StmtKind::kTry:
      return try_catch(statement);
  }
}

// Call this before lowering any expression that is not part of another.
void BodyLowering::prepare(const Expr& root) {
  copy_locals_ = std::any_of(root.operands.begin(), root.operands.end(), assigns_local);
}

void BodyLowering::effect_statement(const Expr& expr) {
  prepare(expr);
  effect(expr);
}

// Jumps if the truth of a statement's condition is `when`. One that is absent is true.
void BodyLowering::condition(const Expr& expr, bool when, Label target) {
  prepare(expr);
  if (expr.present()) return branch(expr, when, target);
  if (when) jump(target, function_.location);
}

// A loop rather than recursion, since `else if` goes on as long as the script likes.
void BodyLowering::if_chain(const Stmt& first) {
  const Label done = function_.new_label();
  const Stmt* link = &first;
  for (; link->kind == StmtKind::kIf; link = &link->body[1]) {
    const Label otherwise = function_.new_label();
    condition(link->expressions[0], false, otherwise);
    statement(link->body[0]);
    if (!link->body[1].empty()) jump(done);
    place_label(otherwise);
  }
  statement(*link);
  place_label(done);
}

void BodyLowering::loop(const Stmt& loop) {
  const Expr& test = loop.expressions[1];
  const bool at_foot = shared_.loop_test == LoopTest::kAtFoot && test.present();
  const Label head = function_.new_label();
  const Label done = function_.new_label();
  effect_statement(loop.expressions[0]);
  if (at_foot) condition(test, false, done);
  place_label(head);
  if (!at_foot) condition(test, false, done);
  loop_body(loop.body[0], done);
  effect_statement(loop.expressions[2]);
  const int foot = function_.size();
  at_foot ? condition(test, true, head) : jump(head);
  // A spent budget is reported at the loop's keyword.
  for (int position = foot; position < function_.size(); ++position) {
    Instruction& instruction = function_.code[position];
    if (instruction.is_jump()) instruction.location = loop.location;
  }
  place_label(done);
}

void BodyLowering::loop_body(const Stmt& body, Label on_break) {
  const LoopExits outer = std::exchange(loop_, {on_break, function_.new_label()});
  statement(body);
  place_label(loop_.on_continue);
  loop_ = outer;
}

void BodyLowering::foreach_entry(const Stmt& loop) {
  const Expr& source = loop.expressions[kForeachSource];
  const Operand array = global_of(source);
  const Label head = function_.new_label();
  const Label skipped = function_.new_label();
  const Label done = function_.new_label();

  const Operand limit = foreach_limit(loop);
  copy_locals_ = true;  // The body may change them.
  const Slice wanted = slice(source);
  if (loop.sort.direction != 0) {
    const bool by_figure = shared_.program.globals[array.id()].type == Type::kStats;
    const std::uint32_t by_value =
        TVM_SORT_VALUE + (by_figure ? figure_of(loop.sort.extractor) : 0);
    const std::uint32_t column = loop.sort.column == 0 ? by_value : loop.sort.column - 1U;
    emit(TVM_ASORT, {array, selector(column), selector(loop.sort.direction < 0 ? 1 : 0), limit},
         loop.location);
  }
  if (limit.is_register()) jump_if(TVM_JLE, limit, number(0), done);
  const Operand cursor = compute(TVM_AFIRST, {array});
  jump_if(TVM_JEQ, cursor, number(0), done);

  place_label(head);
  bind_keys(loop, array, cursor);
  skip_unless_in_slice(loop, wanted, skipped);
  if (const Expr& variable = loop.expressions[kForeachValue]; variable.present()) {
    const Opcode opcode = variable.type == Type::kString ? TVM_AVALUE_S : TVM_AVALUE;
    assign(variable, compute(opcode, {array, cursor}, loop.location));
  }
  loop_body(loop.body[0], done);
  place_label(skipped);
  count_down(limit, done);
  emit(TVM_ANEXT, {cursor, array, cursor}, loop.location);
  jump_if(TVM_JNE, cursor, number(0), head, loop.location);
  place_label(done);
}

void BodyLowering::bind_keys(const Stmt& loop, Operand array, Operand cursor) {
  for (std::uint32_t key = 0; kForeachKeys + key < loop.expressions.size(); ++key) {
    const Expr& variable = loop.expressions[kForeachKeys + key];
    const Opcode opcode = variable.type == Type::kString ? TVM_AKEY_S : TVM_AKEY;
    assign(variable, compute(opcode, {array, cursor, selector(key)}, loop.location));
  }
}

// As in SystemTap, an entry outside the slice still sets the key variables and counts against the
// limit.
void BodyLowering::skip_unless_in_slice(const Stmt& loop, const Slice& wanted, Label skipped) {
  auto expected = wanted.keys.begin();
  for (std::uint32_t key = 0; expected != wanted.keys.end(); ++key) {
    if ((wanted.mask >> key & 1U) == 0) continue;
    const Operands sides = comparable({value(loop.expressions[kForeachKeys + key]), *expected++});
    jump_if(TVM_JNE, sides[0], sides[1], skipped);
  }
}

void BodyLowering::foreach_bucket(const Stmt& loop) {
  const Expr& aggregate = loop.expressions[kForeachSource].operands[0];
  const Operand array = global_of(aggregate);
  const tvm_global layout = layout_of(shared_.program.globals[array.id()]);
  const Label head = function_.new_label();
  const Label done = function_.new_label();

  prepare(aggregate);
  const Operand cursor = find(aggregate);
  const Operand limit = foreach_limit(loop);
  if (limit.is_register()) jump_if(TVM_JLE, limit, number(0), done);
  const Operand bucket = copy(number(0));

  place_label(head);
  assign(loop.expressions[kForeachKeys], copy(bucket));
  if (const Expr& variable = loop.expressions[kForeachValue]; variable.present()) {
    assign(variable, compute(TVM_BUCKET, {array, cursor, bucket}, loop.location, true));
  }
  loop_body(loop.body[0], done);
  count_down(limit, done);
  emit(TVM_ADD, {bucket, bucket, number(1)});
  jump_if(TVM_JLT, bucket, number(tvm_histogram_buckets(&layout)), head, loop.location);
  place_label(done);
}

// A register that holds the rounds left, or the constant 0 if there is no limit.
Operand BodyLowering::foreach_limit(const Stmt& loop) {
  const Expr& limit = loop.expressions[kForeachLimit];
  if (!limit.present()) return number(0);
  prepare(limit);
  const Operand rounds = function_.new_register(false);
  value_into(rounds, limit);
  return rounds;
}

void BodyLowering::count_down(Operand limit, Label done) {
  if (!limit.is_register()) return;
  emit(TVM_ADD, {limit, limit, number(-1)});
  jump_if(TVM_JEQ, limit, number(0), done);
}

void BodyLowering::try_catch(const Stmt& statement) {
  const Label caught = function_.new_label();
  const Label done = function_.new_label();
  const Label outer = std::exchange(guard_, caught);
  this->statement(statement.body[0]);
  guard_ = outer;
  jump(done);

  place_label(caught);
  if (!statement.expressions.empty() && statement.expressions[0].present()) {
    assign(statement.expressions[0], intrinsic(TVM_INTRINSIC_caught, {}, statement.location));
  }
  this->statement(statement.body[1]);
  place_label(done);
}

void BodyLowering::leave(const Expr& result) {
  if (function_.result == TVM_TYPE_NONE) {
    effect_statement(result);
    return emit(TVM_RET, {});
  }
  const bool is_string = function_.result == TVM_TYPE_STRING;
  prepare(result);
  emit(is_string ? TVM_RET_S : TVM_RET_I, {result.present() ? value(result) : zero(is_string)});
}

void BodyLowering::remove(const Expr& target) {
  prepare(target);
  const bool whole = target.kind != ExprKind::kElement;
  if (whole && (is_local(target) ||
                (layout_of(shared_.program.globals[target.index]).flags & TVM_GLOBAL_ARRAY) == 0)) {
    return assign(target, zero(target.type == Type::kString));
  }
  const Operand array = global_of(target);
  const Slice doomed = slice(target);
  if (doomed.keys.empty()) {
    emit(TVM_ACLEAR, {array}, target.location);
  } else if (doomed.keys.size() == target.keys().size()) {
    emit(TVM_ADELETE, joined({array}, doomed.keys), target.location);
  } else {
    emit(TVM_APURGE, joined({array, selector(doomed.mask)}, doomed.keys), target.location);
  }
}

}  // namespace tapvm::ir
