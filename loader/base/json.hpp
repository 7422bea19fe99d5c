// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <variant>

namespace tapvm::loader {

// `text` as a JSON string. Each byte that is not UTF-8 becomes U+FFFD.
std::string json_string(std::string_view text);

using JsonValue = std::variant<std::int64_t, std::uint64_t, std::string_view>;

// Builds one object. Any bytes may be given: a field whose text is not UTF-8 is followed by
// NAME_base64, which holds it exactly.
class JsonObject {
 public:
  JsonObject() = default;
  explicit JsonObject(std::string_view type) { text("type", type); }

  JsonObject& text(std::string_view name, std::string_view text);
  JsonObject& number(std::string_view name, std::int64_t number);
  JsonObject& count(std::string_view name, std::uint64_t count);
  JsonObject& value(std::string_view name, const JsonValue& value);
  JsonObject& list(std::string_view name, std::span<const JsonValue> values);
  // `json` must be valid.
  JsonObject& raw(std::string_view name, std::string_view json);
  JsonObject& add(const JsonObject& more);

  std::string str() const { return '{' + fields_ + '}'; }
  std::string line() const { return '{' + fields_ + "}\n"; }

 private:
  void start(std::string_view name, std::string_view suffix = {});

  std::string fields_;
};

// "FILE:LINE:COLUMN" as the fields file, line and column; anything else as none.
JsonObject position_fields(std::string_view position);

}  // namespace tapvm::loader
