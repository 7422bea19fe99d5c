// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tapvm::target {

/// The records that belong to no one object are filed under this number.
inline constexpr std::uint32_t kSharedObject = 0;

/// A key is an object's number, one of these, and what the comment says.
enum class Table : char {
  // Of kSharedObject:
  Config = 'c',   ///< nothing
  Kernel = 'k',   ///< nothing
  Objects = 'o',  ///< the name
  Types = 't',    ///< the type's number, ascending
  // Of each object:
  SymbolsByAddress = 'a',  ///< the address, descending; the name
  Ranges = 'b',            ///< where a range of a routine begins, descending
  Enumerators = 'e',       ///< the name
  Functions = 'f',         ///< the name, NUL, the file
  Globals = 'g',           ///< the name
  SymbolsByName = 'n',     ///< the name
  Routines = 'r',          ///< the entry, ascending
  Statements = 's',        ///< the entry, ascending
  Frames = 'v',            ///< the entry, ascending
  Forbidden = 'x',         ///< nothing
  TypeNames = 'y',         ///< the kind as one byte, the name
};

inline constexpr unsigned kObjectBytes = 2;
inline constexpr unsigned kTypeNumberBytes = 4;
inline constexpr unsigned kAddressBytes = 8;

/// Big-endian, so that keys sort as their numbers do.
[[nodiscard]] inline std::string ascending(std::uint64_t value, unsigned size = kAddressBytes) {
  std::string bytes;
  while (size-- > 0) bytes.push_back(static_cast<char>(value >> (8 * size)));
  return bytes;
}

/// With these, seeking an address finds the nearest at or below it.
[[nodiscard]] inline std::string descending(std::uint64_t address) {
  return ascending(~address);
}

[[nodiscard]] inline std::uint64_t from_descending(std::string_view bytes) {
  std::uint64_t value = 0;
  for (const char byte : bytes.substr(0, kAddressBytes)) {
    value = value << 8 | static_cast<std::uint8_t>(byte);
  }
  return ~value;
}

[[nodiscard]] inline std::string make_key(std::uint32_t object, Table table,
                                          std::string_view rest = {}) {
  return (ascending(object, kObjectBytes) + static_cast<char>(table)).append(rest);
}

}  // namespace tapvm::target
