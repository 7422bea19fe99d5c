// SPDX-License-Identifier: GPL-2.0-or-later
// The index reader. Every record that a file holds is asked for, in the way that the compiler asks.
#include "compiler/target/index/index.hpp"
#include "base/checksum.hpp"

#include "compiler/target/index/keys.hpp"
#include "compiler/target/indexer/store_writer.hpp"
#include "tests/fuzz/fuzzer.hpp"
#include "tests/fuzz/memory_file.hpp"

using namespace tapvm::fuzz;
using namespace tapvm::target;

namespace {

constexpr size_t kMostObjects = 4;
constexpr size_t kMostRecords = 2000;

// An Error is a fair answer to any one question.
template <typename Question>
void ask(const Question& question) {
  try {
    question();
  } catch (const Error& error) {
    FUZZ_REQUIRE(*error.what() != '\0');
  }
}

Records records_of(const std::string& path) {
  Records records;
  ask([&] {
    Store store(path);
    store.verify();
    store.scan({}, {}, [&](std::string_view key, std::string_view value) {
      if (key.size() > kObjectBytes) records.emplace(key, value);
      return records.size() < kMostRecords;
    });
  });
  return records;
}

void examine(Type type) {
  (void)type.spelling();
  (void)type.size();
  (void)type.find_member("absent");
}

void examine(DebugInfo& code, const Routine& routine) {
  ask([&] { code.statements(routine); });
  ask([&] {
    for (const Block& block : code.frame(routine).blocks) {
      FUZZ_REQUIRE(block.scope < routine.scopes.size());
      for (const Local& local : block.locals) (void)local.type.size();
    }
  });
}

void ask_for_record(Provider& object, Table table, const std::string& key) {
  switch (table) {
    case Table::Types:
      return examine({*object.types, ~from_descending(key)});
    case Table::TypeNames:
      if (!key.empty()) (void)find_type(*object.types, key.substr(1));
      return;
    case Table::Enumerators:
      return (void)object.types->enumerator(key);
    case Table::Globals:
      return (void)object.debug_info->globals(key, false);
    case Table::SymbolsByName:
      return (void)object.symbols->unique(key);
    case Table::SymbolsByAddress:
      object.symbols->at(from_descending(key));
      return (void)object.symbols->covering(from_descending(key) + 1);
    case Table::Ranges:
      return (void)object.debug_info->routine_at(from_descending(key));
    case Table::Functions:
      return object.debug_info->each_routine(
          Pattern::literal(key.substr(0, key.find('\0'))), nullptr,
          [&](const Routine& routine) { examine(*object.debug_info, routine); });
    default:
      return (void)object.symbols->forbidden();
  }
}

void ask_everything(const std::string& path) {
  Index index(path);
  (void)index.config();
  const Records records = records_of(path);
  std::vector<std::string> names = index.module_names();
  names.resize(std::min(names.size(), kMostObjects - 1));
  names.emplace_back();
  for (const std::string& name : names) {
    const std::unique_ptr<Provider> object = index.provider(name);
    if (!object) continue;
    for (const auto& record : records) {
      const std::string& key = record.first;
      const auto table = static_cast<Table>(key[kObjectBytes]);
      ask([&] { ask_for_record(*object, table, key.substr(kObjectBytes + 1)); });
    }
  }
}

// The layout is that of doc/kernel-knowledge.md.
void reseal(std::string& file) {
  if (file.size() < kIndexHeaderSize) return;
  const std::string_view bytes = file;
  const std::string title;
  const auto number = [&](size_t at, unsigned size) {
    return ByteReader(bytes.substr(at), title).fixed(size);
  };
  const size_t directory = std::min(number(24, 8), bytes.size());
  for (size_t entry = directory, left = number(12, 4);
       left > 0 && entry + kDirectoryEntrySize <= bytes.size();
       entry += kDirectoryEntrySize, left--) {
    const size_t start = std::min(number(entry, 8), bytes.size());
    set_number(file, entry + 16, tapvm::base::checksum(bytes.substr(start, number(entry + 8, 4))),
               4);
  }
  set_number(file, 16, bytes.size(), 8);
  set_number(file, 32, tapvm::base::checksum(bytes.substr(directory)), 4);
  set_number(file, 36, tapvm::base::checksum(bytes.substr(0, 36)), 4);
}

// Changes a record beneath the compression.
std::string with_changed_record(Records records, Random& random) {
  const auto chosen = std::next(records.begin(), random.below(records.size()));
  std::string key = chosen->first;
  std::string value = chosen->second;
  if (random.percent(15)) {
    if (random.percent(50)) records.erase(chosen);
    mutate_bytes(key, key.size() + 4);
    key.resize(std::max<size_t>(key.size(), kObjectBytes + 1));
  } else {
    mutate_bytes(value, value.size() + 16);
  }
  records[key] = value;
  const std::string path = "mutant.index";
  StoreWriter writer(path);
  writer.add(records);
  writer.finish();
  return read_file(path).value();
}

}  // namespace

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  // Otherwise the reader would keep a note of each file that it has checked.
  [[maybe_unused]] static const int no_cache = setenv("TAPVM_CACHE_DIR", "", 1);
  const MemoryFile file(as_text(data, size));
  ask([&] { ask_everything(file.path()); });
  return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t room, unsigned seed) {
  Random random(seed);
  std::string file(as_text(data, size));
  if (Records records = records_of(MemoryFile(file).path());
      !records.empty() && random.percent(85)) {
    return hand_back(with_changed_record(std::move(records), random), data, room);
  }
  mutate_bytes(file, size != 0 && random.percent(70) ? size : room);
  if (random.percent(90)) reseal(file);
  return hand_back(file, data, room);
}
