// SPDX-License-Identifier: GPL-2.0-or-later
#include "bytecode/runtime/packed_stack.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

namespace tapvm::test {
namespace {

using Frames = std::vector<unsigned long>;

// A text with just the memory that the machine gives one.
class TextRegister {
 public:
  explicit TextRegister(u32 limit) : limit_(limit), words_(tvm_text_stride(limit + 1) / 8 + 1) {}

  tvm_text* get() { return reinterpret_cast<tvm_text*>(words_.data()); }
  std::string bytes() { return {get()->bytes, get()->size}; }
  bool overrun() const { return words_.back() != 0; }

  std::string unpacked() {
    std::string text(limit_, '\0');
    tvm_sink sink{};
    sink.at = text.data();
    sink.end = text.data() + text.size();
    tvm_unpack_stack(&sink, get());
    return {text.data(), sink.at};
  }

 private:
  u32 limit_;
  std::vector<u64> words_;
};

std::string text_of_frames(const Frames& frames, std::size_t limit = SIZE_MAX) {
  std::string text;
  for (const unsigned long frame : frames) {
    const std::string next = fmt::format("0x{:x} ", frame);
    if (text.size() + next.size() > limit) break;
    text += next;
  }
  return text;
}

// Addresses of every length, many of which start alike or end in zeros.
Frames random_frames(std::mt19937_64& random, std::size_t most) {
  Frames frames(random() % (most + 1));
  for (unsigned long& frame : frames) {
    const unsigned long bits = random() % 2 == 0 ? random() : 0xff80000000000000 | random() % 2;
    frame = bits >> (random() % 2 == 0 ? 0 : random() % 64);
  }
  return frames;
}

TEST(PackedStacks, UnpackToTheWholeAddressesThatFit) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 20000; ++round) {
    const Frames frames = random_frames(random, 8);
    const auto count = static_cast<u32>(frames.size());
    const u32 limit = 15 + random() % 150;
    const bool whole = random() % 2 == 0;
    const bool fits = text_of_frames(frames).size() <= (whole ? limit : limit - 4);
    TextRegister packed(limit);

    ASSERT_EQ(tvm_pack_stack(packed.get(), frames.data(), count, limit, whole), fits);
    ASSERT_EQ(packed.unpacked(),
              fits && whole ? text_of_frames(frames) : text_of_frames(frames, limit - 4) + "... ");
    ASSERT_LE(packed.bytes().size(), packed.unpacked().size());
    ASSERT_LE(packed.bytes().size(), tvm_packed_stack_size(count));
    ASSERT_EQ(packed.bytes().find('\0'), std::string::npos);
    ASSERT_FALSE(packed.overrun());
  }
}

TEST(PackedStacks, CompareAsTheirTextsDo) {
  std::mt19937_64 random(2);
  const auto make = [&] {
    const Frames frames = random_frames(random, 2);
    TextRegister packed(100);
    tvm_pack_stack(packed.get(), frames.data(), frames.size(), 100, random() % 2 == 0);
    return packed;
  };
  for (int round = 0; round < 100000; ++round) {
    TextRegister left = make();
    TextRegister right = make();
    const int order = left.unpacked().compare(right.unpacked());
    ASSERT_EQ(tvm_text_compare(left.get(), right.get()), (order > 0) - (order < 0))
        << left.unpacked() << "| " << right.unpacked();
  }
}

TEST(PackedStacks, AnyStringUnpacksToAddressesAndMarks) {
  std::mt19937_64 random(3);
  for (int round = 0; round < 20000; ++round) {
    std::string noise(random() % 32, '\0');
    for (char& byte : noise) byte = static_cast<char>(1 + random() % 255);
    TextRegister packed(31);
    tvm_text_set(packed.get(), noise.data(), noise.size());
    ASSERT_EQ(packed.unpacked().find_first_not_of("0123456789abcdefx. "), std::string::npos);
  }
}

}  // namespace
}  // namespace tapvm::test
