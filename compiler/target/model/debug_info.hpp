// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// What DWARF says about code, in the form that an index stores too.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/target/model/facts.hpp"
#include "compiler/target/model/pattern.hpp"

namespace tapvm::target {

struct Range {
  Address begin = 0;
  Address end = 0;

  [[nodiscard]] bool contains(Address address) const { return begin <= address && address < end; }
};

[[nodiscard]] inline bool contains(const std::vector<Range>& ranges, Address address) {
  for (const Range& range : ranges) {
    if (range.contains(address)) return true;
  }
  return false;
}

/// One step of a DWARF expression. Constants, addresses and registers each have one opcode.
struct Operation {
  /// DWARF's own numbers.
  enum Code : std::uint8_t {
    kUnsupported = 0x00,
    kAddress = 0x03,
    kDuplicate = 0x12,
    kDrop = 0x13,
    kOver = 0x14,
    kSwap = 0x16,
    kRotate = 0x17,
    kConstant = 0x11,
    kAnd = 0x1a,
    kDivide = 0x1b,
    kMinus = 0x1c,
    kMultiply = 0x1e,
    kNegate = 0x1f,
    kNot = 0x20,
    kOr = 0x21,
    kPlus = 0x22,
    kPlusConstant = 0x23,
    kShiftLeft = 0x24,
    kShiftRight = 0x25,
    kShiftRightSigned = 0x26,
    kXor = 0x27,
    kEqual = 0x29,
    kGreaterEqual = 0x2a,
    kGreater = 0x2b,
    kLessEqual = 0x2c,
    kLess = 0x2d,
    kNotEqual = 0x2e,
    kRegister = 0x90,
    kFrameOffset = 0x91,
    kPiece = 0x93,
    kLoad = 0x94,
    kFrameAddress = 0x9c,
    kStackValue = 0x9f,
    kRegisterValue = 0x92,  ///< DW_OP_bregx, with its offset as a following kPlusConstant.
    kWideConstant = 0x9e,   ///< DW_OP_implicit_value: all 64 bits count, whatever the word size.
    kConvert = 0xa8,  ///< To an integer of that many bytes, negative if signed; 0 is the word.
  };

  Code code = kUnsupported;
  std::int64_t operand = 0;
};

using Program = std::vector<Operation>;

struct LocationEntry {
  /// An empty range holds for an instant, before the entries that begin at that address.
  Range range;
  Program program;
};

struct LocationList {
  Program everywhere;  ///< The compiler gave one place, with no word on when it holds.
  std::vector<LocationEntry> entries;

  [[nodiscard]] bool empty() const { return everywhere.empty() && entries.empty(); }
};

/// The program of a list that holds at an address, or null. `earliest` prefers what held on
/// arrival there to what holds once statements that needed no instruction have been passed.
[[nodiscard]] const Program* program_at(const LocationList& list, Address address, bool earliest);

/// One instance of a source function: the routine's own, or one inlined into it.
struct Scope {
  std::string name;
  SourcePlace declared;
  Address entry = 0;
  bool is_external = false;
  /// False for the tail of a split function that was inlined back, or if the entry is unknown.
  bool is_call = true;
  /// Its start seems to have been duplicated, at places that the compiler does not give.
  bool may_be_repeated = false;
};

/// A function's out-of-line code, with everything that was inlined into it.
struct Routine {
  std::string unit;           ///< The source file that was compiled.
  std::vector<Range> ranges;  ///< The first holds the entry.
  std::vector<Scope> scopes;  ///< The first is the function itself.

  [[nodiscard]] Address entry() const { return scopes.front().entry; }
};

struct Local {
  std::string name;
  Type type;
  bool is_parameter = false;
  LocationList locations;
  /// In a program: where a parameter is at the routine's entry, if its prologue shows that.
  Program on_arrival{};
};

struct Block {
  std::uint32_t scope = 0;
  std::vector<Range> ranges;  ///< Empty: all of the scope.
  std::vector<Local> locals;
};

/// The variables of a routine.
struct Frame {
  Type result;
  bool follows_convention = true;  ///< False if the compiler says that it changed the signature.
  unsigned padding = 0;            ///< Bytes of landing pad and tracing call at the entry.
  LocationList base;
  LocationList address;       ///< The canonical frame address.
  std::vector<Block> blocks;  ///< Outer before inner.
  /// The result is where the convention has it, even if the parameters are not.
  bool has_c_result = false;
  bool may_lack_result = false;  ///< The compiler would not say if it had removed it.
  // Indexes do not store the rest, which only programs need.
  bool is_variadic = false;
  /// Where a language with a convention of its own has the result; empty if that is not known.
  Program result_place;
};

/// Where a line of a scope's file starts, or a label on it.
struct Statement {
  std::uint32_t scope = 0;
  unsigned line = 0;
  Address address = 0;
  std::string label;
};

struct Global {
  std::string name;
  std::string unit;
  Type type;
  bool is_external = false;
  Program location;  ///< Empty for the kernel's external ones, which symbols locate.
};

/// A call whose callee the compiler knew.
struct Call {
  std::uint32_t scope = 0;  ///< If it was inlined, the callee's; the rest is then unset.
  std::string name{};
  std::string symbol{};
  bool is_external = false;
  Address entry = 0;           ///< Of the callee, if its code is in the same unit.
  Address return_address = 0;  ///< 0 if the call is a jump, in place of a return.
};

/// Gets an address, the line that starts there (0 for none) and its source file.
using LineVisitor = std::function<void(Address, std::uint32_t, const char*)>;

class DebugInfo {
 public:
  using Visitor = std::function<void(const Routine&)>;

  DebugInfo() = default;
  DebugInfo(const DebugInfo&) = delete;
  DebugInfo& operator=(const DebugInfo&) = delete;
  virtual ~DebugInfo() = default;

  /// Visits at least the routines in which a scope has a matching name and file (null: any).
  virtual void each_routine(const Pattern& name, const Pattern* file, const Visitor& visit) = 0;
  virtual std::optional<Routine> routine_at(Address address) = 0;
  virtual Frame frame(const Routine& routine) = 0;
  virtual std::vector<Statement> statements(const Routine& routine) = 0;
  /// The calls that one scope itself makes. An index holds neither these nor the lines.
  virtual std::vector<Call> calls(const Routine&, std::uint32_t /*scope*/) { return {}; }
  virtual void each_line(const LineVisitor&) {}
  /// Every static of that name and one external. `external_only` may leave out the statics.
  virtual std::vector<Global> globals(std::string_view name, bool external_only) = 0;
  /// The static of that name in the unit that a scope of the routine was compiled from.
  virtual std::optional<Global> static_beside(const Routine& routine, std::uint32_t scope,
                                              std::string_view name) = 0;
};

}  // namespace tapvm::target
