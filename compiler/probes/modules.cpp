// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/probes/modules.hpp"

#include <fmt/core.h>

#include "compiler/diagnostics/text.hpp"

namespace tapvm::probes {

target::Object* find_object(target::Target& target, std::string_view name) {
  if (name.find('/') != std::string_view::npos &&
      name.find(".ko", name.rfind('/')) == std::string_view::npos) {
    return &target.program(name);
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

std::string describe(const target::Object& object) {
  return object.title();
}

Space space_of(const target::Object& object) {
  return object.binary() != nullptr ? Space::kUser : Space::kKernel;
}

}  // namespace tapvm::probes
