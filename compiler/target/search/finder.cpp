// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/target/search/finder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "compiler/target/btf/btf.hpp"
#include "compiler/target/dwarf/source.hpp"
#include "compiler/target/files/elf_file.hpp"
#include "compiler/target/index/index.hpp"
#include "compiler/target/symbols/readers.hpp"

namespace tapvm::target {
namespace {

constexpr bool kReadsDwarf = TAPVM_DWARF != 0;

std::string title_of(const std::string& name) {
  return name.empty() ? "the kernel" : fmt::format("module '{}'", name);
}

std::string btf_path_of(const std::string& name) {
  return "/sys/kernel/btf/" + (name.empty() ? "vmlinux" : name);
}

/// Debian puts a one-line notice where the map would be.
bool is_real_map(const std::string& path) {
  bool is_real = false;
  each_line(path, [&](std::string_view line) {
    is_real = std::count(line.begin(), line.end(), ' ') == 2;
    return false;
  });
  return is_real;
}

}  // namespace

Finder::Finder(TargetOptions options) : kernel_(std::move(options)), modules_(kernel_) {}

bool Finder::is_loaded(const std::string& name) {
  if (!kernel_.is_live()) return false;
  return name.empty() || kernel_.has_file(kernel_.rooted("/sys/module/" + name + "/initstate"));
}

BuildId Finder::expected_build_id(const std::string& name) {
  if (name.empty()) return kernel_.build_id();
  if (!modules_.is_given(name) && is_loaded(name)) {
    return kernel_.read_build_id(
        kernel_.rooted("/sys/module/" + name + "/notes/.note.gnu.build-id"));
  }
  for (const std::string& path : modules_.files_of(name)) {
    if (const std::shared_ptr<ElfFile> file = kernel_.open_elf(path)) return file->build_id();
  }
  return {};
}

std::vector<std::string> Finder::places_of(const std::string& name, const BuildId& id) {
  std::vector<std::string> places = name.empty() ? kernel_.image_places() : modules_.files_of(name);
  if (id.size() > 1) {
    const std::string hex = to_hex(id);
    places.push_back(kernel_.rooted(
        fmt::format("/usr/lib/debug/.build-id/{}/{}.debug", hex.substr(0, 2), hex.substr(2))));
  }
  return places;
}

Finder::Files Finder::find_files(const std::string& name, const BuildId& id) {
  Files files;
  const auto consider = [&](const std::string& path) {
    const std::shared_ptr<ElfFile> file = kernel_.open_elf(path);
    if (!file) return false;
    if (!id.empty() && file->build_id() != id) {
      kernel_.warn(
          fmt::format("{} is from another build of {} (build id {}, not {}); it is not used", path,
                      title_of(name), to_hex(file->build_id()), to_hex(id)));
      return false;
    }
    // With .BTF.base, a module's BTF has yet to be fitted to the kernel's.
    const bool has_btf =
        file->find_section(".BTF") != nullptr && file->find_section(".BTF.base") == nullptr;
    if (!files.with_btf && has_btf) files.with_btf = file;
    if (!file->has_symbols()) return false;
    if (!files.with_symbols) files.with_symbols = file;
    if (file->has_dwarf()) files.with_dwarf = file;
    return file->has_dwarf();
  };
  for (const std::string& place : places_of(name, id)) {
    for (const std::string_view suffix : kImageSuffixes) {
      if ((name.empty() || suffix.empty()) && consider(place + std::string(suffix))) return files;
    }
  }
  if constexpr (kReadsDwarf) {
    if (!kernel_.allows(Source::Dwarf)) return files;
    const std::optional<std::string> path = kernel_.fetch_debug_file(id);
    if (path) consider(*path);
  }
  return files;
}

std::shared_ptr<ElfFile> Finder::find_dwarf(const std::string& name) {
  return find_files(name, expected_build_id(name)).with_dwarf;
}

std::shared_ptr<ElfFile> Finder::require_dwarf(const std::string& name) {
  if (std::shared_ptr<ElfFile> file = find_dwarf(name)) return file;
  throw Error(fmt::format("found no DWARF for {} of release {}", title_of(name), kernel_.release()),
              "install the kernel's debug package, or give -r the directory in which it was built "
              "with CONFIG_DEBUG_INFO\nsought:" +
                  as_lines(places_of(name, expected_build_id(name))));
}

std::unique_ptr<Provider> Finder::from_index(const std::string& name, const BuildId& id) {
  Index* index = kernel_.index();
  if (index == nullptr || !kernel_.allows(Source::Index)) return nullptr;
  std::unique_ptr<Provider> found = index->provider(name);
  if (!found || id.empty() || found->build_id == id) return found;
  kernel_.warn(
      fmt::format("the index {} is stale for {} (build id {}, not {}); it is not used there",
                  index->path(), title_of(name), to_hex(found->build_id), to_hex(id)));
  return nullptr;
}

bool Finder::add_symbols(Provider& provider, const std::string& name, const Files& files) {
  if (const std::shared_ptr<ElfFile> file = files.with_symbols) {
    provider.origin = file->path();
    provider.symbols = Lazy<SymbolTable>([file] { return read_elf_symbols(file); });
    return true;
  }
  std::vector<SymbolListing> listings;
  if (is_loaded(name)) {
    listings.push_back({kernel_.rooted("/proc/kallsyms"), name,
                        kernel_.rooted("/sys/kernel/debug/kprobes/blacklist")});
  }
  if (name.empty()) {
    const std::string map = "/boot/System.map-" + kernel_.release();
    if (!kernel_.directory().empty())
      listings.push_back({kernel_.directory() + "/System.map", {}, {}});
    listings.push_back({kernel_.rooted(map), {}, {}});
    listings.push_back({kernel_.rooted("/usr/lib/debug" + map), {}, {}});
  }
  for (const SymbolListing& listing : listings) {
    if (!kernel_.has_file(listing.path) || !is_real_map(listing.path)) continue;
    if (!listing.blacklist.empty()) kernel_.consult(listing.blacklist);
    provider.origin = listing.path;
    provider.symbols = Lazy<SymbolTable>([this, listing] {
      std::shared_ptr<SymbolTable> symbols = read_listed_symbols(listing, kernel_.architecture());
      if (symbols->hides_addresses()) {
        kernel_.warn(listing.path +
                     " hides addresses from this user, so aliases of one function "
                     "are taken for several");
      }
      return symbols;
    });
    return true;
  }
  return false;
}

Lazy<Btf> Finder::find_btf(const std::string& name, const Files& files, std::string& origin) {
  if (name.empty() && kernel_btf_) {
    origin = kernel_btf_origin_;
    return *kernel_btf_;
  }
  const std::string live = kernel_.rooted(btf_path_of(name));
  const bool is_live = !modules_.is_given(name) && is_loaded(name) && kernel_.has_file(live);
  if (!is_live && !files.with_btf) return {};
  origin = is_live ? live : files.with_btf->path();

  const Lazy<Btf> btf([this, name, origin, file = is_live ? nullptr : files.with_btf] {
    Lazy<Btf> base;
    std::string ignored;
    if (!name.empty()) {
      const bool is_at_hand =
          kernel_btf_ || (kernel_.is_live() && kernel_.has_file(kernel_.rooted(btf_path_of({}))));
      base = find_btf({}, is_at_hand ? Files{} : find_files({}, kernel_.build_id()), ignored);
    }
    const unsigned word_size = kernel_.architecture().word_size;
    if (!file)
      return std::make_shared<Btf>(read_file(origin).value_or(""), origin, word_size, base);
    // libbpf makes a copy, so this is when the compiler holds the most memory.
    file->release(".symtab");
    file->release(".strtab");
    auto types = std::make_shared<Btf>(file->contents(".BTF"), origin, word_size, base);
    file->release(".BTF");
    return types;
  });
  if (name.empty()) {
    kernel_btf_ = btf;
    kernel_btf_origin_ = origin;
  }
  return btf;
}

std::string Finder::advice(const std::string& name, const BuildId& id) {
  if (const std::optional<Source> only = kernel_.options().source) {
    return fmt::format("--facts allows only {}; leave it out to use every source",
                       to_string(*only));
  }
  std::string text = fmt::format(
      "{}run 'tapvm -r BUILD_DIR --make-index FILE' where the kernel was built, and copy FILE to "
      "/lib/modules/{}/tapvm.index",
      kReadsDwarf ? "install the kernel's debug package (on Debian, linux-image-" +
                        kernel_.release() + "-dbg), or "
                  : "this build of tapvm does not read DWARF; ",
      kernel_.release());
  text += "\nsought an index in:" + as_lines(kernel_.index_places());
  if constexpr (kReadsDwarf) {
    text += "\nsought DWARF in:" +
            as_lines(name.empty() ? places_of(name, id) : modules_.directories());
  }
  if (kernel_.is_live()) text += "\nsought BTF in:" + as_lines({kernel_.rooted(btf_path_of(name))});
  for (const std::string& refusal : kernel_.refusals()) text += "\n" + refusal;
  return text;
}

std::unique_ptr<Provider> Finder::from_files(const std::string& name, const BuildId& id) {
  // When DWARF is ruled out, the running kernel can say all that its files could.
  const bool needs_files =
      kernel_.allows(Source::Dwarf) || modules_.is_given(name) || !is_loaded(name);
  const Files files = needs_files ? find_files(name, id) : Files{};
  auto provider = std::make_unique<Provider>();
  provider->build_id = id;
  if constexpr (kReadsDwarf) {
    if (files.with_dwarf && kernel_.allows(Source::Dwarf)) {
      add_symbols(*provider, name, {nullptr, nullptr, files.with_dwarf});
      add_dwarf(*provider, files.with_dwarf);
      return provider;
    }
  }
  if (!add_symbols(*provider, name, files)) return nullptr;
  provider->advice = advice(name, id);
  if (!kernel_.allows(Source::Btf)) return provider;
  if (Lazy<Btf> btf = find_btf(name, files, provider->origin)) {
    provider->source = Source::Btf;
    provider->types = Lazy<TypeTable>([btf]() mutable { return btf.shared(); });
    provider->declarations = Lazy<Declarations>([btf]() mutable { return btf.shared(); });
  }
  return provider;
}

std::unique_ptr<Provider> Finder::provider(const std::string& name) {
  const BuildId id = expected_build_id(name);
  std::unique_ptr<Provider> found = from_index(name, id);
  if (!found) found = from_files(name, id);
  if (!found && !name.empty() && !is_loaded(name) && modules_.files_of(name).empty())
    return nullptr;
  if (!found || !kernel_.allows(found->source)) {
    const std::optional<Source> only = kernel_.options().source;
    if (only == Source::Dwarf && !kReadsDwarf) {
      throw Error("this build of tapvm does not read DWARF", "use an index instead");
    }
    throw Error(fmt::format("found no {} for {} of release {}",
                            only ? to_string(*only) : "debug information or symbols",
                            title_of(name), kernel_.release()),
                advice(name, id));
  }
  if (kernel_.options().report) {
    kernel_.options().report(fmt::format("facts about {}: {} ({})", title_of(name),
                                         to_string(found->source), found->origin));
  }
  return found;
}

std::string Finder::adopt_module(const std::string& path) {
  kernel_.consult(path);
  ElfFile file(path);
  if (!file.is_relocatable() || &file.architecture() != &kernel_.architecture()) {
    throw Error(fmt::format("{} is not a kernel module for {}", path, kernel_.architecture().name));
  }
  std::string name = module_name_of(path).value_or("");
  for (std::string_view rest = file.contents(".modinfo"); !rest.empty();) {
    const std::string_view field = rest.substr(0, rest.find('\0'));
    if (field.starts_with("name=")) name = field.substr(field.find('=') + 1);
    rest.remove_prefix(std::min(field.size() + 1, rest.size()));
  }
  if (name.empty()) throw Error(fmt::format("{} is not a kernel module: it has no name", path));
  modules_.prefer(name, path);
  return name;
}

std::vector<std::string> Finder::module_names() {
  std::set<std::string> names;
  for (const auto& [name, files] : modules_.all()) names.insert(name);
  if (Index* index = kernel_.index()) {
    for (const std::string& name : index->module_names()) names.insert(name);
  }
  if (kernel_.is_live()) {
    kernel_.consult(kernel_.rooted("/sys/module"));
    kernel_.consult(kernel_.rooted("/proc/modules"));
    each_line(kernel_.rooted("/proc/modules"), [&](std::string_view line) {
      names.emplace(line.substr(0, line.find(' ')));
      return true;
    });
  }
  return {names.begin(), names.end()};
}

}  // namespace tapvm::target
