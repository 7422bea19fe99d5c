// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// Lowers the body of one function or handler. Private to this folder.

#include <string_view>
#include <unordered_map>
#include <vector>

#include "compiler/ir/lower/lower.hpp"
#include "compiler/syntax/walk.hpp"

namespace tapvm::ir {

struct Lowering {
  const Program& program;
  LoopTest loop_test;
  Module module{};
  std::unordered_map<std::string_view, std::uint32_t> table_of_pattern{};
};

class BodyLowering {
 public:
  // Local N is register N. `function` has its name, location and result already.
  BodyLowering(Lowering& shared, Function& function, std::span<const Type> entry_slots)
      : shared_(shared), function_(function), entry_slots_(entry_slots) {}

  void lower(const Body& body, std::uint32_t arity);

 private:
  using Operands = std::vector<Operand>;

  // A variable, element or entry slot whose keys have been evaluated.
  struct Place {
    const Expr& expr;
    Operands keys;
  };

  // The keys of a slice that are not `*`.
  struct Slice {
    std::uint32_t mask = 0;
    Operands keys;
  };

  struct LoopExits {
    Label on_break = kNoLabel;
    Label on_continue = kNoLabel;
  };

  // body.cpp
  void clear_new_locals(const Stmt& statement);
  void top_level(const Stmt& statement);
  void emit(Opcode opcode, Operands operands, Location location = {}, bool raises = false);
  Operand compute(Opcode opcode, Operands inputs, Location location = {}, bool raises = false);
  Operand intrinsic(std::uint32_t which, Operands arguments, Location location);
  void place_label(Label label) { function_.code.push_back(make_label(label)); }
  void jump(Label label, Location location = {}) { emit(TVM_JUMP, {selector(label)}, location); }
  void jump_if(Opcode test, Operand left, Operand right, Label label, Location location = {});
  Operand copy(Operand value);
  Operand zero(bool is_string);
  static Operands joined(Operands head, const Operands& tail);

  // statements.cpp
  void statement(const Stmt& statement);
  void prepare(const Expr& root);
  void effect_statement(const Expr& expr);
  void condition(const Expr& expr, bool when, Label target);
  void if_chain(const Stmt& first);
  void loop(const Stmt& loop);
  void loop_body(const Stmt& body, Label on_break);
  void foreach_entry(const Stmt& loop);
  void foreach_bucket(const Stmt& loop);
  Operand foreach_limit(const Stmt& loop);
  void count_down(Operand limit, Label done);
  void bind_keys(const Stmt& loop, Operand array, Operand cursor);
  void skip_unless_in_slice(const Stmt& loop, const Slice& wanted, Label skipped);
  void try_catch(const Stmt& statement);
  void leave(const Expr& result);
  void remove(const Expr& target);

  // expressions.cpp
  Operand value(const Expr& expr);
  Operands values(std::span<const Expr> exprs);
  void effect(const Expr& expr);
  void value_into(Operand local, const Expr& expr);
  void branch(const Expr& expr, bool when, Label target);
  Operand truth(const Expr& expr);
  Operand unary(const Expr& expr);
  Operand binary(const Expr& expr);
  Operand arithmetic(Op op, Operand left, Operand right, Location location);
  Operands comparable(Operands sides);
  Operand call(const Expr& expr);
  Operand match(const Expr& expr);
  Operand target_primitive(const Expr& expr);

  // printing.cpp
  Operand print(const Expr& expr);
  Operand print_histogram(const Expr& expr);
  Operand print_with_meaning(const Expr& expr);
  void give_meaning(Meaning meaning);
  Operand print_piecewise(const Expr& expr, const Operands& arguments);
  Operand print_once(const Expr& expr, std::string_view format, Operands arguments);

  // places.cpp
  Place place(const Expr& expr);
  Operand read(const Place& place);
  void write(const Place& place, Operand value, Location location);
  void store_local(Operand local, Operand value);
  void assign(const Expr& variable, Operand value);
  Operand update(const Expr& expr, bool result_used);
  bool add_in_place(const Expr& expr);
  Operand sample(const Expr& expr);
  Operand find(const Expr& target);
  Operand contains(const Expr& expr);
  Operand extract(const Expr& expr);
  Operand bucket(const Expr& expr);
  Slice slice(const Expr& element);
  Operand entry_slot(const Expr& expr) const;
  static Operand global_of(const Expr& place);
  static Operand local_of(const Expr& variable);
  static tvm_figure figure_of(Extractor extractor);

  Lowering& shared_;
  Function& function_;
  std::span<const Type> entry_slots_;
  std::vector<char> initialized_;  // By local.
  Label guard_ = kNoLabel;
  LoopExits loop_;
  // Set while an expression assigns to a local in its midst, as `x + x++` does.
  bool copy_locals_ = false;
};

}  // namespace tapvm::ir
