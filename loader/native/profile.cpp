// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/native/profile.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "bytecode/format/digest.h"
#include "loader/base/text.hpp"
#include "loader/native/options.hpp"

namespace tapvm::loader {

namespace {

constexpr std::string_view kMagic = "tapvm profile ";
constexpr char kVersion[] = "1";
// In a profile, a handler is hot if it has this part of all the hits.
constexpr u64 kHotShare = 100;
constexpr char kSaveAgain[] = "save one with `tapvm-run --save-profile FILE`";

bool runs_alone(const tvm_site& site) {
  return (tvm_probe_kinds[site.kind].context & TVM_CONTEXT_ALONE) != 0;
}

std::string program_line(const Program& program) {
  return fmt::format("program {:016x}", tvm_image_digest(&program.image()));
}

void check_head(const Program& program, const std::vector<std::string>& lines,
                const std::string& name) {
  if (lines.size() < 2 || !lines[0].starts_with(kMagic)) {
    throw Failure(fmt::format("{} is not a tapvm profile", name), kSaveAgain);
  }
  if (lines[0].substr(kMagic.size()) != kVersion) {
    throw Failure(fmt::format("{} is a profile of version {}, and this tapvm reads {}", name,
                              lines[0].substr(kMagic.size()), kVersion),
                  "update tapvm");
  }
  if (lines[1] != program_line(program)) {
    throw Failure(fmt::format("{} is the profile of another program", name),
                  "compile the same script with the same options, arguments and kernel");
  }
}

}  // namespace

std::vector<u32> hot_handlers(const Program& program, std::span<const u64> hits, u64 least) {
  std::map<u32, u64> totals;
  for (std::size_t site = 0; site < hits.size(); ++site) {
    totals[program.sites()[site].handler] += hits[site];
  }
  std::set<u32> hot;
  for (const tvm_site& site : program.sites()) {
    if (runs_alone(site) || totals[site.handler] < std::max<u64>(least, 1)) continue;
    hot.insert(site.handler);
    if (site.entry_handler != 0) hot.insert(site.entry_handler - 1);
  }
  return {hot.begin(), hot.end()};
}

std::string write_profile(const Program& program, std::span<const tvm_site_report> reports) {
  std::string text = fmt::format("{}{}\n{}\n", kMagic, kVersion, program_line(program));
  for (std::size_t site = 0; site < reports.size(); ++site) {
    if (reports[site].hits == 0) continue;
    std::string point = printable(program.text(program.sites()[site].point));
    std::replace(point.begin(), point.end(), '\n', ' ');
    text += fmt::format("{} {} {} {} {}\n", site, reports[site].hits, reports[site].total_ns,
                        engine_name(reports[site].engine), point);
  }
  return text;
}

std::vector<u32> hot_handlers_in_profile(const Program& program, std::string_view profile,
                                         const std::string& name) {
  const std::vector<std::string> lines = split(profile, "\r\n");
  check_head(program, lines, name);
  std::vector<u64> hits(program.sites().size());
  u64 total = 0;
  for (std::size_t line = 2; line < lines.size(); ++line) {
    const std::vector<std::string> words = split(lines[line], " ");
    const auto number = [&](std::size_t word) {
      return static_cast<u64>(words.size() > 4 ? parse_integer(words[word]).value_or(-1) : -1);
    };
    if (number(0) >= hits.size() || number(1) > INT64_MAX) {
      throw Failure(
          fmt::format("{}:{}: this is not SITE HITS NANOSECONDS ENGINE POINT", name, line + 1),
          kSaveAgain);
    }
    const auto site = static_cast<std::size_t>(number(0));
    hits[site] += number(1);
    total += runs_alone(program.sites()[site]) ? 0 : number(1);
  }
  return hot_handlers(program, hits, (total + kHotShare - 1) / kHotShare);
}

}  // namespace tapvm::loader
