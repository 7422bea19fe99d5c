// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/compiler.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <new>

#include "compiler/assist/look_ups.hpp"
#include "compiler/assist/manual.hpp"
#include "compiler/conditions.hpp"
#include "compiler/deep_stack.hpp"
#include "compiler/diagnostics/bpftrace.hpp"
#include "compiler/diagnostics/text.hpp"
#include "compiler/emit/emit.hpp"
#include "compiler/library/include_path.hpp"
#include "compiler/probes/providers.hpp"
#include "compiler/probes/syscalls/provider.hpp"
#include "compiler/sema/elaborate.hpp"
#include "compiler/sema/guru/guru.hpp"
#include "compiler/sema/inspect.hpp"
#include "compiler/sema/listing.hpp"
#include "compiler/sema/points/basic_providers.hpp"
#include "compiler/syntax/printer.hpp"
#include "compiler/target/user_files.hpp"

namespace tapvm {
namespace {

using Clock = std::chrono::steady_clock;

class Compilation {
 public:
  Compilation(const CompileOptions& options, CompileResult& result, target::Target* kept = nullptr,
              SampledSites* sampled = nullptr)
      : options_(options),
        result_(result),
        target_(kept != nullptr ? *kept : own_target_.emplace(target_options())),
        environment_{ScriptArguments(options.arguments), make_condition_lookup(options, target_)},
        library_(sources_, environment_, diagnostics_),
        context_{sources_,
                 library_,
                 providers_,
                 diagnostics_,
                 {.keep_unused_code = !options.optimize,
                  .skip_bad_variables = options.skip_bad_variables,
                  .show_unread_globals = options.show_unread_globals,
                  .sampled = sampled}} {}

  void run() {
    try {
      ask_at({}, [this] { produce(); });
    } catch (const CompileError& error) {
      diagnostics_.add(error.diagnostic());
    } catch (const std::bad_alloc&) {
      diagnostics_.error({}, "out of memory while compiling",
                         "compile on a larger machine with -p4, and run the result with tapvm-run");
    }
    conclude();
  }

 private:
  target::TargetOptions target_options() {
    target::TargetOptions target = options_.target;
    target.report = options_.progress;
    target.warn = [this](const std::string& message) { diagnostics_.warning({}, message); };
    return target;
  }

  bool lists_probes() const {
    return options_.goal == Goal::kListProbes || options_.goal == Goal::kListVariables;
  }

  void produce() {
    if (options_.scripts.empty() && options_.goal < Goal::kNamePoints) {
      throw CompileError("there is no script to compile");
    }
    if (options_.goal == Goal::kDescribe) {
      result_.text =
          assist::describe(assist::read_manual(included()), options_.scripts.front().text);
      return;
    }
    if (lists_probes() && assist::names_a_type(options_.scripts.front().text)) {
      result_.text = assist::list_named_type(target_, options_.scripts.front().text);
      return;
    }
    parse();
    if (options_.goal == Goal::kParse) return print_scripts();
    add_basic_providers(providers_);
    add_kernel_providers(providers_, target_, options_.guru);
    library_.add_alias_family(probes::make_syscall_aliases(target_));
    if (options_.goal == Goal::kElaborate || options_.goal == Goal::kBytecode) return translate();
    if (options_.goal >= Goal::kNameVariables && options_.goal <= Goal::kNamePoints) {
      result_.names = inspect();
    } else {
      result_.text = list();
    }
  }

  std::vector<IncludedFile> included() {
    return read_include_path(options_.include_directories, target_, diagnostics_);
  }

  void parse() {
    for (IncludedFile& file : included()) {
      // The script may itself lie in a directory that is searched.
      const auto is_file = [&](const ScriptSource& script) { return script.text == file.text; };
      if (std::none_of(options_.scripts.begin(), options_.scripts.end(), is_file)) {
        library_.add_included(file.path, std::move(file.text));
      }
    }
    for (const ScriptSource& script : options_.scripts) parse(script);
    end_pass("Pass 1: parsed the script");
  }

  void parse(const ScriptSource& script) try {
    if (lists_probes() && library_.user_scripts().empty()) {
      library_.add_user_listing(script.name, script.text);
    } else {
      library_.add_user_script(script.name, script.text);
    }
  } catch (const CompileError& error) {
    const Diagnostic& said = error.diagnostic();
    const bool is_here = said.location.known() && !sources_.in_library(said.location);
    const std::string hint = is_here ? bpftrace_syntax_hint(script.text, said.location.offset) : "";
    if (hint.empty()) throw;
    throw CompileError(said.location, said.message).hint(hint);
  }

  std::vector<TypedName> inspect() {
    if (options_.goal == Goal::kNamePoints) return point_names(context_);
    const std::vector<ProbeDecl>& probes = library_.user_scripts().front()->probes;
    if (probes.empty()) return {};
    return (options_.goal == Goal::kNameMembers ? member_names : variable_names)(probes.back(),
                                                                                 context_);
  }

  void print_scripts() {
    result_.text = "# parse tree dump\n";
    for (const Script* script : library_.user_scripts()) {
      result_.text +=
          fmt::format("# file {}\n{}", quote(sources_.name(script->file)), to_text(*script));
    }
  }

  std::string list() {
    if (options_.goal == Goal::kDumpFunctions) return list_functions(context_);
    if (options_.goal == Goal::kDumpProbeAliases) return list_aliases(context_);
    if (options_.goal == Goal::kDumpProbeTypes) return list_probe_types(providers_);
    return list_probes(library_.user_scripts().front()->probes.front(),
                       options_.goal == Goal::kListVariables, assist::search_reach(target_),
                       context_);
  }

  void translate() {
    Program program = elaborate(context_);
    if (!options_.guru) refuse_guru_code(program, context_);
    if (diagnostics_.has_errors()) return;
    std::size_t sites = 0;
    for (const Handler& handler : program.handlers) sites += handler.sites.size();
    end_pass(fmt::format(
        "Pass 2: analyzed script: {} probe(s), {} handler(s), {} function(s), {} global(s)", sites,
        program.handlers.size(), program.functions.size(), program.globals.size()));
    if (options_.goal == Goal::kElaborate) {
      result_.text = list_program(program);
      return;
    }
    EmitOptions emitting{.optimize = options_.optimize};
    if (options_.guru) emitting.settings = extract_embedded_c(program, context_);
    emitting.user_tables = [this](unsigned needs) {
      return target::make_user_tables(target_, options_.user_files, options_.user_libraries, needs);
    };
    result_.bytecode = emit(program, sources_, target_, emitting);
    end_pass(fmt::format("Pass 3: translated to {} bytes of bytecode", result_.bytecode.size()));
  }

  void end_pass(std::string_view summary) {
    if (!options_.progress) return;
    const Clock::time_point start = std::exchange(pass_start_, Clock::now());
    const auto tenths = (pass_start_ - start) / std::chrono::microseconds(100);
    options_.progress(fmt::format("{} in {}.{} ms.", summary, tenths / 10, tenths % 10));
  }

  void conclude() {
    result_.ok = true;
    result_.target_files = target_.consulted_files();
    for (Diagnostic diagnostic : diagnostics_.all()) {
      if (diagnostic.severity == Severity::kWarning && options_.suppress_warnings) continue;
      if (diagnostic.severity == Severity::kWarning && options_.warnings_are_errors) {
        diagnostic.severity = Severity::kError;
        diagnostic.message += " [-W]";
      }
      result_.ok = result_.ok && diagnostic.severity != Severity::kError;
      result_.reports.push_back(make_report(diagnostic, sources_));
    }
    if (result_.ok) return;
    result_.text.clear();
    result_.bytecode.clear();
  }

  const CompileOptions& options_;
  CompileResult& result_;
  Clock::time_point pass_start_ = Clock::now();
  SourceManager sources_;
  Diagnostics diagnostics_;
  std::optional<target::Target> own_target_;
  target::Target& target_;
  Environment environment_;
  Library library_;
  Providers providers_;
  SemaContext context_;
};

}  // namespace

std::string CompileResult::messages() const {
  std::string lines;
  for (const Report& report : reports) lines += render(report);
  return lines;
}

CompileResult compile(const CompileOptions& options) {
  CompileResult result;
  run_on_deep_stack([&] { Compilation(options, result).run(); });
  return result;
}

CompileResult compile_for(target::Target& target, SampledSites& sampled,
                          const CompileOptions& options) {
  CompileResult result;
  run_on_deep_stack([&] { Compilation(options, result, &target, &sampled).run(); });
  return result;
}

}  // namespace tapvm
