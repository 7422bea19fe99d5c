// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "bytecode/runtime/render.h"
#include "loader/events/meanings.hpp"
#include "loader/events/sink.hpp"

namespace tapvm::loader {

// Makes events of the ring's items that are more than text.
class Decoder {
 public:
  explicit Decoder(const Program& program) : program_(program), meanings_(program) {}

  const Meanings& meanings() const { return meanings_; }

  // `text` is what the item's format draws.
  void decode(const tvm_values& values, std::string_view text, EventSink& sink);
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
  void end_stack(const Record& end, EventSink& sink);

  const Program& program_;
  Meanings meanings_;
  Kept keys_;  // Of the next histogram.
  Parts parts_;
};

}  // namespace tapvm::loader
