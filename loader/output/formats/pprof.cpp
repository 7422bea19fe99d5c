// SPDX-License-Identifier: GPL-2.0-or-later
// A message's fields may come in any order, so each sample is written at once. The reader adds up
// those that are alike.
#include <algorithm>
#include <array>
#include <cctype>
#include <chrono>
#include <map>
#include <optional>
#include <span>
#include <unordered_map>

#include "loader/base/text.hpp"
#include "loader/events/frame_names.hpp"
#include "loader/output/formats/formats.hpp"
#include "loader/output/formats/gzip.hpp"
#include "loader/output/formats/stack_format.hpp"
#include "loader/output/pprof/proto.hpp"

namespace tapvm::loader {

namespace {

// Gives the messages of one profile their ids, and writes each before it is first used.
class PprofProfile {
 public:
  explicit PprofProfile(const Measure& measure)
      : period_ns_(static_cast<std::uint64_t>(std::max<std::int64_t>(measure.period_ns, 0))) {
    string_id("");
    std::string type = measure.what.empty() ? "events" : parts_of_frame(measure.what).name;
    for (char& letter : type) {
      letter =
          letter == ' ' ? '_' : static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    }
    if (period_ns_ == 0) {
      out_.message(pprof::profile::kSampleType,
                   value_type(type, measure.unit.empty() ? "count" : measure.unit));
      return;
    }
    out_.message(pprof::profile::kSampleType, value_type("samples", "count"));
    const Proto time = value_type(type, "nanoseconds");
    out_.message(pprof::profile::kSampleType, time)
        .message(pprof::profile::kPeriodType, time)
        .number(pprof::profile::kPeriod, period_ns_);
  }

  void add(const Stack& stack, std::string_view host) {
    if (stack.frames.empty()) return add({{kNoStackFrame}, stack.weight, {}}, host);
    Proto sample;
    const auto label = [&](std::string_view key, std::string_view value) {
      sample.message(pprof::sample::kLabel, Proto()
                                                .number(pprof::label::kKey, string_id(key))
                                                .number(pprof::label::kText, string_id(value)));
    };
    const std::size_t first = stack.starts_with_process && stack.frames.size() > 1 ? 1 : 0;
    const bool has_places = stack.places.size() == stack.frames.size();
    const std::vector<Stack::Place> nowhere(has_places ? 0 : stack.frames.size());
    const std::span places(has_places ? stack.places : nowhere);
    for (std::size_t end = stack.frames.size(), start = 0; end > first; end = start) {
      for (start = end - 1; start > first && places[start].is_inlined;) --start;
      sample.number(pprof::sample::kLocationId,
                    location_id(std::span(stack.frames).subspan(start, end - start),
                                places.subspan(start, end - start)));
    }
    const std::uint64_t weight = std::min<std::uint64_t>(stack.weight, INT64_MAX);
    sample.number(pprof::sample::kValue, weight);
    if (period_ns_ != 0)
      sample.number(pprof::sample::kValue, std::min(weight, INT64_MAX / period_ns_) * period_ns_);
    if (first != 0) label("process", parts_of_frame(stack.frames.front()).name);
    if (!host.empty()) label("host", host);
    const auto is_guessed = [](std::string_view frame) { return frame.ends_with(kGuessedSuffix); };
    if (std::ranges::any_of(stack.frames, is_guessed)) label("unwinding", "inexact");
    out_.message(pprof::profile::kSample, sample);
  }

  void finish(const Measure& measure) {
    for (const auto& [file, mapping] : mappings_) add_mapping(file, mapping);
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    const std::int64_t start = now / std::chrono::nanoseconds(1) - measure.duration_ns;
    out_.number(pprof::profile::kTime, static_cast<std::uint64_t>(start));
    out_.number(pprof::profile::kDuration, static_cast<std::uint64_t>(measure.duration_ns));
  }

  // What has been written since the last call.
  Proto take() { return std::exchange(out_, {}); }

 private:
  // A file is at other addresses in each process, so it is given one place for them all.
  struct Mapping {
    std::uint64_t id = 0;
    std::uint64_t base = 0;
    std::uint64_t lowest = UINT64_MAX;
    std::uint64_t highest = 0;
    bool has_names = false;
    bool has_lines = false;
  };

  using FileIds = std::pair<std::uint64_t, std::uint64_t>;  // Its path's and its build id's.

  static constexpr std::size_t kMostLocations = sizeof(long) == 8 ? 1 << 17 : 1 << 13;
  static constexpr std::uint64_t kPageSize = 4096;

  // Protocol buffers want UTF-8.
  std::uint64_t string_id(std::string_view text) {
    const auto [known, is_new] = strings_.try_emplace(std::string(text), strings_.size());
    if (is_new) out_.bytes(pprof::profile::kString, printable(text));
    return known->second;
  }

  Proto value_type(std::string_view type, std::string_view unit) {
    return Proto()
        .number(pprof::value_type::kType, string_id(type))
        .number(pprof::value_type::kUnit, string_id(unit));
  }

  std::uint64_t function_id(std::string_view frame, std::string_view source) {
    const std::uint64_t name = string_id(parts_of_frame(frame).name);
    // The mark stays where pprof does not show it, for --symbolize.
    const std::uint64_t marked = frame.ends_with(kGuessedSuffix) ? string_id(frame) : 0;
    const std::uint64_t file = string_id(source);
    const auto [known, is_new] =
        functions_.try_emplace({name, marked, file}, functions_.size() + 1);
    if (is_new) {
      using namespace pprof::function;
      Proto function;
      function.number(kId, known->second).number(kName, name).number(kSystemName, marked);
      out_.message(pprof::profile::kFunction, function.number(kFileName, file));
    }
    return known->second;
  }

  Mapping& mapping_of(const Stack::Place& place) {
    const FileIds file(string_id(place.file), string_id(place.build_id));
    const auto [known, is_new] = mappings_.try_emplace(file);
    Mapping& mapping = known->second;
    if (is_new) {
      mapping.id = mappings_.size();
      mapping.base = place.file.starts_with('[') ? 0 : mapping.id << 32;
    }
    mapping.lowest = std::min(mapping.lowest, place.offset);
    mapping.highest = std::max(mapping.highest, place.offset);
    mapping.has_names |= place.has_name;
    mapping.has_lines |= place.line != 0;
    return mapping;
  }

  // For a function, and then those that are inlined into it.
  std::uint64_t location_id(std::span<const std::string_view> frames,
                            std::span<const Stack::Place> places) {
    Proto location;
    const bool is_code = !places.front().file.empty();
    if (is_code) {
      const Mapping& mapping = mapping_of(places.front());
      location.number(pprof::location::kMappingId, mapping.id)
          .number(pprof::location::kAddress, mapping.base + places[0].offset);
    }
    for (std::size_t i = frames.size(); i-- != 0;) {
      const bool is_bare = !places[i].has_name && !frames[i].ends_with(kGuessedSuffix);
      if (is_code && frames.size() == 1 && is_bare) continue;
      location.message(pprof::location::kLine, Proto()
                                                   .number(pprof::line::kFunctionId,
                                                           function_id(frames[i], places[i].source))
                                                   .number(pprof::line::kNumber, places[i].line));
    }
    // One that is forgotten is only written again.
    if (locations_.size() == kMostLocations) locations_.clear();
    const auto [known, is_new] = locations_.try_emplace(location.str(), location_count_ + 1);
    if (is_new)
      out_.message(pprof::profile::kLocation,
                   location.number(pprof::location::kId, ++location_count_));
    return known->second;
  }

  // pprof seeks the file of one that has no names, by its build id.
  void add_mapping(FileIds file, const Mapping& mapping) {
    const std::uint64_t start = mapping.lowest / kPageSize * kPageSize;
    Proto message;
    message.number(pprof::mapping::kId, mapping.id)
        .number(pprof::mapping::kStart, mapping.base + start)
        .number(pprof::mapping::kLimit,
                mapping.base + mapping.highest / kPageSize * kPageSize + kPageSize)
        .number(pprof::mapping::kOffset, mapping.base != 0 ? start : 0)
        .number(pprof::mapping::kPath, file.first)
        .number(pprof::mapping::kBuildId, file.second)
        .number(pprof::mapping::kHasNames, mapping.has_names ? 1 : 0);
    for (const unsigned field :
         {pprof::mapping::kHasFiles, pprof::mapping::kHasLines, pprof::mapping::kHasInlined}) {
      message.number(field, mapping.has_lines ? 1 : 0);
    }
    out_.message(pprof::profile::kMapping, message);
  }

  std::uint64_t period_ns_;
  Proto out_;
  std::unordered_map<std::string, std::uint64_t> strings_;
  std::map<std::array<std::uint64_t, 3>, std::uint64_t> functions_;
  std::map<FileIds, Mapping> mappings_;
  std::unordered_map<std::string, std::uint64_t> locations_;
  std::uint64_t location_count_ = 0;
};

class PprofFormat final : public StackFormat {
 public:
  using StackFormat::StackFormat;

 private:
  struct File {
    explicit File(const Measure& measure) : profile(measure) {}

    PprofProfile profile;
    Gzip gzip;
  };

  PprofProfile& profile() { return (file_ ? *file_ : file_.emplace(measure())).profile; }

  void send(bool is_last) {
    const Proto written = profile().take();
    file_->gzip.add(written.str(), is_last, [this](std::string_view bytes) { write(bytes); });
  }

  void add(const Stack& stack, std::string_view host) override {
    profile().add(stack, host);
    send(false);
  }

  void finish() override {
    profile().finish(measure());
    send(true);
    file_.reset();
  }

  std::optional<File> file_;
};

}  // namespace

std::unique_ptr<EventSink> pprof_format(std::unique_ptr<Destination> destination,
                                        Messages& messages) {
  return std::make_unique<PprofFormat>(std::move(destination), messages);
}

}  // namespace tapvm::loader
