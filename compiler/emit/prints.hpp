// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "compiler/emit/image.hpp"

namespace tapvm::emission {

// The loader knows a print by its format's number, so each meaning gets a string of its own.
class PrintEncoder {
 public:
  PrintEncoder(const ir::Module& module, Image& image) : module_(module), image_(image) {}

  std::vector<tvm_operand> operands_of(const ir::Instruction& print);
  // After all the code, so that these names do not come between the strings that it uses.
  void add_meanings();

 private:
  struct Format {
    std::string text;
    std::optional<std::uint32_t> meaning;
    std::vector<std::uint32_t> field_places{};

    bool operator<(const Format& other) const {
      return std::tie(text, meaning, field_places) <
             std::tie(other.text, other.meaning, other.field_places);
    }
  };

  std::uint32_t number_of(const Format& format);

  const ir::Module& module_;
  Image& image_;
  std::map<Format, std::uint32_t> numbers_;
  std::set<std::uint32_t> taken_;
};

}  // namespace tapvm::emission
