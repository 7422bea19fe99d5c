// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/program/file_match.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>

#include "base/checksum.hpp"
#include "base/paths.hpp"
#include "bytecode/format/user_table.h"
#include "loader/base/files.hpp"
#include "loader/base/text.hpp"

namespace tapvm::loader {

namespace {

// Bytes of a file that tell its build from others.
struct Fingerprint {
  u64 offset = 0;
  std::size_t size = 0;
  u32 crc = 0;
};

struct WantedFile {
  std::optional<Fingerprint> build;
  bool is_probed = false;
  // The module checks only the files of its unwind tables.
  bool is_ours_to_check = false;
};

// The setting is "OFFSET SIZE CRC".
Fingerprint parse_fingerprint(const std::string& setting) {
  char* next = nullptr;
  const u64 offset = std::strtoull(setting.c_str(), &next, 10);
  const auto size = static_cast<std::size_t>(std::strtoull(next, &next, 10));
  return {offset, size, static_cast<u32>(std::strtoull(next, nullptr, 10))};
}

bool has_fingerprint(const std::string& path, const Fingerprint& build) {
  const Descriptor file = open_to_read(path);
  if (::lseek(file.get(), static_cast<off_t>(build.offset), SEEK_SET) < 0) return false;
  const std::string bytes = read_to_end(file.get(), build.size, path);
  return bytes.size() >= build.size && base::checksum({bytes.data(), build.size}) == build.crc;
}

std::map<std::string, WantedFile> files_named_in(const Program& program) {
  std::map<std::string, WantedFile> files;
  for (const tvm_table& table : std::span(program.image().tables, program.image().table_count)) {
    if (table.kind != TVM_TABLE_USER_FILE || tvm_user_table_check(table.bytes) != nullptr) continue;
    const tvm_bytes path = tvm_user_path(table.bytes);
    const tvm_bytes mark = tvm_user_part(table.bytes, TVM_USER_MARK);
    files[{path.data, path.size}].build = {tvm_user_field(table.bytes, TVM_USER_MARK_PLACE),
                                           mark.size, base::checksum({mark.data, mark.size})};
  }
  const std::string_view prefix = setting::kFilePrefix;
  for (const auto& [key, value] : program.settings()) {
    if (key.starts_with(prefix)) {
      files[key.substr(prefix.size())] = {parse_fingerprint(value), false, true};
    }
  }
  for (const tvm_site& site : program.sites()) {
    if ((site.flags & TVM_SITE_SELECTS) == 0) continue;
    files.try_emplace(std::string(program.text(site.module)));
    files[std::string(program.text(site.symbol))].is_probed = true;
  }
  std::erase_if(files, [](const auto& file) { return !file.first.starts_with('/'); });
  return files;
}

class FileMatcher {
 public:
  FileMatcher(const Program& program, const base::TargetChoice& choice)
      : program_(program), targets_(base::Targets::look_at(machine_, choice).processes) {
    for (const tvm_site& site : program.sites()) {
      const std::optional<u64> pid = parse_digits(program.text(site.module), 10);
      if (pid && (site.flags & TVM_SITE_SELECTS) != 0) process(static_cast<u32>(*pid));
    }
  }

  // Nothing if there is no such file, and the module is left to refuse it.
  std::optional<MatchedFile> match(const std::string& name, const WantedFile& wanted) {
    bool is_anywhere = false;
    for (MatchedFile& file : candidates_for(name)) {
      if (!is_regular_file(file.way)) continue;
      is_anywhere = true;
      if (wanted.build && !has_fingerprint(file.way, *wanted.build)) continue;
      taken_.insert(base::identity_of(file.way));
      file.name = name;
      file.is_probed = wanted.is_probed;
      return std::move(file);
    }
    if (!wanted.is_ours_to_check) return std::nullopt;
    if (is_anywhere) {
      throw Failure(fmt::format("{} has changed since {} was compiled", name, program_.name()),
                    "compile the script again, against this build of it");
    }
    throw Failure(fmt::format("{} needs {}, which is not on this machine", program_.name(), name),
                  base::as_process_path(name)
                      ? "that process has ended; name another that has the file, with -x"
                      : "compile with --sysroot, under which each file has the path that it has "
                        "here, or in the root of the process of -x");
  }

  // The targets' files that sites are meant for, but that no name stands for. Each is given under
  // the name too, and the module refuses it unless it is the same file through another overlay.
  std::vector<MatchedFile> left_over(const std::map<std::string, WantedFile>& wanted) {
    std::set<std::pair<std::string, std::string>> pairs;
    for (const tvm_site& site : program_.sites()) {
      if ((site.flags & TVM_SITE_SELECTS) == 0) continue;
      const std::string_view program = program_.text(site.module);
      const std::string_view code = program_.text(site.symbol);
      pairs.emplace(program, code.starts_with('/') ? code : program);
    }
    std::vector<MatchedFile> files;
    const auto add = [&](const std::string& name, const base::Process& owner,
                         const base::ProcessFile& file) {
      if (!taken_.insert(base::identity_of(file.way)).second) return;
      files.push_back(file_of(owner, file));
      files.back().name = name;
    };
    for (const auto& [program, code] : pairs) {
      if (!wanted.contains(code)) continue;
      const std::optional<Fingerprint>& build = wanted.at(code).build;
      for (const base::Process& target : targets_) {
        const auto is_run = [&](const auto& file) { return file.key == target.program.key; };
        if (!program.empty() && std::ranges::none_of(loaded_as(target, program), is_run)) continue;
        for (const base::ProcessFile& file : loaded_as(target, code)) {
          if (!is_regular_file(file.way) || (build && !has_fingerprint(file.way, *build))) continue;
          add(code, target, file);
          if (!program.empty()) add(program, target, target.program);
        }
      }
    }
    return files;
  }

 private:
  // Nothing if the name is a process's id, or is that of one running process's file.
  std::vector<base::ProcessFile> loaded_as(const base::Process& target, const std::string& name) {
    const std::optional<base::ProcessPath> place = base::as_process_path(name);
    if (place && process(place->id) != nullptr) return {};
    std::string path = place ? place->within_root().value_or("") : name;
    if (!path.starts_with('/')) return {};
    if (path.ends_with(base::kDeleted)) path.resize(path.size() - base::kDeleted.size());
    std::vector<base::ProcessFile> files = target.files_at(machine_, path);
    std::erase_if(files, [](const base::ProcessFile& file) { return file.address == 0; });
    return files;
  }

  const base::Process* process(u32 pid) {
    const auto [place, is_new] = named_.try_emplace(pid);
    std::optional<base::Process>& found = place->second;
    if (is_new) found = base::Process::look_at(machine_, base::process_of(machine_, pid));
    return found ? &*found : nullptr;
  }

  static MatchedFile file_of(const base::Process& owner, const base::ProcessFile& file) {
    return {"", file.way, file.address != 0 ? owner.thread : 0, file.address};
  }

  // Our own file of that name, if one of the processes has mapped it.
  void add_if_shared(const base::Process& owner, const std::string& name,
                     std::vector<MatchedFile>& files) const {
    for (const base::ProcessFile& file : owner.mapped()) {
      if (file.outer_name != name || !base::is_same_file(file.way, name)) continue;
      files.push_back(file_of(owner, file));
      files.back().way = name;
    }
  }

  // The likeliest first.
  std::vector<MatchedFile> candidates_for(const std::string& name) {
    std::vector<MatchedFile> files;
    const std::optional<base::ProcessPath> place = base::as_process_path(name);
    const std::optional<std::string> inner = place ? place->within_root() : name;
    if (!inner) return {{"", name}};
    if (const base::Process* owner = place ? process(place->id) : nullptr) {
      for (const base::ProcessFile& file : owner->files_at(machine_, *inner)) {
        if (file.name == *inner) files.push_back(file_of(*owner, file));
      }
    }
    for (const base::Process& target : targets_) add_if_shared(target, name, files);
    for (const auto& [pid, other] : named_) {
      if (other) add_if_shared(*other, name, files);
    }
    add_those_of_targets(*inner, files);
    if (!place) files.push_back({"", name});
    return files;
  }

  // For a script that was compiled elsewhere, or for another process.
  void add_those_of_targets(std::string path, std::vector<MatchedFile>& files) const {
    if (path.ends_with(base::kDeleted)) path.resize(path.size() - base::kDeleted.size());
    const auto start = static_cast<std::ptrdiff_t>(files.size());
    for (const base::Process& target : targets_) {
      for (const base::ProcessFile& file : target.files_at(machine_, path)) {
        if (!taken_.contains(base::identity_of(file.way))) files.push_back(file_of(target, file));
      }
    }
    std::stable_partition(files.begin() + start, files.end(),
                          [](const MatchedFile& file) { return file.thread != 0; });
  }

  const Program& program_;
  base::MachineFiles machine_;
  std::vector<base::Process> targets_;
  std::map<u32, std::optional<base::Process>> named_;
  std::set<std::string> taken_;
};

}  // namespace

std::vector<MatchedFile> match_files(const Program& program, const base::TargetChoice& targets) {
  const std::map<std::string, WantedFile> wanted = files_named_in(program);
  if (wanted.empty()) return {};
  FileMatcher matcher(program, targets);
  std::vector<MatchedFile> files;
  // A name that says whose file it is has the first pick.
  for (const bool is_of_process : {true, false}) {
    for (const auto& [name, file] : wanted) {
      if (base::as_process_path(name).has_value() != is_of_process) continue;
      if (std::optional<MatchedFile> found = matcher.match(name, file)) files.push_back(*found);
    }
  }
  for (MatchedFile& file : matcher.left_over(wanted)) files.push_back(std::move(file));
  return files;
}

}  // namespace tapvm::loader
