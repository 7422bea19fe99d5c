// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "compiler/diagnostics/diagnostic.hpp"
#include "compiler/library/library.hpp"
#include "compiler/sema/model/provider.hpp"
#include "compiler/target/model/error.hpp"

namespace tapvm {

struct SemaOptions {
  bool keep_unused_code = false;  // The user's; unused library code always goes.
  bool skip_bad_variables = false;
  bool show_unread_globals = true;
  SampledSites* sampled = nullptr;  // With it, the program is only good for its diagnostics.
};

// What sema works with, apart from the program that it builds.
struct SemaContext {
  const SourceManager& sources;
  Library& library;
  Providers& providers;
  Diagnostics& diagnostics;
  SemaOptions options;
};

// Puts a question to a provider or the target. A refusal comes out as a CompileError, at `location`
// unless it has a place of its own.
template <typename Question>
auto ask_at(Location location, const Question& question) {
  try {
    return question();
  } catch (const target::NoProgram& error) {
    throw CompileError(location, error.what()).hint(error.hint()).missing(Miss::kNoSuchFile);
  } catch (const target::Error& error) {
    throw CompileError(location, error.what()).hint(error.hint());
  } catch (CompileError& error) {
    throw std::move(error).or_at(location);
  }
}

}  // namespace tapvm
