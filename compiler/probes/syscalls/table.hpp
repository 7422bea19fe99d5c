// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// Which system calls there are, and which of them a probe's name stands for.

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "compiler/target/architectures/architecture.hpp"

namespace tapvm::probes::syscalls {

inline constexpr std::size_t kAbiCount = 7;

// One numbering of the calls, with its way of passing arguments.
struct Abi {
  std::string_view architecture;
  std::size_t column;  // Of KernelCall::numbers.
  unsigned word_size;
  bool is_compat;     // Of 32-bit tasks on a 64-bit kernel.
  bool aligns_pairs;  // A 64-bit argument starts at an even word.
};

struct KernelCall {
  const char* key;
  const char* name;
  std::array<std::int32_t, kAbiCount> numbers;  // -1 where an ABI lacks the call.
  const char* prototype;                        // "int fd,char *buf"; "" if it has none.
};

enum class Return : std::uint8_t {
  kNumber,
  kAddress,
  kMode,
  kTwice,  // In a new task too, with 0.
  kAnew,   // With other registers than it was called with.
};

struct Signature {
  std::string_view probe;
  const char* keys;
  const char* parameters;
  Return returns = Return::kNumber;
};

struct Call {
  const Abi* abi;
  const Signature* signature;
  const KernelCall* kernel;  // Null for a number that the table does not know.
  std::int32_t number;
};

struct Selection {
  std::vector<Call> calls;
  // The name is another spelling for calls that a primary name covers.
  bool is_secondary = false;
};

std::span<const KernelCall> kernel_calls();
std::span<const Signature> signatures();
// The native one first.
std::span<const Abi> abis_of(const target::Architecture& architecture);

// The names that wildcards find. Together they cover each call once.
std::vector<std::string_view> primary_names(std::span<const Abi> abis);

// `name` is a primary name, the kernel's name for a call, or either as the name of its compat
// form: compat_NAME, compat_sys_NAME or NAME32.
Selection select(std::string_view name, std::span<const Abi> abis);

// Whether `name` selects anything on any architecture.
bool is_known(std::string_view name);

// Takes the text up to `separator` off the front of `rest`.
std::string_view take_until(std::string_view& rest, char separator);

}  // namespace tapvm::probes::syscalls
