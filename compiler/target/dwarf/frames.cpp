// SPDX-License-Identifier: GPL-2.0-or-later
// The variables of a routine, and the stack frame that they are measured from.
#include <algorithm>
#include <charconv>
#include <cstdlib>

#include "compiler/target/dwarf/arm_frames.hpp"
#include "compiler/target/dwarf/dwarf_code.hpp"
#include "compiler/target/dwarf/go_values.hpp"
#include "compiler/target/dwarf/prologues.hpp"
#include "compiler/target/dwarf/unfilled_slots.hpp"

namespace tapvm::target {
namespace {

Local read_local(DwarfTypes& types, Dwarf_Die die) {
  const bool is_parameter = tag_of(die) == DW_TAG_formal_parameter && !is_go_result(die);
  return {std::string(name_of(die)), types.type_of(die), is_parameter,
          locations_of(die, DW_AT_location)};
}

bool is_local(Dwarf_Die die, int tag) {
  return tag == DW_TAG_variable && !is_external(die) && !name_of(die).empty() &&
         dwarf_hasattr_integrate(&die, DW_AT_artificial) == 0;
}

/// As each_child(), but GCC's wrapper around a template's pack of parameters is opened.
template <typename Visitor>
void each_parameter_or_local(Dwarf_Die function, const Visitor& visit) {
  each_child(function, [&](Dwarf_Die die, int tag) {
    if (tag == DW_TAG_GNU_formal_parameter_pack) return each_child(die, visit);
    visit(die, tag);
  });
}

/// An instance lists only the parameters that survive, in any order, and none of its statics.
std::vector<Local> declared_locals(DwarfTypes& types, Dwarf_Die function) {
  std::vector<std::pair<const void*, Dwarf_Die>> instances;
  each_parameter_or_local(function, [&](Dwarf_Die die, int tag) {
    if (tag == DW_TAG_formal_parameter) instances.emplace_back(origin_of(die).addr, die);
  });
  std::vector<Local> parameters;
  std::vector<Local> statics;
  const Dwarf_Die origin = origin_of(function);
  each_parameter_or_local(origin, [&](Dwarf_Die die, int tag) {
    if (tag == DW_TAG_formal_parameter) {
      const auto instance = std::find_if(instances.begin(), instances.end(),
                                         [&](const auto& each) { return each.first == die.addr; });
      parameters.push_back(read_local(types, instance != instances.end() ? instance->second : die));
    } else if (origin.addr != function.addr && has(die, DW_AT_location) && is_local(die, tag)) {
      statics.push_back(read_local(types, die));
    }
  });
  parameters.insert(parameters.end(), statics.begin(), statics.end());
  return parameters;
}

void add_blocks(DwarfTypes& types, Dwarf_Die parent, Block block, unsigned depth,
                std::vector<Block>& blocks) {
  if (depth > kMaxNesting) return;
  std::vector<Dwarf_Die> inner;
  each_child(parent, [&](Dwarf_Die die, int tag) {
    if (tag == DW_TAG_lexical_block) inner.push_back(die);
    if (is_local(die, tag)) block.locals.push_back(read_local(types, die));
  });
  const Block outer{block.scope, block.ranges, {}};
  if (!block.locals.empty()) blocks.push_back(std::move(block));
  for (const Dwarf_Die& die : inner) {
    Block next = outer;
    if (has_code(die)) {
      next.ranges = ranges_of(die);
      if (next.ranges.empty()) continue;
    }
    add_blocks(types, die, std::move(next), depth + 1, blocks);
  }
}

bool uses_frame(const LocationList& list) {
  const auto in_program = [](const Program& program) {
    return std::any_of(program.begin(), program.end(), [](const Operation& operation) {
      return operation.code == Operation::kFrameOffset ||
             operation.code == Operation::kFrameAddress;
    });
  };
  return in_program(list.everywhere) ||
         std::any_of(list.entries.begin(), list.entries.end(),
                     [&](const LocationEntry& entry) { return in_program(entry.program); });
}

LocationList frame_addresses(DwarfFile& file, const std::vector<Range>& ranges, unsigned padding) {
  LocationList list;
  for (Range rest : ranges) {
    Dwarf_CFI* frames = file.frames(rest.begin);
    Dwarf_Frame* row = nullptr;
    // The rules may begin past the entry's padding, which changes nothing.
    const auto find_row = [&] {
      return dwarf_cfi_addrframe(frames, rest.begin, &row) == 0 ||
             (rest.begin == ranges.front().begin &&
              dwarf_cfi_addrframe(frames, rest.begin + padding, &row) == 0);
    };
    while (rest.begin < rest.end && find_row()) {
      const std::unique_ptr<Dwarf_Frame, void (*)(void*)> guard(row, std::free);
      Dwarf_Addr end = 0;
      Dwarf_Op* operations = nullptr;
      std::size_t count = 0;
      if (dwarf_frame_info(row, nullptr, &end, nullptr) < 0 || end <= rest.begin) break;
      if (dwarf_frame_cfa(row, &operations, &count) == 0 && count != 0) {
        list.entries.push_back(
            {{rest.begin, std::min(end, rest.end)},
             translate(nullptr, operations, count, file.elf().architecture().word_size)});
      }
      rest.begin = end;
    }
  }
  return list;
}

unsigned entry_padding(ElfFile& elf, Address entry) {
  const std::string_view code = elf.bytes_at(entry);
  unsigned padding = 0;
  for (const Filler& filler : elf.architecture().fillers) {
    if (padding < code.size() && code.substr(padding).starts_with(filler.start)) {
      padding += filler.length;
    }
  }
  return padding;
}

bool is_called_normally(Dwarf_Die function) {
  return number_of(function, DW_AT_calling_convention).value_or(DW_CC_normal) == DW_CC_normal;
}

/// Only optimized code keeps a variable out of memory.
bool is_out_of_memory(const Local& local) {
  const auto is_value = [](const Program& program) {
    return !program.empty() && (program.front().code == Operation::kRegister ||
                                program.back().code == Operation::kStackValue);
  };
  return is_value(local.locations.everywhere) ||
         std::ranges::any_of(local.locations.entries, is_value, &LocationEntry::program);
}

bool is_optimized(const Frame& frame) {
  return std::ranges::any_of(frame.blocks, [](const Block& block) {
    return std::ranges::any_of(block.locals, is_out_of_memory);
  });
}

/// Those of the routine's own function that the compiler gave a place.
std::vector<Local*> placed_parameters(Frame& frame) {
  std::vector<Local*> parameters;
  if (frame.blocks.empty() || frame.blocks.front().scope != 0) return parameters;
  for (Local& local : frame.blocks.front().locals) {
    if (local.is_parameter && !local.locations.empty()) parameters.push_back(&local);
  }
  return parameters;
}

/// The number that follows those words in the compiler's description of itself, or 0.
unsigned release_after(Dwarf_Die function, std::string_view words) {
  const std::string_view producer = producer_of(function);
  unsigned release = 0;
  if (const std::size_t at = producer.find(words); at != std::string_view::npos) {
    std::from_chars(producer.data() + at + words.size(), producer.data() + producer.size(),
                    release);
  }
  return release;
}

/// Clang's optimizer may remove a static function's result, or part of it, and says so only from
/// this release on.
constexpr unsigned kFirstFrankClang = 15;

unsigned clang_release(Dwarf_Die function) {
  return release_after(function, "clang version ");
}

/// Clang describes calls only in optimized code.
bool clang_may_drop_result(Dwarf_Die function, const Frame& frame) {
  const unsigned release = clang_release(function);
  return release != 0 && release < kFirstFrankClang && !is_external(function) &&
         (is_optimized(frame) || has(function, DW_AT_call_all_calls) ||
          has(function, DW_AT_GNU_all_call_sites));
}

/// Without a prototype a float is passed as a double, though the description says otherwise.
void hide_promoted_floats(Dwarf_Die function, Frame& frame) {
  const int language = language_of(function);
  if ((language != DW_LANG_C89 && language != DW_LANG_C99 && language != DW_LANG_C11) ||
      dwarf_hasattr_integrate(&function, DW_AT_prototyped) != 0) {
    return;
  }
  for (Local* parameter : placed_parameters(frame)) {
    if (parameter->type.stripped()->kind != TypeKind::Float || parameter->type.size() != 4)
      continue;
    parameter->locations = {};
    frame.has_c_result = frame.has_c_result || frame.follows_convention;
    frame.follows_convention = false;
  }
}

/// Kernels have Clang start each variable at zero, and it may describe that zero after the first
/// real value, as if it lasted. That cannot be told from a later zero of the code's own.
void hide_misplaced_zeros(Frame& frame) {
  const auto is_zero = [](const LocationEntry& entry) {
    const Program& program = entry.program;
    return program.size() == 2 && program[0].code == Operation::kConstant &&
           program[0].operand == 0 && program[1].code == Operation::kStackValue;
  };
  for (Block& block : frame.blocks) {
    for (Local& local : block.locals) {
      std::vector<LocationEntry>& entries = local.locations.entries;
      if (local.is_parameter) continue;
      const auto first_value = std::find_if_not(entries.begin(), entries.end(), is_zero);
      entries.erase(std::remove_if(first_value, entries.end(), is_zero), entries.end());
    }
  }
}

/// Rust returns a number or a pointer as C does. But its optimizer may remove a result, and says
/// so only from release 1.65 on, which has LLVM 15.
bool rust_keeps_c_result(Dwarf_Die function, const Frame& frame) {
  constexpr unsigned kFirstToSay = 65;
  const unsigned release = release_after(function, "rustc version 1.");
  const bool is_unoptimized = !frame.base.empty() && !is_optimized(frame);
  return is_called_normally(function) && frame.result.resolved()->members.empty() &&
         frame.result.resolved()->kind != TypeKind::Array &&
         (release >= kFirstToSay || is_unoptimized);
}

/// Clang drops unused parameters without renaming the function; GCC never does.
bool follows_convention(Dwarf_Die function, const std::vector<Local>& declared) {
  const int language = language_of(function);
  if (!is_called_normally(function) || language == DW_LANG_Go || language == DW_LANG_Rust) {
    return false;
  }
  if (producer_of(function).starts_with("GNU")) return true;
  return std::none_of(declared.begin(), declared.end(),
                      [](const Local& local) { return local.locations.empty(); });
}

}  // namespace

Frame read_frame(DwarfTypes& types, const DwarfRoutine& routine) {
  const Dwarf_Die function = routine.dies.front();
  Frame frame;
  frame.result = types.type_of(function);
  frame.padding = entry_padding(types.file().elf().loaded(), routine.routine.entry());
  for (std::uint32_t scope = 0; scope < routine.dies.size(); ++scope) {
    Block block{scope, {}, declared_locals(types, routine.dies[scope])};
    if (scope == 0) frame.follows_convention = follows_convention(function, block.locals);
    add_blocks(types, routine.dies[scope], std::move(block), 0, frame.blocks);
  }
  if (const std::vector<Range> described = ranges_of(function); !described.empty()) {
    const auto left_out = static_cast<unsigned>(described.front().begin - routine.routine.entry());
    frame.padding = std::max(frame.padding, left_out);
  }
  each_child(origin_of(function), [&](Dwarf_Die, int tag) {
    frame.is_variadic = frame.is_variadic || tag == DW_TAG_unspecified_parameters;
  });
  const int language = language_of(function);
  if (language == DW_LANG_Go) mend_go_frame(types, function, frame);
  hide_promoted_floats(function, frame);
  if (!types.file().is_program() && clang_release(function) != 0) hide_misplaced_zeros(frame);
  const auto needs_frame = [](const Block& block) {
    return std::any_of(block.locals.begin(), block.locals.end(),
                       [](const Local& local) { return uses_frame(local.locations); });
  };
  if (std::any_of(frame.blocks.begin(), frame.blocks.end(), needs_frame)) {
    frame.base = locations_of(function, DW_AT_frame_base);
    frame.address = frame_addresses(types.file(), routine.routine.ranges, frame.padding);
    if (types.file().elf().architecture().elf_machine == EM_ARM) {
      mend_arm_frame(function, routine.routine.entry(), frame);
    }
  }
  ElfFile& code = types.file().elf().loaded();
  const std::vector<Local*> parameters = placed_parameters(frame);
  if (types.file().is_program() && language != DW_LANG_Go &&
      std::ranges::none_of(parameters, [](const Local* each) { return is_out_of_memory(*each); })) {
    follow_prologue(code, routine.routine.ranges.front(), frame.base.everywhere, parameters);
  }
  if (is_optimized(frame)) hide_unfilled_slots(code, routine, frame);
  // A parameter that the function never reads casts no doubt on its result.
  if (clang_release(function) >= kFirstFrankClang && is_called_normally(function)) {
    frame.has_c_result = true;
  }
  if (language == DW_LANG_Rust) frame.has_c_result = rust_keeps_c_result(function, frame);
  frame.may_lack_result = clang_may_drop_result(function, frame);
  return frame;
}

}  // namespace tapvm::target
