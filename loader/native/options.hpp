// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "loader/program/program.hpp"

namespace tapvm::loader {

// A native module that is being built. Destroying it abandons the work.
class PendingModule {
 public:
  virtual ~PendingModule() = default;
  // Does not wait. SIGCHLD comes when the answer changes.
  virtual bool is_ready() = 0;
  // The .ko file. Throws if it could not be built.
  virtual std::string take() = 0;
};

enum class NativeUse : std::uint8_t {
  kIfCarried,  // As kAtStart, but a program with no native part is no cause for a warning.
  kAtStart,    // --native
  kWhenHot,    // --native=hot
};

struct EngineOptions {
  tvm_engine engine = TVM_ENGINE_AUTO;
  NativeUse native = NativeUse::kIfCarried;
  std::string module_path;   // --native-module, in place of the program's native part.
  std::string profile_path;  // --save-profile
  // Starts to build these handlers in the background. Empty in a command without the compiler.
  std::function<std::unique_ptr<PendingModule>(const Program&, std::vector<u32>)> build;
};

// The values of --engine and --native. Both throw.
tvm_engine parse_engine(const std::string& name);
NativeUse parse_native_use(const std::string& word);
const char* engine_name(u32 engine);

// Throws if the options contradict each other or the runtime.
void check_engine_options(const EngineOptions& options, bool in_kernel);

bool has_embedded_c(const Program& program);
// Whether the program cannot run without native code. Throws if the options then rule that out.
bool requires_native(const Program& program, const EngineOptions& options, bool in_kernel);

}  // namespace tapvm::loader
