// SPDX-License-Identifier: GPL-2.0-or-later
#include <fmt/core.h>

#include "compiler/target/model/provider.hpp"
#include "compiler/target/program/paths.hpp"
#include "compiler/target/search/programs.hpp"

namespace tapvm::target {

OpenPrograms::OpenPrograms(Installation& machine)
    : machine_(machine), files_{machine.rooted({}), [&machine](const std::string& path) {
                                  machine.consult(path);
                                }} {}

Object* OpenPrograms::read(const ProgramPlace& place) {
  if (const auto open = by_name_.find(place.name); open != by_name_.end())
    return open->second.get();
  if (!machine_.has_file(files_.root + place.way)) return nullptr;
  return by_name_.emplace(place.name, read_program(machine_, place)).first->second.get();
}

Object* OpenPrograms::at(const std::string& path) {
  // A link may come to lead elsewhere.
  machine_.consult(files_.root + path);
  const std::string real = real_path(files_.root, path);
  return read({real, real});
}

std::string OpenPrograms::name_through(const base::Process& process,
                                       const base::ProcessFile& file) const {
  std::string name = fmt::format("/proc/{}/root{}", process.pid, file.name);
  // Several removed files can have had one name.
  return file.name.empty() || by_name_.contains(name) ? file.way : name;
}

Object* OpenPrograms::of(const base::Process& process, const base::ProcessFile& file) {
  if (Object* object = known(file)) return object;
  const std::string identity = base::identity_of(files_.here(file.way));
  if (identity.empty()) return nullptr;
  const bool is_ours_too =
      !file.outer_name.empty() && base::identity_of(files_.here(file.outer_name)) == identity;
  Object*& object = by_identity_[identity];
  if (object == nullptr) {
    ProgramPlace place{is_ours_too ? real_path(files_.root, file.outer_name) : "", file.way};
    if (is_ours_too) place.way = place.name;
    if (!is_ours_too) place.name = name_through(process, file);
    if (!is_ours_too || process.has_own_root) place.root = process.root;
    place.within_root =
        file.name.substr(0, file.name.size() - (file.is_deleted() ? base::kDeleted.size() : 0));
    object = read(place);
    homes_.emplace(object, &process);
  }
  return by_key_[file.key] = object;
}

Object* OpenPrograms::known(const base::ProcessFile& file) const {
  const auto found = by_key_.find(file.key);
  return found != by_key_.end() ? found->second : nullptr;
}

const base::Process* OpenPrograms::home_of(const Object& object) const {
  const auto found = homes_.find(&object);
  return found != homes_.end() ? found->second : nullptr;
}

std::vector<Object*> OpenPrograms::in_use() const {
  std::vector<Object*> used;
  for (const auto& [name, object] : by_name_) {
    if (object->provider().is_layout_used) used.push_back(object.get());
  }
  return used;
}

}  // namespace tapvm::target
