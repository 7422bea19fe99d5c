// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/native/toolchain.hpp"

#include <fmt/format.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <optional>
#include <sstream>

#include "compiler/target/files/file.hpp"
#include "compiler/target/search/installation.hpp"

namespace tapvm::native {
namespace {

using target::Error;

bool is_command(const std::string& name) {
  if (name.find('/') != std::string::npos) return ::access(name.c_str(), X_OK) == 0;
  const char* path = std::getenv("PATH");
  std::istringstream directories(path != nullptr ? path : "/bin:/usr/bin");
  for (std::string directory; std::getline(directories, directory, ':');) {
    if (::access(fmt::format("{}/{}", directory, name).c_str(), X_OK) == 0) return true;
  }
  return false;
}

// As make will see it.
std::optional<std::string> value_of(const std::vector<std::string>& variables, const char* name) {
  const std::string start = fmt::format("{}=", name);
  for (auto variable = variables.rbegin(); variable != variables.rend(); ++variable) {
    if (variable->starts_with(start)) return variable->substr(start.size());
  }
  const char* inherited = std::getenv(name);
  return inherited != nullptr ? std::optional<std::string>(inherited) : std::nullopt;
}

std::string find_tree(target::Installation& installation) {
  std::string tree = installation.directory();
  if (tree.empty()) {
    tree = installation.rooted(fmt::format("/lib/modules/{}/build", installation.release()));
  }
  const std::unique_ptr<char, void (*)(void*)> whole(::realpath(tree.c_str(), nullptr), std::free);
  if (!whole || !target::is_file(tree + "/Makefile")) {
    throw Error(
        fmt::format("there are no kernel headers in {}", tree),
        "install the kernel's headers, or build on another machine with `tapvm -p4 -r DIR`");
  }
  return whole.get();
}

bool is_foreign(const target::Architecture& architecture) {
  utsname names{};
  ::uname(&names);
  return target::find_architecture(static_cast<const char*>(names.machine)) != &architecture;
}

// The prefix of the compiler that built the kernel, which must be installed here too.
std::string cross_prefix(const std::string& config, const target::Architecture& architecture) {
  const std::string version = target::config_value(config, "CONFIG_CC_VERSION_TEXT");
  const std::string compiler = version.substr(0, version.find(' '));
  const std::size_t end = compiler.rfind("-gcc");
  if (end != std::string::npos && is_command(compiler.substr(0, end) + "-gcc")) {
    return compiler.substr(0, end + 1);
  }
  // A distribution builds its kernels natively, so their compiler has no prefix.
  std::string usual(architecture.kernel->cross_prefix);
  if (!is_command(fmt::format("{}gcc", usual))) {
    throw Error(fmt::format("there is no known cross compiler for {}", architecture.name),
                "install one, and give its prefix, as in -B CROSS_COMPILE=arm-linux-gnueabi-");
  }
  return usual;
}

// Kbuild's way to ask for the Clang that built the kernel; empty if none did.
std::string llvm_choice(const std::string& config) {
  const int major = std::atoi(target::config_value(config, "CONFIG_CLANG_VERSION").c_str()) / 10000;
  if (major == 0) return {};
  return is_command(fmt::format("clang-{}", major)) ? fmt::format("LLVM=-{}", major) : "LLVM=1";
}

}  // namespace

Toolchain find_toolchain(const target::TargetOptions& options, std::vector<std::string> variables) {
  target::Installation installation(options);
  Toolchain toolchain{find_tree(installation), {}, {}};
  if (!is_command("make")) {
    throw Error("there is no `make` on the PATH", "install make and the kernel's C compiler");
  }
  const target::Architecture& architecture = installation.architecture();
  toolchain.variables.push_back(fmt::format("ARCH={}", architecture.kernel->kbuild_name));
  const std::string config = target::read_file(toolchain.tree + "/.config").value_or("");
  const std::string llvm = llvm_choice(config);
  if (!llvm.empty() && !value_of(variables, "LLVM") && !value_of(variables, "CC")) {
    variables.push_back(llvm);
  }
  if (const auto given = value_of(variables, "CROSS_COMPILE")) {
    toolchain.variables.push_back("CROSS_COMPILE=" + *given);
  } else if (is_foreign(architecture) && !value_of(variables, "LLVM")) {
    toolchain.variables.push_back("CROSS_COMPILE=" + cross_prefix(config, architecture));
  }
  std::move(variables.begin(), variables.end(), std::back_inserter(toolchain.variables));
  toolchain.kernel_id = kernel_id(options);
  return toolchain;
}

std::string kernel_id(const target::TargetOptions& options) {
  target::Installation installation(options);
  return fmt::format("{:02x}", fmt::join(installation.build_id(), ""));
}

}  // namespace tapvm::native
