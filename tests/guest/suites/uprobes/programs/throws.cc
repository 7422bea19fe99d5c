// SPDX-License-Identifier: GPL-2.0-or-later
// Exceptions pass some of its functions, and are caught in others.
#include <cstdio>
#include <stdexcept>
#include <vector>

#include "known.h"

KEEP int risky(int n) {
  if (n % 2 != 0) throw std::runtime_error("odd");
  return n;
}

KEEP int relay(int n) {
  return risky(n);
}

// The C++ library throws, in a tail call.
KEEP void* allocate(unsigned long size) {
  return ::operator new(size);
}

KEEP int guarded(int n) {
  const std::vector<int> held(2, n);
  try {
    return relay(n) + held[1];
  } catch (const std::exception&) {
    return -1;
  }
}

int main() {
  int sum = 0;
  for (int n = 0; n < 4; ++n) sum += guarded(n);
  for (const unsigned long size : {8UL, ~0UL >> 1, 16UL}) {
    try {
      allocate(size);
    } catch (const std::bad_alloc&) {
      sum += 100;
    }
  }
  std::printf("%d\n", sum);
}
