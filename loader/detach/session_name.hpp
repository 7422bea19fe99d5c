// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <vector>

#include "loader/base/descriptor.hpp"

namespace tapvm::loader {

// A detached session's entries in the run directory, which only its owner can enter: a socket
// while it runs, and afterwards a file of what nobody has read yet.
class SessionName {
 public:
  // Throws if the name or the directory is unfit.
  explicit SessionName(std::string name);
  // Running or ended; sorted.
  static std::vector<std::string> all();

  const std::string& text() const { return name_; }
  std::string socket_path() const { return directory_ + "/" + name_ + ".socket"; }
  std::string remains_path() const { return directory_ + "/" + name_ + ".ended"; }
  std::string detached_notice() const;

  bool is_taken() const;
  // Throws if the name is taken.
  Descriptor listen() const;
  // No descriptor if nothing is running under this name.
  Descriptor connect() const;

 private:
  std::string name_;
  std::string directory_;
};

// A name for the session of a file: its last part, without ".tvm", made fit.
std::string session_name_for(const std::string& path);

}  // namespace tapvm::loader
