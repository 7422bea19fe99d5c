// SPDX-License-Identifier: GPL-2.0-or-later
// The rules are those of Go's "internal ABI specification", src/cmd/compile/abi-internal.md.
#include "compiler/target/dwarf/go_values.hpp"

#include <elf.h>

#include <algorithm>
#include <array>
#include <span>

#include "compiler/target/model/shape.hpp"

namespace tapvm::target {
namespace {

Operation piece_of(std::uint64_t size) {
  return {Operation::kPiece, static_cast<std::int64_t>(size)};
}

/// Joins one part for each scalar, with the padding between them.
Program laid_out(const std::vector<Scalar>& scalars, const std::vector<Program>& parts) {
  Program program;
  std::uint64_t end = 0;
  for (std::size_t i = 0; i < scalars.size(); ++i) {
    if (scalars[i].offset > end) program.push_back(piece_of(scalars[i].offset - end));
    program.insert(program.end(), parts[i].begin(), parts[i].end());
    program.push_back(piece_of(scalars[i].size));
    end = scalars[i].offset + scalars[i].size;
  }
  return program;
}

/// Go gets the padding between pieces wrong, and leaves out members that the code does not use.
/// The first can be mended. After the second, nothing tells which members remain.
Program with_true_pieces(const Program& program, const Shape& shape, bool is_optimized) {
  std::vector<Program> parts(1);
  std::vector<std::uint64_t> sizes;  // Of the parts that are not empty.
  std::uint64_t total = 0;
  for (const Operation& operation : program) {
    if (operation.code != Operation::kPiece) {
      parts.back().push_back(operation);
      continue;
    }
    total += static_cast<std::uint64_t>(operation.operand);
    if (parts.back().empty()) continue;
    sizes.push_back(static_cast<std::uint64_t>(operation.operand));
    parts.emplace_back();
  }
  if (total == 0) return shape.scalars.size() == 1 || !is_optimized ? program : Program{};
  if (std::ranges::equal(sizes, shape.scalars, {}, {}, &Scalar::size)) {
    return laid_out(shape.scalars, parts);
  }
  return total == shape.size ? program : Program{};
}

/// Several results become the members of one structure. An abstract entry lacks the unnamed ones.
Type result_type(DwarfTypes& types, Dwarf_Die function) {
  TypeInfo all;
  all.kind = TypeKind::Struct;
  each_child(function, [&](Dwarf_Die die, int tag) {
    if (tag != DW_TAG_formal_parameter || !is_go_result(die)) return;
    std::string_view name = name_of(die);
    if (name.starts_with('~')) name.remove_prefix(1);
    if (std::ranges::count(all.members, name, &Member::name) != 0) return;
    const Type type = types.type_of(die);
    all.members.push_back({std::string(name), type, 8 * all.size});
    all.size += (type.size() + 7) / 8 * 8;
  });
  if (all.members.size() > 1) return types.add(std::move(all));
  return all.members.empty() ? types.void_type() : all.members.front().type;
}

/// Empty unless all of the result is in registers.
Program result_registers(const Architecture& architecture, Type result) {
  const GoRegisters& registers = architecture.go;
  const Shape shape = shape_of(architecture, result);
  if (registers.integers.empty() || !shape.is_plain || shape.has_long_array) return {};
  std::vector<Program> parts;
  std::span<const unsigned> integers = registers.integers;
  std::span<const unsigned> floats = registers.floats;
  for (const Scalar& scalar : shape.scalars) {
    std::span<const unsigned>& free = scalar.is_float ? floats : integers;
    if (free.empty()) return {};
    parts.push_back({{Operation::kRegister, free.front()}});
    free = free.subspan(1);
  }
  return laid_out(shape.scalars, parts);
}

}  // namespace

bool is_go_result(Dwarf_Die parameter) {
  Dwarf_Attribute attribute;
  bool is_set = false;
  dwarf_formflag(dwarf_attr_integrate(&parameter, DW_AT_variable_parameter, &attribute), &is_set);
  return is_set;
}

void mend_go_frame(DwarfTypes& types, Dwarf_Die function, Frame& frame) {
  const Architecture& architecture = types.file().elf().architecture();
  frame.result = result_type(types, function);
  const auto says = [producer = producer_of(function)](std::string_view word) {
    return producer.find(word) != std::string_view::npos;
  };
  if (says("regabi")) frame.result_place = result_registers(architecture, frame.result);
  for (Block& block : frame.blocks) {
    for (Local& local : block.locals) {
      if (local.locations.entries.empty()) continue;
      const Shape shape = shape_of(architecture, local.type);
      for (LocationEntry& entry : local.locations.entries) {
        entry.program = with_true_pieces(entry.program, shape, !says(" -N"));
      }
    }
  }
}

}  // namespace tapvm::target
