// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/target.hpp"

#include <fmt/core.h>

#include <map>
#include <utility>

#include "compiler/target/indexer/indexer.hpp"
#include "compiler/target/object/object.hpp"
#include "compiler/target/search/finder.hpp"
#include "compiler/target/search/programs.hpp"
#include "compiler/target/search/trace_systems.hpp"

namespace tapvm::target {

struct Target::State {
  explicit State(TargetOptions options) : finder(std::move(options)) {}

  Finder finder;
  Programs programs{finder.installation()};
  /// The kernel is "". Null for a module that was not found.
  std::map<std::string, std::unique_ptr<Object>> objects;
  std::optional<std::map<std::string, std::string>> trace_systems;
};

std::optional<Source> parse_source(std::string_view name) {
  if (name == "index") return Source::Index;
  if (name == "dwarf") return Source::Dwarf;
  if (name == "btf") return Source::Btf;
  if (name == "symbols") return Source::Symbols;
  return std::nullopt;
}

Target::Target(TargetOptions options) : state_(std::make_unique<State>(std::move(options))) {}

Target::~Target() = default;

const Architecture& Target::architecture() {
  return state_->finder.installation().architecture();
}

const std::string& Target::release() {
  return state_->finder.installation().release();
}

const std::vector<std::uint8_t>& Target::build_id() {
  return state_->finder.installation().build_id();
}

bool Target::is_running() {
  return options().sysroot.empty() && state_->finder.installation().is_live();
}

bool Target::has_config() {
  return state_->finder.installation().config().has_value();
}

std::string Target::config(std::string_view name) {
  Installation& kernel = state_->finder.installation();
  if (const std::optional<std::string>& text = kernel.config()) return config_value(*text, name);
  throw Error(
      fmt::format("{} needs the configuration of kernel {}, which was not found", name, release()),
      "copy the kernel's .config to one of these places, or use an index:" +
          as_lines(kernel.config_places()));
}

const std::map<std::string, std::string>& Target::trace_systems() {
  auto& systems = state_->trace_systems;
  if (!systems)
    systems = is_running() ? running_trace_systems() : std::map<std::string, std::string>();
  return *systems;
}

Object& Target::kernel() {
  std::unique_ptr<Object>& object = state_->objects[""];
  if (!object) {
    const Architecture& machine = architecture();
    object = std::make_unique<Object>("", machine, state_->finder.provider({}), nullptr);
  }
  return *object;
}

Object* Target::module(std::string_view name) {
  if (name.empty()) return nullptr;
  const bool is_path = name.find('/') != std::string_view::npos;
  const std::string canonical =
      is_path ? state_->finder.adopt_module(std::string(name)) : canonical_module_name(name);
  std::unique_ptr<Object>& object = state_->objects[canonical];
  if (!object) {
    if (std::unique_ptr<Provider> provider = state_->finder.provider(canonical)) {
      object = std::make_unique<Object>(canonical, architecture(), std::move(provider), &kernel());
    }
  }
  return object.get();
}

std::vector<std::string> Target::module_names(std::string_view pattern) {
  const Pattern wanted(canonical_module_name(pattern));
  std::vector<std::string> names = state_->finder.module_names();
  std::erase_if(names, [&](const std::string& name) { return !wanted.matches(name); });
  return names;
}

Object& Target::program(std::string_view name) {
  return state_->programs.named(std::string(name));
}

std::vector<Object*> Target::find_programs(std::string_view pattern, const Object* seen_by) {
  return state_->programs.matching(std::string(pattern), seen_by);
}

std::pair<Object*, Address> Target::code_at(std::uint32_t pid, Address address) {
  return state_->programs.code_at(pid, address);
}

Object& Target::program_of(std::uint32_t pid) {
  return state_->programs.of_process(pid);
}

std::vector<Object*> Target::programs_of_targets(bool with_descendants) {
  return state_->programs.of_targets(with_descendants);
}

std::vector<Object*> Target::libraries_of(Object& program) {
  return state_->programs.libraries_needed_by(program);
}

std::vector<Object*> Target::libraries_mapped_with(
    const Object& program, const std::function<bool(std::string_view)>& is_wanted) {
  return state_->programs.libraries_mapped_with(program, is_wanted);
}

Object* Target::find_library(Object& program, std::string_view name) {
  return state_->programs.library(program, program, std::string(name));
}

std::vector<Object*> Target::probed_programs() const {
  return state_->programs.in_use();
}

const TargetOptions& Target::options() const {
  return state_->finder.installation().options();
}

void Target::make_index([[maybe_unused]] const std::string& path,
                        [[maybe_unused]] const Progress& progress) {
#if TAPVM_DWARF
  // An index that is already there has no say in the new one.
  TargetOptions options = state_->finder.installation().options();
  options.index.clear();
  options.source = Source::Dwarf;
  Finder finder(std::move(options));
  write_index(finder, path, progress);
#else
  throw Error("this build of tapvm does not read DWARF, so it cannot make an index",
              "make it on the machine that built the kernel, and copy it here");
#endif
}

std::vector<std::string> Target::layouts_used() const {
  std::vector<std::string> names;
  for (const auto& [name, object] : state_->objects) {
    if (object && object->provider().is_layout_used) names.push_back(name);
  }
  // A module's types include the kernel's.
  if (!names.empty() && !names.front().empty()) names.insert(names.begin(), "");
  return names;
}

std::vector<std::string> Target::consulted_files() const {
  const std::set<std::string>& paths = state_->finder.installation().consulted();
  return {paths.begin(), paths.end()};
}

}  // namespace tapvm::target
