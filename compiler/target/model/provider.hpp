// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "compiler/target/model/debug_info.hpp"
#include "compiler/target/model/symbol_table.hpp"
#include "compiler/target/model/type_table.hpp"

namespace tapvm::target {

class Binary;

/// A part that is made when it is first needed, or that is absent. Copies share it.
template <typename T>
class Lazy {
 public:
  Lazy() = default;
  explicit Lazy(std::function<std::shared_ptr<T>()> make) : make_(std::move(make)) {}

  explicit operator bool() const { return static_cast<bool>(make_); }
  const std::shared_ptr<T>& shared() {
    if (!*value_) *value_ = make_();
    return *value_;
  }
  /// Adds a step to the making, unless the part is absent.
  void when_made(std::function<void(T&)> step) {
    if (!make_) return;
    make_ = [make = make_, step = std::move(step)] {
      std::shared_ptr<T> value = make();
      step(*value);
      return value;
    };
  }
  T& operator*() { return *shared(); }
  T* operator->() { return &**this; }

 private:
  std::function<std::shared_ptr<T>()> make_;
  std::shared_ptr<std::shared_ptr<T>> value_ = std::make_shared<std::shared_ptr<T>>();
};

struct Prototype {
  Type result;
  std::vector<Variable> parameters;  ///< Not yet located.
  std::uint32_t unit = 0;            ///< The same for all that one file defined; maybe for more.
};

/// What BTF knows beyond types: declarations by name, without addresses.
class Declarations {
 public:
  Declarations() = default;
  Declarations(const Declarations&) = delete;
  Declarations& operator=(const Declarations&) = delete;
  virtual ~Declarations() = default;

  /// One for each file that defined it, even if the code there was inlined or overridden.
  virtual std::vector<Prototype> functions(std::string_view name) = 0;
  virtual std::optional<Type> variable(std::string_view name) = 0;
};

/// The parts that one source supplies for one object.
struct Provider {
  Source source = Source::Symbols;
  std::string origin;  ///< The file that answers.
  std::vector<std::uint8_t> build_id;
  std::string advice;              ///< Where better sources were sought, and how to get one.
  bool is_layout_used = false;     ///< See Target::layouts_used().
  std::shared_ptr<Binary> binary;  ///< Only for a program.
  Lazy<SymbolTable> symbols;
  Lazy<TypeTable> types;
  Lazy<DebugInfo> debug_info;
  Lazy<Declarations> declarations;
  /// The routine whose variables were read last: the next question is likely about it too.
  std::optional<std::pair<Routine, Frame>> recent;
};

}  // namespace tapvm::target
