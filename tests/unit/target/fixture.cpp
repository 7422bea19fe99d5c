// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/target/fixture.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <stdexcept>

#include "compiler/target/files/file.hpp"

namespace tapvm::target::testing {
namespace {

/// Keeps the tests off the network and out of the user's cache.
class Sandbox : public ::testing::Environment {
 public:
  void SetUp() override {
    root = ::testing::TempDir() + "tapvm-target-XXXXXX";
    ASSERT_NE(mkdtemp(root.data()), nullptr);
    unsetenv("DEBUGINFOD_URLS");
    setenv("TAPVM_CACHE_DIR", (root + "/cache").c_str(), 1);
  }
  void TearDown() override { run("rm -rf " + root); }

  std::string root;
};

auto* const kSandbox = static_cast<Sandbox*>(::testing::AddGlobalTestEnvironment(new Sandbox));

std::string build(const std::string& architecture, const std::string& flags,
                  const std::string& btf_flags) {
  std::string directory = scratch_directory();
  const bool is_arm = architecture == "arm";
  run(fmt::format(
      "cd tests/data/target && cc='{1}gcc -g -fno-pie -no-pie -nostdlib -Iinclude -Wl,--build-id "
      "-fno-asynchronous-unwind-tables -fno-stack-protector {2} {3}' && "
      "$cc -static -T kernel.lds kernel.c other.c -o {0}/vmlinux && "
      "$cc -r module.c -o {0}/my-module.ko && cd {0} && "
      "pahole {4} --btf_encode_detached=vmlinux.btf vmlinux && "
      "pahole --btf_encode_detached=module.btf --btf_base=vmlinux.btf my-module.ko && "
      "{1}objcopy --add-section .BTF=vmlinux.btf vmlinux && "
      "{1}objcopy --add-section .BTF=module.btf my-module.ko && "
      "printf 'CONFIG_HZ=250\\nCONFIG_NAME=\"a b\"\\n# CONFIG_SMP is not set\\n' > .config",
      directory, is_arm ? "arm-linux-gnueabi-" : "", is_arm ? "-march=armv6" : "-pg -mfentry",
      flags, btf_flags));
  Target(options_for(directory, Source::Dwarf)).make_index(directory + "/made.index");
  return directory;
}

}  // namespace

void run(const std::string& command) {
  if (std::system(command.c_str()) != 0) throw std::runtime_error("failed: " + command);
}

std::string scratch_directory() {
  std::string path = kSandbox->root + "/XXXXXX";
  if (mkdtemp(path.data()) == nullptr) throw std::runtime_error("cannot make " + path);
  return path;
}

const std::string& built_kernel(const std::string& architecture, const std::string& flags,
                                const std::string& btf_flags) {
  static std::map<std::string, std::string> built;
  std::string& directory = built[architecture + flags + btf_flags];
  if (directory.empty()) directory = build(architecture, flags, btf_flags);
  return directory;
}

unsigned marked_line(const std::string& name) {
  const std::string text = read_file("tests/data/target/kernel.c").value();
  const std::string before = text.substr(0, text.find("/* mark: " + name + " */"));
  return 1 + static_cast<unsigned>(std::count(before.begin(), before.end(), '\n'));
}

TargetOptions options_for(const std::string& directory, Source source) {
  TargetOptions options;
  options.kernel = directory;
  options.source = source;
  if (source == Source::Index) options.index = directory + "/made.index";
  return options;
}

FunctionQuery named(std::string name, std::string file) {
  return {.name = std::move(name), .file = std::move(file)};
}

Site only_site(Object& object, const std::string& name, const std::string& file) {
  const std::vector<Site> sites = object.functions(named(name, file));
  if (sites.size() != 1)
    throw std::runtime_error(fmt::format("{} sites for {}", sites.size(), name));
  return sites.front();
}

std::vector<std::string> describe(const std::vector<Variable>& variables) {
  std::vector<std::string> lines;
  for (const Variable& each : variables) {
    if (each.is_parameter) lines.push_back(each.name + ": " + to_string(each.location));
  }
  return lines;
}

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return fmt::format("{}\n{}", error.what(), error.hint());
  }
  return "no error";
}

}  // namespace tapvm::target::testing
