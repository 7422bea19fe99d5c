// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/emit/locations.hpp"

#include <algorithm>
#include <numeric>
#include <string>
#include <tuple>

#include "compiler/diagnostics/text.hpp"

namespace tapvm::emission {
namespace {

constexpr std::size_t kLongestToken = 64;

bool is_word_character(char byte) {
  return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') ||
         (byte >= '0' && byte <= '9') || byte == '_' || byte == '$' || byte == '@';
}

// What follows "near" in a run-time error.
std::string describe_token(std::string_view text) {
  if (text.empty()) return {};
  const bool is_word = is_word_character(text.front());
  const auto ends_token = [&](char byte) {
    return is_word_character(byte) != is_word || byte <= ' ' || byte > '~';
  };
  const std::string token(text.begin(), std::find_if(text.begin(), text.end(), ends_token));
  if (token == "for" || token == "foreach" || token == "while" || token == "delete" ||
      token == "in" || token == "next" || token == "probe" || token == "try") {
    return "keyword";
  }
  return (is_word ? "identifier '" : "operator '") + token + "'";
}

// Takes locations in rising order, so that columns on one very long line are counted only once.
class Describer {
 public:
  Describer(Image& image, const SourceManager& sources) : image_(image), sources_(sources) {}

  tvm_location describe(Location location) {
    const std::string_view text = sources_.text(location.file);
    const std::string_view gap = location.file == last_.file
                                     ? text.substr(last_.offset, location.offset - last_.offset)
                                     : "\n";
    if (gap.find_first_of("\r\n") == std::string_view::npos) {
      record_.column += static_cast<u32>(count_characters(gap));
    } else {
      const Position position = sources_.position(location);
      record_.file = image_.strings.intern(position.file);
      record_.line = position.line;
      record_.column = position.column;
      record_.flags = sources_.in_library(location) ? TVM_LOCATION_LIBRARY : 0;
    }
    const std::size_t length = std::min<std::size_t>(location.length, kLongestToken);
    record_.token = image_.strings.intern(describe_token(text.substr(location.offset, length)));
    last_ = location;
    return record_;
  }

 private:
  Image& image_;
  const SourceManager& sources_;
  Location last_;
  tvm_location record_{};
};

}  // namespace

void add_locations(Image& image, const SourceManager& sources) {
  std::vector<Location> places;  // Of each record.
  std::vector<Location> in_force;
  for (u32 instruction = 0; instruction < image.origins.size(); ++instruction) {
    if (!image.origins[instruction].known()) continue;
    std::vector<Location> chain;
    if (const auto calls = image.inlined_at.find(instruction); calls != image.inlined_at.end()) {
      std::ranges::copy_if(calls->second, std::back_inserter(chain), &Location::known);
      std::ranges::reverse(chain);
    }
    chain.push_back(image.origins[instruction]);
    if (chain == in_force) continue;
    for (const Location& place : chain) {
      tvm_location& record = image.locations.emplace_back();
      record.instruction = instruction;
      record.flags = &place == &chain.back() ? 0 : TVM_LOCATION_CALL;
      places.push_back(place);
    }
    in_force = std::move(chain);
  }

  std::vector<std::size_t> by_place(places.size());
  std::iota(by_place.begin(), by_place.end(), 0);
  std::ranges::sort(by_place, {}, [&](std::size_t index) {
    return std::tuple(places[index].file, places[index].offset, index);
  });
  Describer describer(image, sources);
  for (const std::size_t index : by_place) {
    tvm_location described = describer.describe(places[index]);
    described.instruction = image.locations[index].instruction;
    described.flags |= image.locations[index].flags;
    image.locations[index] = described;
  }
}

}  // namespace tapvm::emission
