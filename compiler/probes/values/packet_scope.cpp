// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/probes/values/packet_scope.hpp"

#include <fmt/core.h>

#include <utility>

#include "bytecode/isa/packet.h"
#include "compiler/probes/values/access.hpp"
#include "compiler/probes/values/lower.hpp"
#include "compiler/syntax/build.hpp"

namespace tapvm::probes {
namespace {

using Root = TargetExpression::Root;

struct Pointer {
  std::string_view name;
  const char* type;
  tvm_packet_word word;
};

constexpr Pointer kPointers[] = {{"$skb", "struct sk_buff", TVM_PACKET_BUFFER},
                                 {"$in", "struct net_device", TVM_PACKET_DEVICE_IN},
                                 {"$out", "struct net_device", TVM_PACKET_DEVICE_OUT}};

Expr verdict() {
  return build::load(event_word(TVM_PACKET_VERDICT), sizeof(std::uint32_t), false);
}

const Pointer* find_pointer(std::string_view name) {
  for (const Pointer& pointer : kPointers) {
    if (name == pointer.name) return &pointer;
  }
  return nullptr;
}

TargetExpression as_cast(const Pointer& pointer, const TargetExpression& variable) {
  return {.root = Root::kCast,
          .name = pointer.type,
          .module = "kernel",
          .base = event_word(pointer.word),
          .path = variable.path,
          .address_of = variable.address_of,
          .pretty = variable.pretty,
          .location = variable.location};
}

class PacketScope final : public TargetScope {
 public:
  PacketScope(target::Target& target, int hook)
      : target_(target), globals_(make_global_scope(target)), hook_(hook) {}

  Expr expand(const TargetExpression& expression, Temporaries& temporaries) const override {
    if (expression.root != Root::kVariable) return globals_->expand(expression, temporaries);
    if (const Pointer* pointer = find_pointer(expression.name)) {
      return follow(*pointer, expression, temporaries);
    }
    if (expression.name != "$hooknum" && expression.name != "$verdict") {
      throw CompileError(fmt::format("a netfilter probe has no {}", expression.name))
          .hint("it has $skb, $in, $out, $hooknum and $verdict");
    }
    require_bare(expression);
    Expr value = expression.name == "$hooknum" ? build::number(hook_) : verdict();
    if (expression.pretty == 0) return value;
    return build::sprintf("%d", build::list(std::move(value)));
  }

  Expr store(const TargetExpression& place, Op op, Expr value,
             Temporaries& temporaries) const override {
    if (place.root != Root::kVariable) {
      return globals_->store(place, op, std::move(value), temporaries);
    }
    if (const Pointer* pointer = find_pointer(place.name); pointer && !place.path.empty()) {
      return globals_->store(as_cast(*pointer, place), op, std::move(value), temporaries);
    }
    if (place.name != "$verdict") {
      throw CompileError(fmt::format("{} cannot be changed", place.name))
          .hint("$verdict can, and the members of $skb, $in and $out");
    }
    require_bare(place);
    if (op != Op::kNone) value = build::binary(op, verdict(), std::move(value));
    return build::call("__netfilter_set_verdict",
                       build::list(event_word(TVM_PACKET_VERDICT), std::move(value)));
  }

  std::vector<std::string> variables() const override {
    std::vector<std::string> lines{"$hooknum:unsigned int", "$verdict:unsigned int"};
    for (const Pointer& pointer : kPointers) {
      lines.push_back(fmt::format("{}:{}*", pointer.name, pointer.type));
    }
    return lines;
  }

 private:
  Expr follow(const Pointer& pointer, const TargetExpression& expression,
              Temporaries& temporaries) const {
    if (expression.path.empty()) {
      require_bare(expression);
      if (expression.pretty == 0 && !target_.kernel().has_types()) return event_word(pointer.word);
    }
    return globals_->expand(as_cast(pointer, expression), temporaries);
  }

  target::Target& target_;
  ScopePtr globals_;
  int hook_;
};

}  // namespace

ScopePtr make_packet_scope(target::Target& target, int hook) {
  return std::make_shared<PacketScope>(target, hook);
}

}  // namespace tapvm::probes
