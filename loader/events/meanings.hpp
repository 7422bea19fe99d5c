// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "loader/program/program.hpp"

namespace tapvm::loader {

// What the prints that use one format stand for.
struct Meaning {
  struct Field {
    std::string_view name;
    u32 argument;
  };

  tvm_meaning_kind kind;
  std::string_view name;
  std::vector<bool> is_text;  // For each argument.
  std::vector<Field> fields{};

  bool is_of_global() const { return kind == TVM_MEANS_GLOBAL || kind == TVM_MEANS_AGGREGATE; }
  // If so, its format alone does not draw its text.
  bool has_stacks_to_name() const {
    return kind == TVM_MEANS_STACK || kind == TVM_MEANS_USER_FRAMES ||
           (is_of_global() && !fields.empty());
  }
};

// How many arguments show an aggregate.
inline constexpr std::size_t kFigures = 5;

// A program's meanings, checked against their formats. They point into the program.
class Meanings {
 public:
  // Throws if they are damaged.
  explicit Meanings(const Program& program);

  const std::map<u32, Meaning>& by_format() const { return by_format_; }
  // Whether any of them gives stacks, so that none is to be sought in the program's text.
  bool give_stacks() const { return give_stacks_; }

 private:
  std::map<u32, Meaning> by_format_;
  bool give_stacks_ = false;
};

}  // namespace tapvm::loader
