// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "loader/program/program.hpp"

namespace tapvm::loader {

// Makes a changed copy of a program, which must outlive the editor.
class Editor {
 public:
  explicit Editor(const Program& program);

  // Takes "NAME=VALUE". Throws unless NAME is a scalar global and VALUE suits it.
  void set_global(std::string_view assignment);
  void store(const Settings& settings);
  // A .ko file, which must outlive the editor, or "" for none.
  void set_native_module(std::string_view module) { native_module_ = module; }
  // For the return probes that do not give .maxactive themselves.
  void set_default_maxactive(u32 calls);
  // For the procfs files that give no .maxsize, and for smaller ones that must be read whole.
  void set_reply_size(u32 bytes);

  Program finish();

 private:
  u32 add_string(std::string_view text);
  tvm_global& find_global(std::string_view name);

  const Program& program_;
  std::deque<std::string> added_;
  std::vector<tvm_bytes> strings_;
  std::vector<tvm_global> globals_;
  std::vector<tvm_site> sites_;
  std::vector<tvm_setting> settings_;
  std::string_view native_module_ = program_.native_module();
};

}  // namespace tapvm::loader
