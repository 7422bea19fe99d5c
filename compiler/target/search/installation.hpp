// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "compiler/target/architectures/architecture.hpp"
#include "compiler/target/model/error.hpp"
#include "compiler/target/search/options.hpp"

namespace tapvm::target {

class ElfFile;
class Index;
using BuildId = std::vector<std::uint8_t>;

/// What may follow each of Installation::image_places().
inline constexpr std::array kImageSuffixes{"", ".debug", ".xz", ".gz", ".zst"};

/// Which kernel is meant, and where its files are. Everything is worked out on demand.
class Installation {
 public:
  explicit Installation(TargetOptions options);

  [[nodiscard]] const TargetOptions& options() const { return options_; }
  [[nodiscard]] bool allows(Source source) const;
  void warn(const std::string& message);

  /// Fetches the debug file of a build from debuginfod. Only a build with DWARF defines this.
  std::optional<std::string> fetch_debug_file(const BuildId& id);

  const std::string& release();
  const Architecture& architecture();
  const BuildId& build_id();
  /// Whether /proc and /sys describe this kernel.
  bool is_live();
  /// The text of its configuration.
  const std::optional<std::string>& config();
  /// Null if there is none that matches.
  Index* index();

  /// The build directory that was given, or "".
  [[nodiscard]] const std::string& directory() const { return directory_; }
  /// A standard place, under the sysroot.
  [[nodiscard]] std::string rooted(const std::string& path) const { return root_ + path; }
  std::vector<std::string> image_places();
  std::vector<std::string> index_places();
  std::vector<std::string> config_places();
  /// Why files that were found are not used.
  [[nodiscard]] const std::set<std::string>& refusals() const { return refusals_; }

  // These note the path as one that the result depends on.
  void consult(const std::string& path);
  bool has_file(const std::string& path);
  /// The build id in a file of ELF notes under /sys; empty if there is none.
  BuildId read_build_id(const std::string& path);
  /// Null if the file is absent or, with a warning, unusable.
  std::shared_ptr<ElfFile> open_elf(const std::string& path);
  [[nodiscard]] const std::set<std::string>& consulted() const { return consulted_; }

 private:
  std::string running_release();
  std::string directory_release();
  const Architecture* find_architecture();
  /// Whether --index names a kernel other than the one running here, and so defines the target.
  bool is_described_by_index();
  std::shared_ptr<ElfFile> first_image();
  /// The build id as told by anything but an index.
  BuildId own_build_id();
  const std::shared_ptr<Index>& given_index();
  void check_index(const Index& index);

  TargetOptions options_;
  std::string root_;
  std::string directory_;
  std::optional<std::string> release_;
  const Architecture* architecture_ = nullptr;
  std::optional<BuildId> build_id_;
  std::optional<bool> is_live_;
  std::optional<std::optional<std::string>> config_;
  std::shared_ptr<Index> given_index_;
  std::optional<std::shared_ptr<Index>> index_;
  std::set<std::string> refusals_;
  std::set<std::string> consulted_;
};

/// The value of an option in the text of a configuration, without quotes; empty if it is unset.
[[nodiscard]] std::string config_value(std::string_view config, std::string_view name);

/// Each on an indented line of its own, for a hint.
[[nodiscard]] std::string as_lines(const std::vector<std::string>& places);

}  // namespace tapvm::target
