// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "loader/events/event.hpp"
#include "loader/stacks/code_file.hpp"
#include "loader/stacks/perf_map.hpp"

namespace tapvm::loader {

// Keeps each text once, for as long as it lives.
class Texts {
 public:
  std::string_view kept(std::string text) { return *all_.insert(std::move(text)).first; }

 private:
  std::unordered_set<std::string> all_;
};

struct NamedFrame {
  std::string_view frame;
  Stack::Place place;
};

// Marks a frame as one that was left by its frame pointer.
void mark_as_guessed(Stack& stack, std::size_t frame);

struct FoundSymbol {
  std::string name;          // Empty if there is none.
  std::uint64_t offset = 0;  // Of the place, within it.
};

// What it takes to name the frames in a file.
struct KnownFile {
  std::string path;
  std::string build_id{};
  Table symbols{};
  DebugInfo debug_info{};
  // These are set instead for code with no file. Its frames have the low half of their addresses.
  std::unique_ptr<PerfMap> made_code{};
  std::uint64_t made_code_base = 0;

  FoundSymbol symbol_at(std::uint32_t offset, bool is_caller) const;
  // The function at a place in a file, and then those that are inlined there.
  std::vector<NamedFrame> frames_at(std::uint32_t offset, bool is_caller, bool with_lines,
                                    Texts& texts);
};

}  // namespace tapvm::loader
