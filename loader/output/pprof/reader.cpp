// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/output/pprof/reader.hpp"

#include <algorithm>
#include <map>

#include "loader/base/failure.hpp"
#include "loader/events/frame_names.hpp"
#include "loader/output/pprof/proto.hpp"

namespace tapvm::loader {

namespace {

// Far more than tapvm writes. A small file could otherwise stand for endless frames.
constexpr std::size_t kMostFramesInSample = 1 << 16;

class PprofReader {
 public:
  explicit PprofReader(std::string_view bytes)
      : profile_(bytes),
        strings_(profile_.all_bytes(pprof::profile::kString)),
        mappings_(by_id(pprof::profile::kMapping)),
        functions_(by_id(pprof::profile::kFunction)) {
    for (const auto& [id, location] : by_id(pprof::profile::kLocation)) {
      locations_[id] = frames_of(location);
    }
  }

  void give_measure(EventSink& sink) const {
    const std::vector<std::string_view> types = profile_.all_bytes(pprof::profile::kSampleType);
    if (types.empty()) throw Failure("it does not say what it measures");
    const auto period = static_cast<std::int64_t>(profile_.number(pprof::profile::kPeriod));
    const ProtoFields type(period != 0 ? types.back() : types.front());
    std::string what(text(type, pprof::value_type::kType));
    std::ranges::replace(what, '_', ' ');
    const auto duration = static_cast<std::int64_t>(profile_.number(pprof::profile::kDuration));
    sink.take({Record{kMeasureRecord,
                      {{"what", what},
                       {"unit", period != 0 ? "samples" : text(type, pprof::value_type::kUnit)},
                       {"period_ns", period},
                       {"duration_ns", duration}},
                      {}}});
  }

  void give_stacks(EventSink& sink) const {
    for (const std::string_view bytes : profile_.all_bytes(pprof::profile::kSample)) {
      const ProtoFields sample(bytes);
      Stack stack{{}, sample.number(pprof::sample::kValue), {}};
      const std::string_view process = label(sample, "process");
      const std::string name = frame_shown_as(process);
      stack.starts_with_process = !process.empty();
      if (stack.starts_with_process) stack.add(name, {});
      std::vector<std::uint64_t> ids = sample.numbers(pprof::sample::kLocationId);
      std::ranges::reverse(ids);
      for (const std::uint64_t id : ids) {
        for (const auto& [frame, place] : with_id(locations_, id)) stack.add(frame, place);
        if (stack.frames.size() > kMostFramesInSample) throw Failure("a stack has no end");
      }
      sink.take({std::move(stack), label(sample, "host")});
    }
  }

 private:
  using Frames = std::vector<std::pair<std::string, Stack::Place>>;

  // Each kind of message that has an id has it first.
  std::map<std::uint64_t, ProtoFields> by_id(unsigned field) const {
    std::map<std::uint64_t, ProtoFields> all;
    for (const std::string_view bytes : profile_.all_bytes(field)) {
      const ProtoFields message(bytes);
      all.emplace(message.number(pprof::location::kId), message);
    }
    return all;
  }

  template <typename Item>
  static const Item& with_id(const std::map<std::uint64_t, Item>& items, std::uint64_t id) {
    const auto found = items.find(id);
    if (found == items.end()) throw Failure("it refers to something that it does not have");
    return found->second;
  }

  std::string_view text(const ProtoFields& message, unsigned field) const {
    const std::uint64_t index = message.number(field);
    if (index >= strings_.size()) throw Failure("it refers to a string that it does not have");
    return strings_[static_cast<std::size_t>(index)];
  }

  std::string_view label(const ProtoFields& sample, std::string_view key) const {
    for (const std::string_view bytes : sample.all_bytes(pprof::sample::kLabel)) {
      const ProtoFields each(bytes);
      if (text(each, pprof::label::kKey) == key) return text(each, pprof::label::kText);
    }
    return {};
  }

  Stack::Place place_of(const ProtoFields& location) const {
    const std::uint64_t id = location.number(pprof::location::kMappingId);
    if (id == 0) return {};
    using namespace pprof::mapping;
    const ProtoFields& mapping = with_id(mappings_, id);
    Stack::Place place{text(mapping, kPath), text(mapping, kBuildId),
                       location.number(pprof::location::kAddress)};
    if (!place.file.starts_with('['))
      place.offset += mapping.number(kOffset) - mapping.number(kStart);
    return place;
  }

  Frames frames_of(const ProtoFields& location) const {
    Stack::Place place = place_of(location);
    std::vector<std::string_view> lines = location.all_bytes(pprof::location::kLine);
    if (lines.empty()) return {{frame_of_file(place.file), place}};
    std::ranges::reverse(lines);
    Frames frames;
    for (const std::string_view bytes : lines) {
      const ProtoFields line(bytes);
      const ProtoFields& function = with_id(functions_, line.number(pprof::line::kFunctionId));
      std::string frame = frame_shown_as(text(function, pprof::function::kName));
      if (place.file == kKernelFile) frame += kKernelSuffix;
      if (text(function, pprof::function::kSystemName).ends_with(kGuessedSuffix))
        frame += kGuessedSuffix;
      place.source = text(function, pprof::function::kFileName);
      place.line = static_cast<std::uint32_t>(line.number(pprof::line::kNumber));
      place.has_name = true;
      place.is_inlined = !frames.empty();
      frames.emplace_back(std::move(frame), place);
    }
    return frames;
  }

  ProtoFields profile_;
  std::vector<std::string_view> strings_;
  std::map<std::uint64_t, ProtoFields> mappings_;
  std::map<std::uint64_t, ProtoFields> functions_;
  std::map<std::uint64_t, Frames> locations_;
};

}  // namespace

void read_pprof(std::string_view bytes, EventSink& sink) {
  const PprofReader reader(bytes);
  reader.give_measure(sink);
  reader.give_stacks(sink);
}

}  // namespace tapvm::loader
