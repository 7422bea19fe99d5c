// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/program/program.hpp"

#include <fmt/core.h>

#include "bytecode/disassembler/disassembler.h"
#include "bytecode/format/user_table.h"
#include "bytecode/verifier/verifier.h"
#include "loader/base/files.hpp"
#include "loader/base/text.hpp"
#include "loader/program/drawn_text.hpp"

namespace tapvm::loader {

namespace {

const char* cure_for(u32 rule) {
  switch (rule) {
    case TVM_RULE_MAGIC:
      return "run a script with `tapvm FILE`, or compile it with `tapvm -p4 FILE`";
    case TVM_RULE_VERSION:
    case TVM_RULE_OPCODE:
      return "it may come from a newer tapvm: update the commands and the module, or compile the "
             "script with this release";
    case TVM_RULE_CHECKSUM:
    case TVM_RULE_ENCODING:
      return "the file is damaged: copy it again, or compile the script again";
    case TVM_RULE_MEMORY:
      return "lower -DMAXMAPENTRIES, -DMAXSTRINGLEN, -DMAXNESTING, -s or the declared array sizes";
    case TVM_RULE_GURU:
      return "compile the script with -g, if you trust it";
    case TVM_RULE_USER_FILE:
      return "compile the script again, with the files that this machine has";
    case TVM_RULE_UNSUPPORTED:
      return "this kernel, or this build of the module, lacks that kind of probe";
    default:
      return "compile the script again; if the same happens, it is a fault in tapvm";
  }
}

std::string describe_refusal(const std::string& name, const tvm_refusal& refusal) {
  const std::string offset =
      refusal.offset == TVM_NOWHERE ? "" : fmt::format(" at offset {}", refusal.offset);
  return fmt::format("{} is refused{}: {}", name, offset, field_text(refusal.reason));
}

}  // namespace

Program::Program(std::string name, std::string bytes)
    : name_(std::move(name)), file_(std::make_unique<File>()) {
  file_->bytes = std::move(bytes);
  tvm_refusal refusal{};
  if (!tvm_image_read(&file_->image, file_->bytes.data(), file_->bytes.size(), &refusal)) {
    throw Failure(describe_refusal(name_, refusal), cure_for(refusal.rule));
  }
}

Program Program::from_image(std::string name, const tvm_image& image) {
  std::string bytes(tvm_image_write(&image, nullptr, 0), '\0');
  tvm_image_write(&image, bytes.data(), bytes.size());
  return {std::move(name), std::move(bytes)};
}

Program Program::from_file(const std::string& path) {
  return {path, read_file(path, TVM_MAX_FILE_SIZE)};
}

Settings Program::settings() const {
  Settings settings;
  for (const tvm_setting& entry : std::span(image().settings, image().setting_count)) {
    settings[std::string(text(entry.key))] = text(entry.value);
  }
  return settings;
}

bool Program::has_global(std::string_view name) const {
  return std::ranges::any_of(std::span(image().globals, image().global_count),
                             [&](const tvm_global& global) { return text(global.name) == name; });
}

unsigned Program::user_needs() const {
  return tvm_user_needs(image().instructions, image().instruction_count, image().operands);
}

std::string_view Program::native_module() const {
  if (image().native_module_count == 0) return {};
  return {image().native_modules->data, image().native_modules->size};
}

std::string_view Program::text(u32 index) const {
  if (index >= image().string_count) return {};
  return {image().strings[index].data, image().strings[index].size};
}

std::optional<Place> Program::place_of(u32 instruction) const {
  const std::vector<Place> places = places_of(instruction);
  return places.empty() ? std::nullopt : std::optional(places.front());
}

std::vector<Place> Program::places_of(u32 instruction) const {
  if (instruction >= image().instruction_count) return {};
  const tvm_location* found = nullptr;
  for (u32 low = 0, high = image().location_count; low < high;) {
    const u32 middle = low + (high - low) / 2;
    if (image().locations[middle].instruction > instruction) {
      high = middle;
    } else {
      found = &image().locations[middle];
      low = middle + 1;
    }
  }
  std::vector<Place> places;
  for (; found != nullptr && found->line != 0; --found) {
    places.push_back({{std::string(text(found->file)), found->line, found->column},
                      text(found->token),
                      (found->flags & TVM_LOCATION_LIBRARY) != 0});
    if (found == image().locations || (found[-1].flags & TVM_LOCATION_CALL) == 0 ||
        places.size() > TVM_TRACE_DEPTH) {
      break;
    }
  }
  return places;
}

std::optional<Place> Program::place_of_function(u32 function) const {
  if (function >= image().function_count) return std::nullopt;
  u32 start = 0;
  for (const tvm_function& earlier : std::span(image().functions, function)) {
    start += earlier.instruction_count;
  }
  const u32 end = start + image().functions[function].instruction_count;
  for (u32 instruction = start; instruction < end; ++instruction) {
    if (auto place = place_of(instruction); place && !place->in_library) return place;
  }
  return std::nullopt;
}

void Program::verify() const {
  tvm_refusal refusal{};
  if (!tvm_verify(&image(), &refusal)) throw refused(refusal);
}

Failure Program::refused(const tvm_refusal& refusal) const {
  std::string message = describe_refusal(name_, refusal);
  if (const auto place = place_of(refusal.instruction)) {
    message += fmt::format(" (in the code for {})", place->position.text());
  }
  return Failure(message, cure_for(refusal.rule));
}

std::string Program::listing() const {
  verify();
  return drawn_text([&](tvm_sink* sink) { tvm_disassemble(&image(), sink); });
}

}  // namespace tapvm::loader
