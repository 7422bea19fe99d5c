// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// Expressions and statements. The parser builds them, sema rewrites them in place, and the back end
// reads the result. Nodes are values: copying one copies its subtree.

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compiler/diagnostics/source.hpp"

namespace tapvm {

enum class Type : std::uint8_t { kUnknown, kVoid, kLong, kString, kStats };

enum class Op : std::uint8_t {
  kNone,
  // Unary.
  kNegate,
  kPlus,
  kNot,
  kComplement,
  // Binary, and the first eleven also in compound assignments.
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kModulo,
  kShiftLeft,
  kShiftRight,
  kBitAnd,
  kBitOr,
  kBitXor,
  kConcatenate,
  kShiftRightUnsigned,
  kAnd,  // Short-circuit, and yields 0 or 1; so does kOr.
  kOr,
  kEqual,  // Comparisons take two longs or two strings.
  kNotEqual,
  kLess,
  kLessEqual,
  kGreater,
  kGreaterEqual,
};

enum class Extractor : std::uint8_t { kCount, kSum, kMin, kMax, kAverage, kVariance };
enum class Scope : std::uint8_t { kUnresolved, kLocal, kGlobal };
enum class Space : std::uint8_t { kKernel, kUser };

// In the comments, [a, b] are the operands, evaluated from left to right. A "place" is a kVariable
// or a kElement.
enum class ExprKind : std::uint8_t {
  kAbsent,     // An optional part that was left out, or the `*` of a slice.
  kNumber,     // number
  kString,     // text
  kVariable,   // text is the name; after sema, scope and index say which local or global.
  kElement,    // [array kVariable, keys...]; only delete and foreach allow `*` keys.
  kContains,   // [array kVariable, keys or `*`...]: `[keys] in array`
  kUnary,      // op [operand]
  kBinary,     // op [left, right]
  kTernary,    // [condition, if true, if false]
  kAssign,     // op (kNone for plain `=`) [place, value]; yields the new value.
  kPrefix,     // op (kAdd or kSubtract) [place]: `++x`, `--x`
  kPostfix,    // op (kAdd or kSubtract) [place]: `x++`, `x--`
  kSample,     // [place, value]: `place <<< value`; yields the value.
  kMatch,      // [subject, kString pattern]: `=~`. `!~` is kNot of it.
  kSequence,   // [first, ..., last]; yields the last. Only the compiler writes it.
  kCall,       // text is the name; [arguments]; after sema, index is into Program::functions.
  kIntrinsic,  // index is the number in the intrinsic table; [arguments]
  kPrint,      // text is a printf format that fits [arguments]. Or text is empty and the one
           // operand is a kHistogram. Every print function comes down to this. If number is not 0,
           // it is a tvm_meaning_kind, and the operands are [kString name, arguments...,
           // then a kString name and a value for each field].
  kSprint,     // The same, yielding the string.
  kExtract,    // extractor [place]; number is the shift of @variance.
  kHistogram,  // [place] for @hist_log; [place, three kNumber: low, high, step] for @hist_linear.
  kBucket,     // [kHistogram, bucket number]

  // What target expressions come down to.
  kRegister,   // number is the DWARF number; space says whose registers. Zero-extended.
  kLoad,       // [address]; number is the size (1, 2, 4 or 8); is_signed, space.
  kAddress,    // [kString module ("" for the kernel), kString symbol]; number is an offset.
  kEntrySlot,  // index is into Handler::entry_slots. A place while the entry body runs.

  // Sema replaces all that follow, so the back end never sees them.
  kEntry,           // [expression]: its value on entry to the function that is now returning.
  kTargetVariable,  // text is the name as written: "$file", "$$parms".
  kCast,            // [pointer, kString type, kString module or ""]
  kVar,             // [kString name, kString module or ""]: @var
  kMember,          // [base]; text is the member.
  kSubscript,       // [base, index], where the base is a target expression.
  kAddressOf,       // [target expression]
  kPretty,          // [target expression]; number is how many `$` follow it.
  kDefined,         // [expression] for @defined; [expression, fallback] for @choose_defined.
  kProbeWrite,      // text is the variable; number is the answer, once it is known.
  kConstant,        // text is the name: @const, or if number is 1 @enum
  kEnumName,        // [value], or [value, a kCast of 0 to its type]
  kFailure,         // An error that counts only if it is reached; see syntax/failure.hpp.
};

// The `number` of an unresolved kVariable that stands in a probe condition.
inline constexpr std::int64_t kMustBeGlobal = 1;

struct TypedName {
  std::string name;
  std::string type;

  bool operator==(const TypedName&) const = default;
};

// The type of a pointer or an enumeration, from the debug information. Sema carries it from one
// target expression to the next.
class DebugType {
 public:
  virtual ~DebugType() = default;
  virtual bool same_as(const DebugType& other) const = 0;
  // What `->` can name.
  virtual std::vector<TypedName> members() const { return {}; }
  // The first name of each value of the enumeration that it is, or that it points to.
  virtual std::map<std::int64_t, std::string> enumerators(bool /*of_pointee*/) const { return {}; }
  // If it points to characters: where they are taken to be.
  virtual std::optional<Space> text_space() const { return {}; }
};
using DebugTypePtr = std::shared_ptr<const DebugType>;

struct Expr {
  ExprKind kind = ExprKind::kAbsent;
  Op op = Op::kNone;
  // Set by sema on every node. An array or an aggregate has the type of what it holds; a call
  // without a value, kPrint, kHistogram and kAbsent are kVoid.
  Type type = Type::kUnknown;
  Scope scope = Scope::kUnresolved;
  Extractor extractor = Extractor::kCount;
  Space space = Space::kKernel;
  bool is_signed = false;
  std::uint32_t index = 0;
  Location location{};
  std::int64_t number = 0;
  std::string text{};
  std::vector<Expr> operands{};
  DebugTypePtr debug_type{};  // What `->` applied to this value would look into.

  bool present() const { return kind != ExprKind::kAbsent; }
  // The keys of a kElement or kContains.
  std::span<const Expr> keys() const { return std::span(operands).subspan(1); }
};

// In the comments, (a, b) are the expressions and {c, d} the statements of the body.
enum class StmtKind : std::uint8_t {
  kBlock,       // {statements...}; the empty statement is an empty block.
  kExpression,  // (expression)
  kIf,          // (condition) {then, else}; both are always there.
  kLoop,        // (start, condition, step) {body}; each may be absent. Both `for` and `while`.
  kForeach,     // (source, limit, value, keys...) {body}; see ForeachPart. sort
  kBreak,
  kContinue,
  kNext,    // Leaves the handler. Sema rewrites it in functions.
  kReturn,  // (value, which may be absent)
  kDelete,  // (place)
  kTry,     // (kVariable for the message, or absent) {body, catch body}
};

// Where a foreach keeps its expressions. The source is an array kVariable, a kElement whose keys
// are a slice, or a kHistogram (one key: the bucket number). The limit and the value may be absent.
// The value and the keys are scalar kVariables, local or global.
enum ForeachPart : std::uint8_t { kForeachSource, kForeachLimit, kForeachValue, kForeachKeys };

struct Sort {
  std::int8_t direction = 0;                // +1 ascending, -1 descending, 0 unsorted.
  std::uint8_t column = 0;                  // 0 is the value; keys count from 1.
  Extractor extractor = Extractor::kCount;  // Stands for the value in an array of aggregates.

  bool operator==(const Sort&) const = default;
};

struct Stmt {
  StmtKind kind = StmtKind::kBlock;
  Sort sort{};
  Location location{};
  std::vector<Expr> expressions{};
  std::vector<Stmt> body{};

  bool empty() const { return kind == StmtKind::kBlock && body.empty(); }
};

}  // namespace tapvm
