// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/files/cache_directory.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include "compiler/target/files/file.hpp"
#include "compiler/target/model/error.hpp"

namespace tapvm::target {
namespace {

bool is_own(const std::string& path, mode_t forbidden_permissions) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
         status.st_uid == geteuid() && (status.st_mode & forbidden_permissions) == 0;
}

std::string choose_cache_directory() {
  if (const char* given = std::getenv("TAPVM_CACHE_DIR")) return given;
  // Under sudo these may still lead to the home of another user.
  const char* caches = std::getenv("XDG_CACHE_HOME");
  if (caches != nullptr && is_own(caches, 0)) return std::string(caches) + "/tapvm/compiled";
  const char* home = std::getenv("HOME");
  if (home != nullptr && is_own(home, 0)) return std::string(home) + "/.cache/tapvm/compiled";
  return geteuid() == 0 ? "/var/cache/tapvm/compiled" : "";
}

}  // namespace

std::optional<std::string> open_cache_directory() {
  const std::string path = choose_cache_directory();
  if (path.empty()) return std::nullopt;
  if (!is_directory(path)) {
    for (std::size_t end = 0; end != std::string::npos;) {
      end = path.find('/', end + 1);
      mkdir(path.substr(0, end).c_str(), end == std::string::npos ? 0700 : 0755);
    }
  }
  // What is cached here gets loaded into the kernel.
  if (!is_own(path, S_IWGRP | S_IWOTH) || access(path.c_str(), W_OK) != 0) return std::nullopt;
  return path;
}

void store_in_cache(const std::string& path, std::string_view content) {
  try {
    NewFile file(path);
    file.write_at(0, content);
    file.commit();
  } catch (const Error&) {
    return;
  }
}

}  // namespace tapvm::target
