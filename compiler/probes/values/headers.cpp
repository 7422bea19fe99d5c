// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/probes/values/headers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <vector>

#include "compiler/target/object/object.hpp"

namespace tapvm::probes {

std::optional<target::Type> type_in_header_modules(target::Target& target,
                                                   std::string_view argument,
                                                   std::string_view type) {
  if (!argument.starts_with("kernel<")) return std::nullopt;
  // A shorter word, such as "fs", would lead through many modules in vain.
  constexpr std::size_t kShortestWord = 3;
  for (std::string_view rest = argument.substr(argument.find('<') + 1); !rest.empty();) {
    const std::string_view word = rest.substr(0, rest.find_first_of("/_-.<>:"));
    rest.remove_prefix(std::min(word.size() + 1, rest.size()));
    if (word.size() < kShortestWord) continue;
    std::vector<std::string> names = target.module_names(fmt::format("{}*", word));
    std::ranges::stable_sort(names, {}, &std::string::size);
    for (const std::string& name : names) {
      target::Object* module = target.module(name);
      if (module == nullptr || !module->has_types()) continue;
      if (const std::optional<target::Type> found = module->find_type(type)) return found;
    }
  }
  return std::nullopt;
}

std::optional<target::Type> kernel_twin(target::Target& target, std::string_view argument,
                                        std::string_view type) {
  if (argument != "<sys/time.h>" && argument != "<time.h>") return std::nullopt;
  // On a 32-bit machine, the size of time_t depends on how each program was built.
  if (target.architecture().word_size != 8 || !target.kernel().has_types()) return std::nullopt;
  constexpr std::string_view kTag = "struct ";
  if (type.starts_with(kTag)) type.remove_prefix(kTag.size());
  if (type == "timeval") return target.kernel().find_type("struct __kernel_old_timeval");
  if (type == "timespec") return target.kernel().find_type("struct __kernel_timespec");
  return std::nullopt;
}

}  // namespace tapvm::probes
