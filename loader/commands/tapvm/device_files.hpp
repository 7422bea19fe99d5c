// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <functional>
#include <string>

#include "compiler/cache/compile_cache.hpp"
#include "loader/remote/connection.hpp"

namespace tapvm::loader {

// Gets what a device has at a path. A file is sent only if it differs from the copy that an earlier
// run has left in the cache. `fetch` is given that copy's fingerprint, or "".
Fetched fetch_once(const std::string& address, const std::string& path, cache::Mode mode,
                   const std::function<Fetched(const std::string& known)>& fetch);

}  // namespace tapvm::loader
