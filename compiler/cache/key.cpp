// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/cache/key.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include <cstdlib>
#include <memory>

#include "compiler/target/files/file.hpp"
#include "compiler/target/index/bytes.hpp"

namespace tapvm::cache {
namespace {

using target::ByteWriter;

/// Links can make a directory its own subdirectory.
constexpr unsigned kDeepestInclude = 8;

void add_tree(ByteWriter& key, const std::string& path, unsigned depth) {
  key.text(path).text(target::file_signature(path));
  if (depth == kDeepestInclude) return;
  for (const std::string& name : target::list_directory(path)) {
    // A hidden script is read like any other, but a hidden folder, such as .git, is not.
    if (!name.starts_with('.') || name.ends_with(".stp") || name.ends_with(".stpm"))
      add_tree(key, std::string(path).append("/").append(name), depth + 1);
  }
}

void add_surroundings(ByteWriter& key) {
  // The program holds the compiler and the tapset.
  key.text(target::file_signature("/proc/self/exe"));
  utsname names{};
  uname(&names);
  for (const char* name : {names.release, names.version, names.machine}) key.text(name);
  for (const char* variable : {"DEBUGINFOD_URLS", "PATH", "LD_LIBRARY_PATH"}) {
    const char* value = std::getenv(variable);
    key.text(value != nullptr ? value : "");
  }
  const std::unique_ptr<char, void (*)(void*)> directory(getcwd(nullptr, 0), std::free);
  key.text(directory ? directory.get() : "");
}

}  // namespace

std::string make_key(const CompileOptions& options) {
  // These two bindings stop compiling when an option is added: it belongs in the key.
  const auto& [goal, scripts, arguments, include_directories, user_files, target, compatible,
               user_runtime, guru, optimize, show_unread_globals, suppress_warnings,
               warnings_are_errors, skip_bad_variables, user_libraries, progress] = options;
  const auto& [kernel, architecture, sysroot, index, will_run, command, targets, source, report,
               warn, fetch] = target;

  ByteWriter key;
  key.number(static_cast<std::uint64_t>(goal)).number(scripts.size());
  for (const ScriptSource& script : scripts) key.text(script.name).text(script.text);
  key.number(arguments.size());
  for (const std::string& argument : arguments) key.text(argument);
  key.number(user_files.size());
  for (const std::string& file : user_files) key.text(file);
  key.text(compatible).text(kernel).text(architecture).text(sysroot).text(index);
  // A result that depends on who the targets are is not kept.
  key.text(command).number(targets.size() != 0 ? 1 : 0);
  key.text(source ? to_string(*source) : "");
  for (const bool flag : {user_runtime, guru, optimize, show_unread_globals, suppress_warnings,
                          warnings_are_errors, skip_bad_variables, user_libraries, will_run}) {
    key.number(flag ? 1 : 0);
  }
  add_surroundings(key);
  for (const std::string& directory : include_directories) add_tree(key, directory, 0);
  return key.bytes();
}

bool is_synthetic(const std::string& path) {
  return path.starts_with("/proc/") || path.starts_with("/sys/");
}

std::string dependency_state(const std::string& path) {
  if (!is_synthetic(path)) return target::file_signature(path);
  // Build ids stand for the large files, such as kallsyms and BTF.
  if (path.find("/notes") != std::string::npos) return target::read_file(path).value_or("");
  std::string state = target::is_file(path) ? "file" : "";
  for (const std::string& name : target::list_directory(path)) state.append(name).append("/");
  return state;
}

}  // namespace tapvm::cache
