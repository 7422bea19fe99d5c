// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/output/stacks/frames.hpp"

#include <algorithm>

#include "base/kallsyms.hpp"
#include "bytecode/user/describe.h"
#include "loader/base/files.hpp"
#include "loader/base/text.hpp"

namespace tapvm::loader {

namespace {

constexpr std::size_t kLargestListing = std::size_t{64} << 20;
// Past this, an address lies in a gap after the function rather than in it.
constexpr std::uint64_t kLargestFunction = std::uint64_t{256} << 10;

std::optional<std::uint64_t> address_in(std::string_view word) {
  const auto number = word.starts_with("0x") ? parse_integer(word) : std::nullopt;
  if (!number) return std::nullopt;
  return static_cast<std::uint64_t>(*number);
}

std::string_view before(std::string_view text, std::string_view mark) {
  return text.substr(0, text.find(mark));
}

std::optional<std::string> frame_at(std::string_view word, KernelFunctions& functions) {
  if (word == "...") return kCutFrame;
  const auto address = address_in(word);
  if (!address) return std::nullopt;
  const std::string_view name = functions.name_at(*address);
  return name.empty() ? std::string(word) : frame_named(name).append(kKernelSuffix);
}

}  // namespace

// [ADDRESS :] NAME+0xOFFSET[/0xSIZE] [FILE], or ADDRESS [FILE+0xOFFSET], or "... (REASON)".
std::optional<std::string> frame_in_line(std::string_view line) {
  if (constexpr std::string_view kMark = TVM_GUESSED_MARK; line.ends_with(kMark)) {
    line.remove_suffix(kMark.size());
    const auto frame = line.ends_with(kMark) ? std::nullopt : frame_in_line(line);
    return frame ? std::optional(*frame + std::string(kGuessedSuffix)) : frame;
  }
  if (line.starts_with(' ')) line.remove_prefix(1);
  if (line == "..." || line.starts_with("... (")) return kCutFrame;
  const bool has_address = address_in(before(line, " : ")) && line != before(line, " : ");
  if (has_address) line.remove_prefix(line.find(" : ") + 3);

  const std::string_view place = before(line, " ");
  std::string_view file = line.substr(place.size());
  if (!file.empty()) {
    const std::size_t end = file.rfind(']');
    if (!file.starts_with(" [") || end == std::string_view::npos) return std::nullopt;
    if (end + 1 != file.size() && !file.substr(end).starts_with("] at ")) return std::nullopt;
    file = file.substr(2, end - 2);
  }
  if (address_in(place)) {
    if (file.empty()) return kUnknownFrame;
    file = file.substr(0, file.rfind("+0x"));
    return '[' + frame_named(file.substr(file.rfind('/') + 1)) + ']';
  }
  const std::size_t plus = place.rfind("+0x");
  if (plus == std::string_view::npos || !address_in(before(place.substr(plus + 1), "/"))) {
    return std::nullopt;
  }
  // Beside an address, a program's file has its whole path and a module only its name.
  const bool in_module = has_address && file.find_first_of("/[") == std::string_view::npos &&
                         !file.empty() && file.find("vdso") == std::string_view::npos;
  return frame_named(place.substr(0, plus))
      .append(file == "kernel" || in_module ? kKernelSuffix : "");
}

void KernelFunctions::read() {
  listing_ = is_regular_file(path_) ? read_file(path_, kLargestListing) : "";
  for (std::string_view rest = *listing_; !rest.empty();) {
    const std::string_view line = before(rest, "\n");
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    const std::optional<base::ListedSymbol> symbol = base::parse_listed_symbol(line);
    if (!symbol || symbol->address == 0 || symbol->name.starts_with('$')) continue;
    // Link-time optimization adds this to a static function's name, and it differs in each build.
    symbols_.push_back({symbol->address, symbol->is_text() ? before(symbol->name, ".llvm.") : ""});
  }
  // Of several names for one address, the kernel itself gives the first.
  std::ranges::sort(symbols_, [](const Symbol& one, const Symbol& other) {
    if (one.address != other.address) return one.address < other.address;
    if (one.name.empty() || other.name.empty()) return one.name.size() < other.name.size();
    return one.name.data() > other.name.data();
  });
}

std::string_view KernelFunctions::name_at(std::uint64_t address) {
  if (!listing_) read();
  const auto next = std::ranges::upper_bound(symbols_, address, {}, &Symbol::address);
  if (next == symbols_.begin() || address - next[-1].address >= kLargestFunction) return {};
  return next[-1].name;
}

std::string frames_of_key(std::string_view key, KernelFunctions& functions) {
  if (key == "...") return frame_named(key);  // A cut backtrace has a frame before its mark.
  const bool has_lines = key.ends_with('\n');
  std::vector<std::string> frames;
  for (const std::string& part : split(key, has_lines ? "\n" : " ")) {
    auto frame = has_lines ? frame_in_line(part) : frame_at(part, functions);
    if (!frame) return frame_named(key);
    frames.push_back(std::move(*frame));
  }
  std::ranges::reverse(frames);
  return frames.empty() && !key.empty() ? frame_named(key) : join(frames, ";");
}

}  // namespace tapvm::loader
