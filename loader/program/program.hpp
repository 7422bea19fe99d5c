// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "bytecode/format/image.h"
#include "loader/base/failure.hpp"
#include "loader/base/message.hpp"
#include "loader/program/settings.hpp"

namespace tapvm::loader {

// A place in the script.
struct Place {
  SourcePosition position;
  std::string_view token;
  bool in_library = false;
};

// A .tvm file, decoded. Verifying is the runtime's job, so nothing here trusts an index.
class Program {
 public:
  // `name` is for messages. Throws if the bytes cannot be decoded.
  Program(std::string name, std::string bytes);
  static Program from_file(const std::string& path);
  static Program from_image(std::string name, const tvm_image& image);

  const std::string& name() const { return name_; }
  const std::string& bytes() const { return file_->bytes; }
  const tvm_image& image() const { return file_->image; }
  std::span<const tvm_site> sites() const { return {image().sites, image().site_count}; }
  Settings settings() const;
  bool has_global(std::string_view name) const;
  // TVM_USER_NEEDS_* and their kin.
  unsigned user_needs() const;
  // The .ko file that it carries, or "".
  std::string_view native_module() const;

  // Empty if there is no such string.
  std::string_view text(u32 index) const;
  std::optional<Place> place_of(u32 instruction) const;
  // That place, and then those of the inlined calls that led to it.
  std::vector<Place> places_of(u32 instruction) const;
  // Its first place outside the library.
  std::optional<Place> place_of_function(u32 function) const;

  void verify() const;
  // The message for a runtime's refusal of this program.
  Failure refused(const tvm_refusal& refusal) const;
  // Verifies, then disassembles.
  std::string listing() const;

 private:
  struct File {
    ~File() { tvm_image_release(&image); }
    std::string bytes;
    tvm_image image{};  // Points into the bytes.
  };

  std::string name_;
  std::unique_ptr<File> file_;
};

}  // namespace tapvm::loader
