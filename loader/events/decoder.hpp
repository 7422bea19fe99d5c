// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "bytecode/runtime/render.h"
#include "loader/events/meanings.hpp"
#include "loader/events/sink.hpp"
#include "loader/events/stack_names.hpp"

namespace tapvm::loader {

// Makes events of the ring's items that are more than text.
class Decoder {
 public:
  // Gives what an item's format draws.
  using Draw = std::function<std::string(const tvm_values&)>;

  Decoder(const Program& program, StackNames& names, Draw draw)
      : program_(program), meanings_(program), names_(names), draw_(std::move(draw)) {}

  const Meanings& meanings() const { return meanings_; }

  void decode(const tvm_values& values, EventSink& sink);
  // Whether the item, though claimed, stands for nothing but its text.
  bool is_only_text(const tvm_values& values) const;
  // Of a print that has stacks to name.
  std::string text_of(const tvm_values& values);
  // Comes before any other event. One that an error has cut short is given as its text.
  void abandon_parts(EventSink& sink);

 private:
  // Values that outlast their item.
  using Kept = std::vector<std::variant<std::int64_t, std::string>>;

  struct Parts {
    std::string_view list_name;
    Kept list;
    std::string text;
  };

  static void keep(const Record& record, Kept& kept);
  static std::vector<ScriptValue> values_of(const Kept& kept);
  Histogram histogram(const tvm_values& values, std::string_view text) const;
  void give_global(const Meaning& meaning, const tvm_values& values, EventSink& sink);
  void give_stack(const Record& parts, EventSink& sink);

  const Program& program_;
  Meanings meanings_;
  StackNames& names_;
  Draw draw_;
  Kept keys_;  // Of the next histogram.
  Parts parts_;
};

}  // namespace tapvm::loader
