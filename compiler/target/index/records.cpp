// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/index/records.hpp"

#include <initializer_list>
#include <map>

namespace tapvm::target {
namespace {

constexpr std::uint64_t kWordLimit = std::uint64_t{1} << 32;

void write_flags(ByteWriter& out, std::initializer_list<bool> flags) {
  std::uint64_t bits = 0;
  unsigned shift = 0;
  for (const bool flag : flags) bits |= std::uint64_t{flag} << shift++;
  out.number(bits);
}

void read_flags(ByteReader& in, std::initializer_list<bool*> flags) {
  std::uint64_t bits = in.number();
  for (bool* flag : flags) {
    *flag = (bits & 1) != 0;
    bits >>= 1;
  }
}

Type read_type_number(ByteReader& in, TypeTable& types) {
  return {types, in.below(kWordLimit)};
}

/// `cursor` is the address before, and becomes the range's end.
void write_range(ByteWriter& out, const Range& range, Address& cursor) {
  out.difference(range.begin - cursor).number(range.end - range.begin);
  cursor = range.end;
}

Range read_range(ByteReader& in, Address& cursor) {
  const Address begin = cursor + in.difference();
  cursor = begin + in.number();
  return {begin, cursor};
}

void write_ranges(ByteWriter& out, const std::vector<Range>& ranges, Address cursor) {
  out.number(ranges.size());
  for (const Range& range : ranges) write_range(out, range, cursor);
}

std::vector<Range> read_ranges(ByteReader& in, Address cursor) {
  std::vector<Range> ranges(in.count());
  for (Range& range : ranges) range = read_range(in, cursor);
  return ranges;
}

void write_program(ByteWriter& out, const Program& program) {
  out.number(program.size());
  for (const Operation& operation : program) {
    out.fixed(operation.code, 1).difference(static_cast<std::uint64_t>(operation.operand));
  }
}

Program read_program(ByteReader& in) {
  Program program(in.count());
  for (Operation& operation : program) {
    operation.code = static_cast<Operation::Code>(in.fixed(1));
    operation.operand = static_cast<std::int64_t>(in.difference());
  }
  return program;
}

void write_locations(ByteWriter& out, const LocationList& list, Address cursor) {
  write_program(out, list.everywhere);
  out.number(list.entries.size());
  for (const LocationEntry& entry : list.entries) {
    write_range(out, entry.range, cursor);
    write_program(out, entry.program);
  }
}

LocationList read_locations(ByteReader& in, Address cursor) {
  LocationList list;
  list.everywhere = read_program(in);
  list.entries.resize(in.count());
  for (LocationEntry& entry : list.entries) {
    entry.range = read_range(in, cursor);
    entry.program = read_program(in);
  }
  return list;
}

}  // namespace

void write_symbol(ByteWriter& out, const Symbol& symbol) {
  out.number(symbol.size).number(symbol.section);
  write_flags(out, {symbol.is_code, symbol.is_global, symbol.is_per_cpu});
}

Symbol read_symbol(ByteReader& in, std::string_view name, Address address) {
  Symbol symbol{std::string(name), address, in.number()};
  symbol.section = in.below(kWordLimit);
  read_flags(in, {&symbol.is_code, &symbol.is_global, &symbol.is_per_cpu});
  return symbol;
}

void write_forbidden(ByteWriter& out, const ForbiddenRange& forbidden) {
  Address cursor = 0;
  write_range(out, forbidden.range, cursor);
  out.number(static_cast<std::uint64_t>(forbidden.restriction));
}

ForbiddenRange read_forbidden(ByteReader& in) {
  Address cursor = 0;
  return {read_range(in, cursor), static_cast<Restriction>(in.fixed(1))};
}

void write_type(ByteWriter& out, const TypeInfo& type, const TypeNumbering& number) {
  out.number(static_cast<std::uint64_t>(type.kind)).text(type.name).number(type.size);
  write_flags(out, {type.is_signed, type.is_character, type.is_declaration});
  out.number(number(type.target)).number(type.count).number(type.members.size());
  std::uint64_t offset = 0;
  for (const Member& member : type.members) {
    out.text(member.name).number(number(member.type));
    out.difference(member.bit_offset - offset).number(member.bit_size);
    offset = member.bit_offset;
  }
  out.number(type.enumerators.size());
  for (const Enumerator& each : type.enumerators) {
    out.text(each.name).difference(static_cast<std::uint64_t>(each.value));
  }
}

TypeInfo read_type(ByteReader& in, TypeTable& types) {
  TypeInfo type;
  type.kind = static_cast<TypeKind>(in.below(static_cast<unsigned>(TypeKind::Unsupported) + 1));
  type.name = in.text();
  type.size = in.number();
  read_flags(in, {&type.is_signed, &type.is_character, &type.is_declaration});
  type.target = read_type_number(in, types);
  type.count = in.number();
  type.members.resize(in.count());
  std::uint64_t offset = 0;
  for (Member& member : type.members) {
    member.name = in.text();
    member.type = read_type_number(in, types);
    member.bit_offset = offset += in.difference();
    member.bit_size = in.below(kWordLimit);
  }
  type.enumerators.resize(in.count());
  for (Enumerator& each : type.enumerators) {
    each.name = in.text();
    each.value = static_cast<std::int64_t>(in.difference());
  }
  return type;
}

void write_global(ByteWriter& out, const Global& global, const TypeNumbering& number) {
  out.text(global.unit).number(number(global.type));
  write_flags(out, {global.is_external});
  write_program(out, global.location);
}

Global read_global(ByteReader& in, std::string_view name, TypeTable& types) {
  Global global{std::string(name), std::string(in.text()), read_type_number(in, types), false, {}};
  read_flags(in, {&global.is_external});
  global.location = read_program(in);
  return global;
}

// A function that is inlined again is written as the number of its first scope, plus one.
void write_routine(ByteWriter& out, const Routine& routine) {
  out.text(routine.unit);
  write_ranges(out, routine.ranges, routine.entry());
  out.number(routine.scopes.size());
  std::map<std::string, std::size_t> first_scopes;
  Address cursor = routine.entry();
  for (std::size_t i = 0; i < routine.scopes.size(); ++i) {
    const Scope& scope = routine.scopes[i];
    ByteWriter function;
    function.text(scope.name).text(scope.declared.file).number(scope.declared.line);
    const auto [first, is_new] = first_scopes.try_emplace(function.bytes(), i);
    out.number(is_new ? 0 : first->second + 1).raw(is_new ? function.bytes() : "");
    write_flags(out, {scope.is_external, scope.is_call, scope.may_be_repeated});
    out.difference(scope.entry - cursor);
    cursor = scope.entry;
  }
}

Routine read_routine(ByteReader& in, Address entry) {
  Routine routine{std::string(in.text()), read_ranges(in, entry), {}};
  routine.scopes.resize(in.count());
  if (routine.scopes.empty()) in.fail();
  for (std::size_t i = 0; i < routine.scopes.size(); ++i) {
    Scope& scope = routine.scopes[i];
    if (const std::uint32_t first = in.below(i + 1); first != 0) {
      scope = routine.scopes[first - 1];
    } else {
      scope.name = in.text();
      scope.declared = {std::string(in.text()), in.below(kWordLimit)};
    }
    read_flags(in, {&scope.is_external, &scope.is_call, &scope.may_be_repeated});
    scope.entry = entry += in.difference();
  }
  return routine;
}

void write_frame(ByteWriter& out, const Frame& frame, const Routine& routine,
                 const TypeNumbering& number) {
  out.number(number(frame.result)).number(frame.padding);
  write_flags(out, {frame.follows_convention, frame.has_c_result, frame.may_lack_result});
  write_locations(out, frame.base, routine.entry());
  write_locations(out, frame.address, routine.entry());
  out.number(frame.blocks.size());
  std::uint32_t scope = 0;
  for (const Block& block : frame.blocks) {
    const Address entry = routine.scopes[block.scope].entry;
    out.number(block.scope - scope);
    scope = block.scope;
    write_ranges(out, block.ranges, entry);
    out.number(block.locals.size());
    for (const Local& local : block.locals) {
      out.text(local.name).number(number(local.type));
      write_flags(out, {local.is_parameter});
      write_locations(out, local.locations, entry);
    }
  }
}

Frame read_frame(ByteReader& in, const Routine& routine, TypeTable& types) {
  Frame frame;
  frame.result = read_type_number(in, types);
  frame.padding = in.below(kWordLimit);
  read_flags(in, {&frame.follows_convention, &frame.has_c_result, &frame.may_lack_result});
  frame.base = read_locations(in, routine.entry());
  frame.address = read_locations(in, routine.entry());
  frame.blocks.resize(in.count());
  std::uint32_t scope = 0;
  for (Block& block : frame.blocks) {
    block.scope = scope += in.below(routine.scopes.size() - scope);
    const Address entry = routine.scopes[scope].entry;
    block.ranges = read_ranges(in, entry);
    block.locals.resize(in.count());
    for (Local& local : block.locals) {
      local.name = in.text();
      local.type = read_type_number(in, types);
      read_flags(in, {&local.is_parameter});
      local.locations = read_locations(in, entry);
    }
  }
  return frame;
}

// Each is relative to the one before it in its scope, and the first to the scope itself.
void write_statements(ByteWriter& out, const std::vector<Statement>& statements,
                      const Routine& routine) {
  Statement last{0, routine.scopes[0].declared.line, routine.entry(), {}};
  for (const Statement& statement : statements) {
    out.number(2 * std::uint64_t{statement.scope - last.scope} + (statement.label.empty() ? 0 : 1));
    if (statement.scope != last.scope) {
      const Scope& scope = routine.scopes[statement.scope];
      last = {statement.scope, scope.declared.line, scope.entry, {}};
    }
    out.difference(std::uint64_t{statement.line} - last.line);
    out.difference(statement.address - last.address);
    if (!statement.label.empty()) out.text(statement.label);
    last = statement;
  }
}

std::vector<Statement> read_statements(ByteReader& in, const Routine& routine) {
  std::vector<Statement> statements;
  Statement last{0, routine.scopes[0].declared.line, routine.entry(), {}};
  while (!in.at_end()) {
    const std::uint32_t step = in.below(2 * (routine.scopes.size() - last.scope));
    if (step / 2 != 0) {
      const Scope& scope = routine.scopes[last.scope + step / 2];
      last = {last.scope + step / 2, scope.declared.line, scope.entry, {}};
    }
    last.line += static_cast<unsigned>(in.difference());
    last.address += in.difference();
    last.label = step % 2 != 0 ? in.text() : "";
    statements.push_back(last);
  }
  return statements;
}

}  // namespace tapvm::target
