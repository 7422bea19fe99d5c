// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "compiler/cache/compile_cache.hpp"
#include "compiler/native/toolchain.hpp"

namespace tapvm::native {

struct BuildOptions {
  Toolchain toolchain;
  cache::Policy cache;
  bool in_background = false;  // Gives way to other work.
};

// One run of Kbuild, as a child process, unless the cache has its result. All throw target::Error.
class Build {
 public:
  Build(std::string source, BuildOptions options);
  Build(const Build&) = delete;
  Build& operator=(const Build&) = delete;
  // Ends the build if it is still going, and removes its files.
  ~Build();

  // Does not wait.
  bool is_over();
  // The .ko file, once it is over.
  std::string module();
  bool was_cached() const { return cached_.has_value(); }

 private:
  void start();
  void remove_files() const;
  std::string log_path() const { return directory_ + "/make.log"; }
  target::Error failure() const;

  std::string source_;
  BuildOptions options_;
  std::optional<std::string> cached_;
  std::string directory_;
  pid_t make_ = 0;
  std::optional<int> wait_status_;
};

}  // namespace tapvm::native
