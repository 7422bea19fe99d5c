// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/architectures/architecture.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <string>

#include "compiler/target/architectures/known.hpp"

namespace tapvm::target {
namespace {

template <typename Rows, typename Predicate>
auto find_row(const Rows& rows, Predicate predicate) -> decltype(&*rows.begin()) {
  const auto row = std::find_if(rows.begin(), rows.end(), predicate);
  return row == rows.end() ? nullptr : &*row;
}

}  // namespace

const Register* Architecture::find_register(std::string_view register_name) const {
  return find_row(registers, [&](const Register& row) { return row.name == register_name; });
}

const Register* Architecture::dwarf_register(unsigned number) const {
  return find_row(registers, [&](const Register& row) {
    return row.dwarf_number >= 0 && static_cast<unsigned>(row.dwarf_number) == number;
  });
}

std::optional<unsigned> Architecture::float_offset(std::int64_t number) const {
  for (const FloatBank& bank : float_banks) {
    if (number >= bank.first_number && number < bank.first_number + bank.count) {
      return static_cast<unsigned>(number - bank.first_number) * bank.bytes;
    }
  }
  return std::nullopt;
}

std::vector<const Architecture*> kernel_architectures() {
  std::vector<const Architecture*> found;
  for (const Architecture* each : kKnownArchitectures) {
    if (each->kernel != nullptr) found.push_back(each);
  }
  return found;
}

const Architecture* find_architecture(std::string_view name) {
  const auto is_asked = [asked = std::string(name)](const char* pattern) {
    return fnmatch(pattern, asked.c_str(), 0) == 0;
  };
  for (const Architecture* each : kernel_architectures()) {
    if (each->name == name || std::ranges::any_of(each->kernel->other_names, is_asked)) return each;
  }
  return nullptr;
}

const Architecture* find_elf_architecture(std::uint16_t elf_machine) {
  const auto* found =
      std::ranges::find(kKnownArchitectures, elf_machine, &Architecture::elf_machine);
  return found == kKnownArchitectures.end() ? nullptr : *found;
}

}  // namespace tapvm::target
