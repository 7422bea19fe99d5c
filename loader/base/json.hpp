// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "loader/base/value.hpp"

namespace tapvm::loader {

// `text` as a JSON string. Each byte that is not UTF-8 becomes U+FFFD.
std::string json_string(std::string_view text);

// Builds one object. Any bytes may be given: a field whose text is not UTF-8 is followed by
// NAME_base64, which holds it exactly. A name must need no escapes.
class JsonObject {
 public:
  JsonObject() = default;
  explicit JsonObject(std::string_view type) { text("type", type); }

  JsonObject& text(std::string_view name, std::string_view text);
  JsonObject& number(std::string_view name, std::int64_t number);
  JsonObject& count(std::string_view name, std::uint64_t count);
  // The number divided by 1000, exactly.
  JsonObject& thousandths(std::string_view name, std::uint64_t number);
  JsonObject& value(std::string_view name, const ScriptValue& value);
  JsonObject& list(std::string_view name, std::span<const ScriptValue> values);
  JsonObject& truth(std::string_view name, bool truth);
  JsonObject& null(std::string_view name);
  JsonObject& object(std::string_view name, const JsonObject& object);
  JsonObject& objects(std::string_view name, std::span<const JsonObject> objects);

  std::string str() const { return '{' + fields_ + '}'; }
  std::string line() const { return '{' + fields_ + "}\n"; }

 private:
  void start(std::string_view name, std::string_view suffix = {});
  JsonObject& raw(std::string_view name, std::string_view json);

  std::string fields_;
};

}  // namespace tapvm::loader
