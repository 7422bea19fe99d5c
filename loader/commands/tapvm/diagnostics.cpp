// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/commands/tapvm/diagnostics.hpp"

namespace tapvm::loader {

void report_diagnostics(const CompileResult& result, Messages&) {
  Messages::to_standard_error(result.messages);
}

}  // namespace tapvm::loader
