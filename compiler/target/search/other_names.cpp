// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/search/other_names.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <set>
#include <utility>

#include "base/paths.hpp"
#include "base/process.hpp"
#include "compiler/target/files/elf_file.hpp"
#include "compiler/target/model/error.hpp"

namespace tapvm::target {
namespace {

std::set<std::string> files_that_run(const base::MachineFiles& machine) {
  std::set<std::string> paths;
  for (const std::uint32_t pid : base::process_ids(machine)) {
    const auto process = base::Process::look_at(machine, pid);
    if (!process) continue;
    for (const base::ProcessFile& file : process->mapped()) {
      paths.insert((process->has_own_root ? process->root : "") + file.name);
    }
  }
  return paths;
}

std::set<std::string> installed_files(const std::string& root) {
  std::vector<std::string> folders{"/usr/bin", "/usr/sbin",  "/usr/local/bin",
                                   "/usr/lib", "/usr/lib64", "/usr/local/lib",
                                   "/bin",     "/sbin",      "/lib"};
  for (const std::string& name : list_directory(root + "/usr/lib")) {
    if (name.find("-linux-") != std::string::npos) folders.push_back("/usr/lib/" + name);
  }
  std::set<std::string> paths;
  for (const std::string& folder : folders) {
    for (const std::string& name : list_directory(root + folder)) {
      paths.insert(base::real_path(root, fmt::format("{}/{}", folder, name)));
    }
  }
  return paths;
}

}  // namespace

std::optional<std::string> interpreter_of(const std::string& script) {
  std::array<char, 256> start{};  // The kernel reads no more.
  if (!is_file(script) || read(open_to_read(script).get(), start.data(), start.size() - 1) < 0) {
    return std::nullopt;
  }
  std::string line = start.data();
  if (!line.starts_with("#!")) return std::nullopt;
  line = line.substr(2, line.find_first_of("\r\n") - 2);
  std::ranges::replace(line, '\t', ' ');
  bool is_value = false;
  for (const std::string& word : base::split_at(line, ' ')) {
    const bool is_envs = std::exchange(is_value, word == "-u" || word == "-C") ||
                         word.starts_with('-') || word.find('=') != std::string::npos;
    if (!is_envs && base::file_name_of(word) != "env") return word;
  }
  return std::nullopt;
}

std::optional<std::string> file_with_build_id(const base::MachineFiles& machine,
                                              const std::string& name) {
  constexpr std::size_t kShortestId = 16;
  if (name.size() < kShortestId ||
      name.find_first_not_of("0123456789abcdef") != std::string::npos) {
    return std::nullopt;
  }
  const auto has_it = [&](const std::string& path) {
    try {
      const std::string file = machine.root + path;
      return is_file(file) && to_hex(ElfFile(open_to_read(file), file).build_id()) == name;
    } catch (const Error&) {
      return false;
    }
  };
  const auto find_among = [&](const std::set<std::string>& paths) {
    const auto found = std::ranges::find_if(paths, has_it);
    return found != paths.end() ? std::optional(*found) : std::nullopt;
  };
  if (auto running = find_among(files_that_run(machine))) return running;
  return find_among(installed_files(machine.root));
}

}  // namespace tapvm::target
