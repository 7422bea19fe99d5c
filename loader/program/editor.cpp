// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/program/editor.hpp"

#include <fmt/core.h>

#include "loader/base/text.hpp"

namespace tapvm::loader {

namespace {

template <typename Record>
std::vector<Record> copy_of(const Record* records, u32 count) {
  return {records, records + count};
}

bool is_scalar(const tvm_global& global) {
  return (global.flags & TVM_GLOBAL_ARRAY) == 0 && global.type != TVM_TYPE_AGGREGATE;
}

std::string_view without_quotes(std::string_view text) {
  const bool quoted = text.size() >= 2 && text.starts_with('"') && text.ends_with('"');
  return quoted ? text.substr(1, text.size() - 2) : text;
}

}  // namespace

Editor::Editor(const Program& program)
    : program_(program),
      strings_(copy_of(program.image().strings, program.image().string_count)),
      globals_(copy_of(program.image().globals, program.image().global_count)),
      sites_(copy_of(program.image().sites, program.image().site_count)),
      settings_(copy_of(program.image().settings, program.image().setting_count)) {}

void Editor::set_global(std::string_view assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals == 0 || equals == std::string_view::npos) {
    throw Failure(fmt::format("'{}' does not set a global", assignment), "write NAME=VALUE");
  }
  const std::string_view name = assignment.substr(0, equals);
  const std::string_view value = without_quotes(assignment.substr(equals + 1));
  tvm_global& global = find_global(name);
  if (!is_scalar(global)) {
    throw Failure(
        fmt::format("global '{}' is an array or an aggregate, so it cannot be set", name));
  }
  if (global.type == TVM_TYPE_STRING) {
    global.initial = add_string(value);
  } else if (const auto number = parse_integer(value)) {
    global.initial = *number;
  } else {
    throw Failure(fmt::format("global '{}' is a 64-bit integer, and '{}' is not", name, value));
  }
}

void Editor::store(const Settings& settings) {
  std::erase_if(settings_,
                [&](const tvm_setting& old) { return settings.contains(program_.text(old.key)); });
  for (const auto& [key, value] : settings) {
    settings_.push_back({add_string(key), add_string(value)});
  }
}

void Editor::set_default_maxactive(u32 calls) {
  for (tvm_site& site : sites_) {
    if (site.kind == TVM_PROBE_KRETPROBE && site.amount == 0) site.amount = calls;
  }
}

void Editor::set_reply_size(u32 bytes) {
  constexpr u32 kLargest = 64 << 20;
  if (bytes > kLargest) throw Failure(fmt::format("-DSTP_PROCFS_BUFSIZE is at most {}", kLargest));
  for (tvm_site& site : sites_) {
    if (site.kind != TVM_PROBE_PROCFS_READ) continue;
    if (site.amount == 0 || (site.spread != 0 && site.amount < bytes)) site.amount = bytes;
  }
}

Program Editor::finish() {
  tvm_image image = program_.image();
  image.strings = strings_.data();
  image.string_count = static_cast<u32>(strings_.size());
  image.globals = globals_.data();
  image.sites = sites_.data();
  image.settings = settings_.data();
  image.setting_count = static_cast<u32>(settings_.size());
  tvm_bytes module{native_module_.data(), static_cast<u32>(native_module_.size())};
  image.native_modules = &module;
  image.native_module_count = native_module_.empty() ? 0 : 1;
  return Program::from_image(program_.name(), image);
}

u32 Editor::add_string(std::string_view text) {
  const std::string& kept = added_.emplace_back(text);
  strings_.push_back({kept.data(), static_cast<u32>(kept.size())});
  return static_cast<u32>(strings_.size() - 1);
}

tvm_global& Editor::find_global(std::string_view name) {
  std::vector<std::string> settable;
  for (tvm_global& global : globals_) {
    const std::string_view candidate = program_.text(global.name);
    if (candidate == name) return global;
    if (is_scalar(global) && !candidate.starts_with('_') && !candidate.starts_with("private:")) {
      settable.emplace_back(candidate);
    }
  }
  throw Failure(fmt::format("{} has no global '{}'", program_.name(), name),
                settable.empty() ? "it has no scalar globals at all"
                                 : "these can be set: " + join(settable, ", "));
}

}  // namespace tapvm::loader
