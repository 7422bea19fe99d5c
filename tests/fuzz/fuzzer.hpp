// SPDX-License-Identifier: GPL-2.0-or-later
// What libFuzzer calls and offers, and what every mutator needs.
#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include "tests/fuzz/require.h"

extern "C" {
int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t room);
}

namespace tapvm::fuzz {

// Its state is one word, since a mutator seeds it anew for each input.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  uint64_t bits() {
    uint64_t value = state_ += 0x9e3779b97f4a7c15;
    value = (value ^ value >> 32) * 0xd6e8feb86659fd93;
    value = (value ^ value >> 32) * 0xd6e8feb86659fd93;
    return value ^ value >> 32;
  }
  // 0 if the bound is 0.
  uint32_t below(size_t bound) { return bound == 0 ? 0 : static_cast<uint32_t>(bits() % bound); }
  bool percent(unsigned chance) { return below(100) < chance; }
  template <typename T>
  T of(std::initializer_list<T> options) {
    return options.begin()[below(options.size())];
  }
  template <typename Items>
  auto& among(Items& items) {
    return items[below(items.size())];
  }

 private:
  uint64_t state_;
};

inline std::string_view as_text(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

// Applies one of libFuzzer's own mutations.
inline void mutate_bytes(std::string& bytes, size_t most) {
  const size_t size = std::min(bytes.size(), most);
  bytes.resize(most);
  bytes.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(bytes.data()), size, most));
}

// Little-endian.
inline void set_number(std::string& bytes, size_t offset, uint64_t value, size_t size) {
  for (size_t i = 0; i < size; i++) bytes[offset + i] = static_cast<char>(value >> (8 * i));
}

// Ends a custom mutator. A result that does not fit is cut short.
inline size_t hand_back(std::string_view result, uint8_t* data, size_t room) {
  return result.copy(reinterpret_cast<char*>(data), room);
}

}  // namespace tapvm::fuzz
