// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <vector>

#include "compiler/syntax/tree.hpp"
#include "compiler/target/model/type.hpp"

namespace tapvm::probes {

// The C type of one of the script's values: a pointer or an enumeration.
class ValueType final : public DebugType {
 public:
  ValueType(target::Type own, Space where) : type(own), space(where) {}

  bool same_as(const DebugType& other) const override;
  std::vector<TypedName> members() const override;
  std::map<std::int64_t, std::string> enumerators(bool of_pointee) const override;
  std::optional<Space> text_space() const override;

  bool is_pointer() const { return type.stripped()->kind == target::TypeKind::Pointer; }

  const target::Type type;
  const Space space;

 private:
  target::Type subject() const {
    return (is_pointer() ? type.stripped()->target : type).stripped();
  }
};

// With those of its anonymous members in their place, and each offset from the record's start.
std::vector<target::Member> named_members(target::Type record);

// For -L: a line for each member or enumerator.
std::string list_type(target::Type type);

}  // namespace tapvm::probes
