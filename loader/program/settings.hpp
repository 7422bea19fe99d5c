// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <functional>
#include <map>
#include <string>

namespace tapvm::loader {

// What a .tvm file tells its loader (doc/bytecode.md). The command line speaks the same language,
// and overrides the file.
using Settings = std::map<std::string, std::string, std::less<>>;

namespace setting {
inline constexpr char kArchitecture[] = "arch";
inline constexpr char kRelease[] = "release";
inline constexpr char kBuildId[] = "build-id";
inline constexpr char kModuleBuildIdPrefix[] = "build-id:";
inline constexpr char kFilePrefix[] = "file:";
inline constexpr char kLibraryPrefix[] = "library:";
inline constexpr char kNesting[] = "nesting";
inline constexpr char kDefinePrefix[] = "D:";
inline constexpr char kBufferMegabytes[] = "option:buffer-megabytes";
inline constexpr char kBulk[] = "option:bulk";
inline constexpr char kGuru[] = "option:guru";
inline constexpr char kSuppressErrors[] = "option:suppress-handler-errors";
inline constexpr char kSuppressTimeLimits[] = "option:suppress-time-limits";
inline constexpr char kTimeoutMilliseconds[] = "option:timeout-ms";
inline constexpr char kTiming[] = "option:timing";
inline constexpr char kTraceLoader[] = "option:trace-loader";
}  // namespace setting

}  // namespace tapvm::loader
