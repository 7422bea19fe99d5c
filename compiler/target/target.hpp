// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/target/architectures/architecture.hpp"
#include "compiler/target/model/error.hpp"
#include "compiler/target/model/facts.hpp"
#include "compiler/target/search/options.hpp"

namespace tapvm::target {

class Object;

/// "index", "dwarf", "btf" or "symbols", for --facts.
[[nodiscard]] std::optional<Source> parse_source(std::string_view name);

/// The kernel that a script is compiled for. Nothing is read until it is asked for.
class Target {
 public:
  explicit Target(TargetOptions options = {});
  Target(const Target&) = delete;
  Target& operator=(const Target&) = delete;
  ~Target();

  [[nodiscard]] const Architecture& architecture();
  /// As `uname -r` prints it.
  [[nodiscard]] const std::string& release();
  /// Raw bytes; empty if unknown.
  [[nodiscard]] const std::vector<std::uint8_t>& build_id();
  /// The value of "CONFIG_X" without quotes; empty if unset. Throws if there is no configuration.
  [[nodiscard]] std::string config(std::string_view name);
  [[nodiscard]] bool has_config();
  /// Whether it is the kernel that runs here.
  [[nodiscard]] bool is_running();

  /// The system of each tracepoint, if this is the running kernel and it will tell; else empty.
  [[nodiscard]] const std::map<std::string, std::string>& trace_systems();

  [[nodiscard]] Object& kernel();
  /// By name (dashes and underscores are alike) or by the path of a .ko. Null if there is none.
  [[nodiscard]] Object* module(std::string_view name);
  /// The modules, loaded or not, whose names match; sorted.
  [[nodiscard]] std::vector<std::string> module_names(std::string_view pattern);

  /// A program or library by its path or, without a slash, by a search of PATH. A path means what
  /// it does to the targets, if they have such a file. A build id means its file. Throws if there
  /// is none, or if the target cannot run it.
  [[nodiscard]] Object& program(std::string_view name);
  /// The same for a name that may hold wildcards, or mean another file to each target; there is at
  /// least one. The path of a script means its interpreter. With `seen_by`, it means what it does
  /// to those that run that program.
  [[nodiscard]] std::vector<Object*> find_programs(std::string_view pattern,
                                                   const Object* seen_by = nullptr);
  /// What a running process runs.
  [[nodiscard]] Object& program_of(std::uint32_t pid);
  /// The file whose code a process has at an address, and that address as the file was linked.
  [[nodiscard]] std::pair<Object*, Address> code_at(std::uint32_t pid, Address address);
  /// What the targets run now.
  [[nodiscard]] std::vector<Object*> programs_of_targets(bool with_descendants);
  /// The libraries that a program loads at its start.
  [[nodiscard]] std::vector<Object*> libraries_of(Object& program);
  /// Those that the processes which run it have now, or the ones of them with a wanted file name.
  [[nodiscard]] std::vector<Object*> libraries_mapped_with(
      const Object& program, const std::function<bool(std::string_view)>& is_wanted = {});
  /// A library by its file name, wherever the program's dlopen() would find it; or null.
  [[nodiscard]] Object* find_library(Object& program, std::string_view name);
  /// The programs and libraries whose code is probed, or whose types or variables are used.
  [[nodiscard]] std::vector<Object*> probed_programs() const;
  [[nodiscard]] const TargetOptions& options() const;

  /// Distils the DWARF of the kernel and its modules into `path`, replacing it only when done.
  void make_index(const std::string& path, const Progress& progress = {});

  /// The objects ("" is the kernel) whose types, variables or offsets have been handed out: a
  /// program compiled so far is right only for these very builds.
  [[nodiscard]] std::vector<std::string> layouts_used() const;

  /// Every file that was read or sought so far: what a cached result depends on.
  [[nodiscard]] std::vector<std::string> consulted_files() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tapvm::target
