// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader/stacks/code_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <csignal>
#include <utility>

#include "base/checksum.hpp"
#include "base/paths.hpp"
#include "bytecode/format/user_table.h"
#include "compiler/target/files/cache_directory.hpp"
#include "compiler/target/files/debug_places.hpp"
#include "compiler/target/files/trim.hpp"
#include "compiler/target/model/error.hpp"
#include "compiler/target/stacks/user_table.hpp"

namespace tapvm::loader {

namespace {

constexpr std::uint64_t kRoomForTables = std::uint64_t{sizeof(long) == 8 ? 256 : 4} << 20;

Table cached_table(const std::string& path) {
  const Descriptor file = target::open_to_read(path);
  if (!file) return {};
  const auto mapped = std::make_shared<target::MappedFile>(file, path);
  const std::string_view bytes = mapped->bytes();
  if (tvm_user_table_check({bytes.data(), static_cast<u32>(bytes.size())}) != nullptr) return {};
  ::futimens(file.get(), nullptr);  // The cache keeps what was used last.
  return {bytes, mapped, true};
}

// Not the time of the last change, which removing a file also sets.
std::string last_write_to(const Descriptor& file) {
  struct stat status {};
  ::fstat(file.get(), &status);
  return fmt::format("{} {}.{}", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

void map_zeros(int /*signal*/, siginfo_t* fault, void* /*context*/) {
  const std::uintptr_t page = ::getauxval(AT_PAGESZ);
  char* at = static_cast<char*>(fault->si_addr);
  if (fault->si_code != BUS_ADRERR ||
      ::mmap(at - reinterpret_cast<std::uintptr_t>(at) % page, page, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED) {
    std::signal(SIGBUS, SIG_DFL);
    std::raise(SIGBUS);
  }
}

}  // namespace

std::string way_to(const Descriptor& file) {
  return fmt::format("/proc/self/fd/{}", file.get());
}

TruncationGuard::TruncationGuard() {
  struct sigaction action {};
  action.sa_sigaction = map_zeros;
  action.sa_flags = SA_SIGINFO;
  ::sigaction(SIGBUS, &action, nullptr);
}

TruncationGuard::~TruncationGuard() {
  std::signal(SIGBUS, SIG_DFL);
}

DebugInfo::DebugInfo(std::string way, std::vector<GElf_Phdr> segments)
    : way_(std::move(way)),
      signature_(target::file_signature(way_)),
      segments_(std::move(segments)) {}

std::vector<target::SourceFrame> DebugInfo::frames_at(std::uint32_t offset, bool with_lines) {
  if (const std::string way = std::exchange(way_, {});
      !way.empty() && target::file_signature(way) == signature_) {
    try {
      frames_ = std::make_unique<target::SourceFrames>(
          std::make_unique<target::ElfFile>(target::open_to_read(way), way));
    } catch (const target::Error&) {
      return {};
    }
  }
  for (const GElf_Phdr& segment : segments_) {
    if (!frames_ || offset - segment.p_offset >= segment.p_filesz) continue;
    return frames_->at(segment.p_vaddr + (offset - segment.p_offset), with_lines);
  }
  return {};
}

CodeFile::CodeFile(const Descriptor& file, std::string path, std::string root)
    : descriptor_(file),
      root_(std::move(root)),
      last_write_(last_write_to(file)),
      file_(file, std::move(path)),
      build_id_(target::to_hex(file_.build_id())) {
  if (!file_.has_dwarf()) find_debug_file();
}

void CodeFile::find_debug_file() {
  for (const std::string& place : target::debug_places_in(file_, file_.path())) {
    for (const std::string& way :
         {place, root_.empty() ? "" : base::real_path({}, root_ + place)}) {
      if (way == file_.path() || !target::is_file(way)) continue;
      try {
        auto found = std::make_unique<target::ElfFile>(target::open_to_read(way), way);
        if (!target::is_same_build(file_, *found)) continue;
        debug_file_ = std::move(found);
        return;
      } catch (const target::Error&) {
        continue;
      }
    }
  }
}

// Stripping keeps a build id, and any user can forge one. The table also holds the path.
std::string CodeFile::cache_name(unsigned needs) const {
  struct stat status {};
  ::fstat(descriptor_.get(), &status);
  const std::string rest =
      fmt::format("{} {} {}", file_.path(), debug_file_ ? debug_file_->bytes().size() : 0,
                  target::file_signature("/proc/self/exe"));
  return fmt::format("{:.64}-{}-{}-{}-{:08x}{}", build_id_, status.st_size, status.st_uid, needs,
                     base::checksum(rest), cache::kTableSuffix);
}

Table CodeFile::table(unsigned needs) {
  const auto directory = build_id_.empty() ? std::nullopt : target::open_cache_directory();
  const std::string path = directory ? *directory + '/' + cache_name(needs) : "";
  if (Table cached = cached_table(path); cached.owner) return cached;

  const auto made = std::make_shared<std::string>(
      target::make_user_table(file_.path(), file_, debug_file_.get(), needs, target::Marked::kNo));
  if (last_write_to(descriptor_) != last_write_) {
    throw target::Error(file_.path() + " changed while it was being read");
  }
  if (directory && made->size() <= kRoomForTables) {
    cache::trim(*directory, cache::kTableSuffix, kRoomForTables - made->size());
    target::store_in_cache(path, *made);
  }
  const Table cached = cached_table(path);
  return cached.owner ? cached : Table{*made, made};
}

DebugInfo CodeFile::debug_info() {
  if (debug_file_ && debug_file_->has_dwarf()) return {debug_file_->path(), file_.segments()};
  if (!file_.has_dwarf()) return {};
  for (const std::string& way : {file_.path(), root_ + file_.path()}) {
    if (base::is_same_file(way, way_to(descriptor_))) return {way, file_.segments()};
  }
  return {};
}

}  // namespace tapvm::loader
