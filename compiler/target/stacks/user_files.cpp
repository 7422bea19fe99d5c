// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/stacks/user_files.hpp"

#include <fmt/core.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include <map>

#include "bytecode/format/user_table.h"
#include "compiler/target/object.hpp"
#include "compiler/target/program/binary.hpp"
#include "compiler/target/stacks/user_table.hpp"

namespace tapvm::target {
namespace {

constexpr char kVdsoName[] = "[vdso]";

/// Null if the target is no program that can be read, as when it is a shell script.
Object* traced_program(Target& target) try {
  const TargetOptions& options = target.options();
  if (!options.command.empty()) return &target.program(options.command);
  return options.pid != 0 ? &target.program_of(options.pid) : nullptr;
} catch (const Error&) {
  return nullptr;
}

/// Null for the kernel or a module, whose symbols a script always has.
Object* named_program(Target& target, const std::string& name) try {
  return name == "kernel" || name.ends_with(".ko") ? nullptr : &target.program(name);
} catch (const Error& error) {
  if (name.find('/') == std::string::npos && target.module(name) != nullptr) return nullptr;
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
  Object* traced = traced_program(target);
  std::vector<Object*> programs = target.probed_programs();
  programs.push_back(traced);
  for (const std::string& name : named) programs.push_back(named_program(target, name));

  std::map<std::string, const Binary*> files;
  for (Object* program : programs) {
    if (program == nullptr) continue;
    files.emplace(program->name(), program->binary());
    if (!with_libraries) continue;
    const std::uint32_t pid = program == traced ? target.options().pid : 0;
    for (const Object* library : target.libraries_of(*program, pid)) {
      files.emplace(library->name(), library->binary());
    }
  }
  if ((needs & TVM_USER_NEEDS_LINES) != 0 && TAPVM_DWARF == 0 && target.options().warn) {
    target.options().warn(
        "this build of tapvm does not read DWARF, so it knows no source lines; for those, compile "
        "with -p4 on another machine");
  }
  if (files.empty() && (needs & TVM_USER_NEEDS_RULES) != 0 && target.options().warn) {
    target.options().warn(
        "no program is known, so user backtraces will end at their first frame; name it with -d");
  }
  std::vector<std::string> tables;
  tables.reserve(files.size());
  for (const auto& [path, binary] : files) {
    tables.push_back(make_user_table(path, binary->file(), binary->debug_file(), needs));
  }
  if (!tables.empty()) add_vdso_tables(target, needs, tables);
  return tables;
}

}  // namespace tapvm::target
