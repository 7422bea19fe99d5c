// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/targets.hpp"
#include "compiler/target/object/object.hpp"
#include "compiler/target/search/installation.hpp"

namespace tapvm::target {

/// Where a program or library is. All are paths of the traced machine.
struct ProgramPlace {
  std::string name;  ///< By which scripts and the loader know it.
  std::string way;   ///< By which it is read.
  /// The root of a process that has one of its own, or "", and the file's path there.
  std::string root{};
  std::string within_root{};
};

/// Opens each of the target's programs and libraries once, and remembers whose they are.
class OpenPrograms {
 public:
  explicit OpenPrograms(Installation& machine);

  [[nodiscard]] const base::MachineFiles& files() const { return files_; }
  /// `path` is absolute. Null if there is no such file; throws if it is no program for the target.
  Object* at(const std::string& path);
  /// Likewise. `process` must last as long as this.
  Object* of(const base::Process& process, const base::ProcessFile& file);
  /// Null unless it has been opened.
  [[nodiscard]] Object* known(const base::ProcessFile& file) const;
  /// The first process for which a file was opened, or null.
  [[nodiscard]] const base::Process* home_of(const Object& object) const;
  [[nodiscard]] std::vector<Object*> in_use() const;

 private:
  Object* read(const ProgramPlace& place);
  /// For a file that our own paths do not lead to.
  [[nodiscard]] std::string name_through(const base::Process& process,
                                         const base::ProcessFile& file) const;

  Installation& machine_;
  base::MachineFiles files_;
  std::map<std::string, std::unique_ptr<Object>> by_name_;
  std::map<std::string, Object*> by_key_;
  std::map<std::string, Object*> by_identity_;
  std::map<const Object*, const base::Process*> homes_;
};

/// Finds the target's programs and libraries. Target describes the questions.
class Programs {
 public:
  explicit Programs(Installation& machine) : machine_(machine), open_(machine) {}

  Object& named(const std::string& name);
  std::vector<Object*> matching(const std::string& pattern, const Object* seen_by = nullptr);
  Object& of_process(std::uint32_t pid);
  std::pair<Object*, Address> code_at(std::uint32_t pid, Address address);
  std::vector<Object*> of_targets(bool with_descendants);
  std::vector<Object*> libraries_needed_by(Object& program);
  std::vector<Object*> libraries_mapped_with(
      const Object& program, const std::function<bool(std::string_view)>& is_wanted);
  /// What a name means to `asker`, which is the program or one of its libraries.
  Object* library(Object& program, Object& asker, const std::string& name);
  [[nodiscard]] std::vector<Object*> in_use() const { return open_.in_use(); }

 private:
  /// Those to whom a path is to have a meaning. With none, it has ours.
  using Viewers = std::vector<const base::Process*>;

  const base::Targets& targets();
  /// Null if it cannot be looked at.
  const base::Process* process(std::uint32_t pid);
  Viewers all_targets();
  Viewers running(const Object& program);
  /// Those that run it, or else the one among whose files it was found.
  Viewers viewers_of(const Object& program);

  /// `path` is absolute. Throws if it leads only to what is no program for the target.
  std::vector<Object*> files_at(const std::string& path, const Viewers& viewers);
  std::vector<Object*> usable_files_at(const std::string& path, const Viewers& viewers);
  std::vector<Object*> mapped_files_called(const std::string& pattern, const Viewers& viewers);
  std::vector<Object*> all_named(const std::string& name, const Viewers& viewers);
  /// The interpreter, if the path is a script's; else the path.
  std::string what_runs(const std::string& path, const Viewers& viewers);
  [[nodiscard]] std::vector<std::string> places_of(const std::string& name) const;
  /// The paths within `root` that an absolute pattern may stand for.
  std::vector<std::string> expand(const std::string& root, const std::string& pattern);
  void add_configured_directories(const std::string& root, const std::string& path, unsigned depth,
                                  std::vector<std::string>& directories);

  Installation& machine_;
  std::optional<base::Targets> targets_;
  std::map<std::uint32_t, std::optional<base::Process>> processes_;
  OpenPrograms open_;
};

/// Reads a program, and the debug file that belongs to it.
[[nodiscard]] std::unique_ptr<Object> read_program(Installation& machine,
                                                   const ProgramPlace& place);

}  // namespace tapvm::target
