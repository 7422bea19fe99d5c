// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "compiler/target/object.hpp"
#include "compiler/target/search/installation.hpp"

namespace tapvm::target {

/// Finds the target's programs and libraries, and opens each once. Target describes the questions.
class Programs {
 public:
  explicit Programs(Installation& machine) : machine_(machine), root_(machine.rooted({})) {}

  Object& named(const std::string& name);
  std::vector<Object*> matching(const std::string& pattern);
  Object& of_process(std::uint32_t pid);
  std::vector<Object*> libraries_of(Object& program, std::uint32_t pid);
  /// What a name means to `asker`, which is the program or one of its libraries.
  Object* library(Object& program, Object& asker, const std::string& name);
  [[nodiscard]] std::vector<Object*> in_use() const;

 private:
  /// `path` is absolute. Null if there is no such file; throws if it is no program for the target.
  Object* open(const std::string& path);
  Object* open_if_usable(const std::string& path);
  std::vector<std::string> places_of(const std::string& name);
  /// The paths that an absolute pattern may stand for.
  std::vector<std::string> expand(const std::string& pattern);
  void add_configured_directories(const std::string& path, unsigned depth,
                                  std::vector<std::string>& directories);

  Installation& machine_;
  std::string root_;
  std::map<std::string, std::unique_ptr<Object>> objects_;
};

/// Reads a program, and the debug file that belongs to it. `name` is its path on the target.
[[nodiscard]] std::unique_ptr<Object> read_program(Installation& machine, const std::string& name);

}  // namespace tapvm::target
