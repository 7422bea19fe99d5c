// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/search/installation.hpp"

#include <fmt/core.h>
#include <sys/utsname.h>

#include <utility>

#include "compiler/target/dwarf/source.hpp"
#include "compiler/target/files/elf_file.hpp"
#include "compiler/target/index/index.hpp"
#include "compiler/target/symbols/readers.hpp"

namespace tapvm::target {
namespace {

constexpr const char* kKernelHint =
    "-r takes a release, or the directory that holds a kernel's vmlinux";

utsname this_machine() {
  utsname names{};
  uname(&names);
  return names;
}

const Architecture* running_architecture() {
  return find_architecture(static_cast<const char*>(this_machine().machine));
}

std::string without_trailing_slashes(std::string path) {
  while (path.ends_with('/')) path.pop_back();
  return path;
}

/// What follows `before` in `text`, up to any of `ends`.
std::string between(std::string_view text, std::string_view before, std::string_view ends) {
  const std::size_t start = text.find(before);
  if (start == std::string_view::npos) return {};
  text.remove_prefix(start + before.size());
  return std::string(text.substr(0, text.find_first_of(ends)));
}

std::string banner_release(const std::shared_ptr<ElfFile>& image) {
  if (!image || !image->has_symbols()) return {};
  constexpr std::size_t kLongest = 128;
  for (const Symbol& banner : read_elf_symbols(image)->named("linux_banner")) {
    return between(image->bytes_at(banner.address).substr(0, kLongest), "Linux version ", " ");
  }
  return {};
}

}  // namespace

std::string config_value(std::string_view config, std::string_view name) {
  std::string value = between(config, fmt::format("\n{}=", name), "\n");
  const bool is_quoted = value.size() >= 2 && value.front() == '"' && value.back() == '"';
  return is_quoted ? value.substr(1, value.size() - 2) : value;
}

Installation::Installation(TargetOptions options)
    : options_(std::move(options)), root_(without_trailing_slashes(options_.sysroot)) {
  const std::string& kernel = options_.kernel;
  if (kernel.find('/') != std::string::npos || kernel == "." || kernel == "..") {
    directory_ = kernel.size() == 1 ? kernel : without_trailing_slashes(kernel);
  }
}

bool Installation::allows(Source source) const {
  return options_.source.value_or(source) == source;
}

void Installation::warn(const std::string& message) {
  if (refusals_.insert(message).second && options_.warn) options_.warn(message);
}

#if TAPVM_DWARF
std::optional<std::string> Installation::fetch_debug_file(const BuildId& id) {
  return ask_debuginfod(id, [this](const std::string& message) { warn(message); });
}
#endif

void Installation::consult(const std::string& path) {
  if (consulted_.insert(path).second && options_.fetch) options_.fetch(path);
}

bool Installation::has_file(const std::string& path) {
  consult(path);
  return is_file(path);
}

BuildId Installation::read_build_id(const std::string& path) {
  consult(path);
  return find_build_id(read_file(path).value_or(""));
}

std::shared_ptr<ElfFile> Installation::open_elf(const std::string& path) {
  if (!has_file(path)) return nullptr;
  try {
    return std::make_shared<ElfFile>(path);
  } catch (const Error& error) {
    warn(error.what());
    return nullptr;
  }
}

std::string Installation::running_release() {
  if (root_.empty()) return static_cast<const char*>(this_machine().release);
  const std::string path = rooted("/proc/sys/kernel/osrelease");
  consult(path);
  return between(read_file(path).value_or(""), "", "\n");
}

std::string Installation::directory_release() {
  if (!is_directory(directory_)) {
    throw Error(fmt::format("the kernel directory {} does not exist", directory_), kKernelHint);
  }
  const auto in_file = [&](const char* name, std::string_view before, std::string_view ends) {
    consult(directory_ + name);
    return between(read_file(directory_ + name).value_or(""), before, ends);
  };
  // Debian's header packages have the upstream version in kernel.release, so that comes late.
  std::string release = in_file("/include/generated/utsrelease.h", "\"", "\"");
  if (release.empty()) release = banner_release(open_elf(directory_ + "/vmlinux"));
  if (release.empty()) release = in_file("/include/config/kernel.release", "", "\n");
  if (release.empty() && given_index()) release = given_index()->release();
  if (release.empty() && has_file(directory_ + "/tapvm.index")) {
    release = Index(directory_ + "/tapvm.index").release();
  }
  if (release.empty())
    throw Error(fmt::format("there is no kernel in {}", directory_), kKernelHint);
  return release;
}

const std::string& Installation::release() {
  if (release_) return *release_;
  if (!root_.empty() && !is_directory(root_)) {
    throw Error(fmt::format("the sysroot {} does not exist", root_));
  }
  if (!directory_.empty()) return release_.emplace(directory_release());
  if (!options_.kernel.empty()) return release_.emplace(options_.kernel);
  if (is_described_by_index()) return release_.emplace(given_index()->release());
  const std::string running = running_release();
  return release_.emplace(running.empty() ? static_cast<const char*>(this_machine().release)
                                          : running);
}

bool Installation::is_described_by_index() {
  if (!options_.kernel.empty() || options_.will_run || !given_index()) return false;
  return given_index()->release() != running_release() ||
         (root_.empty() && &given_index()->architecture() != running_architecture());
}

bool Installation::is_live() {
  if (!is_live_) {
    is_live_ = release() == running_release() && !is_described_by_index() &&
               (directory_.empty() || !has_file(directory_ + "/vmlinux"));
  }
  return *is_live_;
}

std::vector<std::string> Installation::image_places() {
  std::vector<std::string> places;
  if (!directory_.empty()) places.push_back(directory_ + "/vmlinux");
  const std::string& name = release();
  for (const std::string& place :
       {"/boot/vmlinux-" + name, "/usr/lib/debug/boot/vmlinux-" + name,
        "/usr/lib/debug/lib/modules/" + name + "/vmlinux", "/lib/modules/" + name + "/vmlinux",
        "/lib/modules/" + name + "/build/vmlinux"}) {
    places.push_back(rooted(place));
  }
  return places;
}

std::vector<std::string> Installation::index_places() {
  if (!options_.index.empty()) return {options_.index};
  std::vector<std::string> places;
  if (!directory_.empty()) places.push_back(directory_ + "/tapvm.index");
  places.push_back(rooted("/lib/modules/" + release() + "/tapvm.index"));
  places.push_back(rooted("/var/cache/tapvm/" + release() + ".index"));
  return places;
}

std::vector<std::string> Installation::config_places() {
  std::vector<std::string> places;
  if (!directory_.empty()) places.push_back(directory_ + "/.config");
  if (is_live()) places.push_back(rooted("/proc/config.gz"));
  places.push_back(rooted("/boot/config-" + release()));
  places.push_back(rooted("/lib/modules/" + release() + "/config"));
  places.push_back(rooted("/lib/modules/" + release() + "/build/.config"));
  return places;
}

std::shared_ptr<ElfFile> Installation::first_image() {
  for (const std::string& place : image_places()) {
    for (const char* suffix : kImageSuffixes) {
      if (std::shared_ptr<ElfFile> image = open_elf(place + suffix)) return image;
    }
  }
  return nullptr;
}

BuildId Installation::own_build_id() {
  if (is_described_by_index()) return {};
  if (is_live()) {
    BuildId id = read_build_id(rooted("/sys/kernel/notes"));
    if (!id.empty()) return id;
  }
  const std::shared_ptr<ElfFile> image = first_image();
  return image ? image->build_id() : BuildId{};
}

const BuildId& Installation::build_id() {
  if (build_id_) return *build_id_;
  BuildId id = own_build_id();
  if (id.empty() && index() != nullptr) id = index()->build_id();
  return build_id_.emplace(std::move(id));
}

const Architecture* Installation::find_architecture() {
  if (options_.fetch) return nullptr;  // The device has said, which saves copying its index.
  if (is_live() && root_.empty()) {
    if (running_architecture() != nullptr) return running_architecture();
    throw Error(fmt::format("the architecture {} is not supported",
                            static_cast<const char*>(this_machine().machine)));
  }
  if (is_described_by_index()) return &given_index()->architecture();
  if (const std::shared_ptr<ElfFile> image = first_image()) return &image->architecture();
  if (index() != nullptr) return &index()->architecture();
  for (const Architecture* each : kernel_architectures()) {
    if (config() && config_value(*config(), each->kernel->config_option) == "y") return each;
  }
  return nullptr;
}

const Architecture& Installation::architecture() {
  if (architecture_ != nullptr) return *architecture_;
  const Architecture* asked = target::find_architecture(options_.architecture);
  if (asked == nullptr && !options_.architecture.empty()) {
    std::string names;
    for (const Architecture* each : kernel_architectures()) names.append(" ").append(each->name);
    throw Error(fmt::format("the architecture '{}' is not supported", options_.architecture),
                "-a takes one of:" + names);
  }
  const Architecture* found = find_architecture();
  if (found != nullptr && found->kernel == nullptr) {
    throw Error(fmt::format("kernels for {} are not supported", found->name));
  }
  if (found != nullptr && asked != nullptr && found != asked) {
    throw Error(fmt::format("kernel {} is for {}, not {}", release(), found->name, asked->name),
                "name a kernel of that architecture with -r or --index");
  }
  if (found == nullptr && asked == nullptr) {
    throw Error(fmt::format("found no image, index or configuration of kernel {}", release()),
                fmt::format("{}; or name an index with --index, or the architecture with -a\n"
                            "sought:{}{}",
                            kKernelHint, as_lines(image_places()), as_lines(index_places())));
  }
  architecture_ = found != nullptr ? found : asked;
  return *architecture_;
}

const std::optional<std::string>& Installation::config() {
  if (config_) return *config_;
  for (const std::string& place : config_places()) {
    consult(place);
    if (const std::optional<std::string> text = read_file(place)) {
      return config_.emplace('\n' + (is_compressed(*text) ? decompress(*text, place) : *text));
    }
  }
  return config_.emplace(index() != nullptr ? index()->config() : std::nullopt);
}

const std::shared_ptr<Index>& Installation::given_index() {
  if (!given_index_ && !options_.index.empty()) {
    consult(options_.index);
    given_index_ = std::make_shared<Index>(options_.index);
  }
  return given_index_;
}

void Installation::check_index(const Index& index) {
  const BuildId id = own_build_id();
  if (index.release() == release() && (id.empty() || id == index.build_id())) return;
  throw Error(fmt::format("the index {} is stale: it describes kernel {} with build id {}, not "
                          "kernel {}{}{}",
                          index.path(), index.release(), to_hex(index.build_id()), release(),
                          id.empty() ? "" : " with build id ", to_hex(id)),
              "make it again with: tapvm -r BUILD_DIR --make-index FILE");
}

Index* Installation::index() {
  if (index_) return index_->get();
  if (given_index()) {
    check_index(*given_index());
    return index_.emplace(given_index()).get();
  }
  for (const std::string& place : index_places()) {
    if (!allows(Source::Index) || !has_file(place)) continue;
    try {
      auto found = std::make_shared<Index>(place);
      check_index(*found);
      return index_.emplace(std::move(found)).get();
    } catch (const Error& error) {
      warn(fmt::format("{}; it is not used", error.what()));
    }
  }
  return index_.emplace().get();
}

std::string as_lines(const std::vector<std::string>& places) {
  std::string text;
  for (const std::string& place : places) text += "\n  " + place;
  return text;
}

}  // namespace tapvm::target
