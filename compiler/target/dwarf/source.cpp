// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/dwarf/source.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "compiler/target/dwarf/dwarf_code.hpp"
#include "compiler/target/model/provider.hpp"

namespace tapvm::target {
namespace {

template <typename Function>
Function* find_function(void* library, const char* name) {
  return library != nullptr ? reinterpret_cast<Function*>(dlsym(library, name)) : nullptr;
}

}  // namespace

void add_dwarf(Provider& provider, const std::shared_ptr<ElfFile>& file, DwarfOptions options) {
  Lazy<DwarfTypes> types([file, options = std::move(options)] {
    return std::make_shared<DwarfTypes>(std::make_shared<DwarfFile>(file, options));
  });
  provider.source = Source::Dwarf;
  provider.types = Lazy<TypeTable>([types]() mutable { return types.shared(); });
  provider.debug_info = Lazy<DebugInfo>([types, symbols = provider.symbols]() mutable {
    return std::make_shared<DwarfCode>(types.shared(), symbols.shared());
  });
}

std::optional<std::string> ask_debuginfod(const std::vector<std::uint8_t>& id, const Warn& warn) {
  const char* servers = std::getenv("DEBUGINFOD_URLS");
  if (servers == nullptr || *servers == '\0' || id.empty()) return std::nullopt;

  // Loaded only now: it brings an HTTP client and TLS, which would slow down every start.
  void* library = dlopen("libdebuginfod.so.1", RTLD_LAZY);
  auto* begin = find_function<void*()>(library, "debuginfod_begin");
  auto* end = find_function<void(void*)>(library, "debuginfod_end");
  auto* fetch = find_function<int(void*, const unsigned char*, int, char**)>(
      library, "debuginfod_find_debuginfo");
  if (begin == nullptr || end == nullptr || fetch == nullptr) {
    warn("DEBUGINFOD_URLS is set, but libdebuginfod is not installed");
    return std::nullopt;
  }
  const std::unique_ptr<void, void (*)(void*)> client(begin(), end);
  if (!client) return std::nullopt;
  char* path = nullptr;
  const Descriptor file(fetch(client.get(), id.data(), static_cast<int>(id.size()), &path));
  const std::unique_ptr<char, void (*)(void*)> guard(path, std::free);
  if (file.get() >= 0) return path;
  if (file.get() != -ENOENT) {
    warn(fmt::format("debuginfod could not fetch build id {}: {}", to_hex(id),
                     std::strerror(-file.get())));
  }
  return std::nullopt;
}

}  // namespace tapvm::target
