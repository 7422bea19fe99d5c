// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// The declarations of one parsed file.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "compiler/syntax/tree.hpp"

namespace tapvm {

// One dotted part of a probe point: `function("vfs_read")`.
struct Component {
  std::string name;
  Expr argument{};  // kNumber, kString or kAbsent.
  Location location{};
};

// Braces are already expanded.
struct ProbePoint {
  std::vector<Component> components;
  bool optional = false;    // `?` or `!`
  bool sufficient = false;  // `!`
  Expr condition{};
  Location location{};
  bool is_librarys = false;  // The user cannot reword it.

  // The first component of that name, or null.
  const Component* find(std::string_view name) const;
  // The components as a script would write them.
  std::string text() const;
};

struct ProbeDecl {
  std::vector<ProbePoint> points;
  Stmt body;
  Location location;
};

struct AliasDecl {
  std::vector<ProbePoint> names;
  std::vector<ProbePoint> points;
  Stmt prologue;
  Stmt epilogue;
  Location location;
};

struct Parameter {
  std::string name;
  Type type = Type::kUnknown;
  Location location;
};

struct FunctionDecl {
  std::string name;
  Type result = Type::kUnknown;
  std::vector<Parameter> parameters;
  std::optional<std::int64_t> priority;
  bool is_private = false;
  Stmt body;
  Location location;
};

struct GlobalDecl {
  std::string name;
  bool is_private = false;
  bool wraps = false;
  std::uint32_t size = 0;  // 0 when the script gives none.
  Expr initial;            // kNumber, kString or kAbsent.
  Location location;
};

struct Script {
  FileId file = kNoFile;
  std::vector<GlobalDecl> globals;
  std::vector<FunctionDecl> functions;
  std::vector<AliasDecl> aliases;
  std::vector<ProbeDecl> probes;
  std::vector<Expr> embedded_c;  // The kString of each top-level `%{ %}`.
};

}  // namespace tapvm
