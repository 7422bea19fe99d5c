// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/user_files.hpp"

#include <fmt/core.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include <map>
#include <set>

#include "bytecode/format/user_table.h"
#include "compiler/target/object/object.hpp"
#include "compiler/target/program/binary.hpp"
#include "compiler/target/stacks/user_table.hpp"

namespace tapvm::target {
namespace {

constexpr char kVdsoName[] = "[vdso]";

/// Without those that cannot be read, such as a shell script.
std::vector<Object*> traced_programs(Target& target) {
  const TargetOptions& options = target.options();
  std::vector<Object*> programs;
  const auto add = [&](const auto& find) {
    try {
      for (Object* program : find()) programs.push_back(program);
    } catch (const Error&) {
      return;
    }
  };
  add([&] { return target.programs_of_targets(true); });
  for (const std::string& name : options.targets.names) {
    add([&] { return target.find_programs(name); });
  }
  if (!options.command.empty()) add([&] { return std::vector{&target.program(options.command)}; });
  return programs;
}

/// None for the kernel or a module, whose symbols a script always has.
std::vector<Object*> named_programs(Target& target, const std::string& name) try {
  if (name == "kernel" || name.ends_with(".ko")) return {};
  return target.find_programs(name);
} catch (const Error& error) {
  if (name.find('/') == std::string::npos && target.module(name) != nullptr) return {};
  throw Error(fmt::format("-d {}: {}", name, error.what()), error.hint());
}

/// A table is used only for the vDSO with its build id, so one too many does no harm.
void add_vdso_tables(Target& target, unsigned needs, std::vector<std::string>& tables) {
  for (const char* modules : {"/usr/lib/debug/lib/modules", "/lib/modules"}) {
    try {
      const std::string pattern = fmt::format("{}/{}/vdso/*.so", modules, target.release());
      for (const Object* vdso : target.find_programs(pattern)) {
        tables.push_back(make_user_table(kVdsoName, vdso->binary()->file(), nullptr, needs));
      }
      return;
    } catch (const Error&) {
      continue;
    }
  }
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const auto* own = reinterpret_cast<const ElfW(Ehdr)*>(getauxval(AT_SYSINFO_EHDR));
  if (own == nullptr || !target.options().kernel.empty() || !target.options().sysroot.empty()) {
    return;
  }
  const Descriptor copy(memfd_create("vdso", MFD_CLOEXEC));
  const std::string path = fmt::format("/proc/self/fd/{}", copy.get());
  const std::size_t size = own->e_shoff + std::size_t{own->e_shnum} * own->e_shentsize;
  if (write(copy.get(), own, size) != static_cast<ssize_t>(size) || !is_file(path)) return;
  ElfFile file(path);
  tables.push_back(make_user_table(kVdsoName, file, nullptr, needs));
}

}  // namespace

std::vector<std::string> make_user_tables(Target& target, const std::vector<std::string>& named,
                                          bool with_libraries, unsigned needs) {
  if ((needs & TVM_USER_NEEDS_LOADER) != 0) needs |= TVM_USER_NEEDS_SYMBOLS;
  std::set<Object*> programs;
  const auto add = [&](const std::vector<Object*>& more) {
    programs.insert(more.begin(), more.end());
  };
  add(traced_programs(target));
  add(target.probed_programs());
  for (const std::string& name : named) add(named_programs(target, name));
  for (Object* program : with_libraries ? programs : std::set<Object*>{}) {
    add(target.libraries_mapped_with(*program));
    add(target.libraries_of(*program));
  }

  std::map<std::string, const Binary*> files;
  for (const Object* program : programs) files.emplace(program->name(), program->binary());
  if ((needs & TVM_USER_NEEDS_LINES) != 0 && TAPVM_DWARF == 0 && target.options().warn) {
    target.options().warn(
        "this build of tapvm does not read DWARF, so it knows no source lines; for those, compile "
        "with -p4 on another machine");
  }
  std::vector<std::string> tables;
  tables.reserve(files.size());
  for (const auto& [path, binary] : files) {
    tables.push_back(make_user_table(path, binary->file(), binary->debug_file(), needs));
  }
  if (!tables.empty() || (needs & TVM_USER_NEEDS_RULES) != 0) {
    add_vdso_tables(target, needs, tables);
  }
  return tables;
}

std::vector<std::string> likely_libraries(Target& target) {
  std::vector<std::string> paths;
  if (target.options().command.empty()) return paths;
  try {
    for (const Object* library : target.libraries_of(target.program(target.options().command))) {
      paths.push_back(library->name());
    }
  } catch (const Error&) {
    return paths;
  }
  return paths;
}

}  // namespace tapvm::target
