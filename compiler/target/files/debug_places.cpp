// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/files/debug_places.hpp"

#include <fmt/core.h>

#include <cstring>

#include "base/checksum.hpp"
#include "base/paths.hpp"

namespace tapvm::target {

std::vector<std::string> places_by_id(const std::vector<std::uint8_t>& build_id) {
  const std::string id = to_hex(build_id);
  if (id.size() <= 2) return {};
  return {fmt::format("/usr/lib/debug/.build-id/{}/{}.debug", id.substr(0, 2), id.substr(2))};
}

std::vector<std::string> debug_places_in(ElfFile& file, const std::string& name) {
  std::vector<std::string> places = places_by_id(file.build_id());
  if (name.empty()) return places;
  std::string_view link = file.contents(".gnu_debuglink");
  link = link.substr(0, link.find('\0'));
  if (link.empty()) {
    places.push_back(name + ".debug");
    places.push_back(fmt::format("/usr/lib/debug{}.debug", name));
  } else {
    const std::string directory = base::directory_of(name);
    places.push_back(fmt::format("{}/{}", directory, link));
    places.push_back(fmt::format("{}/.debug/{}", directory, link));
    places.push_back(fmt::format("/usr/lib/debug{}/{}", directory, link));
  }
  return places;
}

/// Without a build id, the link to a debug file ends with that file's checksum.
bool is_same_build(ElfFile& file, ElfFile& debug_file) {
  if (!file.build_id().empty()) return file.build_id() == debug_file.build_id();
  const std::string_view link = file.contents(".gnu_debuglink");
  std::uint32_t expected = 0;
  if (link.size() <= sizeof expected) return false;
  std::memcpy(&expected, &link[link.size() - sizeof expected], sizeof expected);
  return expected == base::checksum(debug_file.bytes());
}

}  // namespace tapvm::target
