// SPDX-License-Identifier: GPL-2.0-or-later
#include <ctime>

namespace shapes {

volatile double area;

template <typename Side>
struct Square {
  [[gnu::always_inline]] static void measure(Side side) {
    for (int i = 0; i < 20000; i++) area = area + side;
  }

  [[gnu::noinline]] static void grow(Side side) {
    while (std::clock() < CLOCKS_PER_SEC / 2) measure(side);
  }
};

}  // namespace shapes

int main(int count, char** /*words*/) {
  shapes::Square<long>::grow(count);
  return shapes::area < 0 ? 1 : 0;
}
