// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>

#include "loader/exporter/metrics.hpp"

namespace tapvm::loader {

// The metrics of several sessions as one text, in which a name has one HELP, one TYPE and one run
// of samples. A TYPE on which sessions disagree, or which the samples belie, is left out.
class Exposition {
 public:
  void add(Metrics metrics);
  std::string text() const;

 private:
  const Metric* find(const std::string& name) const;
  bool has_true_type(const std::string& name, const Metric& metric) const;

  Metrics metrics_;
};

}  // namespace tapvm::loader
