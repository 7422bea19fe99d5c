// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <string_view>

#include "compiler/diagnostics/diagnostic.hpp"
#include "compiler/syntax/tree.hpp"
#include "compiler/target/object/object.hpp"
#include "compiler/target/target.hpp"

namespace tapvm::probes {

// What a script calls a module: "kernel", a module's name, or the path of a .ko, a program or
// a library. Null if unknown.
target::Object* find_object(target::Target& target, std::string_view name);

// The same for module(NAME) in a probe point, where a program or library is an error.
target::Object* find_module(target::Target& target, std::string_view name);

// The error for a name that those two do not know.
CompileError unknown_module(target::Target& target, std::string_view name);

// Where the object's variables are.
Space space_of(const target::Object& object);

}  // namespace tapvm::probes
