// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/base/json.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "loader/base/text.hpp"

namespace tapvm::loader {

namespace {

constexpr std::string_view kExactSuffix = "_base64";

// Controls would act on a terminal, and some readers take U+0085, U+2028 and U+2029 to end a line.
bool needs_escape(char32_t code) {
  return code < ' ' || (code >= 0x7f && code < 0xa0) || code == 0x2028 || code == 0x2029;
}

// False if any byte had to be replaced.
bool append_quoted(std::string& json, std::string_view text) {
  const auto is_plain = [](char byte) {
    return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
  };
  bool exact = true;
  json += '"';
  while (!text.empty()) {
    const auto plain =
        static_cast<std::size_t>(std::ranges::find_if_not(text, is_plain) - text.begin());
    json.append(text.data(), plain);
    text.remove_prefix(plain);
    if (text.empty()) break;
    const auto [code, length] = first_character(text);
    if (length == 0) {
      json += "\\ufffd";
      exact = false;
    } else if (code == '"' || code == '\\') {
      json += {'\\', text[0]};
    } else if (code == '\n' || code == '\t') {
      json += code == '\n' ? "\\n" : "\\t";
    } else if (needs_escape(code)) {
      json += fmt::format("\\u{:04x}", static_cast<unsigned>(code));
    } else {
      json += text.substr(0, length);
    }
    text.remove_prefix(length != 0 ? length : 1);
  }
  json += '"';
  return exact;
}

bool append_base64(std::string& json, std::string_view bytes) {
  constexpr char kDigits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  json += '"';
  for (std::size_t at = 0; at < bytes.size(); at += 3) {
    const std::string_view group = bytes.substr(at, 3);
    std::uint32_t bits = 0;
    for (std::size_t i = 0; i < group.size(); ++i) {
      bits |= std::uint32_t{static_cast<unsigned char>(group[i])} << (16 - 8 * i);
    }
    for (std::size_t i = 0; i < 4; ++i) {
      json += i <= group.size() ? kDigits[bits >> (18 - 6 * i) & 63] : '=';
    }
  }
  json += '"';
  return true;
}

using AppendText = bool (*)(std::string&, std::string_view);

bool append_value(std::string& json, const ScriptValue& value, AppendText append_text) {
  if (const auto* text = std::get_if<std::string_view>(&value)) return append_text(json, *text);
  json += std::to_string(std::get<std::int64_t>(value));
  return true;
}

bool append_list(std::string& json, std::span<const ScriptValue> values, AppendText append_text) {
  bool exact = true;
  json += '[';
  for (const ScriptValue& value : values) {
    if (&value != values.data()) json += ',';
    exact &= append_value(json, value, append_text);
  }
  json += ']';
  return exact;
}

}  // namespace

std::string json_string(std::string_view text) {
  std::string json;
  append_quoted(json, text);
  return json;
}

void JsonObject::start(std::string_view name, std::string_view suffix) {
  fields_.append(fields_.empty() ? "\"" : ",\"").append(name).append(suffix).append("\":");
}

JsonObject& JsonObject::text(std::string_view name, std::string_view text) {
  return value(name, text);
}

JsonObject& JsonObject::number(std::string_view name, std::int64_t number) {
  return value(name, number);
}

JsonObject& JsonObject::count(std::string_view name, std::uint64_t count) {
  return raw(name, std::to_string(count));
}

JsonObject& JsonObject::thousandths(std::string_view name, std::uint64_t number) {
  return raw(name, fmt::format("{}.{:03}", number / 1000, number % 1000));
}

JsonObject& JsonObject::value(std::string_view name, const ScriptValue& value) {
  start(name);
  if (append_value(fields_, value, append_quoted)) return *this;
  start(name, kExactSuffix);
  append_value(fields_, value, append_base64);
  return *this;
}

JsonObject& JsonObject::list(std::string_view name, std::span<const ScriptValue> values) {
  start(name);
  if (append_list(fields_, values, append_quoted)) return *this;
  start(name, kExactSuffix);
  append_list(fields_, values, append_base64);
  return *this;
}

JsonObject& JsonObject::raw(std::string_view name, std::string_view json) {
  start(name);
  fields_ += json;
  return *this;
}

JsonObject& JsonObject::truth(std::string_view name, bool truth) {
  return raw(name, truth ? "true" : "false");
}

JsonObject& JsonObject::null(std::string_view name) {
  return raw(name, "null");
}

JsonObject& JsonObject::object(std::string_view name, const JsonObject& object) {
  return raw(name, object.str());
}

JsonObject& JsonObject::objects(std::string_view name, std::span<const JsonObject> objects) {
  raw(name, "[");
  for (const JsonObject& each : objects) {
    fields_.append(&each == objects.data() ? "" : ",").append(each.str());
  }
  fields_ += ']';
  return *this;
}

}  // namespace tapvm::loader
