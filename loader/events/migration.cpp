// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/events/migration.hpp"

#include <fmt/core.h>

#include <map>

namespace tapvm::loader {

namespace {

constexpr std::size_t kLongestToken = 64;  // The compiler cuts a longer one.

std::string_view name_in(std::string_view format) {
  return format.substr(0, format.find_first_of("[= "));
}

// The whole shape is checked, since a file may have been made by anyone.
bool has_shape_of_display(std::string_view format) {
  const auto take = [&](std::string_view start) {
    const bool found = format.starts_with(start);
    if (found) format.remove_prefix(start.size());
    return found;
  };
  const auto take_value = [&] { return take("%d") || take("\"%s\""); };
  const std::string_view name = name_in(format);
  if (!take(name) || name.find('%') != std::string_view::npos) return false;
  if (take("[")) {
    do {
      if (!take_value()) return false;
    } while (take(","));
    if (!take("]")) return false;
  } else if (format == " @count=0x0\n") {
    return true;
  }
  return format == " @count=%d @min=%d @max=%d @sum=%d @avg=%d\n" ||
         (take("=") && take_value() && format == "\n");
}

}  // namespace

// The print that shows a global is located at its declaration, where a script's own print is
// located at the word `printf`. A format that both use is taken for the script's.
std::vector<ShownGlobal> globals_shown_without_meanings(const Program& program) {
  const tvm_image& image = program.image();
  std::map<u32, bool> only_shows;
  for (u32 at = 0; at < image.instruction_count; ++at) {
    if (image.instructions[at].opcode != TVM_PRINT) continue;
    const auto index = static_cast<u32>(tvm_operands(&image, &image.instructions[at])->value);
    const std::string_view format = program.text(index);
    const auto place = has_shape_of_display(format) ? program.place_of(at) : std::nullopt;
    const std::string_view name = name_in(format).substr(0, kLongestToken);
    only_shows.try_emplace(index, true).first->second &=
        place && place->token == fmt::format("identifier '{}'", name);
  }
  std::vector<ShownGlobal> shown;
  for (const auto& [index, shows] : only_shows) {
    if (!shows) continue;
    const std::string_view format = program.text(index);
    const bool is_aggregate = format.find(" @count=") != std::string_view::npos;
    shown.push_back(
        {index, is_aggregate ? TVM_MEANS_AGGREGATE : TVM_MEANS_GLOBAL, name_in(format)});
  }
  return shown;
}

}  // namespace tapvm::loader
