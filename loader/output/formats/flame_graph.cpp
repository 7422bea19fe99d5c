// SPDX-License-Identifier: GPL-2.0-or-later
#include <fmt/core.h>

#include <algorithm>

#include "loader/base/text.hpp"
#include "loader/output/formats/flame_graph_page.hpp"
#include "loader/output/formats/formats.hpp"
#include "loader/output/formats/stack_format.hpp"
#include "loader/output/stacks/frames.hpp"

namespace tapvm::loader {

namespace {

constexpr std::size_t kRowHeight = 18;
constexpr std::size_t kTopMargin = 80;
constexpr std::size_t kBottomMargin = 12;
// In percent of the whole: the least that is drawn, and the least that has room for a name.
constexpr double kLeastDrawn = 0.01;
constexpr double kLeastNamed = 2;

struct Box {
  std::string name;
  std::size_t depth;
  std::uint64_t start;
  std::uint64_t weight;
};

double percent(std::uint64_t part, std::uint64_t whole) {
  return 100 * static_cast<double>(part) / static_cast<double>(whole);
}

// Stacks come in order, so a frame's box ends at the first stack that lacks it.
// Returns how many stacks there are.
std::uint64_t lay_out(StackTotals& stacks, const std::function<void(const Box&)>& on_box) {
  const std::uint64_t total = stacks.total();
  on_box({"all", 0, 0, total});
  std::uint64_t count = 0;
  std::vector<Box> open;
  std::uint64_t position = 0;
  const auto close_down_to = [&](std::size_t depth) {
    for (; open.size() > depth; open.pop_back()) {
      Box& box = open.back();
      box.weight = position - box.start;
      if (percent(box.weight, total) >= kLeastDrawn) on_box(box);
    }
  };
  stacks.for_each([&](std::string_view stack, std::uint64_t weight) {
    std::size_t depth = 0;
    for (std::string& frame : split(stack, ";")) {
      if (depth == open.size() || open[depth].name != frame) {
        close_down_to(depth);
        open.push_back({std::move(frame), depth + 1, position, 0});
      }
      ++depth;
    }
    close_down_to(depth);
    position = capped_sum(position, weight);
    ++count;
  });
  close_down_to(0);
  return count;
}

// Of text that is printable.
std::string as_markup(std::string_view name) {
  constexpr std::pair<std::string_view, std::string_view> kChanges[] = {
      {"&", "&amp;"},
      {"<", "&lt;"},
      {">", "&gt;"},
      {"\xef\xbf\xbe", R"(\xef\xbf\xbe)"},
      {"\xef\xbf\xbf", R"(\xef\xbf\xbf)"}};
  std::string markup;
  while (!name.empty()) {
    const auto* change = std::ranges::find_if(
        kChanges, [&](const auto& each) { return name.starts_with(each.first); });
    const bool changes = change != std::end(kChanges);
    markup += changes ? change->second : name.substr(0, 1);
    name.remove_prefix(changes ? change->first.size() : 1);
  }
  return markup;
}

// "1,234,567".
std::string grouped(std::uint64_t number) {
  std::string digits = std::to_string(number);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

// Blue for the kernel, grey for what has no name, and otherwise warm. A name keeps its shade.
std::string fill_of(const Box& box) {
  std::uint32_t hash = 0;
  for (const char byte : box.name) hash = (hash + static_cast<unsigned char>(byte)) * 2654435761U;
  const unsigned hue = (hash >> 24) * 60 / 256;
  const unsigned light = (hash >> 16 & 0xff) / 8;
  if (box.name.ends_with(kKernelSuffix)) {
    return fmt::format("#{:02x}{:02x}f0", 120 + light, 172 + hue * 2 / 3);
  }
  if (box.depth == 0 || box.name.starts_with('[')) return "#d8d5cf";
  return fmt::format("#fa{:02x}{:02x}", 145 + hue * 5 / 4, 90 + light);
}

// An inner <svg> clips its name to the box, at any width and without a script.
std::string draw_box(const Box& box, std::size_t rows, std::uint64_t total) {
  const FrameParts frame = parts_of_frame(box.name);
  const char* remark = frame.is_in_kernel ? " [kernel]" : frame.is_guessed ? " [inexact]" : "";
  const double share = percent(box.weight, total);
  return fmt::format(R"(<svg x="{0:.4f}%" y="{1}" width="{2:.4f}%" height="{3}" data-start="{4}" )"
                     R"(data-weight="{5}"{6}><title>{7}{8}: {9} ({2:.2f}%)</title>)"
                     R"(<rect width="100%" height="17" rx="2" fill="{10}"/>)"
                     R"(<text x="4" y="13">{7}</text></svg>)"
                     "\n",
                     percent(box.start, total), (rows - 1 - box.depth) * kRowHeight, share,
                     kRowHeight, box.start, box.weight,
                     share < kLeastNamed ? R"( class="narrow")" : "", as_markup(frame.name), remark,
                     grouped(box.weight), fill_of(box));
}

std::string page_start(std::size_t rows) {
  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<svg xmlns="http://www.w3.org/2000/svg" width="1200" height="{0}">
<style>{1}</style>
<rect class="paper" width="100%" height="100%"/>
<svg id="frames" x="1%" y="{2}" width="98%" height="{3}">
)",
                     kTopMargin + rows * kRowHeight + kBottomMargin, kFlameGraphStyle, kTopMargin,
                     rows * kRowHeight);
}

std::string heading_for(const Measure& measure) {
  const std::string& what = measure.what.empty() ? measure.probe : measure.what;
  return what.empty() ? "Flame graph" : as_markup("Flame graph of " + parts_of_frame(what).name);
}

std::string summary_for(const Measure& measure, std::uint64_t total, std::uint64_t stacks) {
  std::string summary = "A total of " + grouped(total);
  if (!measure.unit.empty()) summary += ' ' + as_markup(parts_of_frame(measure.unit).name);
  if (measure.period_ns > 0) {
    summary += fmt::format(" at {:.0f} Hz", 1e9 / static_cast<double>(measure.period_ns));
  }
  if (measure.duration_ns > 0) {
    summary += fmt::format(" over {:.2f} seconds", static_cast<double>(measure.duration_ns) / 1e9);
  }
  return fmt::format("{}, in {} {}. Callers are below, and the kernel is blue.", summary,
                     grouped(stacks), stacks == 1 ? "stack" : "stacks");
}

std::string page_end(const Measure& measure, std::string_view summary, std::string_view script) {
  return fmt::format(R"(</svg>
<g id="bar">
<rect class="paper" width="100%" height="{0}"/>
<text id="heading" x="1%" y="28">{3}</text>
<text class="quiet" x="1%" y="48">{1}</text>
<g id="controls" class="hidden">
<foreignObject x="77%" y="10" width="22%" height="26">
<input xmlns="http://www.w3.org/1999/xhtml" id="search" type="search" placeholder="Search"/>
</foreignObject>
<text id="matched" x="99%" y="52" text-anchor="end"/>
<text id="reset" x="76%" y="26" text-anchor="end">Reset zoom</text>
<text id="details" x="1%" y="68"/>
</g>
</g>
<script><![CDATA[{2}]]></script>
</svg>
)",
                     kTopMargin, summary, script, heading_for(measure));
}

class FlameGraphFormat final : public TotalsFormat {
 public:
  using TotalsFormat::TotalsFormat;

 private:
  // The boxes are laid out twice, to learn the height first, so that none need be kept.
  void write_stacks(StackTotals& stacks) override {
    if (stacks.total() == 0) {
      return write(page_start(0) +
                   page_end(measure(), "No samples: the script printed no stacks.", {}));
    }
    std::size_t rows = 0;
    const std::uint64_t count =
        lay_out(stacks, [&](const Box& box) { rows = std::max(rows, box.depth + 1); });
    write(page_start(rows));
    lay_out(stacks, [&](const Box& box) { write(draw_box(box, rows, stacks.total())); });
    write(page_end(measure(), summary_for(measure(), stacks.total(), count), kFlameGraphScript));
  }
};

}  // namespace

std::unique_ptr<EventSink> flame_graph_format(std::unique_ptr<Destination> destination,
                                              Messages& messages) {
  return std::make_unique<FlameGraphFormat>(std::move(destination), messages);
}

}  // namespace tapvm::loader
