// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/probes/values/modules.hpp"

#include <fmt/core.h>

#include "compiler/diagnostics/text.hpp"

namespace tapvm::probes {
namespace {

bool is_program_path(std::string_view name) {
  const std::size_t slash = name.rfind('/');
  return slash != std::string_view::npos && name.find(".ko", slash) == std::string_view::npos;
}

}  // namespace

target::Object* find_object(target::Target& target, std::string_view name) {
  return is_program_path(name) ? &target.program(name) : find_module(target, name);
}

target::Object* find_module(target::Target& target, std::string_view name) {
  if (is_program_path(name)) {
    throw CompileError(fmt::format("{} is not the .ko file of a kernel module", quote(name)))
        .hint(fmt::format("for a program or library, write process({})", quote(name)))
        .missing(Miss::kNoSuchFile);
  }
  return name == "kernel" ? &target.kernel() : target.module(name);
}

CompileError unknown_module(target::Target& target, std::string_view name) {
  if (name.find('/') != std::string_view::npos) {
    return CompileError(fmt::format("there is no module at {}", quote(name)));
  }
  return CompileError(fmt::format("kernel {} has no module {}", target.release(), quote(name)))
      .hint(suggest(name, target.module_names("*")))
      .hint(
          "code that is built in belongs to 'kernel'; a module that is not installed is named by "
          "the path of its .ko file");
}

Space space_of(const target::Object& object) {
  return object.binary() != nullptr ? Space::kUser : Space::kKernel;
}

}  // namespace tapvm::probes
