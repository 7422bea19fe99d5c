// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/probes/values/globals.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <exception>
#include <optional>

#include "compiler/diagnostics/text.hpp"
#include "compiler/probes/values/constants.hpp"
#include "compiler/probes/values/headers.hpp"
#include "compiler/probes/values/modules.hpp"
#include "compiler/target/program/binary.hpp"
#include "compiler/target/program/bound_globals.hpp"

namespace tapvm::probes {
namespace {

// The C library's own types, such as its struct termios, differ from the kernel's of that name.
bool has_kernel_layouts(std::string_view header) {
  constexpr std::array<std::string_view, 6> kShared{"<linux/",        "<asm/",      "<netinet/",
                                                    "<sys/socket.h>", "<sys/un.h>", "<sys/uio.h>"};
  return std::any_of(kShared.begin(), kShared.end(),
                     [&](std::string_view start) { return header.starts_with(start); });
}

// Those that the script is known to be about. A command that is a shell script adds none.
std::vector<target::Object*> known_programs(target::Target& target) {
  std::vector<target::Object*> programs = target.probed_programs();
  try {
    const std::string& command = target.options().command;
    const std::vector<target::Object*> traced =
        command.empty() ? target.programs_of_targets(false) : std::vector{&target.program(command)};
    programs.insert(programs.end(), traced.begin(), traced.end());
  } catch (const target::Error&) {
    return programs;
  }
  return programs;
}

// A library that never uses its own global has no slot that leads to the program's copy.
void prefer_copy(target::Object* probed, target::Target& target, target::Variable& global) {
  const std::vector<target::Piece>& pieces = global.location.pieces;
  if (pieces.size() != 1 || pieces[0].expression.op != target::Expression::Op::Symbol) return;
  std::vector<target::Object*> programs = known_programs(target);
  programs.insert(programs.begin(), probed);
  for (target::Object* program : programs) {
    if (program == nullptr || program->binary() == nullptr) continue;
    if (const auto copy = target::copy_of_global(program->binary()->file(), global.name)) {
      global.location =
          target::Location::memory(target::Expression::symbol(program->data_address(*copy)));
      return;
    }
  }
}

bool exports(target::Object& library, const std::string& name) {
  return library.binary() != nullptr &&
         std::ranges::any_of(library.symbols(name), &target::Symbol::is_global);
}

}  // namespace

Globals::Source Globals::source(std::string_view module) const {
  const bool in_program = probed_ != nullptr && probed_->binary() != nullptr;
  if (module.starts_with("kernel<"))
    return {in_program ? &target_.kernel() : &home(), Space::kKernel};
  if (module.empty()) return {&home(), space_of(home())};
  if (module.starts_with('<')) {
    // A program that uses a header's type has it in its own debug information.
    if (in_program && probed_->has_types()) return {probed_, Space::kUser};
    if (has_kernel_layouts(module.substr(module.rfind('<')))) {
      return {&target_.kernel(), Space::kUser};
    }
    throw CompileError(fmt::format("types from the header {} are not supported", module))
        .hint("types come from the kernel's debug information, where the layout may differ");
  }
  target::Object* object = find_object(target_, module);
  if (object == nullptr) throw unknown_module(target_, module);
  return {object, space_of(*object)};
}

// Tries each of "a:b:c". A module that is absent or has no debug information is passed over, and
// is the error only if none could be asked.
template <typename Find>
Place Globals::search(std::string_view modules, const std::string& what, Find find) const {
  std::exception_ptr first_failure;
  std::string asked;
  for (std::size_t start = 0; start <= modules.size();) {
    const std::size_t end = std::min(modules.find(':', start), modules.size());
    try {
      const Source from = source(modules.substr(start, end - start));
      if (std::optional<Place> place = find(from)) return *std::move(place);
      asked += (asked.empty() ? "" : " or ") + from.object->title();
    } catch (const CompileError&) {
      if (!first_failure) first_failure = std::current_exception();
    } catch (const target::Error&) {
      if (!first_failure) first_failure = std::current_exception();
    }
    start = end + 1;
  }
  if (asked.empty()) std::rethrow_exception(first_failure);
  throw CompileError(fmt::format("there is no {} in {}", what, asked))
      .hint(
          "if it belongs to a module, give that module's name as the last argument; for a program "
          "or library, its path");
}

Place Globals::cast(Expr address, const std::string& type, std::string_view modules) const {
  const std::string name = fmt::format("@cast(..., {})", quote(type));
  const bool is_narrow = probed_ != nullptr && probed_->architecture().word_size != 8;
  if (const auto twin = is_narrow ? std::nullopt : kernel_twin(target_, modules, type)) {
    return Place::at(std::move(address), *twin, name, Space::kUser);
  }
  return search(modules, "type " + quote(type), [&](const Source& from) -> std::optional<Place> {
    std::optional<target::Type> found = from.object->find_type(type);
    if (!found) found = type_in_header_modules(target_, modules, type);
    if (!found) return std::nullopt;
    return Place::at(std::move(address), *found, name, from.space);
  });
}

Place Globals::variable(const std::string& name, std::string_view modules,
                        bool address_only) const {
  const std::size_t at = name.find('@');
  const std::string bare = name.substr(0, at);
  const std::string file = at == std::string::npos ? "" : name.substr(at + 1);
  const auto find_in = [&](target::Object& object) {
    if (address_only && file.empty() && !object.has_debug_info()) {
      if (auto found = object.untyped_global(bare); found || object.symbols(bare).empty()) {
        return found;
      }
    }
    return object.global(bare, file, &object == probed_ ? site_ : nullptr);
  };
  return search(
      modules, "variable " + quote(name), [&](const Source& from) -> std::optional<Place> {
        std::optional<target::Variable> found = find_in(*from.object);
        if (!found && modules.empty() && from.object->kernel() != nullptr) {
          found = find_in(*from.object->kernel());
        }
        if (!found) return std::nullopt;
        if (file.empty() && exports(*from.object, bare)) prefer_copy(probed_, target_, *found);
        return Place::of(*found, fmt::format("@var({})", quote(name)), space_of(*from.object));
      });
}

template <typename Find>
auto Globals::search_near(const std::string& what, Find find) const {
  std::string asked;
  for (target::Object* program :
       probed_ == nullptr ? known_programs(target_) : std::vector<target::Object*>()) {
    if (!program->has_types()) continue;
    if (const auto found = find(*program)) return *found;
    if (asked.find(program->title()) == std::string::npos) asked += program->title() + " or ";
  }
  if (const auto found = find(home())) return *found;
  throw CompileError(fmt::format("there is no {} in {}{}", what, asked, home().title()));
}

std::int64_t Globals::enumerator(const std::string& name) const {
  return search_near("enumerator " + quote(name),
                     [&](target::Object& object) { return object.enumerator(name); });
}

target::Type Globals::type(const std::string& name, const std::string& module) const {
  if (!module.empty()) return cast({}, name, module).type;
  return search_near("type " + quote(name),
                     [&](target::Object& object) { return object.find_type(name); });
}

std::int64_t Globals::constant(const std::string& name) const {
  if (const auto value = macro_value(target_, name)) return *value;
  if (const auto value = home().enumerator(name)) return *value;
  throw CompileError(fmt::format("there is no constant {} in {}", quote(name), home().title()))
      .hint(
          "@const knows enumerators and the common macros that doc/probes.md lists; "
          "write any other as a number");
}

}  // namespace tapvm::probes
