// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/cache/compile_cache.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <optional>

#include "base/checksum.hpp"
#include "compiler/cache/key.hpp"
#include "compiler/target/files/cache_directory.hpp"
#include "compiler/target/files/file.hpp"
#include "compiler/target/files/trim.hpp"
#include "compiler/target/index/bytes.hpp"

namespace tapvm::cache {
namespace {

using target::ByteReader;
using target::ByteWriter;
using Clock = std::chrono::system_clock;

/// An entry is this, a CRC-32 of the rest, the key, the dependencies and the result.
constexpr std::string_view kMagic = "tapvm cache 2\n";

void write_remark(ByteWriter& out, const Remark& remark) {
  out.text(remark.message).text(remark.file).number(remark.line).number(remark.column);
  out.text(remark.excerpt).text(remark.caret);
}

Remark read_remark(ByteReader& in) {
  const auto text = [&] { return std::string(in.text()); };
  const auto number = [&] { return static_cast<std::uint32_t>(in.number()); };
  return {text(), text(), number(), number(), text(), text()};
}

// Only a compilation without errors is kept.
void write_warning(ByteWriter& out, const Report& warning) {
  write_remark(out, warning.remark);
  out.number(warning.hints.size());
  for (const std::string& hint : warning.hints) out.text(hint);
  out.number(warning.notes.size());
  for (const Remark& note : warning.notes) write_remark(out, note);
}

Report read_warning(ByteReader& in) {
  Report warning{Severity::kWarning, read_remark(in)};
  warning.hints.resize(in.count());
  for (std::string& hint : warning.hints) hint = in.text();
  warning.notes.resize(in.count());
  for (Remark& note : warning.notes) note = read_remark(in);
  return warning;
}

std::string encode(const std::string& key, const CompileResult& result) {
  ByteWriter body;
  body.text(key).number(result.target_files.size());
  for (const std::string& path : result.target_files) body.text(path).text(dependency_state(path));
  body.number(result.reports.size());
  for (const Report& warning : result.reports) write_warning(body, warning);
  body.text(result.text);
  body.text({reinterpret_cast<const char*>(result.bytecode.data()), result.bytecode.size()});
  return ByteWriter().raw(kMagic).fixed(base::checksum(body.bytes()), 4).raw(body.bytes()).bytes();
}

/// Nothing if the entry is absent, damaged, out of date or another key's.
std::optional<CompileResult> load(const std::string& path, const std::string& key) try {
  const std::string bytes = target::read_file(path).value_or("");
  if (!bytes.starts_with(kMagic)) return std::nullopt;
  ByteReader in(std::string_view(bytes).substr(kMagic.size()), path);
  const std::uint64_t sum = in.fixed(4);
  if (sum != base::checksum(std::string_view(bytes).substr(kMagic.size() + 4))) return std::nullopt;
  if (in.text() != key) return std::nullopt;

  CompileResult result;
  result.ok = true;
  result.target_files.resize(in.count());
  for (std::string& file : result.target_files) {
    file = in.text();
    if (in.text() != dependency_state(file)) return std::nullopt;
  }
  result.reports.resize(in.count());
  for (Report& warning : result.reports) warning = read_warning(in);
  result.text = in.text();
  const std::string_view bytecode = in.text();
  result.bytecode.assign(bytecode.begin(), bytecode.end());
  return result;
} catch (const target::Error&) {
  return std::nullopt;
}

/// A file that changed under the compiler may have been read as it was before.
bool changed_between(const std::string& path, Clock::time_point start, Clock::time_point end) {
  struct stat status {};
  return !is_synthetic(path) && stat(path.c_str(), &status) == 0 &&
         time_of(status.st_ctim) > start && time_of(status.st_ctim) <= end;
}

}  // namespace

CompileResult compile_cached(const CompileOptions& options, const Policy& policy,
                             const std::function<CompileResult(const CompileOptions&)>& compiler) {
  const std::optional<std::string> directory =
      policy.mode == Mode::kOff ? std::nullopt : target::open_cache_directory();
  if (!directory) return compiler(options);

  const std::string key = make_key(options);
  const std::string path =
      fmt::format("{}/{:08x}{}", *directory, base::checksum(key), kEntrySuffix);
  if (std::optional<CompileResult> kept =
          policy.mode == Mode::kUse ? load(path, key) : std::nullopt) {
    utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
    if (options.progress) options.progress(fmt::format("Passes 1 to 3: using cached {}", path));
    return std::move(*kept);
  }

  const Clock::time_point start = Clock::now();
  CompileResult result = compiler(options);
  const Clock::time_point end = Clock::now();
  if (!result.ok || end - start < policy.threshold) return result;
  const auto changed = [&](const std::string& file) {
    // Running processes change all the time.
    return file == options.target.sysroot + target::kProcesses || changed_between(file, start, end);
  };
  if (std::any_of(result.target_files.begin(), result.target_files.end(), changed)) return result;
  const std::string entry = encode(key, result);
  if (entry.size() > policy.capacity) return result;
  trim(*directory, kEntrySuffix, policy.capacity - entry.size());
  target::store_in_cache(path, entry);
  return result;
}

std::size_t clear() {
  const std::optional<std::string> directory = target::open_cache_directory();
  if (!directory) return 0;
  trim(*directory, kCopySuffix, 0);
  trim(*directory, kTableSuffix, 0);
  return trim(*directory, kEntrySuffix, 0);
}

}  // namespace tapvm::cache
