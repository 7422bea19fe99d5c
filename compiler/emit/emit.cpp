// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/emit/emit.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "bytecode/format/user_table.h"
#include "compiler/emit/encoder.hpp"
#include "compiler/emit/locations.hpp"
#include "compiler/emit/locks.hpp"
#include "compiler/emit/settings.hpp"
#include "compiler/ir/lower/lower.hpp"
#include "compiler/ir/optimize/optimize.hpp"
#include "compiler/ir/optimize/pack_stacks.hpp"
#include "compiler/ir/optimize/passes.hpp"
#include "compiler/ir/optimize/place_stacks.hpp"
#include "compiler/target/kernel_lines.hpp"
#include "compiler/target/user_files.hpp"

namespace tapvm {
namespace emission {
namespace {

// SystemTap's allowances for a script that recurses.
constexpr std::uint32_t kNestingForRecursion = 10;
constexpr std::uint32_t kLeastRecursiveNesting = 13;

std::uint32_t nesting_of(const ir::CallGraph& graph) {
  if (!graph.recursive()) return graph.depth();
  return std::max(graph.depth() + kNestingForRecursion, kLeastRecursiveNesting);
}

void add_globals(Image& image, const Program& program, const ir::Module& module,
                 const std::vector<std::uint32_t>& lock_of) {
  for (const Global& global : program.globals) {
    tvm_global record = ir::layout_of(global);
    // The mark keeps the loader from setting a private global by name.
    record.name = image.strings.intern(global.is_private ? "private:" + global.name : global.name);
    record.lock = lock_of[image.globals.size()];
    if (const auto keys = module.stack_keys.find(image.globals.size());
        keys != module.stack_keys.end()) {
      record.flags |= keys->second << TVM_GLOBAL_STACK_KEYS_SHIFT;
    }
    if ((record.flags & TVM_GLOBAL_ARRAY) == 0) {
      record.initial = global.type == Type::kString
                           ? image.strings.intern(global.initial.text.c_str())
                           : global.initial.number;
    }
    image.globals.push_back(record);
  }
}

// Every site of every probe, in the order in which those that share an event run.
std::vector<std::pair<const ir::Probe*, const Site*>> ordered_sites(const ir::Module& module) {
  std::vector<std::pair<const ir::Probe*, const Site*>> sites;
  for (const ir::Probe& probe : module.probes) {
    for (const Site& site : probe.handler->sites) sites.emplace_back(&probe, &site);
  }
  std::stable_sort(sites.begin(), sites.end(), [](const auto& left, const auto& right) {
    return left.second->sequence < right.second->sequence;
  });
  return sites;
}

void add_sites(Image& image, const ir::Module& module, Encoder& encoder) {
  for (const auto& [probe, site] : ordered_sites(module)) {
    tvm_site record{};
    record.kind = probe->kind;
    record.flags = site->flags;
    record.handler = encoder.number_of(probe->function);
    if (probe->entry_function) record.entry_handler = encoder.number_of(*probe->entry_function) + 1;
    record.point = image.strings.intern(site->point);
    record.name = image.strings.intern(site->name);
    record.function_name = image.strings.intern(site->function);
    record.module = image.strings.intern(site->module);
    record.symbol = image.strings.intern(site->symbol);
    record.offset = site->offset;
    record.amount = site->amount;
    record.spread = site->spread;
    if (site->kind == SiteKind::kWatchpoint && !site->symbol.empty()) {
      record.amount = encoder.address_number({site->module, site->symbol, site->offset}) + 1;
    }
    if (!site->exits.empty()) {
      record.flags |= TVM_SITE_EXITS;
      record.amount = static_cast<s64>(image.name_tables.size() + image.regex_tables.size() +
                                       image.exit_tables.intern(site->exits));
    }
    image.sites.push_back(record);
  }
}

void add_code(Image& image, const Program& program, ir::Module& module, const ir::CallGraph& graph,
              const SourceManager& sources, const EmitOptions& options) {
  const std::vector<std::uint32_t> lock_of = plan_locks(program, module, graph);
  const std::vector<Needs> needs = find_needs(module, graph, lock_of, sources);
  add_globals(image, program, module, lock_of);
  Encoder encoder(module, graph.bottom_up(), image);
  for (const std::uint32_t number : graph.bottom_up()) {
    ir::Function function = std::move(module.functions[number]);
    const int size_with_moves = function.size();
    const ir::Frame frame = ir::allocate_registers(function);
    if (options.optimize && function.size() < size_with_moves) ir::thread_jumps(function);
    place_lock_instructions(function, lock_of);
    const std::size_t start = image.origins.size();
    encoder.add(function, frame, needs[number]);
    // The report of -t says where each handler is, even one in which nothing can fail.
    if (!image.origins[start].known() && !sources.in_library(function.location)) {
      image.origins[start] = function.location;
    }
  }
  add_sites(image, module, encoder);
  encoder.add_meanings();
}

void add_user_tables(Image& image, target::Target& target, const EmitOptions& options) {
  const unsigned needs =
      tvm_user_needs(image.instructions.data(), static_cast<u32>(image.instructions.size()),
                     image.operands.data());
  if ((needs & TVM_USER_NEEDS_TABLES) == 0 || !options.user_tables) return;
  image.user_tables = options.user_tables(needs);
  for (const std::string& path : target::likely_libraries(target)) {
    add_setting(image, "library:" + path, "1");
  }
}

bool asks_for_kernel_lines(const Image& image) {
  return std::ranges::any_of(image.instructions, [&](const tvm_instruction& instruction) {
    return instruction.opcode == TVM_INTR_S &&
           image.operands[instruction.first_operand + 1].value == TVM_INTRINSIC_kernel_source;
  });
}

}  // namespace
}  // namespace emission

std::vector<std::uint8_t> emit(const Program& program, const SourceManager& sources,
                               target::Target& target, const EmitOptions& options) {
  using namespace emission;
  ir::Module module =
      ir::lower(program, options.optimize ? ir::LoopTest::kAtFoot : ir::LoopTest::kAtHead);
  const std::uint32_t nesting_as_written = nesting_of(ir::CallGraph(module));
  if (options.optimize) ir::optimize(module, sources);
  ir::place_stacks(module, program);
  if (options.optimize) ir::pack_stacks(module);
  const ir::CallGraph graph(module);

  Image image;
  image.name_tables = program.name_tables;
  add_code(image, program, module, graph, sources, options);
  add_user_tables(image, target, options);
  if (asks_for_kernel_lines(image)) image.kernel_lines = target::kernel_line_table(target);
  add_locations(image, sources);
  add_target_settings(image, target);
  for (const auto& [key, value] : options.settings) add_setting(image, key, value);
  add_setting(image, TVM_MEANINGS_SETTING, "1");
  // Inlining must not make a recursion run out sooner.
  add_setting(image, "nesting",
              std::to_string(graph.recursive() ? nesting_as_written : graph.depth()));
  return write_verified(image);
}

}  // namespace tapvm
