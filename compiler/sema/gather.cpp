// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/sema/gather.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <set>

#include "compiler/diagnostics/text.hpp"
#include "compiler/sema/checks.hpp"
#include "compiler/sema/elision/elide.hpp"
#include "compiler/sema/elision/prune.hpp"
#include "compiler/sema/points/compose.hpp"
#include "compiler/sema/targets/expander.hpp"
#include "compiler/syntax/failure.hpp"
#include "compiler/syntax/limits.hpp"
#include "compiler/syntax/walk.hpp"

namespace tapvm {
namespace {

// Each one composes a handler with all of its aliases' variables.
constexpr std::size_t kMaxAliasSuggestions = 20;

// The order of these sites can be observed, so only neighbours may share a handler.
bool runs_in_order(SiteKind kind) {
  return kind == SiteKind::kBegin || kind == SiteKind::kEnd || kind == SiteKind::kError;
}

class Gatherer {
 public:
  Gatherer(const SemaContext& context, Program& program)
      : context_(context),
        program_(program),
        points_(context),
        resolver_(context, program),
        targets_(context, resolver_, program) {}

  void run() {
    resolver_.add_user_globals();
    for (const Script* script : context_.library.user_scripts()) bring_in(script->file);
    for (; !probes_.empty() && !context_.diagnostics.full(Severity::kError); probes_.pop_front()) {
      add_probe(*probes_.front());
    }
    if (program_.handlers.empty() && !context_.diagnostics.has_errors()) refuse_empty_script();
    // The library sets itself up before the user's probes run.
    std::stable_partition(
        program_.handlers.begin(), program_.handlers.end(),
        [&](const Handler& h) { return context_.sources.in_library(h.location); });
  }

 private:
  void refuse_empty_script() const {
    const FileId file = context_.library.user_scripts().front()->file;
    Diagnostic error{Severity::kError, {file, 0, 0}, "the script has no probes", {}, {}};
    if (const std::optional<Diagnostic>& skipped = points_.first_skipped()) {
      error = *skipped;
      error.message = "none of the script's probe points exists: " + error.message;
    } else {
      error.hints.emplace_back("the smallest script is: probe oneshot { println(\"hello\") }");
    }
    context_.diagnostics.add(std::move(error));
  }

  void bring_in(FileId file) {
    if (!files_.insert(file).second) return;
    for (const ProbeDecl& probe : context_.library.script(file).probes) probes_.push_back(&probe);
  }

  void add_probe(const ProbeDecl& probe) {
    handlers_by_hash_.clear();
    const std::size_t first = program_.handlers.size();
    for (Derivation& derivation : points_.expand(probe)) {
      for (const AliasDecl* alias : derivation.aliases) bring_in(alias->location.file);
      Body body{{}, compose_handler(probe, derivation, context_.library)};
      spend(body);
      resolver_.resolve(body);
      elide(body, {.context = context_, .traits = resolver_.traits(), .warn = true});
      prune_locals(body);
      const std::size_t next = program_.handlers.size();
      add_sites(body, derivation);
      if (next < program_.handlers.size()) {
        suggest_alias_variables(program_.handlers[next].body, probe, derivation);
      }
      derivation = {};
    }
    const auto added = std::span(program_.handlers).subspan(first);
    const auto idle = [](const Handler& handler) {
      return handler.body.code.empty() && handler.sites.front().kind != SiteKind::kNever &&
             !handler.sites.front().is_counter();
    };
    if (!added.empty() && std::all_of(added.begin(), added.end(), idle) &&
        !context_.options.keep_unused_code && !context_.sources.in_library(probe.location)) {
      context_.diagnostics.warning(probe.location, "this probe has no effect");
    }
  }

  // Says first what warn_of_oversights() would, which no longer sees the variables that went
  // unused.
  void suggest_alias_variables(const Body& body, const ProbeDecl& probe,
                               const Derivation& derivation) {
    for (const Local* local : unassigned_locals(body, 0, context_.sources)) {
      if (++alias_suggestions_ > kMaxAliasSuggestions) return;
      if (!meaning_of_unassigned(local->name, context_.library).empty()) continue;
      std::vector<std::string> names;
      const Stmt whole = compose_handler(probe, derivation, context_.library, true);
      for_each_expr(whole, [&](const Expr& expr) {
        if (is_store(expr)) names.push_back(variable_of(expr).text);
      });
      if (const std::string hint = suggest(local->name, names); !hint.empty()) {
        context_.diagnostics.warning(
            local->location, fmt::format("local variable '{}' is never assigned", local->name),
            hint);
      }
    }
  }

  void spend(const Body& body) {
    nodes_ += count_nodes(body.code);
    if (nodes_ <= limits::kHandlerNodes) return;
    throw CompileError(
        body.code.location,
        fmt::format("the handlers exceed the limit of {} syntax nodes", limits::kHandlerNodes))
        .hint("each alias and each site may need a copy of the handler; move code into a function");
  }

  void add_sites(const Body& body, Derivation& derivation) {
    const bool dependent = targets_.depends_on_site(body.code);
    const ResolvedSite* last = nullptr;
    std::optional<std::size_t> handler;
    for (ResolvedSite& next : derivation.sites) {
      if (last == nullptr || program_.handlers[*handler].sites[0].kind != next.site.kind ||
          (dependent && last->scope != next.scope)) {
        handler = handler_for(dependent ? fit(body, next) : body, next.site, derivation.location);
        if (!handler) return;
      }
      if (next.scope != nullptr) next.scope->complete(next.site);
      program_.handlers[*handler].sites.push_back(std::move(next.site));
      last = &next;
    }
  }

  Body fit(Body body, const ResolvedSite& site) {
    targets_.expand_handler(body, site.scope.get());
    elide(body, {.context = context_, .traits = resolver_.traits()});
    prune_locals(body);
    return body;
  }

  // The present probe's handler that has this code, made if need be. None if the code has a fault.
  std::optional<std::size_t> handler_for(Body body, const Site& site, Location point) {
    const std::size_t hash = hash_code(body.code);
    for (auto [at, end] = handlers_by_hash_.equal_range(hash); at != end; ++at) {
      const Handler& known = program_.handlers[at->second];
      if (known.sites[0].kind == site.kind && same_code(known.body.code, body.code)) {
        if (!runs_in_order(site.kind) || &known == &program_.handlers.back()) return at->second;
        handlers_by_hash_.erase(at);
        break;
      }
    }
    if (!reach(body.code, {point, fmt::format("at probe point {}", site.point)})) return {};
    spend(body);
    handlers_by_hash_.emplace(hash, program_.handlers.size());
    const Location location = body.code.location;
    program_.handlers.push_back({location, std::move(body), {}, {}, {}});
    return program_.handlers.size() - 1;
  }

  // Follows final code into the functions that it calls, bringing in their files and those of its
  // globals, and reports the failures that are still there. Returns whether there were none.
  bool reach(const Stmt& code, const Note& site) {
    std::vector<std::pair<std::uint32_t, Note>> calls;
    bool sound = true;
    const auto scan = [&](const Stmt& part, const Note& cause) {
      for_each_expr(part, [&](const Expr& expr) {
        if (expr.kind == ExprKind::kFailure) report(expr, cause);
        sound = sound && expr.kind != ExprKind::kFailure;
        if (is_global(expr)) bring_in(program_.globals[expr.index].location.file);
        if (expr.kind != ExprKind::kCall || !reached_.insert(expr.index).second) return;
        const Note call{expr.location, "needed here"};
        calls.emplace_back(expr.index, context_.sources.in_library(expr.location) ? cause : call);
      });
    };
    scan(code, site);
    while (!calls.empty()) {
      const auto [function, cause] = std::move(calls.back());
      calls.pop_back();
      targets_.expand_function(function);
      bring_in(program_.functions[function].location.file);
      scan(program_.functions[function].body.code, cause);
    }
    return sound;
  }

  void report(const Expr& failure, const Note& cause) const {
    Diagnostic error = failure_diagnostic(failure);
    if (!failure_acts(failure) || context_.sources.in_library(failure.location)) {
      error.notes.push_back(cause);
    }
    context_.diagnostics.add(std::move(error));
  }

  const SemaContext& context_;
  Program& program_;
  PointExpander points_;
  Resolver resolver_;
  TargetExpander targets_;
  std::set<FileId> files_;
  std::deque<const ProbeDecl*> probes_;
  std::set<std::uint32_t> reached_;
  std::unordered_multimap<std::size_t, std::size_t> handlers_by_hash_;
  std::size_t nodes_ = 0;
  std::size_t alias_suggestions_ = 0;
};

}  // namespace

Program gather_program(const SemaContext& context) {
  Program program;
  Gatherer(context, program).run();
  return program;
}

}  // namespace tapvm
