// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/remote/mirror.hpp"

#include <fcntl.h>
#include <ftw.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "loader/base/text.hpp"

namespace tapvm::loader {

namespace {

constexpr int kMostLinks = 40;

bool is_plain_name(std::string_view name) {
  return !name.empty() && name != "." && name != ".." && name.find('/') == std::string_view::npos;
}

bool is_within(const std::string& path, const std::string& start) {
  return path == start || path.starts_with(start + '/');
}

}  // namespace

Mirror::Mirror(std::string release, Fetch fetch)
    : release_(std::move(release)), fetch_(std::move(fetch)), root_(make_temporary_directory()) {}

Mirror::~Mirror() {
  constexpr int kOpenDirectories = 16;
  const auto remove = [](const char* path, const struct stat*, int, FTW*) {
    ::remove(path);
    return 0;
  };
  ::nftw(root_.c_str(), remove, kOpenDirectories, FTW_DEPTH | FTW_PHYS);
}

bool Mirror::fill(const std::string& rooted) {
  if (!rooted.starts_with(root_ + '/')) return true;
  std::string path = rooted.substr(root_.size());
  for (int links = 0; links < kMostLinks; ++links) {
    const std::vector<std::string> names = split(path, "/");
    path = '/' + join(names, "/");
    if (!std::ranges::all_of(names, is_plain_name) || is_borrowed(path)) break;
    const auto link = std::ranges::find_if(
        links_, [&](const auto& known) { return is_within(path, known.first); });
    if (link != links_.end()) {
      path.replace(0, link->first.size(), link->second);
      continue;
    }
    if (filled_.contains(path)) break;
    const Fetched fetched = fetch_(path);
    if (fetched.found != Found::kLink) return store(path, fetched);
    if (!add_link(path, unpack_fields(fetched.contents))) break;
  }
  return true;
}

// Without links, the compiler would take one program by two names for two, and probe it twice.
bool Mirror::add_link(const std::string& path, const std::vector<std::string>& fields) {
  if (fields.size() < 2 || !is_within(path, fields[0])) return false;
  const std::vector<std::string> names = split(fields[1], "/");
  const std::vector<std::string> own = split(fields[0], "/");
  if (own.empty() || !std::ranges::all_of(names, is_plain_name)) return false;
  // No folder above the link is itself a link. It climbs no further than it must, so that one in a
  // process's root stays there.
  const auto [own_rest, rest] =
      std::mismatch(own.begin(), own.end() - 1, names.begin(), names.end());
  std::string target = "./";
  for (auto level = own_rest + 1; level != own.end(); ++level) target += "../";
  target += join({rest, names.end()}, "/");
  const std::string here = root_ + fields[0];
  make_directories(fields[0]);
  ::remove(here.c_str());  // Its stand-in.
  if (::symlink(target.c_str(), here.c_str()) != 0) return false;
  links_[fields[0]] = '/' + join(names, "/");
  return true;
}

bool Mirror::store(const std::string& path, const Fetched& fetched) {
  filled_.insert(path);
  const std::string here = root_ + path;
  if (fetched.found == Found::kDirectory) {
    make_directories(path + '/');
    add_stand_ins(here, fetched.contents);
    return true;
  }
  ::remove(here.c_str());  // Its stand-in.
  if (fetched.found == Found::kFile) {
    make_directories(path);
    write_file_atomically(here, fetched.contents);
  } else if (may_borrow(path)) {
    make_directories(path);
    if (::symlink(path.c_str(), here.c_str()) == 0) borrowed_.insert(path);
  } else if (fetched.found == Found::kTooLarge) {
    return false;
  }
  return true;
}

bool Mirror::is_borrowed(const std::string& path) const {
  return std::ranges::any_of(borrowed_,
                             [&](const std::string& link) { return is_within(path, link); });
}

// This machine may have the device's debug package or index. Their build ids get checked.
bool Mirror::may_borrow(const std::string& path) const {
  const bool is_named =
      path.starts_with("/usr/lib/debug/.build-id/") || path.find(release_) != std::string::npos;
  const bool is_checked = path.starts_with("/usr/lib/debug/") || path.ends_with(".index");
  return is_named && is_checked && ::access(path.c_str(), R_OK) == 0;
}

// Those before each slash.
void Mirror::make_directories(const std::string& path) const {
  for (std::size_t slash = 0; (slash = path.find('/', slash + 1)) != std::string::npos;) {
    const std::string directory = root_ + path.substr(0, slash);
    ::unlink(directory.c_str());  // A stand-in, if the device has changed since.
    if (::mkdir(directory.c_str(), 0700) != 0 && errno != EEXIST) {
      throw system_failure("create " + directory);
    }
  }
}

void Mirror::add_stand_ins(const std::string& directory, std::string_view names) const {
  for (std::string& name : unpack_fields(names)) {
    const bool is_directory = name.ends_with('/');
    if (is_directory) name.pop_back();
    if (!is_plain_name(name)) continue;
    name.insert(0, directory + '/');
    if (is_directory) {
      ::mkdir(name.c_str(), 0700);
    } else {
      const Descriptor made(::open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    }
  }
}

}  // namespace tapvm::loader
