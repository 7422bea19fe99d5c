// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/machine_files.hpp"

#include <dirent.h>

#include <array>
#include <cstdio>
#include <memory>

namespace tapvm::base {
namespace {

std::vector<std::string> entries_of(const std::string& path, bool only_folders) {
  std::vector<std::string> names;
  const std::unique_ptr<DIR, int (*)(DIR*)> directory(opendir(path.c_str()), closedir);
  while (const dirent* entry = directory ? readdir(directory.get()) : nullptr) {
    const std::string_view name = static_cast<const char*>(entry->d_name);
    if (name != "." && name != ".." && (!only_folders || entry->d_type == DT_DIR)) {
      names.emplace_back(name);
    }
  }
  return names;
}

}  // namespace

std::string MachineFiles::here(const std::string& path) const {
  if (consult) consult(root + path);
  return root + path;
}

std::string MachineFiles::text(const std::string& path) const {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(here(path).c_str(), "re"), fclose);
  std::string text;
  std::array<char, BUFSIZ> piece{};
  while (const std::size_t size = file ? fread(piece.data(), 1, piece.size(), file.get()) : 0) {
    text.append(piece.data(), size);
  }
  return text;
}

std::vector<std::string> MachineFiles::names_in(const std::string& directory) const {
  return entries_of(here(directory), false);
}

std::vector<std::string> MachineFiles::folders_in(const std::string& directory) const {
  return entries_of(here(directory), true);
}

}  // namespace tapvm::base
