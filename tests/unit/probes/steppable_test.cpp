// SPDX-License-Identifier: GPL-2.0-or-later
#include "bytecode/user/steppable.h"

#include <gtest/gtest.h>

#include <string_view>

namespace tapvm::probes {
namespace {

bool is_accepted_in_32_bits(std::string_view code) {
  return tvm_i386_is_accepted(code.data(), code.size());
}

TEST(Steppable, In32BitCodeIsWhatTheKernelAccepts) {
  // push, ret, movd without a vector prefix, lds, a move to ds, and a 16-bit move.
  for (const char* code :
       {"\x55", "\xc3", "\x66\x0f\x6e\xc0", "\xc5\x01\x6e", "\x8e\xd8", "\x66\x89\xc8"}) {
    EXPECT_TRUE(is_accepted_in_32_bits(code)) << testing::PrintToString(code);
  }
  // in, pop es, a move to ss, vmovd, and a 16-bit call.
  for (const char* code :
       {"\xec", "\x07", "\x8e\xd0", "\xc5\xf9\x6e\xc0", "\x66\xe8\x01\x01", ""}) {
    EXPECT_FALSE(is_accepted_in_32_bits(code)) << testing::PrintToString(code);
  }
}

}  // namespace
}  // namespace tapvm::probes
