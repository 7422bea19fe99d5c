// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "compiler/target/model/provider.hpp"
#include "compiler/target/search/installation.hpp"
#include "compiler/target/search/module_files.hpp"

namespace tapvm::target {

class Btf;

/// Chooses the source of facts for the kernel (an empty name) and for each module.
class Finder {
 public:
  explicit Finder(TargetOptions options);
  Finder(const Finder&) = delete;
  Finder& operator=(const Finder&) = delete;
  ~Finder() = default;

  [[nodiscard]] Installation& installation() { return kernel_; }
  [[nodiscard]] const Installation& installation() const { return kernel_; }

  /// Null if there is no such module.
  std::unique_ptr<Provider> provider(const std::string& name);
  /// Takes a module from this file alone, and returns its name.
  std::string adopt_module(const std::string& path);
  /// Sorted: the modules that are loaded, have a file, or are in the index.
  std::vector<std::string> module_names();

  /// Null if no file with matching DWARF is found.
  std::shared_ptr<ElfFile> find_dwarf(const std::string& name);
  std::shared_ptr<ElfFile> require_dwarf(const std::string& name);

 private:
  /// The files of an object that belong to its build.
  struct Files {
    std::shared_ptr<ElfFile> with_dwarf;
    std::shared_ptr<ElfFile> with_btf;
    std::shared_ptr<ElfFile> with_symbols;
  };

  bool is_loaded(const std::string& name);
  BuildId expected_build_id(const std::string& name);
  std::vector<std::string> places_of(const std::string& name, const BuildId& id);
  Files find_files(const std::string& name, const BuildId& id);
  std::unique_ptr<Provider> from_index(const std::string& name, const BuildId& id);
  std::unique_ptr<Provider> from_files(const std::string& name, const BuildId& id);
  bool add_symbols(Provider& provider, const std::string& name, const Files& files);
  /// Absent if there is none; otherwise `origin` is set to where it is.
  Lazy<Btf> find_btf(const std::string& name, const Files& files, std::string& origin);
  std::string advice(const std::string& name, const BuildId& id);

  Installation kernel_;
  ModuleFiles modules_;
  std::optional<Lazy<Btf>> kernel_btf_;
  std::string kernel_btf_origin_;
};

}  // namespace tapvm::target
