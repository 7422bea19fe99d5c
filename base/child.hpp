// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace tapvm::base {

/// How a child differs from this process.
struct ChildSetup {
  static constexpr int kInherited = -1;
  static constexpr int kNullDevice = -2;
  enum class Leads { kNothing, kGroup, kSession };

  /// The descriptors that become its standard ones, in this order.
  int input = kInherited;
  int output = kInherited;
  int errors = kInherited;
  Leads leads = Leads::kNothing;
  /// It is killed when the thread that started it ends.
  bool dies_with_parent = false;
  std::vector<int> default_signals{};
  std::vector<int> ignored_signals{};
  /// Nothing keeps the caller's mask.
  std::optional<std::vector<int>> blocked_signals{};
};

/// A program and its arguments, laid out so that running it allocates nothing.
class Invocation {
 public:
  /// A program without a slash is sought in PATH. `words` start with its name for itself.
  Invocation(std::string program, std::vector<std::string> words,
             std::optional<std::vector<std::string>> environment = {});
  Invocation(const Invocation&) = delete;
  Invocation& operator=(const Invocation&) = delete;

  /// Becomes the program. Returns, with errno set, only if it cannot.
  void execute() const;

 private:
  std::string program_;
  std::vector<std::string> words_;
  std::optional<std::vector<std::string>> environment_;
  std::vector<char*> word_pointers_;
  std::vector<char*> environment_pointers_;
};

/// Returns once the program runs; or -1, with errno set and no child left, if it cannot.
[[nodiscard]] pid_t start_child(const Invocation& invocation, const ChildSetup& setup);

/// As fork(), for a child that goes on with our own code. It has as much of the setup as can be
/// had.
[[nodiscard]] pid_t fork_child(const ChildSetup& setup);

}  // namespace tapvm::base
