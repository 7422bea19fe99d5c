// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/commands/tapvm/index.hpp"

#include "loader/base/progress.hpp"

namespace tapvm::loader {

void make_index(target::TargetOptions options, const std::string& path, Messages& messages) {
  Progress progress(messages, "Indexing");
  options.report = [&](const std::string& line) { messages.detail(line); };
  options.warn = [&](const std::string& line) { messages.warning(line); };
  try {
    target::Target(std::move(options))
        .make_index(path, [&](std::uint64_t done, std::uint64_t total, std::string_view subject) {
          progress.advance(done, total, subject);
        });
  } catch (const target::Error& error) {
    throw Failure(error.what(), error.hint());
  }
}

}  // namespace tapvm::loader
