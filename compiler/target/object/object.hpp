// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/target/architectures/architecture.hpp"
#include "compiler/target/model/error.hpp"
#include "compiler/target/model/facts.hpp"
#include "compiler/target/model/pattern.hpp"

namespace tapvm::target {

class Binary;
struct Provider;

/// The kernel, a module, or a program or library, seen through the best source there is.
///
/// "Not found" is an empty result. A question that the source cannot answer at all (types from
/// symbols, lines from BTF) throws an Error that says what is missing and where it was sought.
class Object {
 public:
  /// `kernel` is where a module's types and enumerators are sought next; null for the kernel.
  Object(std::string name, const Architecture& architecture, std::unique_ptr<Provider> provider,
         Object* kernel);
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  ~Object();

  /// The module's name, with underscores; a program's path on the target; empty for the kernel.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const Architecture& architecture() const { return architecture_; }
  /// Null unless this is a program or library.
  [[nodiscard]] Binary* binary() const;
  /// "the kernel", "module 'fuse'" or "/usr/bin/ls"
  [[nodiscard]] std::string title() const;
  /// Raw bytes; empty if unknown.
  [[nodiscard]] std::vector<std::uint8_t> build_id();
  [[nodiscard]] Source source();
  /// DWARF or an index: inlined instances, files, statements, labels and locals are known.
  [[nodiscard]] bool has_debug_info();
  /// Those, or BTF.
  [[nodiscard]] bool has_types();
  /// "`what` needs debug information ...", with the places tried and the cure as its hint.
  [[nodiscard]] Error missing(std::string_view what);

  /// Entries by address, such that each call hits exactly one: whole functions, clones and
  /// inlined instances, with aliases at one address once and each of several statics.
  /// Fragments come only if the name asks for them ("f.part.0"). With lines, the functions whose
  /// code spans one of them. Includes what why_unprobeable() refuses.
  [[nodiscard]] std::vector<Site> functions(const FunctionQuery& query);
  /// The start of each matching line in each instance of each matching function.
  [[nodiscard]] std::vector<Site> statements(const FunctionQuery& query);
  [[nodiscard]] std::vector<Site> labels(const FunctionQuery& query, std::string_view pattern);
  /// What the function at a site calls directly within this object, once for each call. Only DWARF
  /// tells, and of calls that are not inlined only for optimized code.
  [[nodiscard]] std::vector<Callee> callees(const Site& site);
  /// The site at a link-time address, if that lies in code.
  [[nodiscard]] std::optional<Site> site_at(Address address);
  /// Completes "cannot be probed: ...", for init code and the kprobe blacklist.
  [[nodiscard]] std::optional<std::string> why_unprobeable(Address address);
  [[nodiscard]] bool is_init_code(Address address);

  /// Parameters in order, then the locals in scope, outermost first; shadowed ones left out.
  [[nodiscard]] std::vector<Variable> variables(const Site& site);
  /// Where the result is once the function has returned; nothing if it returns void.
  [[nodiscard]] std::optional<Variable> return_value(const Site& site);
  /// A variable at file scope. `file` (a pattern) picks among statics, the shortest path first.
  /// Without it, the unit of `near` is preferred, then an external one. Throws if several remain.
  [[nodiscard]] std::optional<Variable> global(std::string_view name, std::string_view file = {},
                                               const Site* near = nullptr);
  /// What the name means at file scope to the code at a site: never a static of another unit.
  [[nodiscard]] std::optional<Variable> global_seen_from(const Site& site, std::string_view name);
  /// The one data symbol of that name, as a variable of type void. Needs only symbols.
  [[nodiscard]] std::optional<Variable> untyped_global(std::string_view name);
  /// "struct x", "union x", "enum x", "unsigned long", or a bare name: a typedef, then a tag.
  [[nodiscard]] std::optional<Type> find_type(std::string_view name);
  [[nodiscard]] std::optional<std::int64_t> enumerator(std::string_view name);

  /// Sorted by name. Needs only symbols.
  [[nodiscard]] std::vector<Tracepoint> tracepoints(std::string_view pattern);
  /// Named and typed, located as a callback `f(void *data, ...)` finds them at its entry.
  [[nodiscard]] std::vector<Variable> tracepoint_parameters(std::string_view name);

  /// Symbols whose name matches, by address.
  [[nodiscard]] std::vector<Symbol> symbols(std::string_view pattern);
  /// The symbol that covers an address.
  [[nodiscard]] std::optional<Symbol> symbol_at(Address address);
  /// For a kprobe: a symbol that its name identifies, and an offset that is not negative.
  [[nodiscard]] SymbolicAddress code_address(Address address);
  /// How far an address in the kernel itself lies above `register_kprobe`; nothing if that is not
  /// known. It holds for this build only, yet asking does not count as using the layout.
  [[nodiscard]] std::optional<std::int64_t> distance_from_anchor(Address address);
  /// For a value: in the kernel, relative to `register_kprobe`; in a module, as above.
  /// In a program, the symbol is its path, and the offset is from its start in memory.
  /// Without a symbol if it never moves (x86's per-CPU offsets). Both may throw NoAnchor.
  [[nodiscard]] SymbolicAddress data_address(Address address);

  /// For a uprobe: where a program's file holds an address.
  [[nodiscard]] std::uint64_t file_offset(Address address);

  /// For the rest of compiler/target/.
  [[nodiscard]] Provider& provider() { return *provider_; }
  [[nodiscard]] Object* kernel() { return kernel_; }

 private:
  const std::optional<Symbol>& anchor();

  std::string name_;
  const Architecture& architecture_;
  std::unique_ptr<Provider> provider_;
  Object* kernel_;
  std::optional<std::optional<Symbol>> anchor_;  // Once it has been sought.
};

}  // namespace tapvm::target
