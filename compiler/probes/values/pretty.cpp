// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/probes/values/pretty.hpp"

#include <utility>

#include "compiler/syntax/build.hpp"
#include "compiler/target/model/type_walk.hpp"

namespace tapvm::probes {
namespace {

using target::TypeKind;

constexpr std::size_t kValuesPerFormat = 32;
// Enough to fill several kilobytes; `$task$$` has thousands.
constexpr std::size_t kMostValues = 512;

bool is_character(target::Type type) {
  return type.stripped()->kind == TypeKind::Integer && type.stripped()->is_character;
}

// A pointer to characters, or an array of them.
bool is_string(target::Type type) {
  const target::Type bare = type.stripped();
  return (bare->kind == TypeKind::Pointer || bare->kind == TypeKind::Array) &&
         is_character(bare->target);
}

bool leads_somewhere(target::Type type) {
  if (type.stripped()->kind != TypeKind::Pointer || is_string(type)) return false;
  return type.stripped()->target.size() != 0;
}

Expr real_text(Expr bits) {
  constexpr std::int64_t kPlaces = 6;
  return build::call("fp_to_string", build::list(std::move(bits), build::number(kPlaces)));
}

// Prints a value without following its pointers.
class Printer {
 public:
  Printer(Reader& reader, bool deep) : reader_(reader), deep_(deep) {}

  Expr run(Place place) {
    if (!is_scalar(place.type)) reader_.pin(place);
    print(place, 0);
    return text_.finish();
  }

 private:
  void print(const Place& place, unsigned depth) {
    walk_.visit(depth);
    const bool is_array = place.type.stripped()->kind == TypeKind::Array;
    if ((is_array || is_record(place.type)) && depth > 0 && !deep_) {
      text_.add(is_array ? "[...]" : "{...}");
    } else if (!place.is_available()) {
      text_.add("?");
    } else if (is_record(place.type)) {
      record(place, depth);
    } else if (is_array) {
      array(place, depth);
    } else if (is_scalar(place.type)) {
      scalar(place);
    } else if (is_real(place.type)) {
      text_.add("%s", real_text(reader_.value(place)));
    } else {
      text_.add("?");
    }
  }

  void record(const Place& place, unsigned depth) {
    const char* separator = "";
    text_.add("{");
    for (const target::Member& member : place.type.resolved()->members) {
      if (member.name.empty() && !is_record(member.type)) continue;
      text_.add(std::exchange(separator, ", "));
      if (text_.values() >= kMostValues) {
        text_.add("...");
        break;
      }
      if (!member.name.empty()) {
        text_.add("." + member.name + "=");
      } else {
        text_.add(member.type.stripped()->kind == TypeKind::Union ? "<union>=" : "<class>=");
      }
      print(place.part(member), depth + 1);
    }
    text_.add("}");
  }

  void array(Place place, unsigned depth) {
    if (is_string(place.type) && place.kind == Place::Kind::kMemory) {
      const std::uint64_t count = place.type.stripped()->count;
      string(place, count > 1 ? static_cast<std::int64_t>(count) : -1);
      return;
    }
    while (place.type.stripped()->kind == TypeKind::Array) {
      walk_.visit(++depth);
      place.type = place.type.stripped()->target;
    }
    text_.add("[");
    print(place, depth);
    text_.add(", ...]");
  }

  void scalar(const Place& place) {
    if (is_string(place.type)) {
      string(place, -1);
    } else if (place.type.stripped()->kind == TypeKind::Pointer) {
      text_.add("%p", reader_.value(place));
    } else if (is_character(place.type) && place.bit_size == 0) {
      text_.add("'%#c'", reader_.value(place));
    } else {
      text_.add(place.type.resolved()->is_signed ? "%i" : "%u", reader_.value(place));
    }
  }

  void string(const Place& place, std::int64_t most) {
    text_.add("%s", build::call("__pretty_string",
                                build::list(reader_.value(place), build::number(most))));
  }

  Reader& reader_;
  bool deep_;
  Text text_;
  target::TypeWalk walk_;
};

}  // namespace

void Text::add(std::string_view literal) {
  for (const char character : literal) format_.append(character == '%' ? 2 : 1, character);
}

void Text::add(std::string_view conversion, Expr value) {
  if (arguments_.size() == kValuesPerFormat) flush();
  format_ += conversion;
  arguments_.push_back(std::move(value));
  ++values_;
}

void Text::flush() {
  Expr part = build::sprintf(std::exchange(format_, {}), std::exchange(arguments_, {}));
  done_ = done_.present() ? build::binary(Op::kConcatenate, std::move(done_), std::move(part))
                          : std::move(part);
}

Expr Text::finish() {
  if (format_.empty() && !done_.present()) return build::string("");
  flush();
  return std::move(done_);
}

Expr pretty(Reader& reader, Place place, bool deep) {
  if (!leads_somewhere(place.type) || !place.is_available()) {
    return Printer(reader, deep).run(std::move(place));
  }
  // A pointer that leads nowhere prints as ERROR, and the handler goes on.
  Place object = reader.pointee(std::move(place));
  reader.pin(object);
  Expr readable = build::call(
      "__readable",
      build::list(object.base, build::number(static_cast<std::int64_t>(object.type.size())),
                  build::number(object.space == Space::kUser ? 1 : 0)));
  Reader inner = reader.branch();
  Expr text = inner.finish(pretty(inner, std::move(object), deep));
  return build::ternary(std::move(readable), std::move(text), build::string("ERROR"));
}

Expr pretty_list(const Reader& reader, const std::vector<target::Variable>& variables,
                 unsigned dollars, Space space) {
  Text text;
  const char* separator = "";
  for (const target::Variable& variable : variables) {
    text.add(std::exchange(separator, " ") + variable.name + "=");
    Place place = Place::of(variable, variable.name, space);
    Reader own = reader.branch();
    if (!place.is_available()) {
      text.add("?");
    } else if (dollars != 0) {
      text.add("%s", own.finish(pretty(own, std::move(place), dollars > 1)));
    } else if (is_scalar(place.type)) {
      text.add("%#x", own.finish(own.value(std::move(place))));
    } else if (is_real(place.type)) {
      text.add("%s", real_text(own.finish(own.value(std::move(place)))));
    } else if (is_record(place.type)) {
      text.add("{...}");
    } else {
      text.add(place.type.stripped()->kind == TypeKind::Array ? "[...]" : "?");
    }
  }
  return text.finish();
}

}  // namespace tapvm::probes
