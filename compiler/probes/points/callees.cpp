// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/probes/points/callees.hpp"

#include <fmt/core.h>

#include "compiler/probes/points/pattern.hpp"
#include "compiler/probes/values/lower.hpp"
#include "compiler/probes/values/modules.hpp"
#include "compiler/sema/points/arguments.hpp"
#include "compiler/syntax/build.hpp"
#include "compiler/target/names/cxx_names.hpp"

namespace tapvm::probes {
namespace {

constexpr std::int64_t kDeepestCallee = 8;
constexpr std::size_t kMostCalls = 20'000;
constexpr std::string_view kCameRightWay = "$__came_right_way";

class CalleeScope final : public TargetScope {
 public:
  CalleeScope(ScopePtr inner, target::Object& object, const std::set<Callees::Way>& ways,
              bool returns)
      : inner_(std::move(inner)),
        object_(object),
        ways_(ways.begin(), ways.end()),
        returns_(returns) {}

  Expr expand(const TargetExpression& expression, Temporaries& temporaries) const override {
    if (expression.name != kCameRightWay) return inner_->expand(expression, temporaries);
    if (ways_.front().empty()) return build::number(1);
    return returns_ ? saved_on_entry(came_by_any(ways_)) : came_by_any(ways_);
  }

  std::vector<Stmt> prologue(const Wanted& /*wanted*/) const override {
    Expr test = build::named(ExprKind::kTargetVariable, std::string(kCameRightWay));
    return build::list(build::branch(build::unary(Op::kNot, std::move(test)),
                                     build::statement(StmtKind::kNext, {}, {})));
  }

  ScopePtr at_entry() const override { return inner_->at_entry(); }
  std::vector<std::string> variables() const override { return inner_->variables(); }
  void complete(Site& site) const override { inner_->complete(site); }

 private:
  // By halves, which keeps the tree shallow.
  Expr came_by_any(std::span<const Callees::Way> ways) const {
    if (ways.size() == 1) return came_by(ways.front());
    return build::binary(Op::kOr, came_by_any(ways.first(ways.size() / 2)),
                         came_by_any(ways.subspan(ways.size() / 2)));
  }

  Expr came_by(const Callees::Way& way) const {
    const Space space = space_of(object_);
    // The lowest bit of a return address into Thumb code is set.
    const auto odd = [](Expr address) {
      return build::binary(Op::kBitOr, std::move(address), build::number(1));
    };
    Expr test;
    for (std::int64_t level = 1; level <= std::ssize(way); ++level) {
      const auto expected = target::Expression::symbol(object_.data_address(way.end()[-level]));
      Expr frame = build::call(space == Space::kUser ? "__tvm_user_frame" : "__tvm_stack_frame",
                               build::list(build::number(level)));
      Expr same = build::binary(Op::kEqual, odd(std::move(frame)), odd(lower(expected, space)));
      test =
          level == 1 ? std::move(same) : build::binary(Op::kAnd, std::move(test), std::move(same));
    }
    return test;
  }

  ScopePtr inner_;
  target::Object& object_;
  std::vector<Callees::Way> ways_;
  bool returns_;
};

}  // namespace

Callees::Callees(const ProbePoint& point, target::Object& object,
                 const std::vector<target::Site>& callers)
    : object_(&object) {
  const Component* one = point.find("callee");
  const Component* all = point.find("callees");
  if (one != nullptr && one->argument.text != "*") {
    named_.emplace();
    for (const target::FunctionQuery& query : CodePattern::parse(*one).queries) {
      for (const target::Site& site : object.functions(query))
        named_->insert({site.address, std::string(target::last_component(site.function))});
    }
  }
  const std::int64_t depth =
      all != nullptr && all->argument.present() ? argument_within(*all, 1, kDeepestCallee) : 1;
  for (const target::Site& caller : callers) walk(caller, {}, depth);
}

void Callees::walk(const target::Site& caller, const Way& way, std::int64_t depth) {
  for (const target::Callee& callee : object_->callees(caller)) {
    if (++steps_ > kMostCalls) {
      throw CompileError(fmt::format("this reaches more than the limit of {} calls", kMostCalls))
          .hint("name fewer functions, or a smaller depth");
    }
    const target::Site& site = callee.site;
    Way further = way;
    if (callee.return_address != 0) further.push_back(callee.return_address);
    // The compiler has moved part of the caller away, and that part's calls are the caller's.
    if (site.instance == target::Instance::Fragment) {
      if (site.function == caller.function && caller.instance != site.instance) {
        walk(site, further, depth);
      }
      continue;
    }
    if (named_ && !named_->contains({site.address, site.function})) continue;
    if (further.empty() && site.instance != target::Instance::Inlined) {
      jumped_to_.insert(site.function);
      continue;
    }
    Reached& reached = reached_.try_emplace(site.address, Reached{site}).first->second;
    reached.ways.insert(further);
    if (depth > 1) walk(site, further, depth - 1);
  }
}

std::vector<target::Site> Callees::sites() const {
  std::vector<target::Site> all;
  for (const auto& [address, reached] : reached_) all.push_back(reached.site);
  return all;
}

ScopePtr Callees::guarded(const target::Site& site, ScopePtr scope, bool returns) const {
  return std::make_shared<CalleeScope>(std::move(scope), *object_, reached_.at(site.address).ways,
                                       returns);
}

}  // namespace tapvm::probes
