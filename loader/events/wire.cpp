// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/events/wire.hpp"

#include <algorithm>
#include <concepts>
#include <tuple>

#include "base/leb128.hpp"
#include "loader/base/failure.hpp"

namespace tapvm::loader {

namespace {

constexpr std::string_view kPrintFrames = "oph";  // In the order of Print::Role.
constexpr char kValuesFrame = 'v';
constexpr char kMessageFrame = 'w';

template <typename Given, typename Wanted>
concept Is = std::same_as<std::remove_const_t<Given>, Wanted>;

auto members(Is<Print> auto& it) {
  return std::tie(it.text);
}
auto members(Is<Record::Field> auto& it) {
  return std::tie(it.name, it.value);
}
auto members(Is<Record::List> auto& it) {
  return std::tie(it.name, it.values);
}
auto members(Is<Record> auto& it) {
  return std::tie(it.text, it.name, it.fields, it.list);
}
auto members(Is<GlobalValue::Statistics> auto& it) {
  return std::tie(it.count, it.min, it.max, it.sum, it.average);
}
auto members(Is<GlobalValue> auto& it) {
  return std::tie(it.text, it.name, it.keys, it.value, it.statistics, it.key_stacks);
}
auto members(Is<Histogram::Bucket> auto& it) {
  return std::tie(it.min, it.max, it.count);
}
auto members(Is<Histogram> auto& it) {
  return std::tie(it.text, it.name, it.keys, it.is_linear, it.buckets);
}
auto members(Is<Stack::Place> auto& it) {
  return std::tie(it.file, it.build_id, it.offset, it.source, it.line, it.has_name, it.is_inlined);
}
auto members(Is<Stack> auto& it) {
  return std::tie(it.text, it.frames, it.weight, it.places, it.starts_with_process);
}
auto members(Is<SourcePosition> auto& it) {
  return std::tie(it.file, it.line, it.column);
}
auto members(Is<Timing> auto& it) {
  return std::tie(it.text, it.probe, it.from, it.position, it.hits, it.min_ns, it.average_ns,
                  it.max_ns, it.engine);
}
auto members(Is<Check> auto& it) {
  return std::tie(it.text, it.group, it.name, it.is_met, it.is_fatal, it.detail, it.cure);
}
auto members(Is<Message::Note> auto& it) {
  return std::tie(it.text, it.position);
}
auto members(Is<Message::Totals> auto& it) {
  return std::tie(it.errors, it.skipped);
}
auto members(Is<Message> auto& it) {
  return std::tie(it.kind, it.text, it.hint, it.code, it.count, it.position, it.probe, it.notes,
                  it.totals);
}

template <typename Type>
concept Structure = requires(Type it) {
  members(it);
};

template <typename Type>
concept Number = std::integral<Type> || std::is_enum_v<Type>;

class WireWriter {
 public:
  std::string& bytes() { return bytes_; }

  void put(Number auto number) { base::append_leb128(bytes_, static_cast<std::uint64_t>(number)); }
  void put(std::string_view text) {
    put(text.size());
    bytes_ += text;
  }
  template <typename Item>
  void put(const std::vector<Item>& items) {
    put(items.size());
    for (const Item& item : items) put(item);
  }
  template <typename Item>
  void put(const std::optional<Item>& item) {
    put(item.has_value());
    if (item) put(*item);
  }
  template <typename... Kinds>
  void put(const std::variant<Kinds...>& choice) {
    put(choice.index());
    std::visit([&](const auto& chosen) { put(chosen); }, choice);
  }
  void put(const Structure auto& structure) {
    WireWriter inner;
    std::apply([&](const auto&... each) { (inner.put(each), ...); }, members(structure));
    put(std::string_view(inner.bytes_));
  }

 private:
  std::string bytes_;
};

class WireReader {
 public:
  explicit WireReader(std::string_view bytes) : rest_(bytes) {}

  std::uint64_t number() {
    const base::Leb128 number = base::first_leb128(rest_);
    if (number.length == 0) throw damaged();
    rest_.remove_prefix(number.length);
    return number.value;
  }

  template <Number Type>
  void get(Type& into) {
    into = static_cast<Type>(number());
  }
  void get(std::string_view& text) {
    const std::size_t length = size();
    text = rest_.substr(0, length);
    rest_.remove_prefix(length);
  }
  void get(std::string& text) { text = got<std::string_view>(); }
  template <typename Item>
  void get(std::vector<Item>& items) {
    for (std::size_t left = size(); left != 0; --left) items.push_back(got<Item>());
  }
  template <typename Item>
  void get(std::optional<Item>& item) {
    if (number() != 0) item = got<Item>();
  }
  void get(ScriptValue& value) {
    if (!choose(value)) throw damaged();
  }
  void get(Structure auto& structure) {
    WireReader inner(got<std::string_view>());
    // An earlier release's structure may end sooner.
    std::apply([&](auto&... each) { ((inner.rest_.empty() ? void() : inner.get(each)), ...); },
               members(structure));
  }

  template <typename Type>
  Type got() {
    Type item{};
    get(item);
    return item;
  }

  // False if what comes is none of these kinds.
  template <typename... Kinds>
  bool choose(std::variant<Kinds...>& choice) {
    std::uint64_t place = number();
    return ((place-- == 0 && (choice = got<Kinds>(), true)) || ...);
  }

 private:
  static Failure damaged() { return Failure("an event that another process sent is damaged"); }

  // Of what follows, in bytes or in items.
  std::size_t size() {
    const std::uint64_t size = number();
    if (size > rest_.size()) throw damaged();
    return static_cast<std::size_t>(size);
  }

  std::string_view rest_;
};

void append_as(char kind, std::string& bytes, const auto& item) {
  WireWriter writer;
  writer.put(item);
  append_frame(bytes, kind, writer.bytes());
}

}  // namespace

char frame_kind_of(Print::Role role) {
  return kPrintFrames[static_cast<std::size_t>(role)];
}

void append_event(std::string& bytes, const Event& event) {
  if (const auto* print = std::get_if<Print>(&event.body)) {
    return append_frame(bytes, frame_kind_of(print->role), print->text);
  }
  append_as(kValuesFrame, bytes, event.body);
}

void append_message(std::string& bytes, const Message& message) {
  append_as(kMessageFrame, bytes, message);
}

std::optional<Event> event_in(const RawFrame& frame) {
  if (const std::size_t role = kPrintFrames.find(frame.kind); role != std::string_view::npos) {
    return Event{Print{frame.text, static_cast<Print::Role>(role)}};
  }
  Event event;
  if (frame.kind != kValuesFrame || !WireReader(frame.text).choose(event.body)) return std::nullopt;
  return event;
}

std::optional<Message> message_in(const RawFrame& frame) {
  if (frame.kind != kMessageFrame) return std::nullopt;
  return WireReader(frame.text).got<Message>();
}

}  // namespace tapvm::loader
