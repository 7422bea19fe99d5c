// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/probes/syscalls/table.hpp"

#include <algorithm>
#include <bitset>

namespace tapvm::probes::syscalls {
namespace {

// Not ranges::equal_range, whose result Clang 14 cannot use with this standard library.
template <typename Row, std::size_t kCount, typename Name>
std::span<const Row> rows_named(const Row (&rows)[kCount], Name Row::*key, std::string_view name) {
  return {std::ranges::lower_bound(rows, name, {}, key),
          std::ranges::upper_bound(rows, name, {}, key)};
}

// Sorted by architecture.
constexpr Abi kAbis[kAbiCount] = {{"arm", 2, 4, false, true},     {"arm64", 3, 8, false, false},
                                  {"arm64", 4, 4, true, true},    {"riscv64", 5, 8, false, false},
                                  {"riscv64", 6, 4, true, false}, {"x86_64", 0, 8, false, false},
                                  {"x86_64", 1, 4, true, false}};

constexpr KernelCall kKernelCalls[] = {
#include "compiler/probes/syscalls/kernel_calls.inc"
};

constexpr Signature kSignatures[] = {
#include "compiler/probes/syscalls/signatures.inc"
};
static_assert(std::ranges::is_sorted(kSignatures, {}, &Signature::probe));

// A later kernel's new calls have numbers below this one, and this probe covers them.
constexpr std::int32_t kNumbers = 512;
constexpr Signature kUnknown{"ni_syscall", "", "arg1:p arg2:p arg3:p arg4:p arg5:p arg6:p"};

template <typename Visitor>
void for_each_call(const Signature& signature, std::span<const Abi> abis, const Visitor& visit) {
  const auto key_of = [](const KernelCall& call) { return std::string_view(call.key); };
  std::string_view keys = *signature.keys == '\0' ? signature.probe : signature.keys;
  while (!keys.empty()) {
    const std::string_view key = take_until(keys, ' ');
    for (const KernelCall* row = std::ranges::lower_bound(kKernelCalls, key, {}, key_of);
         row != std::end(kKernelCalls) && row->key == key; ++row) {
      for (const Abi& abi : abis) {
        const std::int32_t number = row->numbers[abi.column];
        if (number >= 0) visit(Call{&abi, &signature, row, number});
      }
    }
  }
}

void add_unknown(const Abi& abi, std::vector<Call>& calls) {
  std::bitset<kNumbers> known;
  for (const KernelCall& row : kKernelCalls) {
    const std::int32_t number = row.numbers[abi.column];
    if (number >= 0 && number < kNumbers) known.set(static_cast<std::size_t>(number));
  }
  for (std::int32_t number = 0; number < kNumbers; ++number) {
    if (!known[static_cast<std::size_t>(number)]) calls.push_back({&abi, &kUnknown, {}, number});
  }
}

Selection select_plain(std::string_view name, std::span<const Abi> abis) {
  Selection found;
  for (const Signature& signature : rows_named(kSignatures, &Signature::probe, name)) {
    for_each_call(signature, abis, [&](const Call& call) { found.calls.push_back(call); });
  }
  if (name == kUnknown.probe) {
    for (const Abi& abi : abis) add_unknown(abi, found.calls);
  }
  if (!found.calls.empty()) return found;
  found.is_secondary = true;
  if (std::ranges::none_of(kKernelCalls, [&](const KernelCall& row) { return row.name == name; })) {
    return found;
  }
  for (const Signature& signature : kSignatures) {
    for_each_call(signature, abis, [&](const Call& call) {
      if (call.kernel->name == name) found.calls.push_back(call);
    });
  }
  return found;
}

}  // namespace

std::span<const KernelCall> kernel_calls() {
  return kKernelCalls;
}

std::span<const Signature> signatures() {
  return kSignatures;
}

std::span<const Abi> abis_of(const target::Architecture& architecture) {
  return rows_named(kAbis, &Abi::architecture, architecture.name);
}

std::vector<std::string_view> primary_names(std::span<const Abi> abis) {
  std::vector<std::string_view> names;
  for (const Signature& signature : kSignatures) {
    for_each_call(signature, abis, [&](const Call&) {
      if (names.empty() || names.back() != signature.probe) names.push_back(signature.probe);
    });
  }
  if (!std::ranges::binary_search(names, kUnknown.probe)) {
    names.insert(std::ranges::lower_bound(names, kUnknown.probe), kUnknown.probe);
  }
  return names;
}

Selection select(std::string_view name, std::span<const Abi> abis) {
  Selection found = select_plain(name, abis);
  if (!found.calls.empty()) return found;
  const std::size_t whole = name.size();
  for (const std::string_view prefix : {"compat_", "sys_"}) {
    if (!name.starts_with(prefix)) break;
    name.remove_prefix(prefix.size());
  }
  if (name.size() == whole && name.ends_with("32")) name.remove_suffix(2);
  if (name.size() == whole) return found;
  found.calls = select_plain(name, abis).calls;
  std::erase_if(found.calls, [](const Call& call) { return !call.abi->is_compat; });
  return found;
}

bool is_known(std::string_view name) {
  return !select(name, kAbis).calls.empty();
}

std::string_view take_until(std::string_view& rest, char separator) {
  const std::string_view taken = rest.substr(0, rest.find(separator));
  rest.remove_prefix(std::min(rest.size(), taken.size() + 1));
  return taken;
}

}  // namespace tapvm::probes::syscalls
