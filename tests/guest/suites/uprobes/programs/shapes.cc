// SPDX-License-Identifier: GPL-2.0-or-later
// Its values are known to the tests.
#include "known.h"

volatile int sink;

namespace shapes {

int made = 2;

struct Base {
  int id = 5;
};

class Box : public Base {
 public:
  static int largest;

  KEEP int grow(int by) { return width_ += by; }
  KEEP int grow(int by, int times) { return width_ += by * times; }
  __attribute__((always_inline)) void shrink(int by) { sink = width_ -= by; }

 private:
  int width_ = 10;
};

int Box::largest = 99;

// Its destructor has it passed and returned through memory.
struct Handle {
  int number;
  ~Handle() { sink = 0; }
};

KEEP Handle pass(Handle handle, const Box& box, int extra) {
  return {handle.number + box.id + extra};
}

template <typename T>
KEEP T twice(T value) {
  return value * 2;
}

}  // namespace shapes

KEEP int grow(int by) {
  return by;
}

int main() {
  shapes::Box box;
  box.grow(1);
  box.grow(2, 3);
  box.shrink(4);
  grow(6);
  shapes::pass({7}, box, 8);
  return shapes::twice(9) - 18;
}
