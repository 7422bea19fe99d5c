// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// The back end as the driver sees it: a typed program in, a verified .tvm file out.

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "compiler/diagnostics/source.hpp"
#include "compiler/sema/model/program.hpp"

namespace tapvm::target {
class Target;
}

namespace tapvm {

struct EmitOptions {
  bool optimize = true;
  std::vector<std::pair<std::string, std::string>> settings{};  // More to store in the file.
  // Makes the tables about user space, if the code has any of TVM_USER_NEEDS_* that calls for them.
  std::function<std::vector<std::string>(unsigned)> user_tables{};
};

// Throws CompileError. Asks the target nothing unless the program depends on its kernel.
std::vector<std::uint8_t> emit(const Program& program, const SourceManager& sources,
                               target::Target& target, const EmitOptions& options);

}  // namespace tapvm
