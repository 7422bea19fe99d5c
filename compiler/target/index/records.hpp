// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// The values of an index, each written and read side by side. Addresses within a routine's
// records are differences, starting from its entry.

#include <functional>
#include <string>
#include <vector>

#include "compiler/target/index/bytes.hpp"
#include "compiler/target/model/debug_info.hpp"
#include "compiler/target/model/symbol_table.hpp"
#include "compiler/target/model/type_table.hpp"

namespace tapvm::target {

/// Gives a type its number in the index.
using TypeNumbering = std::function<std::uint64_t(Type)>;

/// All but the name and the address, which are in the key.
void write_symbol(ByteWriter& out, const Symbol& symbol);
[[nodiscard]] Symbol read_symbol(ByteReader& in, std::string_view name, Address address);

void write_forbidden(ByteWriter& out, const ForbiddenRange& forbidden);
[[nodiscard]] ForbiddenRange read_forbidden(ByteReader& in);

void write_type(ByteWriter& out, const TypeInfo& type, const TypeNumbering& number);
[[nodiscard]] TypeInfo read_type(ByteReader& in, TypeTable& types);

void write_global(ByteWriter& out, const Global& global, const TypeNumbering& number);
[[nodiscard]] Global read_global(ByteReader& in, std::string_view name, TypeTable& types);

void write_routine(ByteWriter& out, const Routine& routine);
[[nodiscard]] Routine read_routine(ByteReader& in, Address entry);

void write_frame(ByteWriter& out, const Frame& frame, const Routine& routine,
                 const TypeNumbering& number);
[[nodiscard]] Frame read_frame(ByteReader& in, const Routine& routine, TypeTable& types);

void write_statements(ByteWriter& out, const std::vector<Statement>& statements,
                      const Routine& routine);
[[nodiscard]] std::vector<Statement> read_statements(ByteReader& in, const Routine& routine);

}  // namespace tapvm::target
