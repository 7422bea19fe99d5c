// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/ir/lower/lower.hpp"

#include <utility>

#include "compiler/ir/lower/body.hpp"

namespace tapvm::ir {
namespace {

tvm_type type_of(Type type) {
  switch (type) {
    case Type::kLong:
      return TVM_TYPE_INT;
    case Type::kString:
      return TVM_TYPE_STRING;
    case Type::kStats:
      return TVM_TYPE_AGGREGATE;
    default:
      return TVM_TYPE_NONE;
  }
}

Function& add_function(Module& module, std::string name, Location location, Type result) {
  Function& function = module.functions.emplace_back();
  function.name = std::move(name);
  function.location = location;
  function.result = type_of(result);
  return function;
}

std::uint32_t lower_handler(Lowering& shared, const Handler& handler, const Body& body,
                            std::string name) {
  Function& function = add_function(shared.module, std::move(name), handler.location, Type::kVoid);
  BodyLowering(shared, function, handler.entry_slots).lower(body, 0);
  return static_cast<std::uint32_t>(shared.module.functions.size() - 1);
}

}  // namespace

Module lower(const Program& program, LoopTest loop_test) {
  Lowering shared{program, loop_test};
  Module& module = shared.module;
  for (const tapvm::Function& source : program.functions) {
    BodyLowering lowering(shared, add_function(module, source.name, source.location, source.result),
                          {});
    lowering.lower(source.body, source.arity);
  }
  for (const Handler& handler : program.handlers) {
    Probe probe{&handler, static_cast<tvm_probe_kind>(handler.sites.front().kind)};
    if (!handler.entry_slots.empty()) {
      probe.entry_function = lower_handler(shared, handler, handler.entry, "entry");
    }
    probe.function = lower_handler(shared, handler, handler.body, "probe");
    module.probes.push_back(probe);
  }
  return std::move(module);
}

tvm_global layout_of(const Global& global) {
  tvm_global layout{};
  layout.type = type_of(global.type);
  if (!global.keys.empty() || global.type == Type::kStats) layout.flags |= TVM_GLOBAL_ARRAY;
  if (global.wraps) layout.flags |= TVM_GLOBAL_WRAPS;
  layout.capacity = global.keys.empty() && global.type == Type::kStats ? 1 : global.size;
  for (const Type key : global.keys) {
    if (key == Type::kString) layout.string_keys |= 1U << layout.key_count;
    ++layout.key_count;
  }
  if (global.keeps_variance) layout.flags |= TVM_GLOBAL_VARIANCE;
  if (global.histogram) {
    layout.histogram = global.histogram->linear ? TVM_HISTOGRAM_LINEAR : TVM_HISTOGRAM_LOG;
    layout.low = global.histogram->low;
    layout.high = global.histogram->high;
    layout.step = global.histogram->step;
  }
  return layout;
}

}  // namespace tapvm::ir
