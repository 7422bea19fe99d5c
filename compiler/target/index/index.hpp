// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/target/architectures/architecture.hpp"
#include "compiler/target/index/store.hpp"
#include "compiler/target/model/provider.hpp"

namespace tapvm::target {

/// An index of a kernel and its modules.
class Index {
 public:
  /// Throws an Error that names the file. The first time that it meets a file, it checks all of it.
  explicit Index(std::string path);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const std::string& release() const { return release_; }
  [[nodiscard]] const Architecture& architecture() const { return *architecture_; }
  [[nodiscard]] const std::vector<std::uint8_t>& build_id() const { return build_id_; }
  [[nodiscard]] std::optional<std::string> config();
  [[nodiscard]] std::vector<std::string> module_names();
  /// Of a module, or of the kernel for an empty name. Null if the index lacks it.
  [[nodiscard]] std::unique_ptr<Provider> provider(std::string_view name);

 private:
  std::string path_;
  std::shared_ptr<Store> store_;
  std::string release_;
  const Architecture* architecture_ = nullptr;
  std::vector<std::uint8_t> build_id_;
};

}  // namespace tapvm::target
