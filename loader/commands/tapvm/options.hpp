// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compiler/cache/compile_cache.hpp"
#include "compiler/compiler.hpp"
#include "loader/commands/common.hpp"
#include "loader/remote/options.hpp"

namespace tapvm::loader {

enum Pass : unsigned { kParsePass = 1, kElaboratePass, kTranslatePass, kWritePass, kRunPass };

struct TapvmOptions {
  CommonOptions common;
  CompileOptions compile;  // Without the scripts and their arguments.
  unsigned last_pass = kRunPass;
  std::optional<std::string> script;  // -e, or the probe point of -l and -L.
  bool example = false;               // The script's name is one of the toolbox.
  std::vector<std::string> extra_scripts;
  std::string name;  // -m
  bool keep_files = false;
  std::string keep_in;  // --tmpdir
  std::string profile_to_name;
  std::string index_to_make;
  std::string module_to_make;
  std::string profile_to_use;
  std::vector<std::string> make_variables;  // -B
  cache::Policy cache;
  bool clean_cache = false;
  bool check = false;
  bool serves_editor = false;
  RemoteOptions remote;
  std::vector<std::string> kernels;  // Every -r and --index, of which a local run takes the last.
  std::vector<std::string> indexes;
};

// The flags write into `options`.
Syntax tapvm_syntax(TapvmOptions& options);

// Flags of SystemTap's `stap` that tapvm has no use for, each accepted or explained.
std::vector<Flag> stap_only_flags(TapvmOptions& options);

}  // namespace tapvm::loader
