// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "compiler/probes/values/place.hpp"
#include "compiler/target/object/object.hpp"
#include "compiler/target/target.hpp"

namespace tapvm::probes {

// Finds what @cast, @var, @const and @enum name. With no module given, that is sought in the probed
// object, or in the kernel where there is none.
class Globals {
 public:
  Globals(target::Target& target, target::Object* probed, const target::Site* site)
      : target_(target), probed_(probed), site_(site) {}

  // The object at `address`.
  Place cast(Expr address, const std::string& type, std::string_view modules) const;
  // `name` is "variable" or "variable@file". For its address alone, a symbol will do.
  Place variable(const std::string& name, std::string_view modules, bool address_only) const;
  std::int64_t constant(const std::string& name) const;
  // Outside a probe on code, the traced programs are asked too.
  std::int64_t enumerator(const std::string& name) const;
  // "struct x" and the like, in a module or else wherever enumerator() would look.
  target::Type type(const std::string& name, const std::string& module) const;

 private:
  struct Source {
    target::Object* object;
    Space space;
  };

  target::Object& home() const { return probed_ != nullptr ? *probed_ : target_.kernel(); }
  template <typename Find>
  auto search_near(const std::string& what, Find find) const;
  template <typename Find>
  Place search(std::string_view modules, const std::string& what, Find find) const;
  Source source(std::string_view module) const;

  target::Target& target_;
  target::Object* probed_;
  const target::Site* site_;
};

}  // namespace tapvm::probes
