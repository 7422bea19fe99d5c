// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/program/programs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "compiler/target/files/file.hpp"
#include "compiler/target/model/provider.hpp"
#include "compiler/target/program/binary.hpp"
#include "compiler/target/program/paths.hpp"

namespace tapvm::target {
namespace {

std::vector<std::string> directories_in(const char* variable) {
  const char* value = std::getenv(variable);
  return split_at(value != nullptr ? value : "", ':');
}

void add_once(std::vector<Object*>& objects, Object* object) {
  if (object != nullptr && std::ranges::find(objects, object) == objects.end())
    objects.push_back(object);
}

void add_run_path(Object& object, std::vector<std::string>& directories) {
  for (std::string& directory : split_at(object.binary()->linkage().run_path, ':')) {
    for (const std::string_view origin : {"$ORIGIN", "${ORIGIN}"}) {
      if (directory.starts_with(origin))
        directory.replace(0, origin.size(), directory_of(object.name()));
    }
    directories.push_back(std::move(directory));
  }
}

}  // namespace

Object* Programs::open(const std::string& path) {
  // A link may come to lead elsewhere.
  machine_.consult(root_ + path);
  const std::string real = real_path(root_, path);
  if (!machine_.has_file(root_ + real)) return nullptr;
  std::unique_ptr<Object>& object = objects_[real];
  if (!object) object = read_program(machine_, real);
  return object.get();
}

Object* Programs::open_if_usable(const std::string& path) {
  try {
    return open(path);
  } catch (const Error&) {
    return nullptr;
  }
}

std::vector<std::string> Programs::places_of(const std::string& name) {
  if (name.find('/') != std::string::npos) return {absolute_path(root_, name)};
  std::vector<std::string> places;
  for (const std::string& directory : directories_in("PATH")) {
    places.push_back(absolute_path(root_, fmt::format("{}/{}", directory, name)));
  }
  places.push_back(absolute_path(root_, name));
  return places;
}

Object& Programs::named(const std::string& name) {
  std::vector<std::string> places = places_of(name);
  for (std::string& place : places) {
    if (Object* object = open(place)) return *object;
    place.insert(0, root_);
  }
  throw Error(fmt::format("there is no program or library '{}'", name),
              "sought:" + as_lines(places));
}

std::vector<std::string> Programs::expand(const std::string& pattern) {
  std::vector<std::string> paths{""};
  for (const std::string& part : split_at(pattern, '/')) {
    std::vector<std::string> longer;
    for (const std::string& path : paths) {
      std::vector<std::string> names{part};
      if (is_pattern(part)) {
        const std::string directory = fmt::format("{}{}/", root_, real_path(root_, path));
        machine_.consult(directory);
        names = list_directory(directory);
        std::erase_if(names,
                      [&](const auto& name) { return name[0] == '.' || !matches(part, name); });
      }
      for (const std::string& name : names) longer.push_back(fmt::format("{}/{}", path, name));
    }
    paths = std::move(longer);
  }
  return paths;
}

std::vector<Object*> Programs::matching(const std::string& pattern) {
  if (!is_pattern(pattern)) return {&named(pattern)};
  std::vector<Object*> found;
  for (const std::string& place : places_of(pattern)) {
    for (const std::string& path : expand(place)) add_once(found, open_if_usable(path));
  }
  if (found.empty()) throw Error(fmt::format("no program or library matches '{}'", pattern));
  return found;
}

Object& Programs::of_process(std::uint32_t pid) {
  const std::string link = fmt::format("/proc/{}/exe", pid);
  if (!machine_.has_file(root_ + link)) {
    throw Error(fmt::format("cannot tell what process {} runs", pid),
                "it has to be running on this machine, and to be yours unless you are root");
  }
  // The file may have been replaced, or lie in a container, where only the process has a way to it.
  for (const std::string& path : {real_path(root_, link), link}) {
    if (file_signature(root_ + path) != file_signature(root_ + link)) continue;
    std::unique_ptr<Object>& object = objects_[path];
    if (!object) object = read_program(machine_, path);
    return *object;
  }
  throw Error(fmt::format("the program of process {} is being changed", pid));
}

void Programs::add_configured_directories(const std::string& path, unsigned depth,
                                          std::vector<std::string>& directories) {
  constexpr std::string_view kInclude = "include ";
  constexpr unsigned kDeepest = 4;
  machine_.consult(root_ + path);
  each_line(root_ + real_path(root_, path), [&](std::string_view line) {
    if (line.starts_with('/')) directories.emplace_back(line.substr(0, line.find_first_of(" #\n")));
    if (!line.starts_with(kInclude) || depth == kDeepest) return true;
    std::string pattern(line.substr(kInclude.size()));
    if (!pattern.starts_with('/')) pattern = fmt::format("{}/{}", directory_of(path), pattern);
    for (const std::string& file : expand(pattern))
      add_configured_directories(file, depth + 1, directories);
    return true;
  });
}

Object* Programs::library(Object& program, Object& asker, const std::string& name) {
  if (name.find('/') != std::string::npos) return open_if_usable(absolute_path(root_, name));
  std::vector<std::string> directories = directories_in("LD_LIBRARY_PATH");
  add_run_path(asker, directories);
  add_run_path(program, directories);
  add_configured_directories("/etc/ld.so.conf", 0, directories);
  for (const char* pattern : {"/lib/*-linux-*", "/usr/lib/*-linux-*", "/lib*", "/usr/lib*"}) {
    for (std::string& directory : expand(pattern)) directories.push_back(std::move(directory));
  }
  for (const std::string& directory : directories) {
    Object* object = open_if_usable(absolute_path(root_, fmt::format("{}/{}", directory, name)));
    if (object != nullptr && &object->architecture() == &program.architecture()) return object;
  }
  return nullptr;
}

std::vector<Object*> Programs::libraries_of(Object& program, std::uint32_t pid) {
  std::vector<Object*> found{&program};
  for (std::size_t i = 0; i < found.size(); ++i) {
    const Linkage linkage = found[i]->binary()->linkage();
    for (const std::string& name : linkage.needed)
      add_once(found, library(program, *found[i], name));
    if (i == 0 && !linkage.interpreter.empty())
      add_once(found, open_if_usable(linkage.interpreter));
  }
  if (pid != 0) {
    const std::string maps = fmt::format("{}/proc/{}/maps", root_, pid);
    machine_.consult(maps);
    each_line(maps, [&](std::string_view line) {
      const std::size_t path = line.find('/');
      if (path != std::string_view::npos && line.find(" r-xp ") < path) {
        add_once(found, open_if_usable(std::string(line.substr(path))));
      }
      return true;
    });
  }
  found.erase(found.begin());
  return found;
}

std::vector<Object*> Programs::in_use() const {
  std::vector<Object*> used;
  for (const auto& [path, object] : objects_) {
    if (object && object->provider().is_layout_used) used.push_back(object.get());
  }
  return used;
}

}  // namespace tapvm::target
