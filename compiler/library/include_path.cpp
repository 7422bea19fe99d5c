// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/library/include_path.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>

#include "compiler/syntax/limits.hpp"

namespace tapvm {
namespace {

namespace fs = std::filesystem;

// Links can make a directory its own subdirectory.
constexpr int kMaxDepth = 3;

class Reader {
 public:
  Reader(target::Target& target, Diagnostics& diagnostics)
      : target_(target), diagnostics_(diagnostics) {}

  // More specific files come first, and so win.
  void read_directory(const fs::path& directory, int depth) {
    const std::vector<fs::path> paths = list(directory);
    std::error_code ignored;
    for (auto path = paths.rbegin(); path != paths.rend() && depth < kMaxDepth; ++path) {
      if (fs::is_directory(*path, ignored) && applies(path->filename())) {
        read_directory(*path, depth + 1);
      }
    }
    for (const fs::path& path : paths) {
      const bool is_script = path.extension() == ".stp" || path.extension() == ".stpm";
      if (is_script && fs::is_regular_file(path, ignored)) read_file(path);
    }
  }

  std::vector<IncludedFile> take() { return std::move(files_); }

 private:
  void cannot_read(const fs::path& path, std::string_view why) {
    diagnostics_.warning({}, fmt::format("cannot read {} (from -I): {}", path.string(), why));
  }

  std::vector<fs::path> list(const fs::path& directory) {
    std::vector<fs::path> paths;
    std::error_code error;
    for (fs::directory_iterator at(directory, error), end; !error && at != end;
         at.increment(error)) {
      paths.push_back(at->path());
    }
    if (error) cannot_read(directory, error.message());
    std::sort(paths.begin(), paths.end());
    return paths;
  }

  bool applies(const std::string& name) {
    if (name == "linux") return true;
    if (const target::Architecture* named = target::find_architecture(name)) {
      return named == &target_.architecture();
    }
    if (name.front() < '0' || name.front() > '9') return false;
    const std::string release = target_.release() + '.';
    return release.starts_with(name + '.') || release.starts_with(name + '-');
  }

  void read_file(const fs::path& path) {
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"),
                                                               std::fclose);
    std::string text;
    char buffer[4096];
    while (file != nullptr && text.size() <= limits::kScriptBytes) {
      const std::size_t size = std::fread(buffer, 1, sizeof buffer, file.get());
      if (size == 0) break;
      text.append(buffer, size);
    }
    if (file == nullptr || std::ferror(file.get()) != 0) {
      cannot_read(path, std::strerror(errno));
    } else {
      files_.push_back({path, std::move(text)});
    }
  }

  target::Target& target_;
  Diagnostics& diagnostics_;
  std::vector<IncludedFile> files_;
};

}  // namespace

std::vector<IncludedFile> read_include_path(const std::vector<std::string>& directories,
                                            target::Target& target, Diagnostics& diagnostics) {
  Reader reader(target, diagnostics);
  for (auto at = directories.begin(); at != directories.end(); ++at) {
    if (std::find(directories.begin(), at, *at) == at) reader.read_directory(*at, 0);
  }
  std::vector<IncludedFile> files = reader.take();
  std::stable_partition(files.begin(), files.end(),
                        [](const IncludedFile& file) { return file.path.ends_with(".stpm"); });
  return files;
}

}  // namespace tapvm
