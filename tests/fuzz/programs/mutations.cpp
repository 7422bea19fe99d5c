// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/fuzz/programs/mutations.hpp"

#include "tests/fuzz/programs/constants.hpp"
#include "tests/fuzz/programs/inventor.hpp"

namespace tapvm::fuzz {
namespace {

// One mutation, at a step chosen at random. A function's last step stays, so that it has an end.
class Mutation {
 public:
  Mutation(Draft& draft, Random& random)
      : draft_(draft),
        random_(random),
        index_(random.below(draft.functions.size())),
        at_(random.below(function().steps.size())),
        inventor_(draft, index_, random) {}

  void insert_steps() {
    for (int left = random_.of({1, 1, 2, 4}); left > 0; left--) {
      Step step = inventor_.any_step();
      // Most errors are caught, or little would run after them.
      if (random_.percent(60)) step.guard = static_cast<int64_t>(at_) + 1;
      function().insert(at_, std::move(step));
    }
  }

  void erase_steps() {
    for (int left = random_.of({1, 1, 3, 20}); left > 0 && !is_last(); left--) {
      function().erase(at_);
    }
  }

  void copy_step() { function().insert(at_, random_.among(function().steps)); }

  void change_operand() {
    Step& step = function().steps[at_];
    if (step.operands.empty()) return;
    const size_t chosen = random_.below(step.operands.size());
    const char letter = letter_of(step, chosen);
    tvm_operand& operand = step.operands[chosen];
    if (letter == 'D' || letter == 'T') {
      operand = inventor_.destination(letter == 'T');
    } else if (tvm_is_value_operand(letter)) {
      operand = inventor_.value(tvm_operand_is_string(&operand));
    } else {
      Step other = inventor_.step(step.opcode);
      function().steps[at_] = std::move(other);
    }
  }

  // Repeats some steps a few times, with a counter that they can come to use.
  void add_loop() {
    const auto start = static_cast<int64_t>(at_);
    const size_t end = std::min(at_ + 1 + random_.below(6), function().steps.size() - 1);
    const tvm_operand counter = test::r(function().declared.int_registers++);
    const tvm_operand rounds = test::num(random_.of({2, 5, 35}));
    function().insert(end, {TVM_JLT, {counter, rounds, test::ix(start)}});
    function().insert(end, {TVM_ADD, {counter, counter, test::num(1)}});
    for (size_t i = at_; i < end; i++) {
      for (tvm_operand& operand : function().steps[i].operands) {
        if (operand.kind == TVM_OPERAND_INT && random_.percent(40)) operand = counter;
      }
    }
    function().insert(at_, {TVM_MOVE, {counter, test::num(0)}});
  }

  void change_guard() {
    const size_t target = at_ + random_.below(function().steps.size() - at_);
    const bool guards = random_.percent(80);
    for (size_t i = at_; i < target; i++) {
      function().steps[i].guard = guards ? static_cast<int64_t>(target) : 0;
    }
  }

  void change_string() {
    std::string& text = random_.among(draft_.strings);
    if (text.empty()) return;  // Sites use it to name no module.
    mutate_bytes(text, text.size() + 16);
    std::replace(text.begin(), text.end(), '\0', '0');
  }

  void change_table() {
    if (draft_.tables.empty()) return;
    std::string& bytes = random_.among(draft_.tables).bytes;
    const size_t size = bytes.size();
    mutate_bytes(bytes, size);
    bytes.resize(size);
  }

  void change_global() {
    if (!draft_.globals.empty()) reshape(random_.among(draft_.globals), random_);
  }

  void change_site() {
    if (draft_.sites.empty() || random_.percent(25)) {
      const uint32_t handler = add_function(draft_, random_, true);
      draft_.sites.push_back(random_site(draft_, random_, handler, 0));
      return;
    }
    const uint32_t handler = random_.among(draft_.sites).handler;
    tvm_site site =
        random_site(draft_, random_, handler, draft_.functions[handler].declared.context);
    if ((tvm_probe_kinds[site.kind].context & TVM_CONTEXT_ENTRY) != 0 && random_.percent(70)) {
      site.entry_handler = random_.among(draft_.sites).handler + 1;
    }
    if (random_.percent(30)) {
      draft_.sites.push_back(site);
    } else {
      random_.among(draft_.sites) = site;
    }
  }

 private:
  Function& function() { return draft_.functions[index_]; }
  bool is_last() { return at_ + 1 == function().steps.size(); }

  Draft& draft_;
  Random& random_;
  size_t index_;
  size_t at_;
  Inventor inventor_;
};

}  // namespace

void mutate(Draft& draft, Random& random) {
  if (draft.functions.empty()) {
    draft.sites.push_back(random_site(draft, random, add_function(draft, random, true), 0));
  }
  using M = Mutation;
  const auto change = random.of(
      {&M::insert_steps, &M::insert_steps, &M::insert_steps, &M::insert_steps, &M::insert_steps,
       &M::erase_steps, &M::erase_steps, &M::copy_step, &M::change_operand, &M::change_operand,
       &M::change_operand, &M::add_loop, &M::change_guard, &M::change_string, &M::change_table,
       &M::change_global, &M::change_site, &M::change_site});
  (Mutation(draft, random).*change)();
}

}  // namespace tapvm::fuzz
