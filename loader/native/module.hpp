// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <vector>

#include "loader/base/failure.hpp"

namespace tapvm::loader {

// The native modules that this process has loaded. It must outlive the session that uses them.
class NativeModules {
 public:
  NativeModules() = default;
  NativeModules(const NativeModules&) = delete;
  NativeModules& operator=(const NativeModules&) = delete;
  ~NativeModules();

  // Gives the session behind `device` the functions of a .ko file. Throws, saying why it cannot.
  void load(std::string module, int device);

  std::size_t count() const { return names_.size(); }

 private:
  std::vector<std::string> names_;
};

// Removes those that a killed loader has left. The kernel keeps any that a session still uses.
void remove_idle_native_modules();

}  // namespace tapvm::loader
