// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// A script's output as values. An event points into its maker's memory, and lasts for one call.
// Each has the `text` that --format=text shows for it.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "loader/base/message.hpp"
#include "loader/base/value.hpp"

namespace tapvm::loader {

// Any piece of text, which need not be whole lines.
struct Print {
  enum class Role : std::uint8_t {
    kMayHoldStacks,  // Its script has no other way to give them.
    kPlain,
    kHeading,  // Not the script's, and of use only in text.
  };

  std::string_view text;
  Role role = Role::kMayHoldStacks;
  std::uint32_t cpu = 0;  // Known only to a sink that separates CPUs.
};

struct Record {
  struct Field {
    std::string_view name;
    ScriptValue value;
  };

  struct List {
    std::string_view name;
    std::vector<ScriptValue> values;
  };

  std::string_view name;
  std::vector<Field> fields;
  std::string_view text;
  std::optional<List> list{};  // One more field.

  // 0 or "" if there is no such field of that type.
  template <typename Value>
  Value field(std::string_view wanted) const {
    for (const Field& each : fields) {
      const Value* value = std::get_if<Value>(&each.value);
      if (value != nullptr && each.name == wanted) return *value;
    }
    return {};
  }
};

// The records that formats act on. The tapset prints them, and doc/output.md has their fields.
inline constexpr std::string_view kMeasureRecord = "stack_measure";
inline constexpr std::string_view kTimelineRecord = "timeline";
inline constexpr std::string_view kReportRecord = "report_time";

struct Stack {
  // Where a frame's code is.
  struct Place {
    std::string_view file{};  // A path, or a name in brackets. Empty if the frame is not code.
    std::string_view build_id{};
    std::uint64_t offset = 0;  // In the file. For the kernel, and code with no file, the address.
    std::string_view source{};
    std::uint32_t line = 0;
    bool has_name = false;
    bool is_inlined = false;  // Into the frame before it.
  };

  std::vector<std::string_view> frames;  // From the outermost, each as a folded line has it.
  std::uint64_t weight = 0;
  std::string_view text;
  std::vector<Place> places{};  // One for each frame, or none.
  bool starts_with_process = false;
  // Names that nobody else keeps, since a program that makes code can go on making new ones.
  std::vector<std::shared_ptr<const std::string>> own_names{};

  std::string_view own(std::string name) {
    return *own_names.emplace_back(std::make_shared<const std::string>(std::move(name)));
  }

  void add(std::string_view frame, const Place& place) {
    frames.push_back(frame);
    places.push_back(place);
  }
};

// A scalar, or one element of an array, that the script left unread.
struct GlobalValue {
  struct Statistics {
    std::int64_t count = 0, min = 0, max = 0, sum = 0, average = 0;
  };

  std::string_view name;
  std::vector<ScriptValue> keys;
  ScriptValue value;  // For an aggregate, its sum.
  std::optional<Statistics> statistics;
  std::string_view text;
  // If any key is a backtrace, one for each key. Those of the other keys have no frames.
  std::vector<Stack> key_stacks{};
};

struct Histogram {
  struct Bucket {
    std::optional<std::int64_t> min;  // Inclusive. Nothing for an open end.
    std::optional<std::int64_t> max;
    std::uint64_t count = 0;
  };

  std::string_view name;
  std::vector<ScriptValue> keys;
  bool is_linear = false;
  std::vector<Bucket> buckets;  // Those that are not empty, in rising order.
  std::string_view text;
};

// A probe in the report of -t.
struct Timing {
  std::string_view probe;
  std::string_view from;
  SourcePosition position;
  std::uint64_t hits = 0, min_ns = 0, average_ns = 0, max_ns = 0;
  std::string_view engine;
  std::string_view text;
};

// A finding of --check.
struct Check {
  std::string_view group;
  std::string_view name;
  bool is_met = false;
  bool is_fatal = false;
  std::string_view detail;
  std::string_view cure;
  std::string_view text;
};

struct Event {
  // A link numbers the kinds by their place here, so new ones go last.
  using Body = std::variant<Print, Record, GlobalValue, Histogram, Stack, Timing, Check>;

  Body body;
  std::string_view host{};  // The device of --remote, where the output is to name it.

  // Null unless it is a record of that name.
  const Record* record(std::string_view name) const {
    const auto* found = std::get_if<Record>(&body);
    return found != nullptr && found->name == name ? found : nullptr;
  }

  std::string_view text() const {
    return std::visit([](const auto& each) { return each.text; }, body);
  }
};

}  // namespace tapvm::loader
