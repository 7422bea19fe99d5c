// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/commands/tapvm/symbolize.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>
#include <map>

#include "bytecode/format/user_table.h"
#include "compiler/target/model/error.hpp"
#include "loader/base/files.hpp"
#include "loader/events/frame_names.hpp"
#include "loader/output/output.hpp"
#include "loader/output/pprof/reader.hpp"
#include "loader/stacks/known_file.hpp"

namespace tapvm::loader {

namespace {

constexpr std::size_t kLargestProfile = std::size_t{1} << 30;

// Reads the whole profile once, so that no output is made from a damaged one.
struct BuildIds final : EventSink {
  void take(const Event& event) override {
    const auto* stack = std::get_if<Stack>(&event.body);
    if (stack == nullptr) return;
    for (const Stack::Place& place : stack->places) {
      if (!place.build_id.empty()) paths[place.build_id] = place.file;
    }
  }

  std::map<std::string_view, std::string_view> paths;
};

class Symbolizer final : public EventStage {
 public:
  Symbolizer(std::unique_ptr<EventSink> next, std::map<std::string_view, KnownFile> files)
      : EventStage(std::move(next)), files_(std::move(files)) {}

  void take(const Event& event) override {
    const auto* stack = std::get_if<Stack>(&event.body);
    if (stack == nullptr) return pass(event);
    Stack named{{}, stack->weight, {}, {}, stack->starts_with_process};
    bool is_replaced = false;
    for (std::size_t i = 0; i < stack->frames.size(); ++i) {
      const Stack::Place& place = stack->places[i];
      if (!place.is_inlined) is_replaced = add_better_frames(stack->frames[i], place, named);
      if (!is_replaced) named.add(stack->frames[i], place);
    }
    pass({std::move(named), event.host});
  }

  // The build ids of the files that had frames without names, none of which has got one.
  std::vector<std::string_view> unhelped() const {
    std::vector<std::string_view> ids;
    for (const auto& [id, is_helped] : helped_) {
      if (!is_helped) ids.push_back(id);
    }
    return ids;
  }

 private:
  // False if the files say no more than the profile does.
  bool add_better_frames(std::string_view frame, const Stack::Place& place, Stack& stack) {
    std::vector<NamedFrame>& frames = by_place_[{place.build_id, place.offset}];
    if (const auto file = files_.find(place.build_id); frames.empty() && file != files_.end()) {
      frames = file->second.frames_at(static_cast<u32>(place.offset), false, true, texts_);
    }
    const bool is_better = !frames.empty() && frames.front().place.has_name && place.line == 0;
    if (!place.has_name && !place.build_id.empty()) helped_[place.build_id] |= is_better;
    if (!is_better) return false;
    const std::size_t first = stack.frames.size();
    for (const NamedFrame& each : frames) stack.add(each.frame, each.place);
    if (frame.ends_with(kGuessedSuffix)) mark_as_guessed(stack, first);
    return true;
  }

  std::map<std::string_view, KnownFile> files_;  // By build id.
  std::map<std::pair<std::string_view, std::uint64_t>, std::vector<NamedFrame>> by_place_;
  std::map<std::string_view, bool> helped_;
  Texts texts_;
};

std::vector<std::string> files_under(std::span<const std::string> places) try {
  namespace fs = std::filesystem;
  std::vector<std::string> files;
  for (const std::string& place : places) {
    if (fs::is_regular_file(place)) {
      files.push_back(fs::absolute(place));
      continue;
    }
    for (const auto& entry : fs::recursive_directory_iterator(
             fs::absolute(place), fs::directory_options::skip_permission_denied)) {
      if (is_regular_file(entry.path())) files.push_back(entry.path());
    }
  }
  return files;
} catch (const std::filesystem::filesystem_error& error) {
  throw system_failure("read " + error.path1().string(), error.code().value());
}

// Of several files with one build id, the one with the most symbols serves. A debug file is found
// through its program, since only that says where the code lies.
std::map<std::string_view, KnownFile> programs_with(const BuildIds& wanted,
                                                    std::span<const std::string> places) {
  std::map<std::string_view, KnownFile> found;
  for (const std::string& path : files_under(places)) {
    try {
      const Descriptor file = target::open_to_read(path);
      CodeFile code(file, path, {});
      const auto original = wanted.paths.find(code.build_id());
      if (original == wanted.paths.end() || !code.has_code()) continue;
      Table symbols = code.table(TVM_USER_NEEDS_SYMBOLS);
      KnownFile& best = found[original->first];
      if (symbols.bytes.size() <= best.symbols.bytes.size()) continue;
      best = {std::string(original->second), code.build_id(), std::move(symbols),
              code.debug_info()};
    } catch (const target::Error&) {
      continue;  // Most files are not programs.
    }
  }
  return found;
}

}  // namespace

int symbolize(const std::string& profile, std::span<const std::string> places, OutputOptions output,
              Messages& messages) {
  if (output.format == Format::kText) output.format = Format::kFolded;
  if (!is_of_stacks(output.format)) {
    throw Failure("--symbolize writes stacks", "give --format=folded, flamegraph or pprof");
  }
  refuse_to_overwrite(profile, output.path);
  std::string bytes = read_file(profile, kLargestProfile);
  BuildIds wanted;
  try {
    if (target::is_compressed(bytes)) bytes = target::decompress(bytes, profile);
    read_pprof(bytes, wanted);
  } catch (const std::runtime_error& error) {
    throw Failure(fmt::format("{} is not a whole pprof profile: {}", profile, error.what()),
                  "make one with --format=pprof");
  }
  std::map<std::string_view, KnownFile> files = programs_with(wanted, places);
  Symbolizer symbolizer(open_format(output, messages), std::move(files));
  read_pprof(bytes, symbolizer);
  symbolizer.close();
  for (const std::string_view id : symbolizer.unhelped()) {
    messages.warning(
        fmt::format("found no symbols for {}, whose build id is {}", wanted.paths[id], id),
        "give the unstripped file, or a folder that holds it, after the profile");
  }
  return EXIT_SUCCESS;
}

}  // namespace tapvm::loader
