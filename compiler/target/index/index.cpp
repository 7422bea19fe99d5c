// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/index/index.hpp"

#include <fmt/core.h>

#include <utility>

#include "base/checksum.hpp"
#include "compiler/target/files/cache_directory.hpp"
#include "compiler/target/index/indexed_object.hpp"
#include "compiler/target/index/keys.hpp"

namespace tapvm::target {
namespace {

/// Checks the whole file unless a note in the cache says that this very file has passed. Where no
/// note can be kept, every run would pay, so blocks are checked only as they are read.
void verify_once(const Store& store, const std::string& path) {
  const std::optional<std::string> directory = open_cache_directory();
  if (!directory) return;
  // Not the whole path, or each copy that --remote makes would leave a note of its own.
  const std::string name = path.substr(path.rfind('/', path.rfind('/') - 1) + 1);
  const std::string note = fmt::format("{}/index-{:08x}.checked", *directory, base::checksum(name));
  const std::string content = "1 " + file_signature(path);
  if (read_file(note) == content) return;
  store.verify();
  store_in_cache(note, content);
}

}  // namespace

Index::Index(std::string path) : path_(std::move(path)), store_(std::make_shared<Store>(path_)) {
  verify_once(*store_, path_);
  const std::string record = store_->find(make_key(kSharedObject, Table::Kernel)).value_or("");
  ByteReader in = store_->reader(record);
  release_ = in.text();
  const std::string_view machine = in.text();
  const std::string_view id = in.text();
  build_id_.assign(id.begin(), id.end());
  architecture_ = find_architecture(machine);
  if (architecture_ == nullptr) {
    throw Error(fmt::format("the index {} is for {}, which is not supported", path_, machine));
  }
}

std::optional<std::string> Index::config() {
  return store_->find(make_key(kSharedObject, Table::Config));
}

std::vector<std::string> Index::module_names() {
  std::vector<std::string> names;
  const std::string prefix = make_key(kSharedObject, Table::Objects);
  store_->scan(prefix, {}, [&](std::string_view key, std::string_view) {
    if (key.size() > prefix.size()) names.emplace_back(key.substr(prefix.size()));
    return true;
  });
  return names;
}

std::unique_ptr<Provider> Index::provider(std::string_view name) {
  const std::optional<std::string> record =
      store_->find(make_key(kSharedObject, Table::Objects, name));
  if (!record) return nullptr;
  ByteReader in = store_->reader(*record);
  const std::uint32_t number = in.below(std::uint64_t{1} << (8 * kObjectBytes));
  const std::string_view id = in.text();
  const auto object = std::make_shared<IndexedObject>(store_, number, architecture_->word_size);

  auto provider = std::make_unique<Provider>();
  provider->source = Source::Index;
  provider->origin = path_;
  provider->build_id.assign(id.begin(), id.end());
  provider->symbols = Lazy<SymbolTable>([object] { return object; });
  provider->types = Lazy<TypeTable>([object] { return object; });
  provider->debug_info = Lazy<DebugInfo>([object] { return object; });
  return provider;
}

}  // namespace tapvm::target
