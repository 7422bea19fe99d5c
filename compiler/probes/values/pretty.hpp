// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/probes/values/place.hpp"

namespace tapvm::probes {

// Builds a string expression from text and values, however many there are.
class Text {
 public:
  void add(std::string_view literal);
  void add(std::string_view conversion, Expr value);
  std::size_t values() const { return values_; }
  Expr finish();

 private:
  void flush();

  Expr done_;
  std::string format_;
  std::vector<Expr> arguments_;
  std::size_t values_ = 0;
};

// `place$`, or `place$$` if `deep`.
Expr pretty(Reader& reader, Place place, bool deep);

// `$$parms` and its kin: "a=0x1 b=?". With `dollars`, each value is pretty-printed.
Expr pretty_list(const Reader& reader, const std::vector<target::Variable>& variables,
                 unsigned dollars, Space space);

}  // namespace tapvm::probes
