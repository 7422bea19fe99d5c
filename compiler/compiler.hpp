// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// The compiler as its callers see it: options in, diagnostics and one product out.

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "compiler/diagnostics/report.hpp"
#include "compiler/sema/model/provider.hpp"
#include "compiler/syntax/limits.hpp"
#include "compiler/syntax/tree.hpp"
#include "compiler/target/target.hpp"

namespace tapvm {

struct ScriptSource {
  std::string name;  // For messages: the path, or "<input>".
  std::string text;  // The bytes as they were saved.
};

enum class Goal : std::uint8_t {
  kParse,          // -p1
  kElaborate,      // -p2
  kBytecode,       // -p3 and beyond
  kListProbes,     // -l: the one script is a list of probe points, a name, or a type.
  kListVariables,  // -L: likewise.
  kDescribe,       // --describe: the one script is a pattern.
  kNameVariables,  // For an editor: see sema/inspect.hpp. These two are about the last probe.
  kNameMembers,
  kNamePoints,  // These need no script.
  kDumpFunctions,
  kDumpProbeAliases,
  kDumpProbeTypes,
};

struct CompileOptions {
  Goal goal = Goal::kBytecode;
  std::vector<ScriptSource> scripts;             // The main script, then those of -E.
  std::vector<std::string> arguments;            // $1, @1, argv
  std::vector<std::string> include_directories;  // -I
  std::vector<std::string> user_files;           // -d

  target::TargetOptions target;  // The compiler sets `report` and `warn`.
  std::string compatible;        // --compatible; "" is the current language version.

  bool user_runtime = false;         // --runtime=user
  bool guru = false;                 // -g
  bool optimize = true;              // Cleared by -u.
  bool show_unread_globals = true;   // Cleared by --no-global-var-display.
  bool suppress_warnings = false;    // -w
  bool warnings_are_errors = false;  // -W
  bool skip_bad_variables = false;   // --skip-badvars
  bool user_libraries = false;       // --ldd

  // -v: gets a line, without its newline, as each pass ends. May be empty.
  std::function<void(const std::string&)> progress;
};

struct CompileResult {
  bool ok = false;
  std::vector<Report> reports;
  std::string text;                       // For stdout: the product of every goal but kBytecode.
  std::vector<std::uint8_t> bytecode;     // A .tvm file.
  std::vector<std::string> target_files;  // What was read or sought about the kernel.
  std::vector<TypedName> names{};         // The product of the goals for an editor.

  // The reports as plain text.
  std::string messages() const;
};

// The largest script, so that a caller need not read further; anything longer is refused.
inline constexpr std::size_t kMaxScriptBytes = limits::kScriptBytes;

// Bad input is reported in the result, never thrown.
CompileResult compile(const CompileOptions& options);
// The same for an editor. The target, which stands for `options.target`, and the sites keep what
// has been found out.
CompileResult compile_for(target::Target& target, SampledSites& sampled,
                          const CompileOptions& options);

}  // namespace tapvm
