// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/sema/listing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "compiler/sema/alias_variables.hpp"
#include "compiler/sema/names/resolver.hpp"
#include "compiler/sema/types/inference.hpp"
#include "compiler/sema/types/shapes.hpp"
#include "compiler/syntax/operators.hpp"
#include "compiler/syntax/printer.hpp"

namespace tapvm {
namespace {

std::string typed_name(const Local& local) {
  return fmt::format("{}:{}", local.name, spelling(local.type));
}

std::string signature(const Function& function) {
  std::string parameters;
  for (const Local& parameter : std::span(function.body.locals).first(function.arity)) {
    parameters += (parameters.empty() ? "" : ", ") + typed_name(parameter);
  }
  return fmt::format("{}:{} ({})", function.name, spelling(function.result), parameters);
}

std::string global_line(const Global& global) {
  std::string line = global.name + (global.wraps ? "%" : "");
  if (global.size != 0) line += fmt::format("[{}]", global.size);
  line += fmt::format(":{}", spelling(global.type));
  for (const Type& key : global.keys) {
    line += fmt::format("{}{}", &key == global.keys.data() ? " [" : ", ", spelling(key));
  }
  if (!global.keys.empty()) line += ']';
  if (global.initial.present()) line += " = " + to_text(global.initial);
  return line + '\n';
}

std::string body_lines(const Body& body, std::size_t parameters) {
  std::string text = body.locals.size() > parameters ? "  # locals\n" : "";
  for (const Local& local : std::span(body.locals).subspan(parameters)) {
    text += fmt::format("  {}\n", typed_name(local));
  }
  return text + to_text(body.code) + '\n';
}

std::string handler_lines(const Handler& handler) {
  std::string text;
  for (const Site& site : handler.sites) {
    text += site.point + (site.name == site.point ? "" : " /* <- " + site.name + " */") + '\n';
  }
  if (!handler.entry_slots.empty()) {
    text += "  # on entry\n" + body_lines(handler.entry, 0) + "  # on return\n";
  }
  return text + body_lines(handler.body, 0);
}

std::string join_lines(const std::set<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) text += line + '\n';
  return text;
}

}  // namespace

std::string list_program(const Program& program) {
  std::string text = program.globals.empty() ? "" : "# globals\n";
  for (const Global& global : program.globals) text += global_line(global);
  if (!program.functions.empty()) text += "# functions\n";
  for (const Function& function : program.functions) {
    text += signature(function) + '\n' + body_lines(function.body, function.arity);
  }
  text += "# probes\n";
  for (const Handler& handler : program.handlers) text += handler_lines(handler);
  return text;
}

PointVariables variables_of_points(const ProbeDecl& probe,
                                   const std::vector<Derivation>& derivations, bool variables,
                                   const SemaContext& context) {
  std::vector<AliasVariables> from_aliases(derivations.size());
  if (variables) from_aliases = alias_variables(probe, derivations, context);

  // A name shows the variables that all of its sites have.
  PointVariables shared;
  std::map<std::string, Diagnostic> faults;
  for (std::size_t i = 0; i < derivations.size(); ++i) {
    for (const ResolvedSite& resolved : derivations[i].sites) {
      if (from_aliases[i].fault) faults.try_emplace(resolved.site.name, *from_aliases[i].fault);
      std::vector<std::string> here = from_aliases[i].usable;
      if (variables && resolved.scope != nullptr) {
        const auto own = ask_at(probe.location, [&] { return resolved.scope->variables(); });
        here.insert(here.end(), own.begin(), own.end());
      }
      std::erase_if(shared.try_emplace(resolved.site.name, here).first->second,
                    [&](const std::string& name) {
                      return std::find(here.begin(), here.end(), name) == here.end();
                    });
    }
  }
  std::erase_if(shared, [&](const auto& point) { return faults.contains(point.first); });
  if (shared.empty() && !faults.empty()) context.diagnostics.add(faults.begin()->second);
  return shared;
}

std::string list_probes(const ProbeDecl& probe, bool variables, const SearchReach& reach,
                        const SemaContext& context) {
  std::vector<Derivation> derivations = search_by_name(probe, reach, context);
  if (derivations.empty()) {
    PointExpander points(context);
    derivations = points.expand(probe);
    if (derivations.empty() && points.first_skipped())
      context.diagnostics.add(*points.first_skipped());
  }
  std::string text;
  for (const auto& [name, common] : variables_of_points(probe, derivations, variables, context)) {
    text += name;
    for (const std::string& variable : common) text += ' ' + variable;
    text += '\n';
  }
  return text;
}

std::string list_functions(const SemaContext& context) {
  Program program;
  Resolver resolver(context, program);
  std::vector<std::uint32_t> listed;
  for (const std::string& name : context.library.names(NameKind::kFunction)) {
    if (name.starts_with('_')) continue;
    // A copy: resolving one may load further files.
    const std::vector<const FunctionDecl*> overloads = context.library.functions(name);
    for (const FunctionDecl* decl : overloads) {
      if (!decl->is_private) listed.push_back(resolver.resolve(*decl));
    }
  }
  // The types that can be told are shown, whatever the faults of code that is not run.
  Diagnostics ignored;
  settle_shapes(program, ignored);
  infer_types(program, context.sources, ignored);
  std::set<std::string> lines;
  for (const std::uint32_t index : listed) lines.insert(signature(program.functions[index]));
  return join_lines(lines);
}

std::string list_aliases(const SemaContext& context) {
  std::set<std::string> lines;
  for (const std::string& name : context.library.names(NameKind::kAlias)) {
    if (name.starts_with("__")) continue;
    for (const AliasDecl* alias : context.library.aliases(name)) {
      const bool only_epilogue = alias->prologue.empty() && !alias->epilogue.empty();
      lines.insert(
          fmt::format("{} {} {}", name, only_epilogue ? "+=" : "=", to_text(alias->points)));
    }
  }
  return join_lines(lines);
}

std::string list_probe_types(const Providers& providers) {
  std::set<std::string> lines;
  for (const auto& provider : providers.probes) {
    for (std::string& pattern : provider->patterns()) {
      if (!pattern.starts_with("__")) lines.insert(std::move(pattern));
    }
  }
  return join_lines(lines);
}

}  // namespace tapvm
