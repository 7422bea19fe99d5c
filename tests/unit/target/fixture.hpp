// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <string>
#include <vector>

#include "compiler/target/object/object.hpp"
#include "compiler/target/target.hpp"

namespace tapvm::target::testing {

inline constexpr const char* kRelease = "9.9.9-test";

/// Runs a shell command, and throws if it fails.
void run(const std::string& command);
/// A new directory that is removed when the tests end.
std::string scratch_directory();
/// A directory with the vmlinux, my-module.ko and .config of tests/data/target, with DWARF and
/// BTF, and their index as made.index. Built once for each architecture and set of flags.
const std::string& built_kernel(const std::string& architecture, const std::string& flags = "-O2",
                                const std::string& btf_flags = "");
/// The line of kernel.c that has the comment "mark: NAME".
unsigned marked_line(const std::string& name);

TargetOptions options_for(const std::string& directory, Source source);
FunctionQuery named(std::string name, std::string file = {});
/// Throws unless exactly one site matches.
Site only_site(Object& object, const std::string& name, const std::string& file = {});
/// "name: location" for each parameter.
std::vector<std::string> describe(const std::vector<Variable>& variables);
/// The message and the hint of the Error that is thrown, or "no error".
std::string error_of(const std::function<void()>& action);

}  // namespace tapvm::target::testing
