// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <iterator>
#include <string>

#include "bytecode/runtime/sink.h"

namespace tapvm::loader {

// All that `draw` writes to the sink which it is given.
template <typename Draw>
std::string drawn_text(const Draw& draw) {
  struct Collector {
    std::string text;
    char buffer[4096];
  } collector;
  const auto collect = [](tvm_sink* sink) {
    auto* into = static_cast<Collector*>(sink->owner);
    into->text.append(into->buffer, sink->at);
    sink->at = into->buffer;
  };
  tvm_sink sink{collector.buffer, std::end(collector.buffer), collect, &collector, false};
  draw(&sink);
  collect(&sink);
  return std::move(collector.text);
}

}  // namespace tapvm::loader
